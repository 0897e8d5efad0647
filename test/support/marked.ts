// Sessions with a marker in every string and key that is recorded content.
import fc from 'fast-check';
import { createSessionFile } from './recordings.js';

export const MARKER = 'PRIVATE';

const marked = fc
  .tuple(fc.string({ maxLength: 4 }), fc.constantFrom('', ': x', '\nuser: y'))
  .map(([start, end]) => start + MARKER + end);
const { value: payload } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    marked,
    fc.array(tie('value'), { maxLength: 2 }),
    fc.dictionary(marked, tie('value'), { maxKeys: 2 }),
  ),
}));
const object = fc.dictionary(marked, payload, { maxKeys: 2 });
const name = fc.constantFrom('alpha', 'beta');
const count = fc.nat(500);

const call = { toolName: name, toolCallId: name, input: payload };
const result = { toolCallId: name, success: fc.boolean(), output: payload, durationMs: count };
const FIELDS = {
  'session-started': { label: marked, tags: fc.array(marked) },
  'session-ended': { durationMs: count, totalEvents: count },
  prompt: { model: name, prompt: marked, systemPrompt: fc.oneof(marked, fc.array(object)), maxTokens: count },
  token: { token: marked, index: count },
  completion: {
    response: marked,
    finishReason: fc.constantFrom('stop', 'length', 'tool-call', 'error', 'unknown'),
    promptTokens: count,
    completionTokens: count,
    estimatedCost: count,
  },
  error: { message: marked, code: marked, stack: marked },
  'tool-call': call,
  'tool-result': result,
  'mcp-server-connected': { serverName: name, transport: fc.constant('stdio'), serverVersion: marked },
  'mcp-server-disconnected': { serverName: name, reason: marked },
  'mcp-tools-listed': {
    serverName: name,
    tools: fc.array(fc.record({ name, description: marked, inputSchema: object, [MARKER]: payload }), { maxLength: 2 }),
  },
  'mcp-tool-call': { ...call, serverName: name },
  'mcp-tool-result': { ...result, serverName: name },
  'retrieval-query': { query: marked, store: marked, filters: object },
  'retrieval-result': {
    store: marked,
    chunks: fc.array(
      fc.record({ documentId: marked, score: count, content: marked, metadata: object, [MARKER]: payload }),
      { maxLength: 2 },
    ),
  },
  'agent-run-started': { agentName: name, goal: marked, input: payload },
  'agent-run-ended': { agentName: name, outcome: fc.constantFrom('success', 'failure'), output: payload },
  'agent-step': { agentName: name, stepIndex: count, thought: marked, action: marked, actionInput: payload },
  'agent-handoff': { fromAgent: name, toAgent: name, reason: marked, input: payload },
};

export const MARKED_TYPES = Object.keys(FIELDS);

const createEventArbitrary = (type) =>
  fc.record({ type: fc.constant(type), ...FIELDS[type], metadata: object, [MARKER]: payload });
const events = fc.array(
  fc.oneof({ weight: 3, arbitrary: createEventArbitrary('prompt') }, ...MARKED_TYPES.map(createEventArbitrary)),
  {
    maxLength: 25,
    size: 'max',
  },
);

export const markedSessions = fc
  .tuple(events, fc.record({ label: marked, tags: fc.array(marked), [MARKER]: payload }), payload)
  .map(([list, fields, extra]) => ({ ...createSessionFile(list, fields), [MARKER]: extra }));
