import type { Step } from '../../model/steps.js';

export const ENTRY_TYPES = [
  'prompt',
  'response',
  'token',
  'tool',
  'retrieval',
  'agent',
  'mcp',
  'error',
  'request',
  'unknown',
] as const;

export type EntryType = (typeof ENTRY_TYPES)[number];

/** The type of entry that shows each kind of step. */
export const ENTRY_TYPE_BY_STEP_KIND: Record<Exclude<Step['kind'], 'request'>, EntryType> = {
  tool: 'tool',
  retrieval: 'retrieval',
  agent: 'agent',
  'agent-step': 'agent',
  handoff: 'agent',
  error: 'error',
  'mcp-connected': 'mcp',
  'mcp-disconnected': 'mcp',
  'mcp-listed': 'mcp',
  unknown: 'unknown',
};
