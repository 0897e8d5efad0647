import type { Check } from '../analysis/check/result.js';
import { FlightError } from '../common/errors.js';
import { loadConfig, resolveLoadSettings } from '../config/config.js';
import { findFiles } from '../io/paths.js';
import { buildCheckResult, checkPaths, compileCheckRules } from '../operations/check.js';
import type { Rules } from '../problems/catalogue.js';
import { CHECK_OPTIONS, validateOptions } from './options.js';

export type { Check, CheckedFile, CheckFailure } from '../analysis/check/result.js';

export interface CheckOptions {
  /** The path of a config. The default is the nearest flight.config.json. */
  config?: string;
  rules?: Rules;
  showSecrets?: boolean;
  /** The attribute that holds a run's label. */
  labelFrom?: string;
}

/** What `flight check --json` prints for files, directories or globs. Throws if there are no rules, or a path cannot be read. */
export async function checkFiles(paths: string | string[], options: CheckOptions = {}): Promise<Check> {
  validateOptions(options, CHECK_OPTIONS);
  const config = await loadConfig(options.config);
  const rules = await compileCheckRules(config);
  const { files, failures } = await findFiles([paths].flat());
  if (failures.length > 0 || files.length === 0) throw new FlightError(failures[0] ?? 'no files to check');
  const checked = await checkPaths(files, rules, resolveLoadSettings(config, options), (error) => {
    throw error;
  });
  return buildCheckResult(checked, [], config);
}
