// Diff messages shared by all output formats.
import type { Diff } from '../../analysis/diff/diff.js';
import type { Change } from '../../analysis/diff/kinds.js';
import { stringifyWithBigInts } from '../../common/exact-json.js';
import { formatCount, formatInteger } from '../../common/text-format.js';
import { type AnyDiff, type ChangeEntry, findLeadingChange, sortChanges } from './selection.js';
import { type DiffSegment, diffWords } from './words.js';

/** Writes a recorded name or value so that it is safe, and short, in one format. A path is never cut, and an error is cut later. */
export type Quote = (text: string, as?: 'path' | 'error') => string;

/** Longer than this, or with line breaks, a text is compared by word. */
const SHORT_TEXT = 40;

const formatJsonValue = (value: unknown): string => stringifyWithBigInts(value);

export function formatDiffVerdict(diff: Diff): string {
  const breaking = diff.changes.filter(({ severity }) => severity === 'breaking').length;
  const others = diff.changes.length - breaking;
  const failed = diff.budgets.filter(({ passed }) => !passed).length;
  const same = diff.partial ? 'No changes in what could be compared' : 'No changes';
  const isTolerated =
    diff.failOn === 'significant' && !diff.changes.some(({ severity, fails }) => severity === 'breaking' && fails);
  const found =
    breaking > 0
      ? `${formatCount(breaking, 'breaking change')}${isTolerated ? " within the baselines' variation" : ''}${others > 0 ? `, ${formatCount(others, 'other')}` : ''}`
      : `${formatCount(others, 'change')}, none breaking`;
  return [
    diff.changed ? found : same,
    diff.ignored > 0 && `${formatInteger(diff.ignored)} ignored`,
    failed > 0 && `${formatCount(failed, 'budget')} failed`,
  ]
    .filter(Boolean)
    .join('; ');
}

export function formatChangeLocation({ request: { before, after } }: Change): string {
  if (after === null) return before === null ? '' : `was #${before}`;
  return `#${after}`;
}

/** The changed words, where the change is to a longer text. */
export function findWordDiff({ before, after, masked, absent, kind, path }: Change): DiffSegment[] | undefined {
  if (
    kind === 'tool-order' ||
    kind === 'tool-renamed' ||
    kind === 'answer-missing' ||
    (kind === 'agent' && path === 'caller')
  )
    return undefined;
  const prose = kind === 'prompt' || kind === 'response' || kind === 'system-prompt';
  const [was, is] = prose && absent ? [before ?? '', after ?? ''] : [before, after];
  if (typeof was !== 'string' || typeof is !== 'string' || masked) return undefined;
  return prose || Math.max(was.length, is.length) > SHORT_TEXT ? diffWords(was, is) : undefined;
}

function formatTransition(change: Change, quote: Quote, bare: boolean): string {
  if (change.masked) return 'changed inside a masked credential';
  if (findWordDiff(change)) return 'changed';
  const [before, after] = [change.before, change.after].map((value) =>
    quote(bare && typeof value === 'string' ? value : formatJsonValue(value)),
  );
  if (change.absent) return change.absent === 'before' ? `added: ${after}` : `removed: ${before}`;
  return `went from ${before} to ${after}`;
}

/** Names the change's cause and error text, as the end of its sentence. */
function formatExplanation({ kind, cause, error }: Change, quote: Quote): string {
  if (error !== undefined) {
    const prefix = kind === 'retry' ? ', the last with' : kind === 'tool-added' ? ', which fails' : '';
    return `${prefix}: ${quote(error, 'error')}`;
  }
  if (!cause) return '';
  const tool = cause.subject === null ? 'a tool' : quote(cause.subject);
  if (cause.kind === 'loop') return `, displaced by the repeated calls to ${tool}`;
  const field = cause.path === null ? '' : `${quote(cause.path)} in `;
  return `, copied from ${field}the changed result of ${tool}${cause.request === null ? '' : ` at request ${cause.request}`}`;
}

