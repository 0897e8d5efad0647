// Lists the differences between a recorded request and a replayed one as changes, and words them as `diff` does.
import { type Change, type ChangeKind, SEVERITY_BY_KIND } from '../../analysis/diff/kinds.js';
import { diffJsonPaths } from '../../analysis/diff/values/paths.js';
import { stringifyWithBigInts } from '../../common/exact-json.js';
import type { Message } from '../../model/message.js';
import { describeChange, findWordDiff, type Quote } from '../../render/diff/messages.js';
import { escapeControlCharacters } from '../../render/escape.js';
import type { RequestComparison } from './comparison.js';

/** A request to a model, with credentials masked. Each message has at most one part. */
export interface RequestOutline {
  systemPrompt: unknown;
  messages: Message[];
  /** The model and other scalar settings. */
  settings: Record<string, unknown>;
  toolNames?: string[];
}

const MAX_QUOTED_LENGTH = 120;

export function createChange(
  kind: ChangeKind,
  subject: string | null,
  path: string | null,
  before: unknown,
  after: unknown,
): Change {
  const absent = before === undefined ? 'before' : after === undefined ? 'after' : undefined;
  const constants = { varies: false, fails: true, count: 1, request: { before: null, after: null } };
  return {
    ...constants,
    severity: SEVERITY_BY_KIND[kind],
    kind,
    subject,
    path,
    before: before ?? null,
    after: after ?? null,
    absent,
  };
}

/** Lists the paths at which the values differ by more than generated values. */
export function listPathChanges(
  kind: ChangeKind,
  subject: string | null,
  before: unknown,
  after: unknown,
  comparison: RequestComparison,
): Change[] {
  if (comparison.areValuesEquivalent(before, after, Infinity)) return [];
  const changes = diffJsonPaths(before, after)
    .filter((each) => !comparison.areValuesEquivalent(each.before, each.after, Infinity))
    .map((each) => createChange(kind, subject, each.path || null, each.before, each.after));
  // `diffJsonPaths` ignores the order of rows.
  return changes.length > 0 ? changes : [createChange(kind, subject, null, before, after)];
}

const toText = (value: unknown): string => (typeof value === 'string' ? value : stringifyWithBigInts(value ?? null));

function formatMessage({ role, parts: [part] }: Message): string {
  if (part?.type === 'tool-call') return `${role}: calls ${part.name} with ${toText(part.input)}`;
  if (part?.type === 'media') return `${role}: [media ${part.uri}]`;
  return `${role}: ${part ? toText(part.type === 'tool-result' ? part.output : part.text) : ''}`;
}

/** `resultNames` has the tool of each result in the replayed request. */
function listMessageChanges(
  recorded: Message[],
  replayed: Message[],
  resultNames: (string | undefined)[],
  comparison: RequestComparison,
): Change[] {
  const changes: Change[] = [];
  let resultIndex = 0;
  for (let index = 0; index < Math.max(recorded.length, replayed.length); index++) {
    const [before, after] = [recorded[index], replayed[index]];
    const [was, is] = [before?.parts[0], after?.parts[0]];
    const resultName = is?.type === 'tool-result' ? resultNames[resultIndex++] : undefined;
    if (was?.type === 'tool-result' && is?.type === 'tool-result')
      changes.push(
        ...listPathChanges('tool-output', resultName ?? null, was.output, is.output, comparison).slice(0, 10),
      );
    else if (was?.type === 'tool-call' && is?.type === 'tool-call' && was.name === is.name)
      changes.push(...listPathChanges('tool-input', is.name ?? null, was.input, is.input, comparison).slice(0, 10));
    else if (!comparison.areValuesEquivalent(before, after, Infinity)) {
      changes.push(createChange('prompt', null, null, before && formatMessage(before), after && formatMessage(after)));
      // After an added or removed message, the later ones are no longer paired.
      if (recorded.length !== replayed.length) break;
    }
  }
  return changes;
}

export function listOutlineChanges(
  recorded: RequestOutline,
  replayed: RequestOutline,
  resultNames: (string | undefined)[],
  comparison: RequestComparison,
): Change[] {
  const listMissingTools = (from: RequestOutline, to: RequestOutline): string[] =>
    from.toolNames?.filter((name) => to.toolNames?.includes(name) === false) ?? [];
  return [
    ...Object.entries(recorded.settings)
      .filter(([name, value]) => value !== replayed.settings[name])
      .map(([name, value]) => createChange('settings', null, name, value, replayed.settings[name])),
    ...(comparison.areValuesEquivalent(recorded.systemPrompt, replayed.systemPrompt, Infinity)
      ? []
      : [createChange('system-prompt', null, null, toText(recorded.systemPrompt), toText(replayed.systemPrompt))]),
    ...listMissingTools(replayed, recorded).map((name) => createChange('tool-offered', name, null, undefined, true)),
    ...listMissingTools(recorded, replayed).map((name) => createChange('tool-withdrawn', name, null, true, undefined)),
    ...listMessageChanges(recorded.messages, replayed.messages, resultNames, comparison),
  ];
}

/** Keeps both ends of a long text, since they are next to its context. */
const quoteText: Quote = (text) => {
  const half = MAX_QUOTED_LENGTH / 2;
  return escapeControlCharacters(
    text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, half)}…${text.slice(-half)}` : text,
  );
};

/** Returns one line. A changed text has its removed and added words in brackets. */
export function formatChange(change: Change): string {
  const words = findWordDiff(change)?.map(({ side, text }) =>
    side === 'both' ? quoteText(text) : side === 'before' ? `[-${quoteText(text)}-]` : `{+${quoteText(text)}+}`,
  );
  return describeChange(change, quoteText) + (words ? `: ${words.join('')}` : '');
}
