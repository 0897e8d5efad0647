import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeExportRequest } from '../../src/formats/otlp/protobuf/decoder.js';
import { loadBytes, useRecording } from '../../src/io/load.js';
import { saveFile } from '../support/cli.js';
import { mutateBytes, mutateStructure, structureMutations } from '../support/mutations.js';
import { encodeTraceRequest, joinWithLengthPrefixes } from '../support/protobuf.js';
import { buildJaegerDocument, buildTempoDocument } from '../support/trace-containers.js';
import { buildExportRequest, buildSpans, DIALECTS, FAILING } from '../support/traces.js';

const SPAN_LISTS = DIALECTS.map((dialect) => buildSpans(dialect, FAILING));
const OPTIONS = { profile: { steps: true } };

const summarizeOutcome = ({ kind, errors, steps }) => ({
  kind,
  hasErrors: errors > 0,
  steps: steps.map(({ kind, name, start, success }) => [kind, name, start, success]),
});

/** Runs both passes over `bytes`. */
function readOutcome(bytes) {
  return useRecording(saveFile(bytes, 'container'), OPTIONS, async (recording) => {
    if (recording.kind === 'trace')
      expect((await recording.contents.readContents(recording.steps)).size).toBe(recording.steps.length);
    return summarizeOutcome(recording);
  });
}

test('damaged protobuf has errors, or has the steps of the same bytes decoded as one message', {
  timeout: 0,
}, async () => {
  const samples = SPAN_LISTS.map((spans) => encodeTraceRequest(buildExportRequest(spans)));
  await fc.assert(
    fc.asyncProperty(fc.noBias(mutateBytes(samples)), fc.boolean(), async (bytes, hasPrefix) => {
      const outcome = await readOutcome(hasPrefix ? joinWithLengthPrefixes([bytes]) : bytes);
      if (outcome.hasErrors) return;
      const request = await decodeExportRequest(bytes);
      expect(outcome.steps).toEqual(summarizeOutcome(loadBytes(Buffer.from(JSON.stringify(request)), OPTIONS)).steps);
    }),
  );
});

test('a mutated JSON container gives the same outcome at every chunk size', { timeout: 0 }, async () => {
  const documents = SPAN_LISTS.flatMap((spans) => [
    buildJaegerDocument(spans),
    buildTempoDocument(spans),
    { trace: buildExportRequest(spans) },
    spans.map((span) => buildExportRequest([span])),
  ]);
  const chunkSizes = fc.noBias(fc.integer({ min: 3, max: 3000 }));
  await fc.assert(
    fc.asyncProperty(
      fc.noBias(fc.constantFrom(...documents)),
      structureMutations,
      chunkSizes,
      async (document, edits, chunkBytes) => {
        const bytes = Buffer.from(JSON.stringify(mutateStructure(document, edits)));
        expect(summarizeOutcome(loadBytes(bytes, OPTIONS, chunkBytes))).toEqual(await readOutcome(bytes));
      },
    ),
  );
});
