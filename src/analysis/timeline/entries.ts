import { dropUndefinedFields } from '../../common/collections.js';
import type { Content } from '../../model/content.js';
import { listFlatTexts } from '../../model/flat-prompt.js';
import { formatPayload } from '../../model/payload-text.js';
import {
  computeElapsedMs,
  findOwningRequest,
  formatQualifiedName,
  getReportedReason,
  type Request,
  type Step,
} from '../../model/steps.js';
import {
  listMessageBlocks,
  listResponseBlocks,
  listResponseParts,
  type MessageBlock,
  restoreToolCalls,
} from '../message-blocks.js';
import type { PlannedEntry } from './plan.js';
import type { EntryType } from './types.js';

/** One line of a timeline. */
export interface Entry {
  type: EntryType;
  /** Null if the clock went backwards, to before the start. */
  offsetMs: number | null;
  durationMs: number | null;
  /** How many agents and spans enclose it. */
  depth: number;
  request: number | null;
  /** The agent that made the step, or null if unknown. */
  agent: string | null;
  /** Another agent, which is not an ancestor of `agent`, was running at the time. */
  concurrent?: true;
  /** The model, tool, store, agent or server. */
  name: string | null;
  status: string | null;
  failed: boolean;
  /** The recorded fields, in display order. */
  content: Record<string, unknown>;
}

const MAX_ENTRY_DEPTH = 8;

function computeStepDepth(step: Step): number {
  let depth = 0;
  for (let { parent } = step; parent && depth < MAX_ENTRY_DEPTH; parent = parent.parent) depth++;
  return depth;
}

function describePromptEntry(
  request: Request,
  { prompt, messages, systemPrompt, notes, ...others }: Content,
  newSystemPrompt?: boolean,
): Partial<Entry> {
  const [first, second] = messages ?? [];
  // In the flat prompt, a leading response that only called tools is a line without text.
  const hasEmptyLine = second && first?.role === 'assistant' && listFlatTexts(first.parts).join('') === '';
  const repeated = messages?.length === 0 && request.repeats;
  return {
    status: repeated ? (newSystemPrompt ? 'repeated, with a new system prompt' : 'repeated') : null,
    content: {
      messages: messages && restoreToolCalls(request, messages, request.repeats?.messages ?? 0),
      prompt: hasEmptyLine ? prompt?.slice(prompt.indexOf('\n') + 1) : prompt,
      systemPrompt: newSystemPrompt ? systemPrompt : undefined,
      ...others,
      ...notes,
    },
  };
}

/** Returns the blocks of an entry's messages or response, and its other fields without the flat projections. */
export function splitEntryContent({ content }: Entry): { blocks: MessageBlock[]; fields: [string, unknown][] } {
  const { messages = [], responseParts = [], prompt: _prompt, response: _response, ...fields } = content as Content;
  return {
    blocks: [...messages.flatMap(listMessageBlocks), ...listResponseBlocks(responseParts)],
    fields: Object.entries(fields).filter(([, value]) => value !== ''),
  };
}

export const formatBlockLine = (
  { title, value }: MessageBlock,
  formatValue: (value: unknown) => string = formatPayload,
): string => [title, value !== undefined && formatValue(value)].filter(Boolean).join(': ');

export function formatOutcomeWithReason(request: Request): string {
  const { outcome } = request;
  const reason = getReportedReason(request);
  if (outcome === 'finished') return reason ?? outcome;
  return reason === null || reason === 'error' ? outcome : `${outcome} (${reason})`;
}

function describeEntry(planned: PlannedEntry, content: Content): Partial<Entry> {
  const { step, type } = planned;
  const { notes, ...fields } = content;
  const { code: _code, store: _store, stepIndex, ...otherNotes } = notes;
  const fieldsAndNotes = { ...fields, ...otherNotes };
  switch (step.kind) {
    case 'request':
      if (type === 'token') return { content: { token: content.token } };
      if (type === 'request')
        return {
          status: formatOutcomeWithReason(step),
          content: { provider: step.provider, tools: step.offeredTools?.join(', ') },
        };
      if (type === 'prompt') return describePromptEntry(step, content, planned.newSystemPrompt);
      return {
        status: formatOutcomeWithReason(step),
        content: { ...fieldsAndNotes, responseParts: listResponseParts(step, content) },
      };
    case 'tool': {
      const status = step.endIndex === undefined ? 'no result' : step.success === false ? 'failed' : null;
      return { name: formatQualifiedName(step), status, content: fieldsAndNotes };
    }
    case 'retrieval':
      return {
        status: step.endIndex === undefined ? 'no result' : `${step.chunks ?? '?'} found`,
        content: fieldsAndNotes,
      };
    case 'agent': {
      const started = planned.failed ? 'started, never ended' : 'started';
      return {
        status: planned.part === 'end' ? `ended: ${step.outcome ?? 'unknown'}` : started,
        content: { ...fieldsAndNotes, iterations: undefined },
      };
    }
    case 'agent-step':
      return { status: `step ${stepIndex ?? '?'}`, content: fieldsAndNotes };
    case 'handoff':
      return { status: `hands off to ${step.target ?? '?'}`, content: fieldsAndNotes };
    case 'mcp-listed':
      return {
        status: `listed ${step.tools?.length ?? '?'}`,
        content: { names: step.tools?.map(({ name }) => name).join(', '), ...fieldsAndNotes },
      };
    case 'mcp-connected':
      return {
        status: step.target ? `connected by ${step.target}` : 'connected',
        content: { version: notes.serverVersion, ...fieldsAndNotes, serverVersion: undefined },
      };
    case 'mcp-disconnected':
      return { status: 'disconnected', content: fieldsAndNotes };
    case 'error':
    case 'unknown':
      return { content: fieldsAndNotes };
  }
}

export function buildTimelineEntry(planned: PlannedEntry, content: Content, start: number): Entry {
  const { type, step, durationMs, failed, time } = planned;
  const described = describeEntry(planned, content);
  return {
    type,
    offsetMs: computeElapsedMs(start, time),
    durationMs,
    depth: computeStepDepth(step) + Number(type === 'token'),
    request: findOwningRequest(step)?.number ?? null,
    agent: step.agent?.name ?? null,
    ...(planned.concurrent && { concurrent: true }),
    name: (step.kind === 'request' ? step.model : step.name) ?? null,
    status: null,
    failed,
    ...described,
    content: dropUndefinedFields(described.content ?? {}),
  };
}
