import { addCount, sumValues } from '../common/collections.js';
import { MAX_LISTED_PROBLEMS, PROBLEM_CATALOGUE, type ProblemCode, type Rules, type Severity } from './catalogue.js';

/** A location in a file, before its line and column are computed. */
export interface ProblemLocation {
  /** A pointer from the list item, or from the root if there is no `item`. */
  path: string;
  item?: { list: string; index: number };
  /** Set for a syntax or encoding error, which has no pointer. */
  offset?: number;
}

/** A problem before it has a severity and a position. */
export interface PendingProblem<Message = string | (() => string)> extends ProblemLocation {
  code: ProblemCode;
  /** A function is evaluated only if the problem is retained. Most problems in an invalid file are only counted. */
  message: Message;
  /** Of all problems with the same key, only the first counts. */
  deduplicationKey?: string;
}

export function getProblemMessage({ message }: PendingProblem): string {
  return typeof message === 'string' ? message : message();
}

/** What a ProblemLog holds, as plain data that can cross threads. */
export interface LoggedProblems {
  kept: PendingProblem<string>[];
  /** The number of further problems for each code, beyond the listing limit. */
  unlisted: Map<ProblemCode, number>;
}

export interface ValidationOutcome {
  errors: number;
  warnings: number;
  listed: (PendingProblem<string> & { severity: Severity })[];
}

export class ProblemLog {
  readonly data: LoggedProblems = { kept: [], unlisted: new Map() };
  private readonly keptCounts = new Map<ProblemCode, number>();
  private readonly seenKeys = new Set<string>();

  /**
   * Set `keepsAllKeyed` for a part of a file. It retains all problems that have a `deduplicationKey`, for `merge` to
   * deduplicate.
   */
  constructor(private readonly keepsAllKeyed = false) {}

  report(problem: PendingProblem, item = problem.item): void {
    const { code, deduplicationKey } = problem;
    if (deduplicationKey !== undefined) {
      if (this.seenKeys.has(deduplicationKey)) return;
      this.seenKeys.add(deduplicationKey);
    }
    if (
      (this.keptCounts.get(code) ?? 0) < MAX_LISTED_PROBLEMS ||
      (deduplicationKey !== undefined && this.keepsAllKeyed)
    ) {
      addCount(this.keptCounts, code);
      this.data.kept.push({ ...problem, item, message: getProblemMessage(problem) });
    } else addCount(this.data.unlisted, code);
  }

  /** `firstIndex` is the list index of the item that has index 0 in the merged log. */
  merge({ kept, unlisted }: LoggedProblems, firstIndex = 0): void {
    for (const problem of kept)
      this.report(problem, problem.item && { list: problem.item.list, index: problem.item.index + firstIndex });
    for (const [code, countProblems] of unlisted) addCount(this.data.unlisted, code, countProblems);
  }

  has(code: ProblemCode): boolean {
    return this.keptCounts.has(code);
  }

  /** Applies the rules, and chooses what to list: errors before warnings. */
  applyRules(rules: Rules): ValidationOutcome {
    if (this.keptCounts.size === 0) return { errors: 0, warnings: 0, listed: [] };
    const getSeverity = (code: ProblemCode): Severity | 'off' => rules[code] ?? PROBLEM_CATALOGUE[code].severity;
    const isCrossEvent = (code: ProblemCode): boolean => 'crossEvent' in PROBLEM_CATALOGUE[code];
    let codes = [...this.keptCounts.keys()].filter((code) => getSeverity(code) !== 'off');
    if (codes.includes('unsupported-version') && getSeverity('unsupported-version') === 'error') {
      codes = ['unsupported-version'];
    } else if (codes.some((code) => getSeverity(code) === 'error' && !isCrossEvent(code))) {
      codes = codes.filter((code) => !isCrossEvent(code));
    }
    const listCodes = (severity: Severity): ProblemCode[] => codes.filter((code) => getSeverity(code) === severity);
    const countProblems = (severity: Severity): number =>
      sumValues(
        listCodes(severity).map((code) => (this.keptCounts.get(code) ?? 0) + (this.data.unlisted.get(code) ?? 0)),
      );
    const listProblems = (severity: Severity): ValidationOutcome['listed'] =>
      this.data.kept
        .filter(({ code }) => listCodes(severity).includes(code))
        .sort((a, b) => (a.item?.index ?? -1) - (b.item?.index ?? -1))
        .map((problem) => ({ ...problem, severity }));
    return {
      errors: countProblems('error'),
      warnings: countProblems('warning'),
      listed: [...listProblems('error'), ...listProblems('warning')].slice(0, MAX_LISTED_PROBLEMS),
    };
  }
}
