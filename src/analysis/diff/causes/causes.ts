// Adds causes and error texts to the changes of one comparison. It affects no verdict.
import type { ChangeLocation } from '../changes.js';
import type { Change } from '../kinds.js';
import type { ComparedRun } from '../run.js';
import { linkCopiedResults } from './copied-results.js';
import { addErrorTexts } from './error-texts.js';
import { linkLoops } from './loops.js';

/** Annotates `changes` in place, and returns them with each cause before its consequences. */
export function explainChanges(
  changes: Change[],
  locations: ChangeLocation[],
  before: ComparedRun,
  after: ComparedRun,
): Change[] {
  addErrorTexts(locations, after);
  linkCopiedResults(locations, before, after);
  const loopByDisplaced = linkLoops(locations);
  return [...new Set(changes.flatMap((change) => [loopByDisplaced.get(change) ?? change, change]))];
}
