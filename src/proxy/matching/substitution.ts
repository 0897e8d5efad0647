// Replaces recorded ids in a response with the replayed run's. All other bytes, and the chunk boundaries, are kept.
import { findFirstIndex, getOrInsert } from '../../common/collections.js';
import type { ResponseChunk } from '../exchange.js';
import { DELTA_FIELD } from '../mask-exchange.js';

interface Edit {
  start: number;
  end: number;
  text: string;
}

/** A piece of a streamed text. `start` is its offset in the body, and `offset` its offset in the joined text. */
interface Fragment {
  start: number;
  offset: number;
  text: string;
}

/** The minimum length of an id. */
const PREFIX_LENGTH = 8;
const ID_CHARACTERS = new RegExp(`[\\w-]{${PREFIX_LENGTH},}`, 'g');
const INDEX_FIELD = /"\w{0,16}index"\s*:\s*\d+/g;
/** The text before an id: no letter or digit, unless it ends an escape sequence. */
const WORD_START = /(?:^|[^A-Za-z\d]|\\[nrtbf]|\\u[\dA-Fa-f]{4})$/;

/** Groups the fragments of `body` by the text that they belong to. Parallel tool calls may be interleaved. */
function listStreamedTexts(body: string): Fragment[][] {
  const streams = new Map<string, Fragment[]>();
  for (const { 0: line, index: lineStart } of body.matchAll(/[^\n]+/g)) {
    const indexes = line.match(INDEX_FIELD)?.join() ?? '';
    for (const { 0: field, 1: key, 2: text = '', index } of line.matchAll(DELTA_FIELD)) {
      const fragments = getOrInsert(streams, `${key} ${indexes}`, () => []);
      const last = fragments.at(-1);
      const start = lineStart + index + field.length - text.length - 1;
      if (text) fragments.push({ start, offset: last ? last.offset + last.text.length : 0, text });
    }
  }
  return [...streams.values()].filter(({ length }) => length > 1);
}

/** Splits an edit of the joined text into one for each fragment. Returns none if it is within one fragment. */
function splitEdit({ start, end, text }: Edit, fragments: Fragment[]): Edit[] {
  const findFragment = (offset: number): number =>
    findFirstIndex(fragments.length, (index) => (fragments[index] as Fragment).offset > offset) - 1;
  const covered = fragments.slice(findFragment(start), findFragment(end - 1) + 1);
  if (covered.length === 1) return [];
  return covered.map((fragment) => {
    const [from, to] = [Math.max(start, fragment.offset), Math.min(end, fragment.offset + fragment.text.length)];
    const shift = fragment.start - fragment.offset;
    return {
      start: from + shift,
      end: to + shift,
      text: text.slice(from - start, to === end ? undefined : to - start),
    };
  });
}

/** `edits` are sorted. The text of an edit goes into the chunk in which the edit starts. */
function applyEdits(chunks: ResponseChunk[], body: string, edits: Edit[]): ResponseChunk[] {
  let [position, chunkEnd, editIndex] = [0, 0, 0];
  return chunks.map(({ offsetMs, bytes }) => {
    chunkEnd += bytes.length;
    let text = '';
    for (let edit = edits[editIndex]; edit && edit.start < chunkEnd; edit = edits[++editIndex]) {
      if (edit.start < position) continue;
      text += body.slice(position, edit.start) + edit.text;
      position = edit.end;
    }
    text += body.slice(position, chunkEnd);
    position = Math.max(position, chunkEnd);
    return { offsetMs, bytes: Buffer.from(text, 'latin1') };
  });
}

export class IdSubstitution {
  private readonly newIds = new Map<string, string>();
  /** The lengths of the recorded ids, by their first characters. */
  private readonly lengthsByPrefix = new Map<string, Set<number>>();

  add(recordedId: string, newId: string): void {
    if (recordedId === newId) return;
    this.newIds.set(recordedId, newId);
    getOrInsert(this.lengthsByPrefix, recordedId.slice(0, PREFIX_LENGTH), () => new Set()).add(recordedId.length);
  }

  apply(chunks: ResponseChunk[]): ResponseChunk[] {
    if (this.newIds.size === 0) return chunks;
    // Latin-1 maps each byte to one character, and ids are ASCII.
    const body = Buffer.concat(chunks.map(({ bytes }) => bytes)).toString('latin1');
    const splitEdits = listStreamedTexts(body).flatMap((fragments) =>
      this.listEdits(fragments.map(({ text }) => text).join('')).flatMap((edit) => splitEdit(edit, fragments)),
    );
    const edits = this.listEdits(body).concat(splitEdits);
    return edits.length === 0
      ? chunks
      : applyEdits(
          chunks,
          body,
          edits.sort((a, b) => a.start - b.start),
        );
  }

  private listEdits(text: string): Edit[] {
    const edits: Edit[] = [];
    for (const { 0: word, index } of text.matchAll(ID_CHARACTERS))
      for (let start = index; start + PREFIX_LENGTH <= index + word.length; start++)
        for (const length of this.lengthsByPrefix.get(text.slice(start, start + PREFIX_LENGTH)) ?? []) {
          const end = start + length;
          const newId = this.newIds.get(text.slice(start, end));
          if (
            newId &&
            !/[A-Za-z\d]/.test(text[end] ?? '') &&
            WORD_START.test(text.slice(Math.max(0, start - 6), start))
          )
            edits.push({ start, end, text: newId });
        }
    return edits;
  }
}
