import { deserializeSession as sdkDeserialize } from '@ai-flight-recorder/sdk';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Tally } from '../../src/analysis/totals.js';
import { streamOtlpText } from '../../src/export/otlp.js';
import { listExportRows } from '../../src/export/rows.js';
import { EVENT_TYPES } from '../../src/generated/facts.js';
import { useRecording } from '../../src/io/load.js';
import { deriveRecords, FLIGHT_LIMITS } from '../../src/library/index.js';
import { ContentRedactor } from '../../src/redact/content.js';
import { streamDocumentText } from '../../src/redact/document-text.js';
import { Masker } from '../../src/secrets/masker.js';
import { saveFile } from '../support/cli.js';
import { MARKED_TYPES, MARKER, markedSessions } from '../support/marked.js';
import {
  createCompletionEvent,
  createPrompt,
  createSessionFile,
  createToolCall,
  loadDocument,
} from '../support/recordings.js';

function convertDocument(document, convert) {
  return useRecording(saveFile(document, 'marked.flight'), { profile: { steps: true } }, async (recording) => {
    let text = '';
    for await (const piece of convert(recording)) text += piece;
    return text;
  });
}

test('the marked sessions cover every event type', () => {
  expect(MARKED_TYPES.toSorted()).toEqual(EVENT_TYPES.toSorted());
});

test('derived records are valid, match the requests, and hold no content', () => {
  fc.assert(
    fc.property(markedSessions, (document) => {
      const snapshot = deriveRecords(document.session);
      const derived = loadDocument(snapshot);
      expect(derived.problems).toEqual([]);
      expect(JSON.stringify(snapshot)).not.toContain(MARKER);
      const getMetrics = ({ requests }) => requests.map(({ id, outcome, totalTokens }) => [id, outcome, totalTokens]);
      expect(getMetrics(derived)).toEqual(getMetrics(loadDocument(document)));
    }),
  );
});

test('in a derived record, kept plus omitted equals observed', () => {
  const nameLength = fc.oneof({ weight: 9, arbitrary: fc.constant(5) }, fc.integer({ min: 255, max: 258 }));
  const nodes = fc.oneof({ weight: 40, arbitrary: fc.constant(1) }, fc.integer({ min: 4095, max: 4098 }));
  const offers = fc.array(fc.tuple(nameLength, nodes), { maxLength: 160, size: 'max' });
  fc.assert(
    fc.property(offers, fc.nat(5), (offered, called) => {
      const tools = offered.map(([length, count], index) => ({
        name: String(index).padEnd(length, '_'),
        inputSchema: Array(count - 1).fill(0),
      }));
      const calls = Array.from({ length: called }, (_, index) => createToolCall(`own${index}`));
      const { session } = createSessionFile([
        { type: 'mcp-tools-listed', serverName: 's', tools },
        createPrompt(),
        ...calls,
        createCompletionEvent(),
      ]);
      const snapshot = deriveRecords(session);
      const [{ request, omissions }] = snapshot.records;
      expect(loadDocument(snapshot).problems).toEqual([]);
      expect(request.tools.length + omissions.requestTools).toBe(offered.length + called);
      expect(omissions.oversizedNames).toBe(offered.filter(([length]) => length > FLIGHT_LIMITS.nameCharacters).length);
      const overLimit = request.tools.filter(
        ({ name }) => offered[Number.parseInt(name, 10)]?.[1] > FLIGHT_LIMITS.toolSchemaNodes,
      );
      expect(omissions.truncatedToolSchemas).toBe(overLimit.length);
    }),
  );
});

test('redaction leaves no content, and the same events, timing and totals', async () => {
  await fc.assert(
    fc.asyncProperty(markedSessions, async (document) => {
      const redactor = new ContentRedactor(Masker.DEFAULT, false);
      const text = await convertDocument(document, (recording) => streamDocumentText(recording.items, redactor));
      expect(text).not.toContain(MARKER);
      expect(loadDocument(text).errors).toBe(0);
      expect(Tally.fromRecording(loadDocument(text)).totals).toEqual(
        Tally.fromRecording(loadDocument(document)).totals,
      );
      const getOutline = ({ events }) => events.map(({ id, type, timestamp }) => [id, type, timestamp]);
      expect(getOutline(sdkDeserialize(text))).toEqual(getOutline(document.session));
    }),
  );
});

test('a trace has no content, and its spans have ids of their own and parents that exist', async () => {
  await fc.assert(
    fc.asyncProperty(markedSessions, async (document) => {
      const text = await convertDocument(document, (recording) =>
        streamOtlpText(recording, { content: false, escape: String }),
      );
      expect(text).not.toContain(MARKER);
      const [root, ...spans] = JSON.parse(text).resourceSpans[0].scopeSpans[0].spans;
      const ids = new Set([root, ...spans].map(({ spanId }) => spanId));
      expect(ids.size).toBe(spans.length + 1);
      for (const span of spans) {
        expect(ids).toContain(span.parentSpanId);
        expect(BigInt(span.endTimeUnixNano)).toBeGreaterThanOrEqual(BigInt(span.startTimeUnixNano));
      }
      expect(spans.filter(({ name }) => name.startsWith('chat'))).toHaveLength(loadDocument(document).requests.length);
    }),
  );
});

test('rows have no content', () => {
  fc.assert(
    fc.property(markedSessions, (document) => {
      const recording = loadDocument(document);
      const rows = listExportRows(recording);
      expect(rows).toHaveLength(recording.requests.length);
      expect(JSON.stringify(rows)).not.toContain(MARKER);
    }),
  );
});
