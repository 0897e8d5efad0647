// One side of a comparison.
import { findFirstIndex, groupBy, isObject } from '../../common/collections.js';
import { combineHashes, hashJsonValue } from '../../common/hash.js';
import { containsPlaceholder, isFullyRedacted } from '../../model/placeholders.js';
import type { OpenRecording } from '../../model/recording.js';
import {
  type AgentRun,
  filterByKind,
  findOwningRequest,
  formatQualifiedName,
  hasFailed,
  type InstantStep,
  type Request,
  type Step,
} from '../../model/steps.js';
import { BaselineValues } from '../values/baseline-values.js';
import { RunContent } from '../values/run-content.js';
import { classifyRandomness } from '../values/words.js';
import { findAttempts } from './attempts.js';

const UNCOMPARED_STEP_KINDS = new Set<Step['kind']>(['mcp-connected', 'mcp-disconnected', 'mcp-listed', 'unknown']);
const SAMPLED_STEPS = 3;
const TEXT_FIELDS = ['systemPrompt', 'prompt', 'response', 'message', 'input', 'output', 'goal', 'query', 'thought'];

const getRawHash = (step: Step, end: boolean): number | undefined => (end ? step.endHash : step.hash);

/** Without a recorded response, a request's own hashes do not cover what it received. */
const isHashed = (step: Step): boolean => step.kind !== 'request' || step.hasResponse || !step.streamed;

export function isSameContent(a: Step, b: Step): boolean {
  const getSystemHash = (step: Step): number | undefined => (step.kind === 'request' ? step.systemHash : undefined);
  return (
    isHashed(a) && isHashed(b) && a.hash === b.hash && a.endHash === b.endHash && getSystemHash(a) === getSystemHash(b)
  );
}

export class ComparedRun {
  readonly content: RunContent;
  /** The steps to compare, excluding failed attempts that were retried successfully. */
  steps: Step[];
  /** Maps each successful step to its preceding failed attempts. */
  attempts = new Map<Step, Step[]>();
  /** The MCP `readOnlyHint` of each listed tool, by its qualified name and its name. Set by `readToolHints`. */
  readonly readOnlyHints = new Map<string | null, boolean>();
  redacted = false;
  /** It is redacted, but some text or values were kept. */
  partlyKept = false;
  private hasReadToolHints = false;
  private hidesPrompts = false;
  private hidesAgents = false;
  private readonly all: Step[];
  /** Hashes that the other side has too. Such content is matched by them, and need not be read. */
  private shared = new Set<number | undefined>();
  private systemKeys = new Map<number | undefined, number>();
  private callers: Set<number> | undefined;
  /** The first request of each conversation, excluding a failure whose prompt was resent. */
  private readonly openings = new Map<number | undefined, Request>();

  /** With `chosen`, the run is only that request and its calls. */
  constructor(
    readonly recording: OpenRecording,
    readonly chosen?: Request,
  ) {
    this.content = new RunContent(recording);
    this.all = chosen
      ? [chosen, ...(chosen.calls ?? [])]
      : recording.steps.filter(({ kind }) => !UNCOMPARED_STEP_KINDS.has(kind));
    this.steps = this.all;
    for (const request of filterByKind(this.all, 'request').reverse()) {
      const next = this.openings.get(request.conversation);
      // A resent prompt continues whichever concurrent failure started last, so that failure cannot identify the agent.
      const isResent = next && hasFailed(request) && request.hash !== undefined && next.hash === request.hash;
      if (!isResent) this.openings.set(request.conversation, request);
    }
  }

  get hasContent(): boolean {
    return this.recording.capabilities.content && !this.redacted;
  }

  get hasPrompts(): boolean {
    return this.hasContent || (this.partlyKept && !this.hidesPrompts);
  }

  /** Reads only what differs between two runs, unless that has an id, whose origin may be anywhere. */
  static async readPair(before: ComparedRun, after: ComparedRun): Promise<void> {
    const hashes = [before, after].map(
      ({ all }) => new Set([...all.map(({ hash }) => hash), ...all.map(({ endHash }) => endHash)]),
    );
    const signatures = [before, after].map(({ all }) => new Set(all.map(hashRawStep)));
    for (const [side, run] of [before, after].entries()) {
      run.shared = hashes[1 - side] as Set<number>;
      await run.read(run.all.filter((step) => !isHashed(step) || !signatures[1 - side]?.has(hashRawStep(step))));
    }
    const needsAll = (run: ComparedRun): boolean =>
      !run.hasContent || [...run.content.provenance.occurrences.keys()].some((id) => classifyRandomness(id) !== 'no');
    if (needsAll(before) || needsAll(after)) for (const run of [before, after]) await run.readAll();
    const baselineValues = new BaselineValues([before.content.provenance]);
    for (const run of [before, after]) run.setBaselineValues(baselineValues);
  }

  /** The same run without some kinds of step. It must have been read. */
  dropStepKinds(kinds: ReadonlySet<Step['kind']>): ComparedRun {
    return Object.assign(
      this.filterSteps(({ kind }) => !kinds.has(kind)),
      { hidesAgents: kinds.has('agent') },
    );
  }

