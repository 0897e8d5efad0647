// Assembles the first choice of an OpenAI Chat Completions stream.
import { getOrInsert, type JsonObject, toArray } from '../../common/collections.js';
import { type StreamAssembler, toObject, toText } from './events.js';

export function createChatAssembler(): StreamAssembler {
  const body: JsonObject = {};
  const texts = { content: '', refusal: '', reasoning_content: '' };
  const calls = new Map<unknown, { id?: unknown; name: string; arguments: string }>();
  let lastCallKey: unknown;
  let finishReason: unknown;
  return {
    addEvent(event) {
      for (const field of ['id', 'model', 'service_tier', 'usage', 'error'])
        if (event[field]) body[field] = event[field];
      const choice = toArray(event.choices)
        .map(toObject)
        .find(({ index }) => !index);
      finishReason = choice?.finish_reason || finishReason;
      const delta = toObject(choice?.delta);
      const text = toText(delta.content) + toText(delta.refusal);
      const reasoning = toText(delta.reasoning_content ?? delta.reasoning);
      texts.content += toText(delta.content);
      texts.refusal += toText(delta.refusal);
      texts.reasoning_content += reasoning;
      const callDeltas = toArray(delta.tool_calls ?? (delta.function_call && { function: delta.function_call }));
      for (const { index, id, function: functionFields, custom } of callDeltas.map(toObject)) {
        const fields = toObject(functionFields ?? custom);
        // Some compatible servers send no index.
        lastCallKey = index ?? (id || lastCallKey);
        const call = getOrInsert(calls, lastCallKey, () => ({ id, name: '', arguments: '' }));
        call.id ||= id;
        call.name ||= toText(fields.name);
        call.arguments += toText(fields.arguments ?? fields.input);
      }
      return text || reasoning || callDeltas.length > 0 ? text : undefined;
    },
    buildBody() {
      const toolCalls = [...calls.values()].map(({ id, ...fields }) => ({ id, type: 'function', function: fields }));
      const message = { role: 'assistant', ...texts, tool_calls: toolCalls };
      return { ...body, choices: [{ message, finish_reason: finishReason }] };
    },
  };
}
