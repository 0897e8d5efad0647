// Whether the baselines differ among themselves in wording, results or the number of requests.
import { getOrInsert, memoizeByObject } from '../../../common/collections.js';
import { filterByKind, type Step } from '../../../model/steps.js';
import { PathSet } from '../../values/path-set.js';
import type { DifferencePredicate } from '../changes.js';
import { diffJsonPaths } from '../values/paths.js';
import type { Expectations } from './expectations.js';

/** Cache shared by all runs that are compared with the same baselines. */
const getVaryingPathCache = memoizeByObject<Expectations, Map<Step, PathSet>>(() => new Map());

export function createDriftPredicate(expected: Expectations): DifferencePredicate | undefined {
  if (expected.baselines.length < 2) return undefined;
  const requests = expected.computeRange('requests', ({ run }) => filterByKind(run.steps, 'request').length);
  const known = getVaryingPathCache(expected);
  const listVaryingPaths = (step: Step): string[] => {
    const versions = expected.listVersions(step);
    if (versions.length < 2) return [''];
    // An agent's thought is part of its step's start content.
    return (step.kind === 'request' || step.kind === 'tool' ? [true] : [true, false]).flatMap((end) => {
      const [first, ...others] = versions.map(({ run, step }) => run.content.getPartValue({ step, end }));
      return [...new Set(others.flatMap((other) => diffJsonPaths(first, other).map(({ path }) => path)))];
    });
  };
  const isVaryingPath = (step: Step, path = ''): boolean =>
    getOrInsert(known, expected.getFirstVersion(step), () => new PathSet(listVaryingPaths(step))).overlaps(path);
  return ({ kind, path }, { before }) => {
    if (kind === 'request-added' || kind === 'request-removed') return requests.min < requests.max;
    // A tool definition change is located at a request, but is not part of its response.
    const drifts =
      kind === 'response' || kind === 'tool-output' || (kind === 'structure' && before?.kind !== 'request');
    return drifts && before !== undefined && isVaryingPath(before, path);
  };
}
