// Groups the failures of many runs by cause.
import { getOrInsert } from '../common/collections.js';
import { formatShellCommand } from '../common/shell-command.js';
import type { Failure } from './failures.js';

export interface FailureExample {
  file: string;
  /** The number of its run, in a file of several. */
  run: number | null;
  request: number | null;
}

export interface FailureGroup extends Pick<Failure, 'kind' | 'subject' | 'reason'> {
  /** The number of failures, and of runs that have one. */
  count: number;
  runCount: number;
  /** The `detail` of the first example. */
  message: string | null;
  /** The first failure in each of the first few runs. */
  examples: FailureExample[];
  /** A command line that shows the first example. */
  command: string;
}

const MAX_EXAMPLES = 3;
const MAX_COMPARED_CHARACTERS = 10_000;
const PLACEHOLDER = '\0';

const WORD = /[\w@+-]+/g;
/** Has a digit, or is an email address, a hexadecimal string, or a prefix and random letters such as `req_hTqWmZkLpXvB`. */
const ID_OR_NUMBER = /[\d@]|^[a-f]{8,}$|^[a-z]+_(?=[a-z]*[A-Z])[A-Za-z]{12,}$/;
const DATE_WORD =
  /^(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|January|February|March|April|June|July|August|September|October|November|December|[AP]M)$/;
/** Consecutive values, such as the parts of a date, with a time unit or the plural of the word that they count. */
const VALUE_SEQUENCE = /\0(?:[ ,.:/]{1,2}\0)*(?: (?:ms|s|(?:milli)?seconds?|minutes?|hours?|days?)\b| ([a-z]+?)s?\b)?/g;

/** Replaces the ids, numbers and times in `message` with a placeholder. */
function normalizeMessage(message: string): string {
  return message
    .slice(0, MAX_COMPARED_CHARACTERS)
    .replace(/\s+/g, ' ')
    .trim()
    .replace(WORD, (word) => (ID_OR_NUMBER.test(word) || DATE_WORD.test(word) ? PLACEHOLDER : word))
    .replace(VALUE_SEQUENCE, (_, noun) => (noun ? `${PLACEHOLDER} ${noun}` : PLACEHOLDER));
}

/** Equal for failures that differ only in the ids, numbers or times in `detail`. Not for display. */
export function getFailureGroupKey({
  kind,
  subject,
  reason,
  detail,
}: Pick<Failure, 'kind' | 'subject' | 'reason' | 'detail'>): string {
  return JSON.stringify([kind, subject, reason, detail && normalizeMessage(detail)]);
}

function formatExampleCommand({ file, run, request }: FailureExample): string {
  const address = run === null ? file : `${file}#${run}`;
  return formatShellCommand([
    'flight',
    'inspect',
    address,
    ...(request === null ? [] : ['--request', String(request)]),
  ]);
}

export class FailureGroups {
  private readonly entries = new Map<string, { group: FailureGroup; lastRunKey?: string }>();

  /** The failures of one run must be added consecutively. `runKey` identifies that run among all that are added. */
  add(failure: Failure, file: string, runKey = `${file}#${failure.run}`): void {
    const { kind, subject, reason, detail: message, run = null, request } = failure;
    const example = { file, run, request };
    const entry = getOrInsert(this.entries, getFailureGroupKey(failure), () => {
      const command = formatExampleCommand(example);
      return { group: { kind, subject, reason, count: 0, runCount: 0, message, examples: [], command } };
    });
    entry.group.count++;
    if (entry.lastRunKey === runKey) return;
    entry.lastRunKey = runKey;
    if (entry.group.runCount++ < MAX_EXAMPLES) entry.group.examples.push(example);
  }

  /** Sorted by descending `count`, then `runCount`. */
  listGroups(): FailureGroup[] {
    return Array.from(this.entries.values(), ({ group }) => group).sort(
      (a, b) => b.count - a.count || b.runCount - a.runCount,
    );
  }
}
