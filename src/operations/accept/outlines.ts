// The text file beside each scenario that says what its baselines require.

import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { renderExpectationOutline } from '../../analysis/diff/expectations/outline.js';
import { type DiffSettingsInput, resolveGate } from '../../analysis/diff/options.js';
import { splitIntoRuns } from '../../analysis/diff/scenarios/many-runs.js';
import { findRunLabel, groupIntoScenarios, type Sample } from '../../analysis/diff/scenarios/scenarios.js';
import { readSamples } from '../../analysis/diff/scenarios/sets.js';
import { describeDisagreement } from '../../analysis/diff/significance/gate.js';
import { extractScenarioTraits } from '../../analysis/diff/significance/traits.js';
import { compareText, groupBy } from '../../common/collections.js';
import { wrapFileError } from '../../common/errors.js';
import type { LoadOptions } from '../../io/load.js';
import { isDirectory, tryStat } from '../../io/paths.js';
import { type PathsByName, partitionFiles } from '../diff-directories.js';
import type { RecordingCache } from './recording-cache.js';

const OUTLINE_SUFFIX = '.outline.txt';
const OUTLINE_HEADER = '# What these baselines require. Written by flight accept; * stands for a value that varies.';
const MAX_OUTLINE_NAME_LENGTH = 60;

export const stripRecordingExtension = (path: string): string =>
  path.replace(/(\.(flight|chat\.jsonl?|(otlp\.)?(jsonl?|pb|binpb)))?(\.gz)?$/i, '');

/** Undefined if there is no such file. Git may have changed its line ends. */
export function readTextIfExists(path: string): string | undefined {
  if (!tryStat(path)?.isFile()) return undefined;
  return wrapFileError(`read ${path}`, () => readFileSync(path, 'utf8')).replaceAll('\r\n', '\n');
}

export const isOutline = (path: string): boolean => readTextIfExists(path)?.startsWith(OUTLINE_HEADER) ?? false;

export function listOutlineFiles(directory: string): string[] {
  const names = isDirectory(directory) ? wrapFileError(`read ${directory}`, () => readdirSync(directory)) : [];
  return names
    .filter((name) => name.endsWith(OUTLINE_SUFFIX))
    .map((name) => join(directory, name))
    .filter(isOutline);
}

/** The lines of each outline, by its path. `baselines` gives the file to read for each baseline's final path. Adds to `notes` if baselines disagree. */
export async function buildOutlines(
  baselines: PathsByName,
  cache: RecordingCache,
  options: LoadOptions & DiffSettingsInput,
  byLabel: boolean,
  byOpening: boolean,
  notes: string[],
): Promise<Map<string, string[]>> {
  const outlines: { short: string; long: string; lines: string[] }[] = [];
  let disagreeingCount = 0;
  const sorted = new Map([...baselines].sort(([a], [b]) => compareText(a, b)));
  for (const [part] of byOpening ? [[sorted] as const] : await partitionFiles(sorted, new Map(), options))
    await cache.useSets([part], options, async (opened = []) => {
      const samples = await readSamples(byOpening ? splitIntoRuns([opened], true).flat() : opened);
      const paths = new Map([...samples].map(([path, sample]) => [sample, path]));
      for (const scenario of groupIntoScenarios([...samples.values()])) {
        const first = scenario.samples[0] as Sample;
        const path = paths.get(first) as string;
        const label = findRunLabel(first.run);
        const words = (byLabel && label?.toLowerCase().match(/[\p{L}\p{N}_]+/gu)) || [];
        const name = words.join('-').slice(0, MAX_OUTLINE_NAME_LENGTH).toWellFormed();
        const gate = resolveGate(options, label);
        const runs = scenario.samples.map(({ run }) => run);
        if (gate.failOn !== 'significant' && runs.length > 1 && extractScenarioTraits(runs, [], gate).baselinesDisagree)
          disagreeingCount++;
        const required = first.run.recording.capabilities.records
          ? []
          : renderExpectationOutline(scenario.expectations, gate);
        outlines.push({
          short: name ? join(dirname(path), name) : stripRecordingExtension(path),
          long: join(dirname(path), [name, basename(path)].filter(Boolean).join('.')),
          lines: [
            OUTLINE_HEADER,
            ...(label ? [`# Label: ${label}`] : []),
            ...(required.length > 0 ? required : ['(no calls)']),
          ],
        });
      }
    });
  if (disagreeingCount > 0) notes.push(describeDisagreement(disagreeingCount));
  // Scenarios that share a label are told apart by their first baseline.
  return new Map(
    [...groupBy(outlines, ({ short }) => short.toLowerCase()).values()].flatMap((group) =>
      group.map(({ short, long, lines }) => [(group.length > 1 ? long : short) + OUTLINE_SUFFIX, lines] as const),
    ),
  );
}
