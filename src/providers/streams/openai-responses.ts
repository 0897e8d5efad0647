// Assembles an OpenAI Responses stream. Its last event repeats the whole response, so deltas matter only if it is cut.
import { getOrInsert, isObject, type JsonObject, toArray } from '../../common/collections.js';
import { type StreamAssembler, toObject, toText } from './events.js';

export function createResponsesAssembler(): StreamAssembler {
  let response: JsonObject = {};
  let error: unknown;
  const items = new Map<unknown, JsonObject>();
  return {
    addEvent(event) {
      const type = toText(event.type);
      if (isObject(event.response)) response = event.response;
      if (type === 'error' || event.error) error = event.error ?? event;
      if (isObject(event.item)) items.set(event.output_index, event.item);
      if (!type.endsWith('.delta')) return undefined;
      const delta = toText(event.delta);
      const item = getOrInsert(items, event.output_index, (): JsonObject => ({ type: 'message', role: 'assistant' }));
      if (type === 'response.function_call_arguments.delta') item.arguments = toText(item.arguments) + delta;
      if (type !== 'response.output_text.delta' && type !== 'response.refusal.delta') return '';
      item.content = toText(item.content) + delta;
      return delta;
    },
    buildBody() {
      const output = toArray(response.output).length > 0 ? response.output : [...items.values()].map(toObject);
      return { ...response, output, error: response.error ?? error };
    },
  };
}