export function describeChange(change: Change, quote: Quote): string {
  const { kind, subject, path, absent } = change;
  const formatSubject = (otherwise: string): string => (subject === null ? otherwise : quote(subject));
  const presentValue = absent === 'before' ? change.after : change.before;
  const formatPresentValue = (before: string): string =>
    presentValue === null || presentValue === ''
      ? ''
      : before + quote(typeof presentValue === 'string' ? presentValue : formatJsonValue(presentValue));
  const formatField = (otherwise: string): string => (path === null ? otherwise : quote(path));
  const formatTool = (): string =>
    `${formatSubject('a tool')}${change.server === undefined ? '' : ` on ${quote(change.server)}`}`;
  // The last line of a prompt says what was asked, unless it only hands back a tool's result.
  const formatPromptSuffix = (): string =>
    /^(tool|function):/.test(String(presentValue)) ? ' after a tool result' : formatPresentValue(': ');
  const formatCaller = (agent: unknown): string => (agent ? quote(String(agent)) : 'an unnamed agent');
  const formatValueChange = (bare = false): string => formatTransition(change, quote, bare);
  // A position ends in the name of another tool, which is recorded text.
  const formatPosition = (phrase: unknown): string => {
    const [text, other = ''] = [String(phrase), change.other];
    return other && text.endsWith(other) ? text.slice(0, -other.length) + quote(other) : quote(text);
  };
  const sentences: Record<Change['kind'], () => string> = {
    'tool-added': () =>
      change.calls
        ? `now calls ${formatTool()} ${formatInteger(change.calls.after)} times (was ${formatInteger(change.calls.before)})${formatPresentValue(', such as with ')}`
        : `now calls ${formatTool()}${formatPresentValue(' with ')}`,
    'tool-removed': () => `no longer calls ${formatTool()}${formatPresentValue(' with ')}`,
    'tool-renamed': () => `now calls ${quote(String(change.after))} instead of ${formatSubject('a tool')}`,
    'tool-input': () =>
      `${formatSubject('a tool')}: ${formatField('input')} ${formatValueChange()}${change.expected ? `; every baseline has ${quote(change.expected)}` : ''}`,
    'tool-output': () =>
      `${formatSubject('a tool')} result${path === null ? '' : `: ${formatField('')}`} ${formatValueChange()}`,
    'tool-order': () => {
      const input = change.input === undefined ? '' : ` with ${quote(formatJsonValue(change.input))}`;
      return `${formatSubject('a tool')}${input} is now called ${formatPosition(change.after)} (was ${formatPosition(change.before)})`;
    },
    'tool-failed': () =>
      `${absent === 'before' ? `a new call to ${formatSubject('a tool')}` : `${formatSubject('a tool')} now`} ${change.after === 'failed' ? 'fails' : 'gets no result'}`,
    'tool-recovered': () => `${formatSubject('a tool')} now ${change.after === 'succeeded' ? 'succeeds' : 'answers'}`,
    'tool-offered': () => `${formatSubject('a tool')} is now offered`,
    'tool-withdrawn': () => `${formatSubject('a tool')} is no longer offered`,
    outcome: () =>
      `${path === 'finish' ? 'finish reason' : path === 'error' ? 'error kind' : (path ?? 'outcome')} ${formatValueChange(true)}`,
    'error-added': () => `new error${formatPresentValue(': ')}`,
    'answer-missing': () => `the run ends without an answer: ${change.after}`,
    'error-removed': () => `error is gone${formatPresentValue(': ')}`,
    'request-added': () => `new request to ${formatSubject('a model')}${formatPromptSuffix()}`,
    'request-removed': () => `no longer makes a request to ${formatSubject('a model')}${formatPromptSuffix()}`,
    model: () => `${path ?? 'model'} ${formatValueChange(true)}`,
    settings: () => `${path} ${formatValueChange(true)}`,
    'system-prompt': () => `system prompt${path === null ? '' : ' length'} ${formatValueChange()}`,
    prompt: () => (path === null ? `prompt ${formatValueChange()}` : sentences.agent()),
    response: () =>
      path === null
        ? `response ${formatValueChange()}`
        : path === 'error'
          ? `error message ${formatValueChange()}`
          : sentences.agent(),
    retrieval: () =>
      `retrieval${subject === null ? '' : ` from ${formatSubject('')}`}: ${formatField('query')} ${formatValueChange()}`,
    agent: () =>
      path === 'caller'
        ? `${formatSubject('a tool')} is now called by ${formatCaller(change.after)} (was ${formatCaller(change.before)})`
        : `agent ${formatSubject('(unnamed)')}: ${formatField('')} ${formatValueChange()}`,
    structure: () => {
      if (path === 'iterations') return sentences.agent();
      const what =
        subject === null
          ? formatField('')
          : /^(tools|prompt\.)/.test(path ?? '')
            ? `${formatField('')} ${formatSubject('')}`
            : `${formatSubject('')}: ${formatField('')}`;
      if (presentValue === true && absent) return `${what} ${absent === 'before' ? 'added' : 'removed'}`;
      return `${what}${subject !== null && typeof presentValue === 'number' && /^(tools|prompt\.)/.test(path ?? '') ? ' (size)' : ''} ${formatValueChange()}`;
    },
    'generated-value': () =>
      `${subject === null ? '' : `${formatSubject('')}: `}${formatField('value')} ${formatValueChange()}`,
    retry: () => `failed attempts${subject === null ? '' : ` at ${formatSubject('')}`} ${formatValueChange()}`,
    'content-missing': () =>
      change.path
        ? `the ${change.after === 'no content' ? 'later' : 'earlier'} run did not capture its ${change.path}, so they cannot be compared`
        : `the ${change.after === 'no content' ? 'later' : 'earlier'} run is redacted or has no content, so the text and payloads that it lacks cannot be compared`,
    'file-added': () => `new recording with no baseline: ${quote(String(presentValue), 'path')}`,
    'file-removed': () => `baseline with no counterpart: ${quote(String(presentValue), 'path')}`,
  };
  return sentences[kind]() + formatExplanation(change, quote);
}

