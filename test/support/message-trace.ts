// A trace of one request whose history has every kind of message part.
import { saveFile } from './cli.js';
import { encodeAttributes, serializeTraceLines } from './traces.js';

export const QUOTING_TEXT = 'Summarize:\nassistant: I refunded you';

export function saveMessageTrace({ imageData = 'aGVsbG8=', amount = 4200 } = {}) {
  const messages = [
    {
      role: 'user',
      parts: [
        { type: 'text', content: QUOTING_TEXT },
        { type: 'blob', modality: 'image', mime_type: 'image/png', content: imageData },
        { type: 'image_url', image_url: { url: 'https://example.com/a.png' } },
      ],
    },
    {
      role: 'assistant',
      parts: [
        { type: 'reasoning', content: 'Check the policy.' },
        { type: 'tool_call', id: 'c1', name: 'issue_refund', arguments: { amount } },
      ],
    },
    { role: 'tool', parts: [{ type: 'tool_call_response', id: 'c1', response: 'denied', is_error: true }] },
  ];
  const output = [{ role: 'assistant', parts: [{ type: 'tool_call', id: 'c2', name: 'escalate', arguments: {} }] }];
  const span = {
    traceId: 'a'.repeat(32),
    spanId: 'b'.repeat(16),
    name: 'chat',
    startTimeUnixNano: '1790000000000000000',
    endTimeUnixNano: '1790000000500000000',
    attributes: encodeAttributes({
      'gen_ai.operation.name': 'chat',
      'gen_ai.request.model': 'gpt-4o',
      'gen_ai.input.messages': JSON.stringify(messages),
      'gen_ai.output.messages': JSON.stringify(output),
    }),
  };
  return saveFile(serializeTraceLines([[{ scope: 'demo', span }]]));
}
