// Parses the `--keep` entries: kinds of text, and paths in tool payloads.
import type { JsonObject } from '../common/collections.js';
import { FlightError } from '../common/errors.js';
import { formatSuggestion } from '../common/suggestions.js';
import { parseToolPath, type ToolPathMatcher } from '../common/tool-path.js';
import { getEventPlan } from '../formats/session/event-table.js';

type FieldPredicate = (event: JsonObject, field: string) => boolean;

const getEventStepKind = (event: JsonObject): string | null => getEventPlan(String(event.type)).step;
const matchStepKinds =
  (...steps: string[]): FieldPredicate =>
  (event, field) =>
    steps.includes(getEventStepKind(event) ?? '') && field !== 'metadata';

export const isFailedResult = (event: JsonObject): boolean =>
  getEventStepKind(event) === 'tool' && event.success === false;

const KEEP_KINDS: Record<string, FieldPredicate> = {
  errors: (event, field) =>
    event.type === 'error' ? field === 'message' || field === 'code' : field === 'output' && isFailedResult(event),
  stacks: (_, field) => field === 'stack',
  'system-prompt': (_, field) => field === 'systemPrompt',
  prompts: (_, field) => field === 'prompt',
  responses: (_, field) => field === 'response' || field === 'token',
  'tool-inputs': (event, field) => getEventStepKind(event) === 'tool' && field === 'input',
  'tool-outputs': (event, field) => getEventStepKind(event) === 'tool' && field === 'output',
  'tool-definitions': (_, field) => field === 'tools',
  retrieval: matchStepKinds('retrieval'),
  agents: matchStepKinds('agent', 'agent-step', 'handoff'),
  labels: (_, field) => field === 'label' || field === 'tags',
  metadata: (_, field) => field === 'metadata',
};

export class KeepList {
  /** The number of kept values by entry, in argument order. */
  readonly counts = new Map<string, number>();
  private readonly kinds = new Map<string, FieldPredicate>();
  private readonly paths = new Map<string, ToolPathMatcher>();

  constructor(entries: string[]) {
    const names = Object.keys(KEEP_KINDS);
    for (const entry of entries) {
      const path = parseToolPath(entry);
      if (path) this.paths.set(entry, path);
      else if (names.includes(entry)) this.kinds.set(entry, KEEP_KINDS[entry] as FieldPredicate);
      else
        throw new FlightError(
          `cannot keep "${entry}": expected a kind or tool:path${formatSuggestion(entry, names) || `; the kinds are ${names.join(', ')}`}`,
        );
      this.counts.set(entry, 0);
    }
  }

  get hasPaths(): boolean {
    return this.paths.size > 0;
  }

  keepsField(event: JsonObject, field: string): boolean {
    return this.countMatches(this.kinds, (predicate) => predicate(event, field));
  }

  keepsPath(tool: string, path: string): boolean {
    return this.countMatches(this.paths, (predicate) => predicate(tool, path));
  }

  private countMatches<Rule>(rules: Map<string, Rule>, matches: (rule: Rule) => boolean): boolean {
    let found = false;
    for (const [entry, rule] of rules) {
      if (!matches(rule)) continue;
      this.counts.set(entry, (this.counts.get(entry) ?? 0) + 1);
      found = true;
    }
    return found;
  }
}
