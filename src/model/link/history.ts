// Each prompt repeats its conversation so far, so a request continues the one whose prompt is its longest prefix.
import { findFirstIndex, getOrInsert } from '../../common/collections.js';
import { countMessagesInPrefix } from '../prefix-hashes.js';
import type { Request } from '../steps.js';

/** Stores items by the hash of a prompt, and finds them by the prefix hashes of a later prompt. */
export class PromptIndex<T> {
  private readonly itemsByHash = new Map<number | undefined, T[]>();

  /** A search considers only the latest `maxCandidates` items of each prompt. */
  constructor(private readonly maxCandidates: number) {}

  add(prefixHashes: number[], item: T): void {
    getOrInsert(this.itemsByHash, prefixHashes.at(-1), () => []).push(item);
  }

  remove(hash: number | undefined, item: T): void {
    const items = this.itemsByHash.get(hash);
    items?.splice(items.lastIndexOf(item), 1);
  }

  /** Returns the best-ranked item of the longest prefix that has one. The latest wins a tie, and rank -1 is excluded. */
  findLongestPrefix(
    prefixHashes: number[],
    rankItem: (item: T, isSamePrompt: boolean, lineCount: number) => number,
  ): { item: T; lines: number } | undefined {
    for (let lines = prefixHashes.length; lines > 0; lines--) {
      const items = this.itemsByHash.get(prefixHashes[lines - 1]);
      if (!items) continue;
      let best: T | undefined;
      let bestRank = 0;
      for (const item of items.slice(-this.maxCandidates)) {
        const rank = rankItem(item, lines === prefixHashes.length, lines);
        if (rank >= bestRank) [best, bestRank] = [item, rank];
      }
      if (best) return { item: best, lines };
    }
    return undefined;
  }
}

/** How many prompts keep all their prefix hashes, to match a history that was edited. */
const MAX_RECENT_PROMPTS = 32;
const MAX_SAME_PROMPT_CANDIDATES = 16;

/** An identical opening prompt starts a new conversation, unless the earlier request failed. */
const canContinue = ({ endIndex, outcome, previous }: Request, isSamePrompt: boolean): boolean =>
  endIndex !== undefined && (!isSamePrompt || outcome !== 'finished' || previous !== undefined);

/** Links the requests of one run, which must be added in order of their start. */
export class HistoryTracker {
  private readonly prompts = new PromptIndex<Request>(MAX_SAME_PROMPT_CANDIDATES);
  private readonly continued = new Set<Request>();
  private readonly recent: { request: Request; prefixHashes: number[] }[] = [];

  /** Sets the `repeats` and `previous` of `request`. An earlier request counts as ended if it has an `endIndex`. */
  add(request: Request, prefixHashes: number[]): void {
    const prefix = this.linkWholePrompt(request, prefixHashes) ?? this.findEditedPrompt(prefixHashes);
    request.repeats = prefix && { ...prefix, messages: countMessagesInPrefix(prefixHashes, prefix.lines) };
    this.prompts.add(prefixHashes, request);
    const replaced = this.recent.findIndex((each) => each.request === request.previous);
    if (replaced !== -1 || this.recent.length === MAX_RECENT_PROMPTS) this.recent.splice(Math.max(0, replaced), 1);
    this.recent.push({ request, prefixHashes });
  }

  private linkWholePrompt(request: Request, prefixHashes: number[]): SharedPrefix | undefined {
    const match = this.prompts.findLongestPrefix(prefixHashes, (earlier, isSamePrompt) =>
      canContinue(earlier, isSamePrompt)
        ? 1 + 2 * Number(earlier.systemHash === request.systemHash) + Number(!this.continued.has(earlier))
        : 0,
    );
    if (!match) return undefined;
    const { item: earlier, lines } = match;
    const isSamePrompt = lines === prefixHashes.length;
    if (!isSamePrompt || canContinue(earlier, isSamePrompt)) {
      request.previous ??= earlier;
      this.continued.add(earlier);
    }
    // Skips requests with an identical prompt, to keep the `repeats` chain short.
    const { repeats } = earlier;
    const isRepeatedCopy = isSamePrompt && repeats?.whole && repeats.request.hash === earlier.hash;
    return { request: isRepeatedCopy ? repeats.request : earlier, lines, whole: true };
  }

  private findEditedPrompt(hashes: number[]): SharedPrefix | undefined {
    let longest: SharedPrefix | undefined;
    for (const { request, prefixHashes } of this.recent) {
      if (prefixHashes[0] !== hashes[0]) continue;
      const lines = findFirstIndex(Math.min(hashes.length, prefixHashes.length), (k) => hashes[k] !== prefixHashes[k]);
      if (lines >= (longest?.lines ?? 1)) longest = { request, lines, whole: false };
    }
    return longest;
  }
}

type SharedPrefix = Omit<NonNullable<Request['repeats']>, 'messages'>;
