import { runCli, saveFile } from '../../support/cli.js';
import { loadDocument } from '../../support/recordings.js';
import { encodeAttributes } from '../../support/traces.js';

export const runInspect = (text) => runCli('inspect', '--json', saveFile(text)).json;

/** What each run of a file comes to, without ids and times. */
export function loadTraceRuns(text) {
  const { runs, problems } = loadDocument(text);
  if (problems.length > 0) throw new Error(JSON.stringify(problems));
  return runs.map(({ requests, steps, capabilities }) => ({
    content: capabilities.content,
    outcomes: requests.map(({ outcome, reason }) => (outcome === 'threw' ? outcome : reason)),
    usage: requests.map((each) => [
      each.inputTokens,
      each.outputTokens,
      each.cacheReadTokens || 0,
      each.cacheWriteTokens || 0,
    ]),
    models: requests.map(({ model }) => model),
    agents: requests.map(({ agent }) => agent?.name),
    prompts: requests.map(({ hash, systemHash }) => hash && [hash, systemHash]),
    firstChunks: requests.map(({ firstChunkMs }) => firstChunkMs),
    calls: steps.filter(({ kind }) => kind === 'tool').map(({ name, request }) => `${request?.number} ${name}`),
    failed: steps.filter(({ success }) => success === false).map(({ name }) => name),
  }));
}

/** A span with these attributes, for what the generator does not write. */
export function createSpan(fields, { scope = 'test', second = 0, ...more } = {}) {
  const span = {
    traceId: 'ab'.repeat(16),
    spanId: String(second + 1).padStart(16, '0'),
    name: 'span',
    startTimeUnixNano: `${1_790_000_000 + second}000000000`,
    endTimeUnixNano: `${1_790_000_000 + second}500000000`,
    attributes: encodeAttributes(fields),
    ...more,
  };
  return { scope, span };
}
