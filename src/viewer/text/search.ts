import { compileGrepPattern } from '../../analysis/timeline/matcher.js';
import { TextReader } from '../../html/text/read.js';
import type { TextIndex } from '../../html/text/stored.js';
import { loadBlock } from '../shared/blocks.js';

/** Yields, block by block, the indexes of the steps whose text matches `query` as in `timeline --grep`. */
export async function* searchText(index: TextIndex, query: string, signal: AbortSignal): AsyncGenerator<number[]> {
  if (query === '') return;
  for await (const stepIndexes of new TextReader(index, loadBlock).searchSteps(compileGrepPattern(query))) {
    if (signal.aborted) return;
    if (stepIndexes.length > 0) yield stepIndexes;
    // Yields to the event loop, which cached blocks would otherwise starve.
    await new Promise((resume) => setTimeout(resume));
  }
}
