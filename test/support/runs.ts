// Arbitrary agent runs. A run says what the agent did; `buildRecording` adds all that differs between reruns.
import fc from 'fast-check';
import { createSessionFile } from './recordings.js';

// Few words, so that steps often repeat and the alignment meets ties.
const text = fc
  .array(fc.constantFrom('refund', 'the', 'plan', 'now', '東京'), { minLength: 1, maxLength: 3 })
  .map((words) => words.join(' '));
const payload = fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.oneof(fc.nat(2), text), {
  maxKeys: 2,
  noNullPrototype: true,
});

const calls = fc.array(
  fc.record({ name: fc.constantFrom('search', 'pay', 'mail'), input: payload, output: payload, success: fc.boolean() }),
  { maxLength: 3 },
);
const request = fc.record({
  kind: fc.constant('request'),
  model: fc.constantFrom('small', 'large'),
  system: text,
  temperature: fc.constantFrom(0, 1),
  prompt: text,
  response: text,
  ending: fc.constantFrom('stop', 'stop', 'length', 'error'),
  calls,
});
const retrieval = fc.record({ kind: fc.constant('retrieval'), query: text, content: text });
const agentStep = fc.record({ kind: fc.constant('agent-step'), action: text });

/** A list of phases. The steps of one phase run side by side. */
export const runs = fc.array(
  fc.oneof(
    { weight: 4, arbitrary: fc.array(request, { minLength: 1, maxLength: 3 }) },
    fc.tuple(retrieval),
    fc.tuple(agentStep),
  ),
  { minLength: 1, maxLength: 6 },
);

function createRandomSource(seed) {
  let state = seed | 1;
  return (upperBound) => {
    state = (Math.imul(state, 1103515245) + 12345) | 0;
    return (state >>> 8) % upperBound;
  };
}

function shuffleItems(items, random) {
  const remaining = [...items];
  return items.map(() => remaining.splice(random(remaining.length), 1)[0]);
}

const shuffleKeys = (object, random) => Object.fromEntries(shuffleItems(Object.entries(object), random));

function buildRequestEvents(step, random) {
  const parentSpanId = `span-${random(2 ** 20)}-${random(2 ** 20)}`;
  const events = [
    {
      type: 'prompt',
      model: step.model,
      prompt: step.prompt,
      systemPrompt: step.system,
      temperature: step.temperature,
    },
  ];
  for (let at = 0, index = 0; at < step.response.length; index++) {
    const end = at + 1 + random(6);
    events.push({ type: 'token', token: step.response.slice(at, end), index });
    at = end;
  }
  const calls = step.calls.map((call, index) => ({ ...call, toolCallId: `${parentSpanId}-${index}` }));
  for (const { name, toolCallId, input } of shuffleItems(calls, random))
    events.push({ type: 'tool-call', toolName: name, toolCallId, input: shuffleKeys(input, random) });
  events.push(
    step.ending === 'error'
      ? { type: 'error', message: 'overloaded' }
      : {
          type: 'completion',
          response: step.response,
          finishReason: step.ending,
          promptTokens: random(99),
          completionTokens: random(99),
        },
  );
  const results = shuffleItems(calls, random).map(({ toolCallId, output, success }) => ({
    type: 'tool-result',
    toolCallId,
    output,
    success,
  }));
  return [...events.map((event) => ({ ...event, parentSpanId })), ...results];
}

function buildRunEvents(step, random) {
  if (step.kind === 'request') return buildRequestEvents(step, random);
  if (step.kind === 'agent-step')
    return [{ type: 'agent-step', agentName: 'clerk', stepIndex: 0, action: step.action }];
  return [
    { type: 'retrieval-query', query: step.query },
    { type: 'retrieval-result', chunks: [{ documentId: 'd', score: 1, content: step.content }] },
  ];
}

/** Each seed gives other ids, times, token chunks, key orders and interleaving. */
export function buildRecording(run, seed) {
  const random = createRandomSource(seed);
  const events = run.flatMap((phase) => {
    const streams = shuffleItems(phase, random).map((step) => buildRunEvents(step, random));
    const merged = streams.map((stream) => stream.shift());
    const listOpenStreams = () => streams.filter((stream) => stream.length > 0);
    for (let open = listOpenStreams(); open.length > 0; open = listOpenStreams())
      merged.push(open[random(open.length)].shift());
    return merged;
  });
  let at = 0;
  return createSessionFile(
    events.map((event) => {
      at += random(50);
      return { ...event, at };
    }),
    { id: `session-${seed}` },
  );
}
