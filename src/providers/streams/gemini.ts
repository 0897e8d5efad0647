// Assembles the first candidate of a Gemini stream. Each event is a response with the next parts.
import { type JsonObject, toArray } from '../../common/collections.js';
import { type StreamAssembler, toObject, toText } from './events.js';

export function createGeminiAssembler(): StreamAssembler {
  const body: JsonObject = {};
  const parts: JsonObject[] = [];
  let finishReason: unknown;
  return {
    addEvent(event) {
      for (const field of ['responseId', 'modelVersion', 'usageMetadata', 'promptFeedback', 'error'])
        if (event[field]) body[field] = event[field];
      const candidate = toArray(event.candidates)
        .map(toObject)
        .find(({ index }) => !index);
      finishReason = candidate?.finishReason ?? finishReason;
      let text: string | undefined;
      for (const part of toArray(toObject(candidate?.content).parts).map(toObject)) {
        text = (text ?? '') + (part.thought ? '' : toText(part.text));
        const last = parts.at(-1);
        if (typeof last?.text === 'string' && typeof part.text === 'string' && !last.thought === !part.thought)
          parts[parts.length - 1] = { ...last, ...part, text: last.text + part.text };
        else parts.push(part);
      }
      return text;
    },
    buildBody: () => ({ ...body, candidates: [{ content: { role: 'model', parts }, finishReason }] }),
  };
}
