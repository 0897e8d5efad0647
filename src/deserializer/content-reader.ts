// Reads all recorded text. Each value is masked in full before it can be truncated, split or compared.
import { isObject } from '../common/collections.js';
import { hashJsonValue } from '../common/hash.js';
import type { ContentSource } from '../formats/format.js';
import type { Content, ContentOptions, ContentSelector, Contents } from '../model/content.js';
import type { Request, Step } from '../model/steps.js';
import { Masker } from '../secrets/masker.js';
import type { KnownSecrets } from '../secrets/recording/known-secrets.js';
import { StreamSecrets } from '../secrets/recording/token-secrets.js';
import type { ItemReader } from './item-reader.js';
import { maskPart, maskPrompt } from './mask-prompt.js';

const SEPARATELY_MASKED_FIELDS = new Set(['prompt', 'messages', 'responseParts', 'notes']);

/** Returns the prefix of the prompt of `step` that `options` does not select. */
function findOmittedPrefix(step: Step, { prompt = 'whole' }: ContentOptions): Request['repeats'] {
  const repeats = step.kind === 'request' && prompt !== 'whole' ? step.repeats : undefined;
  return prompt !== 'appended' || repeats?.whole ? repeats : undefined;
}

/** `getMasker` returns the masker for the value of a field. */
function maskContent(
  source: ContentSource,
  content: Content,
  step: Step,
  options: ContentOptions,
  getMasker: (value: unknown) => Masker,
): Content {
  const { prompt, messages, responseParts, notes } = content;
  // Masks each field separately, because a field name such as `token` must not mark its value as a credential.
  for (const fields of [content, notes])
    for (const field in fields)
      if (fields === notes || !SEPARATELY_MASKED_FIELDS.has(field))
        fields[field] = getMasker(fields[field]).maskValue(fields[field]);
  if (responseParts) content.responseParts = responseParts.map((part) => maskPart(part, getMasker(responseParts)));
  if (prompt === undefined) return content;
  if (options.prompt === 'none') return Object.assign(content, { prompt: undefined, messages: undefined });
  const repeats = source.omitsRepeatedPrefix ? undefined : findOmittedPrefix(step, options);
  return Object.assign(content, maskPrompt(content, repeats, getMasker(messages), getMasker(prompt)));
}

export class ContentReader implements Contents {
  private searched: StreamSecrets | undefined;

  /** If the profile keeps tokens, `streams` has already searched the text of each. */
  constructor(
    private readonly items: ItemReader,
    private readonly source: ContentSource,
    private readonly secrets: KnownSecrets,
    private readonly streams?: { secrets: StreamSecrets; requests: Request[] },
  ) {}

  /** Returns the list and index of the first item of `step`. */
  locateItem(step: Step): { list: string; index: number } {
    const [index = 0] = this.source.listItemIndexes({ step, part: 'start' });
    return { list: this.source.list, index };
  }

  async *streamContents<T extends ContentSelector>(
    selection: T[],
    options: ContentOptions = {},
  ): AsyncGenerator<[T, Content][]> {
    if (selection.length === 0) return;
    const masker = options.unmasked ? Masker.OFF : await this.secrets.getMasker();
    const tokens = options.unmasked ? undefined : await this.getTokenSecrets();
    const forClean = masker.withoutBuiltInRules();
    yield* this.read(selection, options, (each, content, getItem): [T, Content] => {
      if (typeof each.part === 'number') content.token = tokens?.replacements.get(each.part) ?? content.token;
      // Only an unmodified field has been searched: concatenated blocks or tokens may form a new credential.
      const clean = masker.enabled ? this.listCleanFields(each, getItem) : [];
      return [
        each,
        maskContent(this.source, content, each.step, options, (value) => (clean.includes(value) ? forClean : masker)),
      ];
    });
  }

  async readSelection<T extends ContentSelector>(
    selection: T[],
    options: ContentOptions = {},
  ): Promise<[T, Content][]> {
    const pairs: [T, Content][] = [];
    for await (const batch of this.read(selection, options, (each, content): [T, Content] => [each, content]))
      pairs.push(...batch);
    if (options.notes === false) for (const [, content] of pairs) content.notes = {};
    const masker = options.unmasked ? Masker.OFF : await this.secrets.getMasker(pairs.map(([, content]) => content));
    for (const [{ step }, content] of pairs) maskContent(this.source, content, step, options, () => masker);
    return pairs;
  }

  async readContents(
    steps: Step[],
    { part, ...options }: ContentOptions & Pick<ContentSelector, 'part'> = {},
  ): Promise<Map<Step, Content>> {
    const selection = steps.map((step) => ({ step, part }));
    const pairs = await this.readSelection(selection, options);
    return new Map(pairs.map(([{ step }, content]) => [step, content]));
  }

  async readOutputHashes(steps: Step[]): Promise<Map<Step, number>> {
    const hashes = new Map<Step, number>();
    const selection = steps.toSorted((a, b) => a.index - b.index).map((step) => ({ step, part: 'end' as const }));
    for await (const batch of this.read(
      selection,
      {},
      ({ step }, { output }) => [step, hashJsonValue(output)] as const,
    ))
      for (const [step, hash] of batch) hashes.set(step, hash);
    return hashes;
  }

  /** Returns the credentials that span tokens. Reads the tokens again if other credentials were found after loading. */
  async getTokenSecrets(): Promise<StreamSecrets | undefined> {
    if (!this.streams || this.searched) return this.searched;
    const masker = await this.secrets.getMasker();
    if (this.secrets.values.size === 0) return this.streams.secrets;
    const searched = new StreamSecrets(masker);
    const loadTokenTexts = (step: Request, getItem: (index: number) => unknown): Request => {
      const { indexes = [], times = [] } = step.tokens ?? {};
      const texts = indexes.map((part) => this.source.extractContent({ step, part }, getItem).token ?? '');
      const positions = indexes
        .map(getItem)
        .map((item) => (isObject(item) && typeof item.index === 'number' ? item.index : -1));
      return { ...step, tokens: step.tokens && { indexes, times, texts, positions } };
    };
    for await (const batch of this.items.streamWithItems(
      this.source.list,
      this.streams.requests,
      ({ tokens }) => tokens?.indexes ?? [],
      loadTokenTexts,
    ))
      batch.forEach(searched.add);
    searched.finish();
    this.searched = searched;
    return searched;
  }

  private listCleanFields(selection: ContentSelector, getItem: (index: number) => unknown): unknown[] {
    const { items, source, secrets } = this;
    const fields: unknown[] = [];
    for (const index of source.listItemIndexes(selection)) {
      const item = secrets.isClean(items, source.list, index) && getItem(index);
      if (isObject(item)) for (const field in item) fields.push(item[field]);
    }
    return fields;
  }

  private read<T extends ContentSelector, R>(
    selection: T[],
    options: ContentOptions,
    convert: (each: T, content: Content, getItem: (index: number) => unknown) => R,
  ): AsyncGenerator<R[]> {
    const { source } = this;
    return this.items.streamWithItems(source.list, selection, source.listItemIndexes, (each, getItem) =>
      convert(
        each,
        source.extractContent(
          each,
          getItem,
          source.omitsRepeatedPrefix ? findOmittedPrefix(each.step, options) : undefined,
        ),
        getItem,
      ),
    );
  }
}
