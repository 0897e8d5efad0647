import { getOwn } from '../../common/collections.js';
import type { Rules } from '../../problems/catalogue.js';
import type { ToolAccess } from './tool-access.js';

export interface Gate {
  /** Which changes fail the gate. A failed budget always does. */
  failOn: 'any' | 'breaking' | 'significant' | 'never';
  /** Kinds of change, or `tool:path` with `*` wildcards. */
  ignore: string[];
  /** Tools in whose calls nothing is breaking, except a new failure. */
  optional: string[];
  /** Accept tool calls in any order. */
  unordered: boolean;
  /** Such as `cost=20%` or `duration=30s`. */
  budgets: string[];
  /** Overrides the classification of tools as reads or writes, by name. */
  tools: Record<string, ToolAccess>;
}

export interface DiffSettingsInput extends Partial<Gate> {
  /** Gate settings by run label. Lists are concatenated with the global ones; other settings override them. */
  scenarios?: Record<string, Partial<Gate>>;
  /** Compare only these two requests, each a number, the start of an id, or "latest". */
  requests?: [string, string];
  rules?: Rules;
  showSecrets?: boolean;
}

export function resolveGate(options: DiffSettingsInput, label?: string | null): Gate {
  const scenarioGate = (label != null && options.scenarios && getOwn(options.scenarios, label)) || {};
  const mergeLists = (name: 'ignore' | 'optional' | 'budgets'): string[] => [
    ...new Set([...(options[name] ?? []), ...(scenarioGate[name] ?? [])]),
  ];
  return {
    failOn: scenarioGate.failOn ?? options.failOn ?? 'any',
    unordered: scenarioGate.unordered ?? options.unordered ?? false,
    ignore: mergeLists('ignore'),
    optional: mergeLists('optional'),
    budgets: mergeLists('budgets'),
    tools: { ...options.tools, ...scenarioGate.tools },
  };
}
