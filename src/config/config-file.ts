// Reads and validates a config. Errors include the line and column.
import { dirname, isAbsolute, join } from 'node:path';
import { parseBudget } from '../analysis/diff/budgets.js';
import type { FlightError } from '../common/errors.js';
import type { ConfigFile, ExpectRule } from '../generated/types.js';
import { checkRules, type Rules } from '../problems/catalogue.js';
import { parseSecretPattern } from '../secrets/pattern.js';
import { findConfigSchemaError } from './config-schema.js';
import { JsonFile } from './json-file.js';

/** A validated config. The path in `prices` is relative to the working directory. */
export interface Config extends Pick<ConfigFile, 'prices' | 'labelFrom' | 'diff' | 'expect' | 'scenarios'> {
  /** Undefined if there is no config. */
  file?: string;
  rules?: Rules;
  secrets?: { patterns: RegExp[]; allow: string[] };
}

function validateExpectRule(jsonFile: JsonFile, keys: string[], rule: ExpectRule): void {
  const { tool, answer, times = {}, ...conditions } = rule;
  if (answer) {
    const extraField = Object.keys(rule).find((field) => field !== 'answer');
    if (extraField === undefined) return;
    throw jsonFile.createError(
      [...keys, extraField],
      `"${extraField}" cannot be combined with "answer"; write two rules`,
    );
  }
  if (tool === undefined)
    throw jsonFile.createError(keys, 'expected a field "tool" or "answer", found neither; add one');
  if ([times.min, times.max, ...Object.values(conditions)].every((each) => each === undefined))
    throw jsonFile.createError(
      keys,
      'this rule expects nothing; add "times" with "min" or "max", "after", "afterUserMessage", "succeeds", "input" or "output"',
    );
  if ((times.min ?? 0) > (times.max ?? Infinity))
    throw jsonFile.createError(
      [...keys, 'times'],
      '"min" is greater than "max", so no run can satisfy the rule; swap them',
    );
}

function validatePolicy(
  jsonFile: JsonFile,
  keys: string[],
  { diff, expect }: Pick<ConfigFile, 'diff' | 'expect'>,
): void {
  for (const [index, budget] of diff?.budgets?.entries() ?? [])
    jsonFile.validateAt([...keys, 'diff', 'budgets', String(index)], () => parseBudget(budget));
  for (const [index, rule] of expect?.entries() ?? [])
    validateExpectRule(jsonFile, [...keys, 'expect', String(index)], rule);
}

/** Creates the error for a setting at `keys` that is found to be invalid only when used. */
export function createConfigError(file: string, keys: string[], message: string): FlightError {
  return new JsonFile(file, 'the config').createError(keys, message);
}

export function readConfig(file: string): Config {
  const jsonFile = new JsonFile(file, 'the config');
  const value = jsonFile.parse();
  const schemaError = findConfigSchemaError(value);
  if (schemaError) throw jsonFile.createError(schemaError.keys, schemaError.message);
  const { rules, prices, labelFrom, secrets = {}, diff, expect, scenarios } = value as ConfigFile;
  for (const [code, severity] of Object.entries(rules ?? {}))
    jsonFile.validateAt(['rules', code], () => checkRules({ [code]: severity }));
  validatePolicy(jsonFile, [], { diff, expect });
  for (const [label, scenario] of Object.entries(scenarios ?? {}))
    validatePolicy(jsonFile, ['scenarios', label], scenario);
  const patterns = (secrets.patterns ?? []).map((pattern, index) =>
    jsonFile.validateAt(['secrets', 'patterns', String(index)], () => parseSecretPattern(pattern)),
  );
  return {
    file,
    rules,
    labelFrom,
    prices: prices === undefined || prices === 'recorded' || isAbsolute(prices) ? prices : join(dirname(file), prices),
    secrets: { patterns, allow: secrets.allow ?? [] },
    diff,
    expect,
    scenarios,
  };
}
