// Finds flight.config.json, and merges it with the command-line options.

import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { DiffPolicy } from '../generated/types.js';
import type { Rules } from '../problems/catalogue.js';
import type { Config } from './config-file.js';

export const CONFIG_FILE_NAME = 'flight.config.json';

export type { Config };

function findConfig(): string | undefined {
  for (let directory = process.cwd(); ; directory = dirname(directory)) {
    const file = join(directory, CONFIG_FILE_NAME);
    if (existsSync(file)) return relative('.', file);
    if (existsSync(join(directory, '.git')) || dirname(directory) === directory) return undefined;
  }
}

/** Reads the given config, or else the nearest one up to the repository root. `false` disables the config. */
export async function loadConfig(path?: string | false): Promise<Config> {
  const file = path ?? findConfig();
  if (file === undefined || file === false) return {};
  return (await import('./config-file.js')).readConfig(file);
}

/** Returns the load options in the config. The caller's options take precedence. */
export function resolveLoadSettings(
  config: Config,
  { rules, showSecrets, labelFrom }: { rules?: Rules; showSecrets?: boolean; labelFrom?: string },
): { rules?: Rules; labelFrom?: string; secrets: { show?: boolean; patterns?: RegExp[] } } {
  return {
    rules: config.rules ? { ...config.rules, ...rules } : rules,
    labelFrom: labelFrom ?? config.labelFrom,
    secrets: { show: showSecrets, patterns: config.secrets?.patterns },
  };
}

export interface DiffSettings extends DiffPolicy {
  /** Settings by scenario label. Lists extend the top-level lists, and other values override the top-level ones. */
  scenarios: Record<string, DiffPolicy>;
}

/** `overrides` holds only what the user set: a default in it would override the config. */
export function resolveDiffSettings({ diff = {}, scenarios = {} }: Config, overrides: DiffPolicy): DiffSettings {
  const mergeLists = (list: 'ignore' | 'optional' | 'budgets'): string[] => [
    ...new Set([...(diff[list] ?? []), ...(overrides[list] ?? [])]),
  ];
  const dropOverriddenSettings = ({ failOn, unordered, ...lists }: DiffPolicy = {}): DiffPolicy => ({
    ...lists,
    ...(failOn !== undefined && overrides.failOn === undefined && { failOn }),
    ...(unordered !== undefined && overrides.unordered === undefined && { unordered }),
  });
  return {
    failOn: overrides.failOn ?? diff.failOn,
    unordered: overrides.unordered ?? diff.unordered,
    ignore: mergeLists('ignore'),
    optional: mergeLists('optional'),
    budgets: mergeLists('budgets'),
    tools: { ...diff.tools, ...overrides.tools },
    scenarios: Object.fromEntries(
      Object.entries(scenarios).map(([label, each]) => [label, dropOverriddenSettings(each.diff)]),
    ),
  };
}
