// Makes current runs the baselines of the scenarios that changed.

import { existsSync, realpathSync } from 'node:fs';
import { dirname, resolve, sep } from 'node:path';
import type { Acceptance } from '../../analysis/diff/scenarios/accept.js';
import { checkScenarioLabels } from '../../analysis/scenario-labels.js';
import { FlightError } from '../../common/errors.js';
import { isDirectory } from '../../io/paths.js';
import { Masker } from '../../secrets/masker.js';
import { needsPartitioning } from '../diff-directories.js';
import { streamMaskedText } from './copy.js';
import { buildOutlines, isOutline, listOutlineFiles, readTextIfExists } from './outlines.js';
import { isSingleBaseline, type PlanOptions, planAcceptance, resolveAcceptInputs } from './plan.js';
import { RecordingCache } from './recording-cache.js';
import { splitMultiRunFiles } from './split-runs.js';
import type { Transaction } from './transaction.js';

export interface AcceptOptions extends PlanOptions {
  dryRun?: boolean;
  /** Makes a line of recorded text safe to keep in a text file. */
  safe(line: string): string;
}

/** Throws if one path contains the other, because searching the outer directory would find the files of both. */
function assertNotNested(current: string, golden: string): void {
  const [a = '', b = ''] = [current, golden].map(
    (path) => (existsSync(path) ? realpathSync(path) : resolve(path)) + sep,
  );
  if (a.startsWith(b) || b.startsWith(a))
    throw new FlightError(`${current} and ${golden} overlap; keep the baselines apart from the current runs`);
}

/** Throws if a symbolic link in the parent directories of `path` resolves outside `directory`. */
function requireInsideDirectory(path: string, directory: string): void {
  if (!(realpathSync(dirname(path)) + sep).startsWith(realpathSync(directory) + sep))
    throw new FlightError(
      `cannot remove ${path}: a symbolic link resolves outside ${directory}, so nothing was written`,
    );
}

/** Drafts every change in `transaction`, for the caller to commit. A dry run drafts nothing. */
export async function prepareAcceptance(
  current: string,
  golden: string,
  rawOptions: AcceptOptions,
  transaction: Transaction,
): Promise<Acceptance> {
  // Baselines get committed, so nothing turns their masking off.
  const options = { ...rawOptions, secrets: { patterns: rawOptions.secrets?.patterns, prefixes: true } };
  const cache = new RecordingCache(options);
  try {
    return await draftAcceptance(current, golden, cache, options, transaction);
  } finally {
    await cache.close();
  }
}

async function draftAcceptance(
  current: string,
  golden: string,
  cache: RecordingCache,
  options: AcceptOptions,
  transaction: Transaction,
): Promise<Acceptance> {
  const { dryRun = false, safe } = options;
  if (options.add && options.replace) throw new FlightError('use either --add or --replace');
  assertNotNested(current, golden);
  if (!dryRun) transaction.lock(golden, isSingleBaseline(golden));
  const notes: string[] = [];
  const found = await resolveAcceptInputs(current, golden, cache, options, notes);
  if (needsPartitioning(found.baselines, found.runs)) await cache.close();
  const split = await splitMultiRunFiles(found.runs, cache, options, () => transaction.getTempDirectory());
  const byOpening = split.hasTraces;
  // The baseline of a trace's run is a converted copy, which must be loaded and analysed on its own.
  if (split.hasTraces) await cache.close();
  const hasSplitRuns = split.masked.size > 0;
  const isSuite = hasSplitRuns || isDirectory(current);
  if (hasSplitRuns && found.single)
    throw new FlightError(`${current} holds several runs, so ${golden} must be a directory`);
  if (options.prune && !isSuite)
    throw new FlightError('--prune needs a directory of current runs, since one file says nothing of other scenarios');
  const sides = { ...found, runs: split.runs, byOpening };
  const plans = await planAcceptance(sides, cache, options);

  notes.push(
    ...checkScenarioLabels(
      options.scenarios,
      plans.map(({ label }) => label),
    ),
  );

  const final = new Map([...sides.baselines.values()].map((path) => [path, path]));
  const directories = new Set(sides.single ? [] : [...final.keys()].map(dirname));
  const drafts = new Map<string, string>();
  let masked = 0;
  for (const { copies, removed } of plans) {
    for (const path of removed) final.delete(path);
    for (const [path, run] of copies) {
      final.set(path, run);
      if (!dryRun)
        masked +=
          (split.masked.get(run) ?? 0) +
          (await streamMaskedText(run, cache, options, async (text) =>
            drafts.set(path, await transaction.write(path, text)),
          ));
    }
  }

  // Without credentials, each draft has the content of its source, whose analysis is in the cache.
  if (masked > 0 || (cache.isOpen && (await cache.hasSecrets()))) await cache.close();
  const outlines = await buildOutlines(
    cache.isOpen ? final : new Map([...final, ...drafts]),
    cache,
    options,
    !sides.single,
    byOpening,
    notes,
  );
  const written: string[] = [];
  for (const [path, lines] of outlines) {
    const [text, old] = [`${lines.map(safe).join('\n')}\n`, readTextIfExists(path)];
    if (text === old) continue;
    if (old && !isOutline(path)) throw new FlightError(`${path} is not an outline, so it will not be overwritten`);
    if (!dryRun) await transaction.write(path, [text]);
    written.push(path);
  }
  const stale = [...directories].flatMap(listOutlineFiles).filter((path) => !outlines.has(path));
  for (const path of [...plans.flatMap(({ removed }) => removed), ...stale]) {
    if (!sides.single) requireInsideDirectory(path, golden);
    if (!dryRun) transaction.remove(path);
  }

  const masker = Masker.from(options.secrets);
  const maskText = (text: string): string => masker.maskText(text);
  return {
    dryRun,
    scenarios: plans
      .filter(({ action }) => action !== 'absent' || isSuite)
      .map(({ name, label: _label, copies, removed, ...plan }) => ({
        name: maskText(name),
        ...plan,
        written: [...copies.keys()].map(maskText),
        removed: removed.map(maskText),
      })),
    outlines: { written: written.map(maskText), removed: stale.map(maskText) },
    masked,
    notes: notes.map(maskText),
  };
}