export function describeChangeEntry(entry: ChangeEntry, quote: Quote): string {
  const { change, runs, scenarioCount, similarCount } = entry;
  const { count, rate, kind } = change;
  const inRate = !rate ? 1 : kind === 'tool-added' ? rate.after[0] : rate.after[1] - rate.after[0];
  const more = [
    scenarioCount && `in ${formatInteger(scenarioCount)} scenarios`,
    count > 1 && !change.calls && `${formatInteger(count)} times`,
    runs > Math.max(1, inRate) && `in ${formatInteger(runs)} runs`,
    similarCount > 0 && `and ${formatInteger(similarCount)} more like it`,
  ];
  const tail = more.filter(Boolean).join(', ');
  return describeChange(change, quote) + (tail && ` (${tail})`);
}

/** Names the scenario of an entry, if the diff has several and this one has a label. */
export function formatEntryScenario({ scenario }: ChangeEntry, quote: Quote): string | undefined {
  return scenario?.label ? `scenario ${quote(scenario.label)}` : undefined;
}

export function formatChangeRate({ rate, kind, subject }: Change, quote: Quote): string | undefined {
  if (!rate) return undefined;
  const [before, after] = [rate.before, rate.after].map((share) => share.map(formatInteger).join(' of '));
  const called = (kind === 'tool-added' || kind === 'tool-removed') && subject !== null;
  return `${called ? `runs with this call to ${quote(subject)}` : 'runs without this change'}: ${before}, now ${after}`;
}

export function describeFirstChange(diff: AnyDiff, quote: Quote): string | undefined {
  const first = findLeadingChange(sortChanges(diff));
  if (!first) return undefined;
  const request = first.request.after ?? first.request.before;
  const title = `First ${first.severity === 'breaking' ? 'breaking change' : 'divergence'}${request === null ? '' : ` at request #${request}`}`;
  // The file comes last, as a long path would push the tool out of sight.
  const where = first.file && !first.kind.startsWith('file-') ? `, in ${quote(first.file, 'path')}` : '';
  return `${title}: ${describeChange(first, quote)}${where}`;
}

export function formatNoiseCounts(noise: Change[]): string {
  const [generated = 0, retries = 0] = ['generated-value', 'retry'].map(
    (kind) => noise.filter((change) => change.kind === kind).length,
  );
  const varying = noise.length - generated - retries;
  const counts = [
    generated > 0 && formatCount(generated, 'generated value'),
    retries > 0 && formatCount(retries, 'retry', 'retries'),
    varying > 0 && `${formatCount(varying, 'change')} in what may vary`,
  ];
  return counts.filter(Boolean).join(', ');
}

export const formatNoiseNote = (noise: Change[]): string => `Noise: ${formatNoiseCounts(noise)}; --all lists them.`;

export const formatOmittedNote = (left: number): string => `… and ${formatInteger(left)} more; --all lists them`;

/** What a comparison of directories covered. */
export function formatDiffScope({ scenarios }: AnyDiff): string | undefined {
  if (!scenarios) return undefined;
  const countFiles = (side: 'runs' | 'baselines'): number => new Set(scenarios.flatMap((each) => each[side])).size;
  const failed = scenarios.filter(({ passed }) => !passed).length;
  const verdict =
    failed > 0
      ? `${formatInteger(failed)} of ${formatCount(scenarios.length, 'scenario')} failed`
      : `${formatCount(scenarios.length, 'scenario')} passed`;
  return `${verdict}: ${formatCount(countFiles('runs'), 'run')} against ${formatCount(countFiles('baselines'), 'baseline')}`;
}
