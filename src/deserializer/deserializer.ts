// The single entry point for loading: every command and library function reads its data through this class.

import { getOrInsert } from '../common/collections.js';
import { describeForeignBytes, describeForeignJson } from '../formats/foreign.js';
import type { Collector, ContentSource, Format, ParsedDocument } from '../formats/format.js';
import { FORMATS, findListFormat } from '../formats/index.js';
import type { ByteRange, ReadError } from '../json/bytes.js';
import type { RangeReader } from '../json/locate.js';
import type { RepeatSink } from '../json/repeats/matcher.js';
import { findNextValue } from '../json/scanner.js';
import { type DocumentSequence, type ListReader, Splitter } from '../json/splitter.js';
import type { StreamedList } from '../json/streamed-list.js';
import { parseWindows } from '../json/windows.js';
import type { LoadProfile } from '../model/load-profile.js';
import { type ProfileOptions, resolveProfile } from '../model/load-profile.js';
import { createEmptyModel, type Model, type Recording } from '../model/recording.js';
import type { Request } from '../model/steps.js';
import { checkRules, type ProblemCode, type Rules } from '../problems/catalogue.js';
import { type PendingProblem, ProblemLog } from '../problems/log.js';
import { describeValueType } from '../problems/messages.js';
import type { SecretSettings } from '../secrets/masker.js';
import { type Batch, Batcher } from './batch.js';
import { ListState } from './list-state.js';
import type { Lookahead } from './lookahead.js';
import { resolveLocations } from './positions.js';

export interface DeserializeOptions extends ProfileOptions {
  rules?: Rules;
  secrets?: SecretSettings;
  /** Called when a request ends, before its tokens are released. */
  onRequestEnded?: (request: Request) => void;
  /** Called with all list items that this thread parses. */
  onItems?: (list: string, items: unknown[]) => void;
  windowBytes?: number;
  /** Parses repeated bytes too, which gives the same result. For comparing the two in tests. */
  parsesRepeats?: boolean;
}

const BEGINNING_BYTES = 64;
const CONTAINERS = new Set(FORMATS.flatMap(({ containers }) => containers));

const UNREADABLE_CODES: ProblemCode[] = ['unsupported-version', 'no-model-call'];

function reportReadError(problems: ProblemLog, { code, message, offset }: ReadError): void {
  problems.report({ code, path: '', message, offset });
}

export class Deserializer implements ListReader {
  readonly splitter: Splitter = new Splitter(this);
  readonly lists = new Map<string, ListState>();
  /** Set by `finish`: the lists of the recording, with its own format's first, and the source of its content. */
  readonly used: ListState[] = [];
  content: ContentSource | undefined;
  /** The list that filled most of the latest chunk, and that the next chunk most likely continues. */
  currentList: StreamedList | undefined;
  taken = 0;
  private readonly profile: LoadProfile;
  private readonly rules: Rules;
  private open: (ByteRange & { list: StreamedList; batcher: Batcher }) | undefined;
  /** The format of a root array, which its first item decides. */
  private rootFormat: Format | undefined;
  private firstItem: unknown;
  private beginning: Buffer | undefined;
  /** Its offsets are relative to the start of the input. */
  private lookahead: Lookahead | undefined;
  private offset = 0;
  private longestBatch = 0;
  private takenAheadTo = -1;

  constructor(
    private readonly file: string,
    private readonly options: DeserializeOptions,
  ) {
    this.profile = resolveProfile(options);
    this.rules = checkRules(options.rules ?? {});
  }

  /** Consumes the next chunk. `lookahead` is used only if parsing reaches its exact start offset. */
  push(chunk: Buffer, lookahead?: Lookahead): void {
    const { offset } = this;
    this.offset += chunk.length;
    this.lookahead = lookahead && { ...lookahead, start: offset + lookahead.start, end: offset + lookahead.end };
    this.longestBatch = 0;
    this.beginning ??= Buffer.from(chunk.subarray(0, BEGINNING_BYTES));
    this.splitter.push(chunk);
    this.endBatch();
  }

