import { findListFormat } from '../formats/index.js';
import { findNextLineStart, parseLines } from '../json/lines.js';
import type { RepeatSink } from '../json/repeats/matcher.js';
import type { StreamedList } from '../json/streamed-list.js';
import { estimateItemStart, parseWindows } from '../json/windows.js';
import type { LoadProfile } from '../model/load-profile.js';
import type { SecretSettings } from '../secrets/masker.js';
import { type Batch, Batcher } from './batch.js';

export interface ChunkTask {
  bytes: Uint8Array;
  /** The list that probably contains the chunk. */
  list: StreamedList | undefined;
  profile: LoadProfile;
  secrets: SecretSettings | undefined;
}

/** A chunk's items, checked ahead of the main reader from a guessed start. It is discarded if the guess was wrong. */
export interface Lookahead {
  list: string;
  depth: number;
  start: number;
  end: number;
  batch: Batch;
}

export function parseChunkAhead({ bytes: view, list, profile, secrets }: ChunkTask): Lookahead | undefined {
  if (!list) return undefined;
  const bytes = Buffer.from(view.buffer, view.byteOffset, view.length);
  const isLines = list.depth === 0;
  const start = isLines ? findNextLineStart(bytes, 0) : estimateItemStart(bytes, list);
  if (start === -1) return undefined;
  const batcher = new Batcher(list, profile, secrets);
  const addItems = (items: unknown[], offset: number): void => batcher.add(items, offset - start);
  const repeatSink: RepeatSink | undefined = !findListFormat(list.name)?.hasTokens
    ? undefined
    : {
        findHoles: (item) => batcher.findHoles(item),
        addRepeats: (template, offset) => batcher.addRepeats(template, offset - start),
      };
  const end = isLines ? parseLines(bytes, start, addItems) : parseWindows(bytes, start, list, addItems, repeatSink);
  return end > start ? { list: list.name, depth: list.depth, start, end, batch: batcher.finish() } : undefined;
}
