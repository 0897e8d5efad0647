import type { Diff } from '../analysis/diff/diff.js';
import type { Gate, DiffSettingsInput as Settings } from '../analysis/diff/options.js';
import type { FolderDiff } from '../analysis/diff/scenarios/directory-diff.js';
import { FlightError } from '../common/errors.js';
import { loadConfig, resolveDiffSettings, resolveLoadSettings } from '../config/config.js';
import { readPrices } from '../config/price-file.js';
import { tryStat } from '../io/paths.js';
import { parseRunAddress } from '../io/run-address.js';
import { diffPaths } from '../operations/diff.js';
import { DIFF_OPTIONS, validateOptions } from './options.js';
import type { PriceOptions } from './prices.js';

export type { Diff, FolderDiff };

export interface DiffOptions extends Omit<Settings, 'scenarios'>, PriceOptions {
  /** The path of a config, or false for none. The default is the nearest flight.config.json. */
  config?: string | false;
  /** The attribute that holds a run's label. */
  labelFrom?: string;
}

/** The runs were compared, and failed the gate. The message is the report. */
export class RegressionError extends Error {
  override name = 'RegressionError';
  declare readonly result: Diff | FolderDiff;

  constructor(report: string, result: Diff | FolderDiff) {
    super(report);
    // Not enumerable, or test runners would print it all below the report.
    Object.defineProperty(this, 'result', { value: result });
  }
}

async function compareWithConfig(
  before: string,
  after: string,
  options: DiffOptions,
  fallback: Gate['failOn'],
): Promise<Diff> {
  validateOptions(options, DIFF_OPTIONS);
  const config = await loadConfig(options.config);
  const settings = resolveDiffSettings(config, options);
  return diffPaths(before, after, {
    ...options,
    ...resolveLoadSettings(config, options),
    ...settings,
    prices: readPrices(options.prices ?? config.prices),
    failOn: settings.failOn ?? fallback,
  });
}

/** What `flight diff --json` prints for two files. Throws InvalidRecordingError if either has errors. */
export function diffFiles(before: string, after: string, options: DiffOptions = {}): Promise<Diff> {
  return compareWithConfig(before, after, options, 'any');
}

/** What `flight diff --json` prints for two directories, or a directory and a file. */
export async function diffFolders(before: string, after: string, options: DiffOptions = {}): Promise<FolderDiff> {
  const diff = await compareWithConfig(before, after, options, 'any');
  if ('scenarios' in diff) return diff as FolderDiff;
  throw new FlightError(`neither ${before} nor ${after} is a directory, or a trace of several runs`);
}

/** Throws a RegressionError if the current runs fail the gate, which is `breaking` unless the options or config set it. */
export async function assertNoRegression(golden: string, current: string, options: DiffOptions = {}): Promise<void> {
  if (!tryStat(parseRunAddress(golden).path))
    throw new FlightError(`there is no baseline at ${golden}; make one with: flight accept ${current} ${golden}`);
  const diff = await compareWithConfig(golden, current, options, 'breaking');
  if (!diff.passed) throw new RegressionError((await import('./report.js')).formatRegressionReport(diff), diff);
}
