// Reduces the runs of a scenario to the traits that the significance test compares.

import { getOrInsert, groupBy } from '../../../common/collections.js';
import { combineHashes, hashJsonValue, hashText } from '../../../common/hash.js';
import { countPrecedingUserMessages, findFinalRequest, getFinalAnswer } from '../../../model/dialogue.js';
import { replaceIndexesWithWildcard, visitLeaves } from '../../values/canonical.js';
import { ChangeCollector, parseIgnoreRule } from '../changes.js';
import { ActionIndex, findUnusualEnding } from '../expectations/actions.js';
import type { Gate } from '../options.js';
import type { ComparedRun } from '../run.js';
import { getToolAccess } from '../tool-access.js';
import { OVERALL_TRAIT, type ScenarioSample, type TraitValues } from './permutation.js';

export interface ScenarioTraits extends ScenarioSample {
  /** Some baselines differ in their effects. */
  baselinesDisagree: boolean;
  /** The share of baselines whose effects differ from what all the other baselines share. */
  deviationRate: number;
}

/** Free text, which a model rewords on every run. */
const PROSE = /\S+\s+\S+\s+\S+\s+\S+\s+\S/;

/** The tool that a trait is about, if it is about one. */
export const getTraitSubject = (trait: string): string | undefined => trait.split('\n')[1];

/** Effects are the successful writes with their arguments, and how the run ended. */
const isEffect = (trait: string): boolean => /^(?:write|ending)/.test(trait);

function extractTraits(run: ComparedRun, gate: Gate): TraitValues {
  const { isOptional } = new ChangeCollector(gate);
  const ignoreRules = gate.ignore.map(parseIgnoreRule);
  const hashLists = new Map<string, number[]>();
  const addHash = (trait: string, hash: number): unknown => getOrInsert(hashLists, trait, () => []).push(hash);
  const writeOrder: number[] = [];
  for (const { step, subject, value, leaves, failed } of new ActionIndex(run).byStep.values()) {
    if (step.kind !== 'tool') {
      addHash(step.kind, hashText(subject));
      continue;
    }
    const name = step.name ?? '';
    const access = getToolAccess(step, gate.tools, [run]);
    if (failed) addHash(`failure\n${name}`, 0);
    if (failed || isOptional(step)) continue;
    addHash(`${access}\n${name}`, hashText(subject));
    if (access === 'write') {
      writeOrder.push(hashText(subject));
      addHash(`position\n${name}`, countPrecedingUserMessages(step, run.recording) ?? 0);
    }
    visitLeaves(value, (leaf, keys) => {
      const path = keys.join('.');
      const isIgnored = ignoreRules.some((matches) => matches({ kind: 'tool-input', subject: name, path }));
      if (isIgnored || (typeof leaf === 'string' && PROSE.test(leaf.slice(0, 200)))) return;
      addHash(`${access}\n${name}\n${replaceIndexesWithWildcard(path)}`, leaves.get(path) ?? 0);
    });
  }
  for (const step of run.steps) {
    const ending = step.kind === 'request' && findUnusualEnding(step, run);
    if (ending) addHash('ending', hashText(ending));
  }
  const finalRequest = findFinalRequest(run.recording);
  if (finalRequest && getFinalAnswer(finalRequest, run.content.getContent(finalRequest)).state === 'missing')
    addHash('answer', 0);
  const traits: TraitValues = new Map(
    [...hashLists].map(([trait, hashes]) => [trait, combineHashes(hashes.sort((a, b) => a - b))]),
  );
  traits.set(OVERALL_TRAIT, hashJsonValue(Object.fromEntries([...traits].filter(([trait]) => isEffect(trait)))));
  if (!gate.unordered) traits.set('order', combineHashes(writeOrder));
  return traits;
}

/** An argument that differs in every baseline is free to vary, so it is no disagreement. */
function measureDisagreement(baselines: TraitValues[]): Omit<ScenarioTraits, keyof ScenarioSample> {
  const deviating = new Set<TraitValues>();
  let baselinesDisagree = false;
  for (const trait of new Set(baselines.flatMap((traits) => [...traits.keys()].filter(isEffect)))) {
    const groups = [...groupBy(baselines, (traits) => traits.get(trait)).values()];
    const isArgument = trait.split('\n').length > 2;
    baselinesDisagree ||= groups.length > 1 && (!isArgument || groups.length < Math.max(3, baselines.length));
    if (groups.length === 2) for (const [only, second] of groups) if (only && !second) deviating.add(only);
  }
  return { baselinesDisagree, deviationRate: deviating.size / baselines.length };
}

export function extractScenarioTraits(
  baselineRuns: ComparedRun[],
  currentRuns: ComparedRun[],
  gate: Gate,
): ScenarioTraits {
  const baselines = baselineRuns.map((run) => extractTraits(run, gate));
  return { baselines, runs: currentRuns.map((run) => extractTraits(run, gate)), ...measureDisagreement(baselines) };
}
