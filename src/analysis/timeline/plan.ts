// The order and timing of a timeline, from the model alone. Content is read afterwards, for the lines that are shown.
import type { ContentSelector } from '../../model/content.js';
import type { Recording } from '../../model/recording.js';
import { isUnsuccessful, type Request } from '../../model/steps.js';
import { ENTRY_TYPE_BY_STEP_KIND, type EntryType } from './types.js';

export interface PlannedEntry extends ContentSelector {
  type: EntryType;
  /** Sort key, on the scale of event indexes. */
  order: number;
  time: number | null;
  durationMs: number | null;
  failed: boolean;
  newSystemPrompt?: boolean;
  concurrent?: true;
}

/** The SDK writes a response's tool calls just before its completion, but they read better after it. */
function getResponsePosition({ calls = [], lastIndex, lastTime }: Request): Pick<PlannedEntry, 'order' | 'time'> {
  const [first] = calls;
  const leads = first && first.index < lastIndex && calls.every(({ endIndex = Infinity }) => endIndex > lastIndex);
  return leads ? { order: first.index - 0.5, time: first.start } : { order: lastIndex + 0.25, time: lastTime };
}

export function planTimeline({ steps, capabilities }: Recording, unfoldTokens: boolean): PlannedEntry[] {
  const plan: PlannedEntry[] = [];
  const systemPrompts = new Set<number | undefined>();
  for (const step of steps) {
    const addEntry = (type: EntryType, rest: Partial<PlannedEntry>): void => {
      plan.push({ type, step, order: step.index, time: step.start, durationMs: null, failed: false, ...rest });
    };
    const whole = { durationMs: step.durationMs, failed: isUnsuccessful(step) };
    if (step.kind === 'agent') {
      if (!step.orphan) addEntry('agent', { failed: step.endIndex === undefined, part: 'start' });
      if (step.endIndex !== undefined)
        addEntry('agent', { ...whole, order: step.endIndex, time: step.endTime ?? null, part: 'end' });
    } else if (step.kind !== 'request') addEntry(ENTRY_TYPE_BY_STEP_KIND[step.kind], whole);
    else if (capabilities.records) addEntry('request', { ...whole, order: step.number });
    else {
      if (!step.orphan) addEntry('prompt', { part: 'start', newSystemPrompt: !systemPrompts.has(step.systemHash) });
      systemPrompts.add(step.systemHash);
      const { indexes = [], times = [] } = (unfoldTokens && step.tokens) || {};
      for (const [k, index] of indexes.entries()) addEntry('token', { order: index, time: times[k], part: index });
      addEntry('response', { ...whole, ...getResponsePosition(step), part: 'end' });
    }
  }
  return plan.sort((a, b) => a.order - b.order);
}
