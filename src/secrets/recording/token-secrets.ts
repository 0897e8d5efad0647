// Finds credentials that span tokens, by searching the concatenated tokens.
import { getOrInsert } from '../../common/collections.js';
import type { Request, TokenEvents } from '../../model/steps.js';
import type { Masker } from '../masker.js';
import { formatMask } from '../masks.js';
import { iterateTokenOrders, type StreamToken } from '../token-orders.js';

interface MaskableToken extends StreamToken {
  /** The ranges of `text` to remove. `mask` is inserted where a secret starts. */
  cuts?: { start: number; end: number; mask: string }[];
}

function listStreamTokens({ indexes, texts, positions }: TokenEvents): MaskableToken[] {
  return indexes.map((index, k) => ({ eventIndex: index, text: texts[k] as string, position: positions[k] as number }));
}

function applyTokenCuts({ text, cuts = [] }: MaskableToken): string {
  let result = '';
  let from = 0;
  for (const { start, end, mask } of cuts.sort((a, b) => a.start - b.start || b.mask.length - a.mask.length)) {
    if (start >= from) result += text.slice(from, start) + mask;
    from = Math.max(from, end);
  }
  return result + text.slice(from);
}

export class StreamSecrets {
  /** The masked text of each token that holds part of a secret, by the index of its event. */
  readonly replacements = new Map<number, string>();
  /** The kinds of the secrets that begin in each token. */
  readonly beginnings = new Map<number, string[]>();
  /**
   * The tokens of overlapping requests. They may have been assigned to the wrong request, so they are searched
   * together.
   */
  private readonly interleaved: MaskableToken[] = [];
  /** The same tokens, grouped by their assigned request. */
  private readonly asPaired: MaskableToken[][] = [];
  /** A request that started before this event index overlapped a request with ambiguous events. */
  private interleavedUntil = -1;
  /**
   * The latest stream that an error ended. If the error belonged to another request, the stream continues as an orphan.
   */
  private interrupted: MaskableToken[] | undefined;

  constructor(private readonly masker: Masker) {}

  /** Searches an ended request, and releases the text of its tokens. */
  readonly add = (request: Request): void => {
    const { tokens, ambiguous, orphan } = request;
    if (ambiguous) this.interleavedUntil = Math.max(this.interleavedUntil, request.lastIndex);
    if (!tokens) return;
    request.tokens = { ...tokens, texts: [], positions: [] };
    if (orphan && this.interrupted) {
      this.addInterleaved(this.interrupted);
      this.interrupted = undefined;
    }

    if (orphan || request.index < this.interleavedUntil) this.addInterleaved(listStreamTokens(tokens));
    else if (request.outcome === 'threw') {
      this.interrupted = listStreamTokens(tokens);
      this.maskTokens(this.interrupted);
    } else if (this.masker.find(tokens.texts.join('')).length > 0) this.maskTokens(listStreamTokens(tokens));
  };

  /** Call once every request has been added. */
  finish(): void {
    for (const order of iterateTokenOrders(this.interleaved.splice(0).sort((a, b) => a.eventIndex - b.eventIndex)))
      this.maskTokens(order);
    for (const tokens of this.asPaired.splice(0)) this.maskTokens(tokens);
  }

  private addInterleaved(tokens: MaskableToken[]): void {
    for (const token of tokens) this.interleaved.push(token);
    this.asPaired.push(tokens);
  }

  private maskTokens(tokens: MaskableToken[]): void {
    let index = 0;
    let offset = 0;
    const touched = new Set<MaskableToken>();
    for (const { kind, start, end } of this.masker.find(tokens.map(({ text }) => text).join(''))) {
      for (let token = tokens[index]; token && offset < end; token = tokens[++index]) {
        const tokenEnd = offset + token.text.length;
        if (tokenEnd > start) {
          // Another order of the tokens may have found the same secret.
          const begins =
            offset <= start && !token.cuts?.some((cut) => cut.start <= start - offset && start - offset < cut.end);
          if (begins) getOrInsert(this.beginnings, token.eventIndex, () => []).push(kind);
          token.cuts ??= [];
          token.cuts.push({
            start: Math.max(0, start - offset),
            end: Math.min(end, tokenEnd) - offset,
            mask: begins ? formatMask(kind) : '',
          });
          touched.add(token);
        }
        if (tokenEnd > end) break;
        offset = tokenEnd;
      }
    }
    for (const token of touched) this.replacements.set(token.eventIndex, applyTokenCuts(token));
  }
}