  findList(pointer: string, depth: number): StreamedList | undefined {
    const format = FORMATS.find(({ nesting }) => nesting?.list.test(pointer));
    const name = format?.lists[0] ?? pointer;
    const { marker, repeatedKeys } = findListFormat(name) ?? {};
    if (marker === undefined) return undefined;
    return { name, pointer, depth, marker, repeatedKeys: this.options.parsesRepeats ? undefined : repeatedKeys };
  }

  selectRootList(firstItem: unknown): StreamedList | undefined {
    if (FORMATS.some((format) => format.keepsRootArray?.(firstItem))) return undefined;
    this.rootFormat = FORMATS.find((format) => format.matchesRootItem?.(firstItem));
    // An unrecognised first item may be a damaged record, so the later items decide.
    const name = this.rootFormat?.lists[0] ?? '';
    return { name, pointer: '', depth: 1, marker: (findListFormat(name) as Format).marker };
  }

  containsStreamedList(pointer: string, isArray: boolean): boolean {
    return (!isArray && CONTAINERS.has(pointer)) || FORMATS.some(({ nesting }) => nesting?.containers.test(pointer));
  }

  findShortItemList(pointer: string, depth: number): StreamedList | undefined {
    const format = FORMATS.find(({ nesting }) => nesting?.groups.test(pointer));
    return format?.nesting && { name: format.lists[0] as string, pointer, depth, marker: format.nesting.groupMarker };
  }

  findSequence(document: unknown): DocumentSequence | undefined {
    const format = FORMATS.find((each) => each.startsSequence?.(document));
    return (
      format && {
        name: format.lists[0] as string,
        pointer: '',
        depth: 0,
        marker: '',
        nested: format.nesting !== undefined,
      }
    );
  }

  consumePrefetched(list: StreamedList, offset: number): number {
    const ahead = this.findLookahead(list);
    if (ahead?.start !== offset) return offset;
    this.endBatch();
    this.taken += ahead.batch.count;
    this.append(ahead.batch, ahead, list);
    this.takenAheadTo = ahead.end;
    return ahead.end;
  }

  consumeItems(list: StreamedList, bytes: Buffer, index: number, base: number): number {
    const aheadEnd = this.consumePrefetched(list, base + index) - base;
    if (aheadEnd > index) return aheadEnd;
    const ahead = this.findLookahead(list);
    // This chunk has no complete item after the offset at which the worker thread stopped.
    if (ahead?.end === this.takenAheadTo && findNextValue(bytes, ahead.end - base) === index) return index;
    const aheadStart = (ahead?.start ?? -1) - base;
    const before = aheadStart > index ? bytes.subarray(0, aheadStart + 1) : bytes;
    const addItems = (items: unknown[], from: number): unknown => this.addToBatch(list, items, base + from);
    const end = parseWindows(
      before,
      index,
      list,
      addItems,
      this.createRepeatSink(list, base),
      this.options.windowBytes,
    );
    if (end > index && this.open) this.open.end = base + end;
    return end;
  }

  consumeItem(list: StreamedList, item: unknown, { start, end }: ByteRange): void {
    this.addToBatch(list, [item], start).end = end;
  }

  skipLine(list: StreamedList, readError: ReadError): void {
    this.endBatch();
    const state = this.getListState(list);
    state.damagedLines++;
    reportReadError(state.problems, readError);
  }

  /**
   * Ends the input. `sourceError` is an error from the byte source, and takes precedence over any JSON error that it
   * caused.
   */
  *finish(sourceError?: ReadError): RangeReader<Recording> {
    const { splitter } = this;
    if (!splitter.error) splitter.end();
    this.endBatch();
    const readError = sourceError ?? splitter.error;
    const log = new ProblemLog();
    const document = this.createParsedDocument(log);
    const format = this.rootFormat ?? FORMATS.find((each) => each.matchesDocument(document));
    // If the document is not a recording, errors in the text after it do not matter.
    const { beginning = Buffer.alloc(0) } = this;
    const binary = readError && !format && describeForeignBytes(beginning);
    if (binary) log.report({ ...createUnknownDocumentProblem(binary), offset: 0 });
    else if (readError && (format || !splitter.complete)) reportReadError(log, readError);
    if (!format && !binary && splitter.complete)
      log.report(createUnknownDocumentProblem(describeUnknownJson(document)));
    const model = format ? yield* this.build(format, document) : createEmptyModel();
    for (const { problems } of this.used) log.merge(problems.data);
    const { errors, warnings, listed } = log.applyRules(this.rules);
    const located = listed.length > 0 ? yield* resolveLocations(listed, this.lists, splitter.valueRanges) : [];
    const problems = located.map(({ located: { code, severity, message }, ...position }) => ({
      code,
      severity,
      message,
      ...position,
    }));
    const unsupported = problems.some(({ code, severity }) => UNREADABLE_CODES.includes(code) && severity === 'error');
    return Object.assign(model, {
      file: this.file,
      kind: format && !unsupported ? format.name : null,
      formatDescription: format?.description ?? 'an unknown document',
      convertsToSession: format?.convertsToSession === true,
      recognised: format !== undefined,
      problems,
      errors,
      warnings,
      readToEnd: !readError,
      leftOut: this.used.reduce((total, { leftOut }) => total + leftOut, 0),
    });
  }