  /** Returns a view of this run with only the steps that satisfy `predicate`. */
  filterSteps(predicate: (step: Step) => boolean): ComparedRun {
    return Object.assign(Object.create(ComparedRun.prototype), this, { steps: this.steps.filter(predicate) });
  }

  async readToolHints(): Promise<void> {
    if (this.hasReadToolHints) return;
    this.hasReadToolHints = true;
    const listings = filterByKind(this.recording.steps, 'mcp-listed');
    if (listings.length === 0) return;
    for (const [listing, { tools = [] }] of await this.recording.contents.readContents(listings, { notes: false }))
      for (const { name, annotations } of tools) {
        const hint = isObject(annotations) ? annotations.readOnlyHint : undefined;
        if (typeof hint !== 'boolean') continue;
        for (const server of [(listing as InstantStep).name, undefined])
          this.readOnlyHints.set(formatQualifiedName({ server, name }), hint);
      }
  }

  has(step: Step): boolean {
    return this.all[findFirstIndex(this.all.length, (k) => (this.all[k] as Step).index >= step.index)] === step;
  }

  findAgent(step: Step): AgentRun | undefined {
    return this.hidesAgents ? undefined : step.agent;
  }

  readAll(): Promise<void> {
    this.shared = new Set();
    return this.read(this.all);
  }

  setBaselineValues(baselineValues: BaselineValues): void {
    this.content.baselineValues = baselineValues;
    this.systemKeys = new Map();
    this.callers = undefined;
  }

  /** Hashes the start content of `step`, or its end content if `end` is true, excluding generated values. */
  getContentKey(step: Step, end = false, byOrigin = false): number {
    const raw = getRawHash(step, end);
    return this.shared.has(raw) && (!end || isHashed(step))
      ? (raw ?? 0)
      : this.content.hashPart({ step: end ? step : findFirstSender(step), end }, byOrigin);
  }

  getSystemPromptKey(request: Request): number {
    if (this.shared.size > 0) return request.systemHash ?? 0;
    const key =
      this.systemKeys.get(request.systemHash) ??
      hashJsonValue(this.content.normalizeLeaf(this.content.getContent(request).systemPrompt, request));
    this.systemKeys.set(request.systemHash, key);
    return key;
  }

  /** Without agent events, an agent is known by the system prompt that its conversation opens with. */
  findCaller(step: Step): { key: number; opening: Request } | undefined {
    const opening = this.openings.get(findOwningRequest(step)?.conversation);
    return opening && { key: this.getSystemPromptKey(opening), opening };
  }

  /** Whether some conversation opens with the system prompt of this key. */
  hasCaller(key: number): boolean {
    this.callers ??= new Set([...this.openings.values()].map((opening) => this.getSystemPromptKey(opening)));
    return this.callers.has(key);
  }

  /** The first request. Among concurrent requests, chooses by content key, so that the start order does not matter. */
  get opening(): Request | undefined {
    const requests = filterByKind(this.steps, 'request');
    const together = requests.filter(({ index }) => index <= (requests[0] as Request).lastIndex).slice(0, 64);
    return together.sort((a, b) => this.getContentKey(a) - this.getContentKey(b))[0];
  }

  private async read(steps: Step[]): Promise<void> {
    // Redaction may keep a kind of text, one tool's values or the failures, so the first steps of each are looked at.
    const stepGroups = groupBy(
      this.all,
      (step) => `${step.kind} ${step.kind === 'tool' && step.name} ${hasFailed(step)}`,
    );
    const sample = [...stepGroups.values()].flatMap((alike) => alike.slice(0, SAMPLED_STEPS));
    await this.content.read([...sample, ...steps]);
    const contents = this.all.map((step) => this.content.getContent(step));
    const isKept = (value: unknown): boolean => value != null && value !== '' && !isFullyRedacted(value);
    this.redacted = contents.some(containsPlaceholder);
    this.partlyKept = this.redacted && contents.some((content) => TEXT_FIELDS.some((field) => isKept(content[field])));
    this.hidesPrompts = contents.some(({ prompt }) => isFullyRedacted(prompt));
    this.content.computeProvenance();
    this.systemKeys = new Map();
    this.callers = undefined;
    if (this.chosen) return;
    this.attempts = findAttempts(this.all, this);
    const failed = new Set([...this.attempts.values()].flat());
    // A request that only made such a call is part of the attempt.
    const isAttempt = (step: Step): boolean =>
      failed.has(step) || (step.kind === 'request' && !!step.calls?.every((call) => failed.has(call)));
    this.steps = failed.size > 0 ? this.all.filter((step) => !isAttempt(step)) : this.all;
  }
}

/** Returns the first request that sent the prompt of `step`, since a resent prompt appends no text. */
export function findFirstSender<T extends Step>(step: T): T | Request {
  let first: T | Request = step;
  while (first.kind === 'request' && first.repeats?.whole && first.repeats.request.hash === step.hash)
    first = first.repeats.request;
  return first;
}

function hashRawStep(step: Step): number {
  return combineHashes([step.hash ?? 0, step.endHash ?? 0, (step.kind === 'request' && step.systemHash) || 0]);
}
