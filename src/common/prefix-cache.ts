const MAX_CACHED_PREFIXES = 4;
/** A shorter text is quick to recompute, and would evict a long one. */
const CACHED_TEXT_LENGTH = { min: 1024, max: 2 ** 22 };
const MAX_RECENT_EXTENSIONS = 4;

const recentExtensions: { text: string; prefix: string; suffix: string }[] = [];

/**
 * Returns `prefix + suffix`, and lets a `PrefixCache` find both parts. V8 concatenates lazily, and copies the whole result
 * as soon as one of its characters is read.
 */
export function extendText(prefix: string, suffix: string): string {
  const text = prefix + suffix;
  if (prefix.length < CACHED_TEXT_LENGTH.min || suffix === '') return text;
  if (recentExtensions.push({ text, prefix, suffix }) > MAX_RECENT_EXTENSIONS) recentExtensions.shift();
  return text;
}

/**
 * Caches a computed value for the most recent strings. A history usually extends a recent one, and a prefix comparison
 * is much faster than recomputing.
 */
export class PrefixCache<T> {
  private readonly recent: { text: string; value: T }[] = [];

  /** `separator` is the character between an earlier text and what was added to it. */
  constructor(private readonly separator: string) {}

  /** Removes the entry that is a prefix of `text`, and returns its value and the added suffix. */
  take(text: string): { value: T; suffix: string } | undefined {
    const { separator } = this;
    const { prefix, suffix = '' } = recentExtensions.findLast((extension) => extension.text === text) ?? {};
    const extended = suffix[0] === separator ? this.takeLast((earlier) => earlier === prefix) : undefined;
    if (extended) return { value: extended.value, suffix: suffix.slice(1) };
    const found = this.takeLast(
      (earlier) => text[earlier.length] === separator && text.slice(0, earlier.length) === earlier,
    );
    return found && { value: found.value, suffix: text.slice(found.text.length + 1) };
  }

  add(text: string, value: T): void {
    if (text.length < CACHED_TEXT_LENGTH.min || text.length > CACHED_TEXT_LENGTH.max) return;
    if (this.recent.push({ text, value }) > MAX_CACHED_PREFIXES) this.recent.shift();
  }

  private takeLast(matches: (text: string) => boolean): { text: string; value: T } | undefined {
    const index = this.recent.findLastIndex(({ text }) => matches(text));
    return index === -1 ? undefined : this.recent.splice(index, 1)[0];
  }
}