  private *build(format: Format, document: ParsedDocument<Collector<unknown>>): RangeReader<Model> {
    const { model, content } = yield* format.build(document);
    this.content = content;
    for (const other of FORMATS) if (other !== format && other.addTo) yield* other.addTo(model, document);
    return model;
  }

  private createParsedDocument(problems: ProblemLog): ParsedDocument<Collector<unknown>> {
    const { head, laterHeads, complete, valueRanges } = this.splitter;
    return {
      head,
      firstItem: this.firstItem,
      laterHeads,
      complete,
      problems,
      has: (pointer) => valueRanges.has(pointer),
      peek: (pointer) => this.lists.get(pointer)?.collector,
      use: (pointer) => {
        const state = this.getListState({ name: pointer, pointer, depth: 0, marker: '' });
        this.used.push(state);
        return state;
      },
    };
  }

  private getListState(list: StreamedList): ListState {
    const { profile, options } = this;
    return getOrInsert(
      this.lists,
      list.name,
      () =>
        new ListState(list.name, findListFormat(list.name) as Format, {
          profile,
          onRequestEnded: options.onRequestEnded,
        }),
    );
  }

  /** A template is learned from a parsed item, so a batch is open by then. `base` is the offset of the chunk. */
  private createRepeatSink({ name }: StreamedList, base: number): RepeatSink | undefined {
    if (this.options.onItems || this.options.parsesRepeats || !findListFormat(name)?.hasTokens) return undefined;
    return {
      findHoles: (item) => this.open?.batcher.findHoles(item),
      addRepeats: (template, from) => {
        const count = this.open?.batcher.addRepeats(template, base + from - this.open.start) ?? 0;
        this.taken += count;
        return count;
      },
    };
  }

  private addToBatch(list: StreamedList, items: unknown[], start: number): ByteRange {
    if (this.open?.list !== list) this.endBatch();
    this.open ??= { list, batcher: new Batcher(list, this.profile, this.options.secrets), start, end: start };
    this.open.batcher.add(items, start - this.open.start);
    if (this.taken === 0) this.firstItem = items[0];
    this.taken += items.length;
    this.options.onItems?.(list.name, items);
    return this.open;
  }

  private endBatch(): void {
    if (this.open) this.append(this.open.batcher.finish(), this.open, this.open.list);
    this.open = undefined;
  }

  private append(batch: Batch, range: ByteRange, list: StreamedList): void {
    this.getListState(list).append(batch, range, list);
    if (range.end - range.start < this.longestBatch) return;
    this.longestBatch = range.end - range.start;
    this.currentList = list;
  }

  private findLookahead({ name, depth }: StreamedList): Lookahead | undefined {
    return this.lookahead?.list === name && this.lookahead.depth === depth ? this.lookahead : undefined;
  }
}

function describeUnknownJson({ head, firstItem }: ParsedDocument<unknown>): string {
  if (typeof head !== 'object' || head === null) return describeValueType(head);
  return describeForeignJson([head, firstItem]) ?? `${describeValueType(head)} of another kind`;
}

function createUnknownDocumentProblem(found: string): PendingProblem {
  return {
    code: 'unknown-document',
    path: '',
    message: `expected a session file, flight records, an OTLP trace or a list of chat messages, found ${found}`,
  };
}
