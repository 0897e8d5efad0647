import { expect, test } from 'vitest';
import { createSpan } from '../../formats/otlp/support.js';
import { runCli, saveFile } from '../../support/cli.js';
import { serializeTraceLines } from '../../support/traces.js';

/** Writes one run for each of `errors`. A run without an error succeeds. */
function saveRuns(errors) {
  const batches = errors.map((message, second) => {
    const fields = {
      'gen_ai.operation.name': 'chat',
      'gen_ai.request.model': 'gpt-4o',
      'gen_ai.input.messages': `Question ${second}`,
    };
    const status = message && { code: 2, message };
    return [createSpan(fields, { second, traceId: String(second + 1).padStart(32, '0'), status })];
  });
  return saveFile(serializeTraceLines(batches));
}

const EARLIER = ['Timeout after 30 s', 'Rate limit', undefined, undefined];
const LATER = [
  'Timeout after 31 s',
  'Timeout after 9 s',
  'Timeout after 5 s',
  'Timeout after 7 s',
  'Rate limit',
  'Rate limit',
  '=Bad | request\u001b',
  undefined,
];
const runComparison = (later, ...args) => runCli('stats', saveRuns(later), '--against', saveRuns(EARLIER), ...args);

test('lists new and grown groups, but none that only grew with the number of runs', () => {
  expect(runComparison(LATER, '--json').json.failureChanges).toMatchObject([
    { change: 'grown', count: 4, countBefore: 1, message: 'Timeout after 31 s' },
    { change: 'new', count: 1, countBefore: 0, examples: [{ run: 7, request: 1 }] },
  ]);
});

test.each([
  ['text', 'grown: gpt-4o request-threw, 4 times (was 1)'],
  ['markdown', '- grown: `gpt-4o` request-threw, 4 times (was 1): `Timeout after 31 s`'],
  ['csv', 'grown-failure,1,4,,request-threw,gpt-4o,,Timeout after 31 s'],
])('%s shows them, with recorded text escaped', (format, expected) => {
  const { stdout } = runComparison(LATER, '--format', format);
  expect(stdout).toContain(expected);
  expect(stdout).not.toContain('\u001b');
});

test('says so if no group is new or has grown', () => {
  expect(runComparison(['Rate limit', undefined, undefined, undefined]).stdout.replaceAll('\n', ' ')).toContain(
    'Failed runs went from 2 of 4 to 1 of 4. No failure group is new or has grown.',
  );
});
