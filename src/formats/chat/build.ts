// Builds the model of one conversation.
import type { StepNode } from '../../model/link/node.js';
import { buildRunSteps, type IndexCounter } from '../../model/link/run-builder.js';
import { type Capabilities, createEmptyModel, type Model } from '../../model/recording.js';
import { computeElapsedMs, createRequestStep, type Request } from '../../model/steps.js';
import type { ConversationSummary, ResponseSummary } from './summary.js';

/** Matches the part of a run's id that is a hash of its text, and that a redacted copy must therefore not keep. */
export const CHAT_ID_HASH = /^chat-[\da-f]{14}/;

const CAPABILITIES: Capabilities = {
  content: true,
  toolCalls: true,
  records: false,
  producer: 'chat',
  structuredMessages: true,
  unsupportedStepKinds: ['agent-step', 'mcp-listed', 'agent', 'retrieval', 'handoff', 'error'],
};

/** Returns a node for each response, and a last one that only carries the results after the final response. */
function buildRequestNodes(
  { shared, responses }: ConversationSummary,
  index: number,
  sessionId: string,
): StepNode<Request>[] {
  const nodes: StepNode<Request>[] = [];
  for (let position = 0; position <= responses.length; position++) {
    const step = createRequestStep(0, `request-${position + 1}`, sessionId, null);
    Object.assign(step, shared, { outcome: 'finished', hasResponse: true }, responses[position]?.fields);
    const { messages = 0, lines = 0, results = [] } = responses[position - 1] ?? {};
    // The history is known, so the builder need not search for it by hash.
    step.previous = nodes.at(-1)?.step;
    if (step.previous && lines > 0) step.repeats = { request: step.previous, messages, lines, whole: true };
    const location = { index, position, part: undefined };
    nodes.push({
      step,
      hasEnded: true,
      location,
      messages: { prefixHashes: undefined, calls: responses[position]?.calls, results },
    });
  }
  return nodes;
}

/** Sets the times of `model`, if every response has one and they are in order. */
function setRecordedTimes(model: Model, responses: ResponseSummary[]): void {
  if (!responses.every(({ end }, position) => end !== undefined && end >= (responses[position - 1]?.end ?? 0))) return;
  for (const [position, request] of model.requests.entries()) {
    const { start = null, end } = responses[position] as ResponseSummary & { end: number };
    request.durationMs = computeElapsedMs(start, end);
    request.start = end - (request.durationMs ?? 0);
    request.endTime = request.lastTime = end;
    for (const call of request.calls ?? []) call.start = call.endTime = end;
  }
  const [first, last] = [model.requests[0], model.requests.at(-1)];
  if (!first || !last) return;
  model.start = first.start;
  model.durationMs = first === last ? first.durationMs : computeElapsedMs(first.start, last.lastTime);
  model.session = { ...model.session, startedAt: first.start as number, endedAt: last.endTime };
}

/** `index` is that of the conversation's item in the file. */
export function buildChatRun(summary: ConversationSummary, index: number, counter: IndexCounter): Model {
  // Equal conversations in one file are separate runs, while a copy of the file has the same ids.
  const id = `chat-${summary.hash.toString(16).padStart(14, '0')}-${index + 1}`;
  const { steps, requests } = buildRunSteps(buildRequestNodes(summary, index, id), counter);
  const resultCarrier = requests.pop();
  const model: Model = Object.assign(createEmptyModel(), {
    session: { id, label: summary.label, status: 'ended' as const },
    attributes: summary.attributes,
    errorEvents: 0,
    steps: steps.filter((step) => step !== resultCarrier),
    requests,
  });
  model.capabilities = CAPABILITIES;
  setRecordedTimes(model, summary.responses);
  return model;
}
