// The Codex CLI, which exports the spans of its Rust functions. A request's model and usage are on two nested spans.
import { CODEX_TOOL_EVENT } from '../sources/events.js';
import { Span } from '../span.js';
import type { Dialect, SpanRole } from './dialect.js';

const ROLES_BY_SPAN_NAME = new Map<string | undefined, SpanRole>([
  ['session_task.turn', 'agent'],
  ['try_run_sampling_request', 'request'],
]);

/** An event's name is usually its source location, and its type is in the `event.name` attribute. */
const findToolResult = ({ raw }: Span): Span | undefined =>
  raw.events
    ?.map(({ attributes }) => new Span(raw, attributes ?? []))
    .find((event) => event.get('event.name') === CODEX_TOOL_EVENT);

export const codex: Dialect = {
  getRole(span) {
    if (!span.getText('target')?.startsWith('codex_')) return undefined;
    // There is one such span for each stream event. That of the last event has the usage.
    if (span.raw.name === 'handle_responses')
      return span.get('gen_ai.usage.input_tokens') === undefined ? null : 'request';
    return (
      ROLES_BY_SPAN_NAME.get(span.raw.name) ?? (span.get('aborted') === true || findToolResult(span) ? 'tool' : null)
    );
  },
  keys: { model: ['model'], toolName: ['tool_name'], callId: ['call_id'] },
  read: {
    agentName: () => 'codex',
    // On all spans but a turn's, `thread.id` is the number of an operating system thread.
    conversation: (span) => span.getText('thread.id'),
    toolName: (span) => findToolResult(span)?.get('tool_name'),
    callId: (span) => findToolResult(span)?.get('call_id'),
    failed: (span) => span.get('aborted') === true || String(findToolResult(span)?.get('success')) === 'false',
  },
};
