import { isDeepStrictEqual } from 'node:util';
import { FlightError } from '../../common/errors.js';
import { stringifyWithBigInts } from '../../common/exact-json.js';
import { combineHashes, hashJsonValue, hashText } from '../../common/hash.js';
import { formatSuggestion } from '../../common/suggestions.js';
import { convertGlobToPattern, parseToolPath } from '../../common/tool-path.js';
import { formatQualifiedName, type Step } from '../../model/steps.js';
import { type Change, type ChangeKind, SEVERITY_BY_KIND } from './kinds.js';
import type { Gate } from './options.js';
import { splitCommonAffixes } from './text.js';
import { stripMaskNumbers } from './values/masks.js';

/** The location of a change: its sort order in the run, the nearest request numbers, and the affected steps. */
export interface ChangeLocation {
  order: number;
  request: Change['request'];
  before?: Step;
  after?: Step;
  /** Collects the changes that are found here. */
  found?: ChangeOccurrence[];
}

export interface ChangeOccurrence {
  change: Change;
  /** Set for a repeated occurrence, whose values may differ from those of the first. */
  difference?: Difference;
}

const findAbsentSide = (before: unknown, after: unknown): Change['absent'] =>
  before === undefined ? 'before' : after === undefined ? 'after' : undefined;

/** Returns the change with the values of this occurrence. */
export function resolveOccurrence({ change, difference }: ChangeOccurrence): Change {
  if (!difference) return change;
  const { subject = null, path, before, after, input } = stripMaskNumbers(difference);
  const own = { subject, path: path || null, before: before ?? null, after: after ?? null, input };
  return { ...change, ...own, absent: findAbsentSide(before, after) };
}

export interface Difference extends Pick<Change, 'kind' | 'server' | 'input' | 'other'> {
  subject?: string | null;
  path?: string;
  /** Undefined where a side has no value. */
  before?: unknown;
  after?: unknown;
  /** Differences of one kind and subject with the same group are one change, whatever their values. */
  group?: string | number;
  /** Overrides the default severity of `kind`. */
  severity?: Change['severity'];
}

export type DifferencePredicate = (difference: Difference, location: ChangeLocation) => boolean;

/** An object is a breaking verdict with a value for `Change.expected`. `undefined` is no verdict. */
export type Verdict = 'breaking' | 'allowed' | { expected: string } | undefined;

export interface ChangeJudge {
  /** Without a verdict, `difference` has its default severity. */
  judgeChange(difference: Difference, location: ChangeLocation): Verdict;
  /** Lists the differences from the baselines as a whole that a comparison with the closest one does not show. */
  listDifferences(location: ChangeLocation): Difference[];
}

type IgnorePredicate = (difference: Difference) => boolean;

const PAYLOAD_CHANGE_KINDS: ChangeKind[] = ['tool-input', 'tool-output', 'generated-value'];

/** Parses a change kind or `tool:path`. A path also matches its descendants. */
export function parseIgnoreRule(text: string): IgnorePredicate {
  if (Object.hasOwn(SEVERITY_BY_KIND, text)) return ({ kind }) => kind === text;
  const covers = parseToolPath(text);
  if (!covers)
    throw new FlightError(
      `cannot ignore "${text}": expected a kind of change or tool:path${formatSuggestion(text, Object.keys(SEVERITY_BY_KIND))}`,
    );
  return ({ kind, subject, path = '' }) =>
    PAYLOAD_CHANGE_KINDS.includes(kind) && subject != null && covers(subject, path);
}

/** The same edit to different texts, such as a reworded template, is one change. */
function hashDifference({ kind, subject, server, path, before, after, group }: Difference): number {
  if (group !== undefined) return hashJsonValue([subject, server, group]);
  const isEdit =
    typeof before === 'string' && typeof after === 'string' && (kind === 'prompt' || kind === 'system-prompt');
  const changedPart = isEdit ? splitCommonAffixes(before, after) : { before, after };
  // An edit to a prompt or a setting is the same edit whichever model it goes to.
  const ofRequest = kind === 'system-prompt' || kind === 'settings' || (kind === 'prompt' && !path);
  return hashJsonValue([ofRequest ? null : subject, server, path, changedPart.before, changedPart.after]);
}

