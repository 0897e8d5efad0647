// Links a changed argument to an earlier tool result that changed from and to the same values.
import { getOrInsert } from '../../../common/collections.js';
import type { Step } from '../../../model/steps.js';
import type { ChangeLocation } from '../changes.js';
import type { Change, ChangeCause } from '../kinds.js';
import { splitNormalizedWords } from '../prompts/quoted-value.js';
import type { ComparedRun } from '../run.js';
import { stripMaskNumbers } from '../values/masks.js';
import { diffJsonPaths } from '../values/paths.js';

/** Only this many of the latest results with a word are tested, which keeps the search linear. */
const MAX_CANDIDATES = 50;

interface WordEdit {
  removed: Set<string>;
  added: Set<string>;
}

interface ChangedResult extends WordEdit {
  endIndex: number;
  cause: ChangeCause;
}

/** Booleans and null have no words, because they would match by chance. */
function collectWords(value: unknown): Set<string> {
  return new Set(['string', 'number', 'bigint'].includes(typeof value) ? splitNormalizedWords(String(value)) : []);
}

function computeWordEdit(before: unknown, after: unknown): WordEdit {
  const [beforeWords, afterWords] = [collectWords(before), collectWords(after)];
  return {
    removed: new Set([...beforeWords].filter((word) => !afterWords.has(word))),
    added: new Set([...afterWords].filter((word) => !beforeWords.has(word))),
  };
}

const containsEdit = (outer: WordEdit, inner: WordEdit): boolean =>
  (['removed', 'added'] as const).every((side) => [...inner[side]].every((word) => outer[side].has(word)));

function listChangedResults(location: ChangeLocation, before: ComparedRun, after: ComparedRun): ChangedResult[] {
  const subject = location.found?.find(({ change }) => change.kind === 'tool-output')?.change.subject;
  if (subject === undefined) return [];
  const [beforeCall, afterCall] = [location.before, location.after] as [Step, Step];
  const differences = diffJsonPaths(
    before.content.getContent(beforeCall).output,
    after.content.getContent(afterCall).output,
  );
  return differences.map(stripMaskNumbers).map((difference) => ({
    ...computeWordEdit(difference.before, difference.after),
    endIndex: afterCall.endIndex ?? Infinity,
    cause: { kind: 'tool-output', subject, path: difference.path || null, request: location.request.after },
  }));
}

/** Sets `cause` on each `tool-input` change whose first occurrence repeats the edit of an earlier result. */
export function linkCopiedResults(locations: ChangeLocation[], before: ComparedRun, after: ComparedRun): void {
  const listArgumentChanges = ({ found = [] }: ChangeLocation): Change[] =>
    found.flatMap(({ change, difference }) => (change.kind === 'tool-input' && !difference ? change : []));
  const lastIndex = locations.findLastIndex((location) => listArgumentChanges(location).length > 0);
  const resultsByWord = new Map<string | undefined, ChangedResult[]>();
  for (const location of locations.slice(0, lastIndex + 1)) {
    if (!location.before || !location.after) continue;
    const callIndex = location.after.index;
    for (const change of listArgumentChanges(location)) {
      const edit = computeWordEdit(change.before, change.after);
      const [firstWord] = edit.added;
      const source = resultsByWord
        .get(firstWord)
        ?.slice(-MAX_CANDIDATES)
        .findLast((result) => result.endIndex < callIndex && containsEdit(result, edit));
      if (source) change.cause = source.cause;
    }
    for (const result of listChangedResults(location, before, after))
      for (const word of result.added) getOrInsert(resultsByWord, word, () => []).push(result);
  }
}
