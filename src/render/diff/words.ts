import { diffArrays } from 'diff';
import { splitCommonAffixes } from '../../analysis/diff/text.js';
import { takeFittingPrefix } from '../width.js';

const CONTEXT_UNITS = 24;
/** Above this edit count, the word diff is skipped because it would be slow and unreadable. */
const MAX_WORD_EDITS = 60;
const MAX_WORD_DIFF_UNITS = 20_000;

export interface DiffSegment {
  text: string;
  side: 'both' | 'before' | 'after';
}

/** Matches a word and its trailing whitespace. Scripts without spaces are tokenized by character. */
const splitDiffWords = (text: string): string[] => text.match(/[\w\u00c0-\u052f]+\s*|\s+|[^\s]\p{M}*\s*/gu) ?? [];

function takeContextStart(text: string): string {
  const shown = takeFittingPrefix(text, CONTEXT_UNITS).text;
  return shown.length === text.length ? text : `${shown.replace(/ \S*$/, ' ')}…`;
}

function takeContextEnd(text: string): string {
  if (text.length <= CONTEXT_UNITS) return text;
  return `…${splitDiffWords(text.slice(-CONTEXT_UNITS)).slice(1).join('')}`;
}

/** Computes the word diff of two texts, with context around each edit. */
export function diffWords(before: string, after: string): DiffSegment[] {
  const middle = splitCommonAffixes(before, after);
  const short = middle.before.length + middle.after.length <= MAX_WORD_DIFF_UNITS;
  const edits = short
    ? diffArrays(splitDiffWords(middle.before), splitDiffWords(middle.after), { maxEditLength: MAX_WORD_EDITS })
    : undefined;
  const pieces: DiffSegment[] = [{ side: 'both', text: takeContextEnd(middle.head) }];
  let [removed, added] = edits ? ['', ''] : [middle.before, middle.after];
  const flushEdits = (): void => {
    pieces.push({ side: 'before', text: removed }, { side: 'after', text: added });
    removed = added = '';
  };
  for (const edit of edits ?? []) {
    const text = edit.value.join('');
    // Merges a single common word between two edits into those edits, for readability.
    const shared = !edit.added && !edit.removed && edit.value.length > 1;
    if (shared) {
      flushEdits();
      pieces.push({
        side: 'both',
        text: text.length > 2 * CONTEXT_UNITS + 2 ? takeContextStart(text) + takeContextEnd(text).slice(1) : text,
      });
    }
    if (!shared && !edit.added) removed += text;
    if (!shared && !edit.removed) added += text;
  }
  flushEdits();
  return [...pieces, { side: 'both' as const, text: takeContextStart(middle.tail) }].filter(({ text }) => text !== '');
}
