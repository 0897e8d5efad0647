// A run's content with generated values normalized, so that steps can be matched regardless of those values.
import type { JsonObject } from '../../common/collections.js';
import { combineHashPair, hashJsonValue, hashText } from '../../common/hash.js';
import { canonicalizePayload } from '../../model/canonical.js';
import type { Content, ContentOptions } from '../../model/content.js';
import type { OpenRecording } from '../../model/recording.js';
import type { Step } from '../../model/steps.js';
import { BaselineValues, GENERATED_SYMBOL } from './baseline-values.js';
import { visitLeaves } from './canonical.js';
import { findLeafName, getPartIndex, type StepPart, ValueProvenance, type ValueTemplate } from './provenance.js';

/** Reading at most this many steps directly avoids a credential search of the whole file. */
const MAX_STEPS_PER_DIRECT_READ = 200;
const END_FIELDS = new Set(['output', 'response', 'message', 'chunks', 'iterations']);
/** Fields that are not compared by path. `prompt` and `response` represent the messages equally in every format. */
export const EXCLUDED_FIELDS = new Set(['notes', 'systemPrompt', 'messages', 'responseParts']);
const UNREAD: Content = Object.freeze({ notes: Object.freeze({}) });

export class RunContent {
  readonly provenance: ValueProvenance;
  /** The baselines that this run belongs to, or is compared with. */
  baselineValues = BaselineValues.NONE;
  private readonly contents = new Map<Step, Content>();
  private readonly templates = [new Map<Step, ValueTemplate>(), new Map<Step, ValueTemplate>()] as const;

  constructor(
    readonly recording: OpenRecording,
    private readonly options: Pick<ContentOptions, 'unmasked'> = {},
  ) {
    const start = recording.start ?? 0;
    const end = recording.steps.reduce(
      (latest, step) => Math.max(latest, step.endTime ?? step.start ?? 0),
      start + (recording.durationMs ?? 0),
    );
    this.provenance = new ValueProvenance({ start, end });
  }

  /** A request's prompt is only what it appends to an earlier one. */
  getContent(step: Step): Content {
    return this.contents.get(step) ?? UNREAD;
  }

  async read(steps: Iterable<Step>): Promise<void> {
    const { contents, capabilities } = this.recording;
    const unread = capabilities.content ? [...new Set(steps)].filter((step) => !this.contents.has(step)) : [];
    unread.sort((a, b) => a.index - b.index);
    const systemPrompts = new Map<number | undefined, string | undefined>();
    const storeContent = (step: Step, content: Content): void => {
      if (step.kind === 'request') {
        // One copy serves all the requests that repeat it.
        content.systemPrompt = systemPrompts.get(step.systemHash) ?? content.systemPrompt;
        systemPrompts.set(step.systemHash, content.systemPrompt);
      }
      content.notes = UNREAD.notes;
      this.contents.set(step, step.kind === 'request' ? content : (canonicalizePayload(content) as Content));
    };
    const options = { ...this.options, prompt: 'appended' } as const;
    const readsAll = unread.length > this.recording.steps.length / 2;
    // A multi-run file is eventually searched in full, so a direct read for each run would only add a search.
    if (options.unmasked || (unread.length <= MAX_STEPS_PER_DIRECT_READ && !this.recording.partOf && !readsAll))
      for (const [step, content] of await contents.readContents(unread, options)) storeContent(step, content);
    else
      for await (const batch of contents.streamContents(
        unread.map((step) => ({ step })),
        options,
      ))
        for (const [{ step }, content] of batch) storeContent(step, content);
  }

  /** Returns the start or end content of `step`. For a tool call, that is its input or output. */
  getPartValue({ step, end }: StepPart): unknown {
    const content = this.getContent(step);
    if (step.kind === 'tool') return end ? content.output : content.input;
    const value: JsonObject = {};
    for (const field in content) {
      const isEnd = step.kind !== 'error' && END_FIELDS.has(field);
      if (isEnd === end && content[field] !== undefined && !EXCLUDED_FIELDS.has(field)) value[field] = content[field];
    }
    return value;
  }

  /** Computes the provenance of all content read so far. */
  computeProvenance(): void {
    const steps = [...this.contents.keys()];
    this.provenance.occurrences.clear();
    for (const step of steps) if (step.kind === 'tool') this.provenance.recordResult(this.getContent(step).output);
    const firstRequest = steps.find(({ kind }) => kind === 'request');
    if (firstRequest) this.provenance.recordSystemPrompt(this.getContent(firstRequest).systemPrompt ?? '');
    const parts: StepPart[] = [];
    for (const step of steps) parts.push({ step, end: false }, { step, end: true });
    const systemPrompts = new Set<string | undefined>([undefined]);
    for (const part of parts.sort((a, b) => getPartIndex(a) - getPartIndex(b))) {
      const { systemPrompt } = this.getContent(part.step);
      if (!systemPrompts.has(systemPrompt)) this.provenance.buildTemplate({ systemPrompt }, part);
      systemPrompts.add(systemPrompt);
      this.templates[part.end ? 1 : 0].set(part.step, this.provenance.buildTemplate(this.getPartValue(part), part));
    }
  }

  readonly getSymbol = (word: string): string => this.baselineValues.getSymbol(word, this.provenance);

  /** Hashes content, ignoring timestamps and ids. With `byOrigin`, ids with different provenance hash differently. */
  hashPart({ step, end }: StepPart, byOrigin = false): number {
    const template = this.templates[end ? 1 : 0].get(step);
    let hash = template?.hash ?? 0;
    for (const word of template?.words ?? []) {
      const symbol = this.getSymbol(word);
      const first = byOrigin && symbol === GENERATED_SYMBOL ? this.provenance.occurrences.get(word)?.[0] : undefined;
      hash = combineHashPair(
        hash,
        hashText(first ? `${'name' in first.step ? first.step.name : ''} ${first.location}` : symbol),
      );
    }
    return hash;
  }

  /** Returns `leaf` with each timestamp, id and mask replaced by its symbol. */
  normalizeLeaf(leaf: unknown, step: Step, name?: string | number): unknown {
    return this.provenance.replaceGeneratedValues(leaf, name, step, this.getSymbol);
  }

  /** Maps the dotted path of each leaf of `value` to its hash, excluding timestamps and ids. */
  hashLeaves(value: unknown, step: Step): Map<string, number> {
    const leaves = new Map<string, number>();
    visitLeaves(value, (leaf, keys) =>
      leaves.set(keys.join('.'), hashJsonValue(this.normalizeLeaf(leaf, step, findLeafName(keys)))),
    );
    return leaves;
  }
}
