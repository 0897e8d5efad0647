export const SEVERITY_BY_KIND = {
  'tool-added': 'breaking',
  'tool-removed': 'breaking',
  'tool-renamed': 'breaking',
  'tool-input': 'breaking',
  'tool-order': 'breaking',
  'tool-failed': 'breaking',
  outcome: 'breaking',
  'error-added': 'breaking',
  'answer-missing': 'breaking',
  agent: 'breaking',
  'file-removed': 'breaking',
  'content-missing': 'breaking',
  'request-added': 'changed',
  'request-removed': 'changed',
  model: 'changed',
  settings: 'changed',
  'system-prompt': 'changed',
  prompt: 'changed',
  response: 'changed',
  'tool-output': 'changed',
  'tool-recovered': 'changed',
  'tool-offered': 'changed',
  'tool-withdrawn': 'changed',
  retrieval: 'changed',
  structure: 'changed',
  'error-removed': 'changed',
  'file-added': 'changed',
  'generated-value': 'changed',
  retry: 'changed',
} as const;

export type ChangeKind = keyof typeof SEVERITY_BY_KIND;

/** A loop that displaced a call, or a changed tool result that an argument copied. */
export interface ChangeCause {
  kind: 'loop' | 'tool-output';
  /** The tool that loops, or whose result changed. */
  subject: string | null;
  /** The dotted path of the changed value in the result. */
  path: string | null;
  /** The number of the request in the later run. */
  request: number | null;
}

export interface Change {
  severity: (typeof SEVERITY_BY_KIND)[ChangeKind];
  kind: ChangeKind;
  /** The tool, model, store or agent. */
  subject: string | null;
  /** The MCP server of a tool that was added or removed. */
  server?: string;
  /** A dotted path into a payload, or the name of a field. */
  path: string | null;
  before: unknown;
  after: unknown;
  /** Set where null in `before` or `after` means that there is no value. */
  absent?: 'before' | 'after';
  /** The two sides differ only inside credentials, and so look the same here. */
  masked?: true;
  /** The baselines differ in this among themselves, so it is noise, whatever its kind. */
  varies: boolean;
  /** Whether it fails the gate. */
  fails: boolean;
  /** The agent that made the step. */
  agent?: string;
  /** For a reordered call: its arguments, and the tool that it swapped order with. */
  input?: unknown;
  other?: string;
  /** In how many baselines and current runs of the scenario the call is made, or else is as in the baselines. */
  rate?: { before: [count: number, of: number]; after: [count: number, of: number] };
  /** The error text of the step that failed in the later run. */
  error?: string;
  /** For the first added call of a loop: how many times each run calls the tool. */
  calls?: { before: number; after: number };
  cause?: ChangeCause;
  /** For an argument that varies in the baselines: the shape that all of them have, and that this change violates. */
  expected?: string;
  /** How many times the same change occurs. */
  count: number;
  /** The number of the request at or before its first occurrence, on each side. */
  request: { before: number | null; after: number | null };
  /** In a comparison of directories, the recording that contains the change. */
  file?: string;
}
