import { expect, test } from 'vitest';
import { SpanPacker, SpanUnpacker } from '../../../src/formats/otlp/packed.js';
import { Span } from '../../../src/formats/otlp/span.js';
import { summarizeSpan } from '../../../src/formats/otlp/summary.js';
import { timelineFile } from '../../../src/library/index.js';
import { saveFile } from '../../support/cli.js';
import { buildSpans, CACHED, DELEGATING, DIALECTS, FAILING, serializeTraceLines } from '../../support/traces.js';
import { createSpan } from './support.js';

test.each(DIALECTS)('every field of a summary survives packing: %s', (dialect) => {
  const spans = [CACHED, DELEGATING, FAILING].flatMap((run) => buildSpans(dialect, run));
  const summaries = spans.map(({ span }, index) =>
    summarizeSpan(span, index, index % 3, { steps: true, hashes: true, outlines: true }),
  );
  const packer = new SpanPacker();
  for (const [index, { span, scope }] of spans.entries()) packer.add(summaries[index], span.traceId, scope);
  const packed = structuredClone(packer.finish());
  const unpacked = packed.groups.flatMap((group) => {
    const unpacker = new SpanUnpacker(packed, group);
    return Array.from({ length: group.count }, () => unpacker.readSpan());
  });
  expect(unpacked).toEqual(summaries);
});

test('spans with as many attributes, but other keys or another order, each get their own values', () => {
  const spans = [
    { a: 1, b: 2 },
    { b: 3, a: 4 },
    { a: 5, c: 6 },
    { a: 7, b: 8 },
  ].map((fields) => new Span(createSpan(fields).span));
  expect(spans.map((span) => [span.get('a'), span.get('b')])).toEqual([
    [1, 2],
    [4, 3],
    [5, undefined],
    [7, 8],
  ]);
});

test('a hidden value is left out of a flattened list, also where an earlier span had one there', () => {
  const readMessageList = (text) =>
    new Span(createSpan({ 'm.10.text': 'last', 'm.2.text': text, 'm.0.role': 'user' }).span).readFlattenedList('m');
  expect(readMessageList('middle')).toEqual([{ role: 'user' }, { text: 'middle' }, { text: 'last' }]);
  expect(readMessageList('__REDACTED__')).toEqual([{ role: 'user' }, { text: 'last' }]);
});

test('runs of one trace and runs joined from several keep their order and their own text', async () => {
  const createRequestSpan = (trace, second, conversation) =>
    createSpan(
      {
        'gen_ai.operation.name': 'chat',
        'gen_ai.conversation.id': conversation,
        'gen_ai.output.messages': JSON.stringify([{ parts: [{ type: 'text', content: `answer ${second}` }] }]),
      },
      { second, traceId: trace.repeat(32) },
    );
  const spans = [
    createRequestSpan('d', 4, 'joined'),
    createRequestSpan('b', 1, 'whole'),
    createRequestSpan('a', 0, 'joined'),
    createRequestSpan('b', 2, 'whole'),
  ];
  const entries = await timelineFile(saveFile(serializeTraceLines([spans])));
  const answers = entries.filter(({ content }) => content.response);
  expect(
    answers.map(({ run, request: createRequestSpan, content }) => `${run} #${createRequestSpan} ${content.response}`),
  ).toEqual(['1 #1 answer 0', '1 #2 answer 4', '2 #1 answer 1', '2 #2 answer 2']);
});
