// Detects tools that the current run calls under a new name, so that a rename is one change.
import { addCount, getOrInsert, groupBy } from '../../common/collections.js';
import { hashJsonValue } from '../../common/hash.js';
import { filterByKind, formatQualifiedName, type Step, type ToolCall } from '../../model/steps.js';
import { replaceIndexesWithWildcard } from '../values/canonical.js';
import type { ChangeLocation } from './changes.js';
import type { Comparison } from './comparison.js';
import type { ComparedRun } from './run.js';
import { readOfferedToolNames } from './tool-definitions.js';

export interface ToolRename {
  before: string;
  after: string;
  /** The current run's calls of the tool, including failed attempts. */
  calls: ToolCall[];
}

/** One run's calls of one tool. */
interface ToolUsage {
  run: ComparedRun;
  name: string;
  server: string | undefined;
  calls: ToolCall[];
}

const listCalls = ({ recording, chosen }: ComparedRun): ToolCall[] =>
  chosen ? (chosen.calls ?? []) : filterByKind(recording.steps, 'tool');

/** Lists the named tools that `run` calls and that none of `otherRuns` calls, in order of first call. */
function listExclusiveUsages(run: ComparedRun, otherRuns: ComparedRun[]): ToolUsage[] {
  const callsByName = groupBy(listCalls(run), formatQualifiedName);
  for (const other of otherRuns) {
    // A scenario may have thousands of baselines, of which the first few usually call every tool.
    if (callsByName.size === 0) break;
    for (const call of listCalls(other)) callsByName.delete(formatQualifiedName(call));
  }
  return [...callsByName.values()].flatMap((calls) => {
    const { name, server } = calls[0] as ToolCall;
    return name === undefined ? [] : { run, name, server, calls };
  });
}

/** Lists the leaves of each call's input, or of its output if `end` is true, without generated values. */
function listLeafHashes({ run, calls }: ToolUsage, end: boolean): Map<string, number>[] {
  return calls.map((step) => run.content.hashLeaves(run.content.getPartValue({ step, end }), step));
}

/** Finds the paths, with wildcard indexes, at which some of `usages` has a value that another lacks. */
function findVaryingPaths(usages: ToolUsage[], end: boolean): Set<string> {
  const countsByPath = new Map<string, Map<number, number>>();
  for (const usage of usages) {
    const leaves = listLeafHashes(usage, end).flatMap((each) => [...each]);
    for (const [path, pathLeaves] of groupBy(leaves, ([path]) => replaceIndexesWithWildcard(path)))
      for (const hash of new Set(pathLeaves.map(([, hash]) => hash)))
        addCount(
          getOrInsert(countsByPath, path, () => new Map()),
          hash,
        );
  }
  const varying = [...countsByPath].filter(([, counts]) => [...counts.values()].some((count) => count < usages.length));
  return new Set(varying.map(([path]) => path));
}

/** Lists the distinct hashes of the inputs or outputs, sorted. Leaves at `varyingPaths` are excluded. */
function listPayloadHashes(usage: ToolUsage, end: boolean, varyingPaths: Set<string>): number[] {
  const hashes = listLeafHashes(usage, end).map((leaves) =>
    hashJsonValue([...leaves].filter(([path]) => !varyingPaths.has(replaceIndexesWithWildcard(path)))),
  );
  return [...new Set(hashes)].sort();
}

/** Hashes the server, the top-level parameter names and the inputs. */
function hashInputs(usage: ToolUsage, varyingPaths: Set<string>): number {
  const parameterNames = listLeafHashes(usage, false).flatMap((leaves) =>
    [...leaves.keys()].map((path) => path.split('.')[0]),
  );
  return hashJsonValue([
    usage.server,
    [...new Set(parameterNames)].sort(),
    listPayloadHashes(usage, false, varyingPaths),
  ]);
}

/** Pairs each removed tool with the first added tool that has the inputs of some baseline and one of its results. */
function matchToolUsages(removed: ToolUsage[], added: ToolUsage[]): ToolRename[] {
  const renames = new Map<ToolUsage, ToolRename>();
  const indexesByVaryingPaths = new Map<string, Map<number, ToolUsage[]>>();
  for (const usages of groupBy(removed, formatQualifiedName).values()) {
    const [inputPaths, outputPaths] = [findVaryingPaths(usages, false), findVaryingPaths(usages, true)];
    const addedByInputs = getOrInsert(indexesByVaryingPaths, JSON.stringify([...inputPaths]), () =>
      groupBy(added, (usage) => hashInputs(usage, inputPaths)),
    );
    const outputHashes = new Set(usages.flatMap((usage) => listPayloadHashes(usage, true, outputPaths)));
    const match = usages
      .flatMap((usage) => addedByInputs.get(hashInputs(usage, inputPaths)) ?? [])
      .find(
        (usage) =>
          !renames.has(usage) && listPayloadHashes(usage, true, outputPaths).some((hash) => outputHashes.has(hash)),
      );
    if (match) renames.set(match, { before: (usages[0] as ToolUsage).name, after: match.name, calls: match.calls });
  }
  return [...renames.values()];
}

/**
 * A tool is renamed if only `baselines` call one name, only `current` calls another, and the calls are the same except
 * in values that vary among the baselines. If a baseline was offered the new name, the model chose a different tool.
 */
export async function findToolRenames(baselines: ComparedRun[], current: ComparedRun): Promise<ToolRename[]> {
  const added = listExclusiveUsages(current, baselines);
  if (added.length === 0 || ![current, ...baselines].every(({ hasContent }) => hasContent)) return [];
  const removed = baselines.flatMap((run) => listExclusiveUsages(run, [current]));
  if (removed.length === 0) return [];
  for (const [run, usages] of groupBy([...removed, ...added], ({ run }) => run))
    await run.content.read(usages.flatMap(({ calls }) => calls));
  const renames = matchToolUsages(removed, added);
  if (renames.length === 0) return [];
  const offeredNames = await readOfferedToolNames(baselines);
  return renames.filter(({ after }) => !offeredNames.has(after));
}

/**
 * Runs `compare` with each renamed call under its baseline name, so that the alignment and every expectation rule
 * treat it as the same tool. Steps are map keys throughout the diff, so they cannot be replaced by renamed copies.
 */
export async function withBaselineToolNames<T>(renames: ToolRename[], compare: () => Promise<T>): Promise<T> {
  const setNames = (side: 'before' | 'after'): void => {
    for (const rename of renames) for (const call of rename.calls) call.name = rename[side];
  };
  setNames('before');
  try {
    return await compare();
  } finally {
    setNames('after');
  }
}

/** Reports each rename at its calls, and records them under both names, since later prompts repeat them. */
export function reportToolRenames(
  { changes, sides }: Comparison,
  renames: ToolRename[],
  locations: ChangeLocation[],
): void {
  const renamesByCall = new Map<Step | undefined, ToolRename>();
  for (const rename of renames)
    for (const call of rename.calls) {
      renamesByCall.set(call, rename);
      sides[1].changed.addCall(call.index, rename.after, sides[1].run.content.getContent(call).input);
    }
  for (const location of locations) {
    const rename = renamesByCall.get(location.after);
    if (!rename) continue;
    const { before, after } = rename;
    // The change is exempt from the gate only if both names are optional.
    const name = changes.isOptional(location.after) ? after : before;
    changes.add(
      { ...location, after: { ...(location.after as ToolCall), name } },
      { kind: 'tool-renamed', subject: before, before, after },
    );
    const call = location.before;
    if (call) sides[0].changed.addCall(call.index, before, sides[0].run.content.getContent(call).input);
  }
}
