// Decides when to learn a template from the items of one chunk, and consumes the items that match it.
import { Backoff } from './backoff.js';
import { type Hole, Template } from './template.js';

export interface RepeatSink {
  /** If `item` is valid, and stays so with any values in some holes, returns those holes. */
  findHoles(item: unknown): readonly Hole[] | undefined;
  /** Consumes matches of `template`, the first of which is at `index`, and returns their count. */
  addRepeats(template: Template, index: number): number;
}

const FIRST_WINDOW_BYTES = 1024;
/** The window after a run of matches is short, because the next run is probably near. */
const MIN_WINDOW_BYTES = 64;
/** After fewer matches in a row, a template does not pay for short windows. */
const MIN_RUN_LENGTH = 8;
const MAX_TEMPLATES = 4;
/** A shorter range is no evidence that templates do not pay. */
const MIN_JUDGED_BYTES = 64 * 1024;

const backoff = new Backoff();

export class RepeatMatcher {
  private template: Template | undefined;
  private templateCount = 0;
  private matchedBytes = 0;
  private windowBytes = FIRST_WINDOW_BYTES;
  /** The next window is one item, from which a template may be learned. */
  private isLearning = false;

  private constructor(
    private readonly bytes: Buffer,
    private readonly sink: RepeatSink,
  ) {}

  /** Returns undefined if recent chunks had few matches. */
  static tryCreate(bytes: Buffer, sink: RepeatSink): RepeatMatcher | undefined {
    return backoff.shouldTry() ? new RepeatMatcher(bytes, sink) : undefined;
  }

  /** The number of bytes that the caller should parse before it tries `consumeMatches` again. */
  get nextWindowBytes(): number {
    return this.isLearning ? 1 : this.windowBytes;
  }

  /** `previousEnd` is the end of the item before the one at `index`. Returns the end of the last match, or `previousEnd`. */
  consumeMatches(previousEnd: number, index: number): number {
    const { template } = this;
    if (!template) return previousEnd;
    template.end = previousEnd;
    const matchCount = this.sink.addRepeats(template, index);
    if (matchCount > 0) this.isLearning = false;
    if (matchCount >= MIN_RUN_LENGTH) this.windowBytes = MIN_WINDOW_BYTES;
    this.matchedBytes += template.end - previousEnd;
    return template.end;
  }

  /** Call with the `items` of each parsed window, and the end of the item before them. */
  observeWindow(items: unknown[], previousEnd: number): void {
    const holes = this.templateCount < MAX_TEMPLATES ? this.sink.findHoles(items.at(-1)) : undefined;
    if (holes && this.isLearning && items.length === 1) {
      this.template = Template.learn(this.bytes, previousEnd, items[0] as object, holes) ?? this.template;
      this.templateCount++;
    }
    this.isLearning = holes !== undefined && !this.isLearning;
    this.windowBytes = Math.min(2 * this.windowBytes, this.bytes.length);
  }

  finish(totalBytes: number): void {
    if (this.matchedBytes > totalBytes / 4) backoff.recordSuccess();
    else if (totalBytes >= MIN_JUDGED_BYTES) backoff.recordFailure();
  }
}