/** Collects differences: drops the ignored, gives the rest their severity, and counts repeats. */
export class ChangeCollector {
  ignored = 0;
  judge: ChangeJudge | undefined;
  /** For a non-breaking kind, tests whether the baselines differ among themselves at the same location. */
  variesInBaselines: DifferencePredicate | undefined;
  readonly notes = new Set<string>();
  private readonly ignores: IgnorePredicate[];
  private readonly optional: RegExp | undefined;
  private readonly found = new Map<number, { change: Change; order: number }>();

  constructor(readonly gate: Gate) {
    this.ignores = gate.ignore.map(parseIgnoreRule);
    this.optional =
      gate.optional.length > 0
        ? new RegExp(`^(?:${gate.optional.map(convertGlobToPattern).join('|')})$`, 's')
        : undefined;
  }

  readonly isOptional = (step: Step | undefined): boolean =>
    step?.kind === 'tool' && [step.name, formatQualifiedName(step)].some((name) => this.optional?.test(name ?? ''));

  /** Returns the change that the difference became part of, unless it is ignored. */
  add(location: ChangeLocation, difference: Difference): Change | undefined {
    if (this.ignores.some((ignores) => ignores(difference))) {
      this.ignored++;
      return undefined;
    }
    const { kind } = difference;
    const isExempt = kind !== 'tool-failed' && this.isOptional(location.after ?? location.before);
    const breaksByDefault = !isExempt && (difference.severity ?? SEVERITY_BY_KIND[kind]) === 'breaking';
    const verdict = isExempt ? 'allowed' : this.judge?.judgeChange(difference, location);
    const breaks = verdict ? verdict !== 'allowed' : breaksByDefault;
    const varies = !breaks && (breaksByDefault || !!this.variesInBaselines?.(difference, location));
    const identity = combineHashes([hashText(kind), Number(varies), Number(breaks), hashDifference(difference)]);
    const entry = this.found.get(identity) ?? {
      change: this.createChange(difference, location, breaks, varies),
      order: location.order,
    };
    this.found.set(identity, entry);
    if (typeof verdict === 'object' && entry.change.count === 0) Object.assign(entry.change, stripMaskNumbers(verdict));
    entry.change.count++;
    if (location.found && !location.found.some(({ change }) => change === entry.change))
      location.found.push({ change: entry.change, difference: entry.change.count > 1 ? difference : undefined });
    if (location.order < entry.order) {
      entry.order = location.order;
      entry.change.request = location.request;
    }
    return entry.change;
  }

  /** Adds the difference only if there is one. */
  compare(location: ChangeLocation, difference: Difference): void {
    if (difference.before !== difference.after) this.add(location, difference);
  }

  /** In the order of the run. */
  listChanges(): Change[] {
    return [...this.found.values()].sort((a, b) => a.order - b.order).map(({ change }) => change);
  }

  private createChange(difference: Difference, location: ChangeLocation, breaking: boolean, varies: boolean): Change {
    const { kind, subject = null, path, before, after, server, input, other } = stripMaskNumbers(difference);
    const severity = breaking ? 'breaking' : 'changed';
    const fails = this.gate.failOn === 'any' || (breaking && this.gate.failOn !== 'never');
    const change: Change = {
      severity,
      kind,
      subject,
      path: path || null,
      before: before ?? null,
      after: after ?? null,
      varies,
      fails,
      count: 0,
      request: location.request,
    };
    const agent = stripMaskNumbers((location.after ?? location.before)?.agent?.name);
    if (agent !== undefined) change.agent = agent;
    if (server !== undefined) change.server = server;
    if (other !== undefined) Object.assign(change, { input, other });
    const absent = findAbsentSide(before, after);
    if (absent) change.absent = absent;
    else if (isDeepStrictEqual(before, after) && stringifyWithBigInts(before).includes('[masked:'))
      change.masked = true;
    return change;
  }
}
