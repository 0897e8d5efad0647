// Assembles an Anthropic Messages stream.
import { type JsonObject, setOwn, toArray } from '../../common/collections.js';
import { parseIfJson } from '../../json/embedded.js';
import { type StreamAssembler, toObject, toText } from './events.js';

export function createAnthropicAssembler(): StreamAssembler {
  let message: JsonObject = {};
  const usage: JsonObject = {};
  const blocks = new Map<unknown, { block: JsonObject; inputText: string }>();
  return {
    addEvent(event) {
      const delta = toObject(event.delta);
      if (event.type === 'message_start') message = { ...toObject(event.message) };
      else if (event.type === 'message_delta') message.stop_reason = delta.stop_reason ?? message.stop_reason;
      else if (event.type === 'error') message.error = event.error ?? event;
      else if (event.type === 'content_block_start')
        blocks.set(event.index, { block: toObject(event.content_block), inputText: '' });
      // The counts of a later event are cumulative, and null where they are unchanged.
      for (const [name, count] of Object.entries(toObject(event.usage ?? toObject(event.message).usage)))
        if (count !== null) setOwn(usage, name, count);
      const entry = event.type === 'content_block_delta' && blocks.get(event.index);
      if (!entry) return undefined;
      entry.inputText += toText(delta.partial_json);
      for (const field of ['text', 'thinking', 'signature'])
        if (field in delta) entry.block[field] = toText(entry.block[field]) + toText(delta[field]);
      return toText(delta.text);
    },
    buildBody() {
      const streamed = [...blocks.values()].map(({ block, inputText }) =>
        inputText ? { ...block, input: parseIfJson(inputText) } : block,
      );
      return { ...message, usage, content: [...toArray(message.content), ...streamed] };
    },
  };
}
