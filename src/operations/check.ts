// Checks files against the `expect` rules of a config.

import { type CheckRule, checkRecording, type UnlocatedCheckFailure } from '../analysis/check/check.js';
import type { Check, CheckedFile, CheckFailure } from '../analysis/check/result.js';
import { SCHEMA_FIELDS, ValueSchema } from '../analysis/check/value-schema.js';
import { checkScenarioLabels } from '../analysis/scenario-labels.js';
import { FlightError } from '../common/errors.js';
import { CONFIG_FILE_NAME, type Config } from '../config/config.js';
import { createConfigError } from '../config/config-file.js';
import type { OpenFile } from '../deserializer/open-file.js';
import { type LoadOptions, useRecording } from '../io/load.js';
import { PROFILES } from '../model/load-profile.js';
import { listRuns } from '../model/recording.js';
import { describeInvalidity } from '../model/validity.js';
import { Masker } from '../secrets/masker.js';
import { KnownSecrets } from '../secrets/recording/known-secrets.js';

/** `label` is not masked, so it must not reach a report. */
type CheckedRun = CheckedFile & { label?: string };

const FILE_START_LOCATION = { pointer: '', line: 1, column: 1 };

/** Throws if there are none, since a check of nothing would always pass. */
export async function compileCheckRules({ file, expect, scenarios = {} }: Config): Promise<CheckRule[]> {
  const example = '"expect": [{ "tool": "close_account", "times": { "max": 0 } }]';
  if (file === undefined)
    throw new FlightError(`no rules to check; write a ${CONFIG_FILE_NAME} such as { ${example} }`);
  const lists = [
    { label: undefined, keys: ['expect'], list: expect },
    ...Object.entries(scenarios).map(([label, each]) => ({
      label,
      keys: ['scenarios', label, 'expect'],
      list: each.expect,
    })),
  ];
  const rules: CheckRule[] = [];
  for (const { label, keys, list = [] } of lists) {
    for (const [index, rule] of list.entries()) {
      const { input, output, answer, ...conditions } = rule;
      const compiled: CheckRule = { ...conditions, name: `${keys.join('.')}[${index}]`, label };
      for (const field of SCHEMA_FIELDS) {
        const schema = { input, output, answer }[field];
        if (schema)
          compiled[field] = await ValueSchema.compile(field, schema).catch(({ message }: Error) => {
            throw createConfigError(file, [...keys, String(index), field], message);
          });
      }
      rules.push(compiled);
    }
  }
  if (rules.length === 0) throw new FlightError(`no rules to check in ${file}; add some, such as ${example}`);
  return rules;
}

/** Gives each run's findings their lines and columns. Those of a whole run come first, the others in the file's order. */
async function locateFindings(
  { items, contents, steps }: OpenFile,
  findingsByRun: UnlocatedCheckFailure[][],
): Promise<CheckFailure[][]> {
  const stepAt = new Map(steps.map((step) => [step.index, step]));
  const failures = findingsByRun.map((): CheckFailure[] => []);
  const callFindings = findingsByRun.flatMap((findings, run) =>
    findings.flatMap(({ index, ...finding }) => {
      const step = index === undefined ? undefined : stepAt.get(index);
      if (step) return { finding, run, item: contents.locateItem(step), path: '' };
      failures[run]?.push({ ...finding, ...FILE_START_LOCATION });
      return [];
    }),
  );
  for (const { located, ...location } of await items.locate(callFindings))
    failures[located.run]?.push({ ...located.finding, ...location });
  return failures;
}

function findValidationFailures({ kind, errors, problems }: OpenFile, masker: Masker): CheckFailure[] | undefined {
  const reason = describeInvalidity({ file: '', kind, errors, problems });
  if (reason === undefined) return undefined;
  const { pointer, line, column } = problems.find(({ severity }) => severity === 'error') ?? FILE_START_LOCATION;
  const message = masker.maskText(reason.replace(/^\d+:\d+:/, '').trim());
  const location = { pointer: masker.maskText(pointer), line, column };
  return [{ code: 'invalid-file', rule: null, tool: null, request: null, message, ...location }];
}

function checkFile(path: string, rules: CheckRule[], options: LoadOptions): Promise<CheckedRun[]> {
  // A mask would hide the value that a rule is about, so the file is read as it is, and the report is masked.
  return useRecording(path, { ...options, secrets: { show: true }, profile: PROFILES.request }, async (recording) => {
    const secrets = new KnownSecrets(Masker.from(options.secrets));
    secrets.add(recording.items, recording.steps);
    let masker: Promise<Masker> | undefined;
    const invalid = findValidationFailures(recording, secrets.base);
    if (invalid) return [{ file: secrets.base.maskText(recording.file), passed: false, failures: invalid }];
    const runs = listRuns(recording);
    const findings: UnlocatedCheckFailure[][] = [];
    for (const run of runs) findings.push(await checkRecording(run, rules, () => (masker ??= secrets.getMasker())));
    return (await locateFindings(recording, findings)).map((failures, index) => {
      const { file, partOf } = runs[index] as OpenFile;
      return {
        file: secrets.base.maskText(file),
        ...(partOf && { partOf: { file: secrets.base.maskText(partOf.file), number: partOf.number } }),
        label: runs[index]?.session?.label,
        passed: failures.length === 0,
        failures,
      };
    });
  });
}

/** A file that cannot be read goes to `onUnreadable`, and does not stop the rest. */
export async function checkPaths(
  paths: string[],
  rules: CheckRule[],
  options: LoadOptions,
  onUnreadable: (error: FlightError) => void,
): Promise<CheckedRun[]> {
  const files: CheckedRun[] = [];
  for (const [done, path] of paths.entries()) {
    const onProgress = (fraction: number): void => options.onProgress?.((done + fraction) / paths.length);
    try {
      for (const run of await checkFile(path, rules, { ...options, onProgress })) files.push(run);
    } catch (error) {
      if (!(error instanceof FlightError)) throw error;
      onUnreadable(error);
    }
  }
  return files;
}

export function buildCheckResult(runs: CheckedRun[], failures: string[], { scenarios }: Config): Check {
  const notes = checkScenarioLabels(
    scenarios,
    runs.map(({ label }) => label),
  );
  const files = runs.map(({ label: _label, ...file }) => file);
  return {
    passed: files.length > 0 && failures.length === 0 && files.every(({ passed }) => passed),
    files,
    failures,
    notes,
  };
}
