// Writes one run (a request, a tool call and a final request) in the spans of each producer that has its own names.
import { encodeAttributes, serializeTraceLines } from './traces.js';

const json = JSON.stringify;
const MODEL = 'library-model';
const QUESTION = 'Reserve a book on tides for me.';
const ANSWER = 'It is waiting on shelf 4.';
const TOOL = 'reserve_book';
const CALL_ID = 'call_1';
/** `input` includes `cached`. The times are in seconds. */
const REQUESTS = [
  { time: [1, 2], input: 400, output: 30, cached: 0 },
  { time: [5, 6], input: 500, output: 20, cached: 300 },
];
const TOOL_TIME = [3, 4];
const RUN_TIME = [0, 7];

const createErrorStatus = (message) => (message ? { status: { code: 2, message } } : {});
const toResponsesUsage = ({ input, output, cached }) => ({
  input_tokens: input,
  input_tokens_details: { cached_tokens: cached },
  output_tokens: output,
  total_tokens: input + output,
});

/** Calls `visit` with each request's usage, prompt and response, given the four messages of the run. */
function forEachRequest(messages, visit) {
  for (const [index, request] of REQUESTS.entries())
    visit(request, messages.slice(0, 2 * index + 1), messages[2 * index + 1]);
}

const listResponsesItems = ({ input, result }) => [
  { role: 'user', content: QUESTION },
  { type: 'function_call', call_id: CALL_ID, name: TOOL, arguments: json(input) },
  { type: 'function_call_output', call_id: CALL_ID, output: result },
  { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: ANSWER }] },
];

const WRITERS = {
  'claude-code'(addSpan, { input, result, error }) {
    const contexts = [`[USER]\n${QUESTION}`, `[TOOL RESULT: ${CALL_ID}]\n${result}`];
    for (const [index, request] of REQUESTS.entries())
      addSpan('claude_code.llm_request', request.time, {
        model: MODEL,
        new_context: contexts[index],
        input_tokens: request.input - request.cached,
        output_tokens: request.output,
        cache_read_tokens: request.cached,
        'response.model_output': ['Let me look.', ANSWER][index],
        stop_reason: ['tool_use', 'end_turn'][index],
      });
    const fields = { tool_name: TOOL, tool_use_id: CALL_ID, tool_input: `[TOOL INPUT: ${TOOL}]\n${json(input)}` };
    const parentSpanId = addSpan('claude_code.tool', TOOL_TIME, fields);
    addSpan('claude_code.tool.execution', TOOL_TIME, {}, { parentSpanId, ...createErrorStatus(error) });
  },

  codex(addSpan, { error }) {
    const addChild = (parentSpanId, name, time, fields, events) =>
      addSpan(name, time, { target: 'codex_core', ...fields }, { parentSpanId, events });
    const turnId = addChild(undefined, 'session_task.turn', RUN_TIME, { model: MODEL });
    const [firstId] = REQUESTS.map(({ time: [start, end], input, output, cached }, index) => {
      const id = addChild(turnId, 'try_run_sampling_request', [start, index ? end : TOOL_TIME[1]], { model: MODEL });
      addChild(id, 'handle_responses', [start, start], { tool_name: TOOL });
      addChild(id, 'handle_responses', [end, end], {
        'gen_ai.usage.input_tokens': input,
        'gen_ai.usage.cache_read.input_tokens': cached,
        'gen_ai.usage.output_tokens': output,
      });
      return id;
    });
    const call = { tool_name: TOOL, call_id: CALL_ID };
    const toolId = addChild(firstId, TOOL, TOOL_TIME, { ...call, aborted: false });
    const attributes = encodeAttributes({ 'event.name': 'codex.tool_result', ...call, success: String(!error) });
    addChild(toolId, 'dispatch_tool_call_with_state', TOOL_TIME, {}, [{ name: 'event tool_result.rs:1', attributes }]);
  },

  'adk-java'(addSpan, { input, output }) {
    const messages = [
      { role: 'user', parts: [{ text: QUESTION }] },
      { role: 'model', parts: [{ functionCall: { id: CALL_ID, name: TOOL, args: input } }] },
      { role: 'user', parts: [{ functionResponse: { id: CALL_ID, name: TOOL, response: output } }] },
      { role: 'model', parts: [{ text: ANSWER }] },
    ];
    forEachRequest(messages, (request, contents, content) =>
      addSpan('call_llm', request.time, {
        'gen_ai.operation.name': 'call_llm',
        'gen_ai.system': 'gcp.vertex.agent',
        'gen_ai.request.model': MODEL,
        'gen_ai.usage.input_tokens': request.input,
        'gen_ai.usage.cache_read.input_tokens': request.cached,
        'gen_ai.usage.output_tokens': request.output,
        'gcp.vertex.agent.llm_request': json({ contents }),
        'gcp.vertex.agent.llm_response': json({ content }),
      }),
    );
    addSpan(`execute_tool ${TOOL}`, TOOL_TIME, {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': TOOL,
      'gen_ai.tool_call.id': CALL_ID,
      'gcp.vertex.agent.tool_call_args': json(input),
      'gcp.vertex.agent.tool_response': json(output),
      'gcp.vertex.agent.llm_request': '{}',
    });
  },

  genkit(addSpan, { input, output }) {
    const addAction = (name, subtype, time, actionInput, actionOutput) =>
      addSpan(name, time, {
        'genkit:name': name,
        'genkit:metadata:subtype': subtype,
        'genkit:input': json(actionInput),
        'genkit:output': json(actionOutput),
      });
    const history = [
      { role: 'user', content: [{ text: QUESTION }] },
      { role: 'model', content: [{ toolRequest: { ref: CALL_ID, name: TOOL, input } }] },
      { role: 'tool', content: [{ toolResponse: { ref: CALL_ID, name: TOOL, output } }] },
      { role: 'model', content: [{ text: ANSWER }] },
    ];
    forEachRequest(history, (request, messages, message) => {
      const usage = {
        inputCharacters: 9000,
        inputTokens: request.input,
        cachedContentTokens: request.cached,
        outputTokens: request.output,
      };
      addAction('generate', undefined, request.time, { messages }, { message, usage });
      addAction(`googleai/${MODEL}`, 'model', request.time, { messages }, { message, usage, finishReason: 'stop' });
    });
    addAction(TOOL, 'tool.v2', TOOL_TIME, input, { output });
  },

  haystack(addSpan, { input, output, result, error }) {
    const call = { id: CALL_ID, tool_name: TOOL, arguments: input };
    const history = [
      { role: 'user', content: [{ text: QUESTION }] },
      { role: 'assistant', content: [{ tool_call: call }] },
      { role: 'tool', content: [{ tool_call_result: { origin: call, result, error: Boolean(error) } }] },
      { role: 'assistant', content: [{ reasoning: { reasoning_text: 'Done.' } }, { text: ANSWER }] },
    ];
    forEachRequest(history, (request, messages, reply) => {
      const meta = { model: MODEL, usage: toResponsesUsage(request) };
      addSpan('haystack.agent.step.llm', request.time, {
        'haystack.agent.step.llm.input': json({ messages }),
        'haystack.agent.step.llm.output': json({ replies: [{ ...reply, meta }] }),
      });
    });
    addSpan('haystack.agent.step.tool', TOOL_TIME, {
      'haystack.tool.name': TOOL,
      'haystack.agent.step.tool.input': json(input),
      'haystack.agent.step.tool.output': json(output),
    });
  },

  langfuse(addSpan, call) {
    forEachRequest(listResponsesItems(call), (request, input, output) =>
      addSpan('OpenAI-generation', request.time, {
        'langfuse.observation.type': 'generation',
        'langfuse.observation.model.name': MODEL,
        'langfuse.observation.input': json({ input }),
        'langfuse.observation.output': json(output),
        'langfuse.observation.usage_details': json(toResponsesUsage(request)),
      }),
    );
    // The span has the name of the application's dispatch function, not that of the tool.
    addSpan('dispatch_tool', TOOL_TIME, {
      'langfuse.observation.type': 'tool',
      'langfuse.observation.input': json({ args: [TOOL, json(call.input)], kwargs: {} }),
      'langfuse.observation.output': call.result,
      'langfuse.observation.level': call.error && 'ERROR',
    });
  },

  'logfire-agents'(addSpan, call) {
    const addTemplate = (template, time, fields, more) =>
      addSpan(template, time, { 'logfire.msg_template': template, ...fields }, more);
    forEachRequest(listResponsesItems(call), (request, input, output) =>
      addTemplate('Responses API with {gen_ai.request.model!r}', request.time, {
        'gen_ai.request.model': MODEL,
        response_id: `resp_${request.input}`,
        raw_input: json(input),
        response: json({ output: [output] }),
        usage: json(toResponsesUsage(request)),
      }),
    );
    const fields = { name: TOOL, input: json(call.input), output: call.result };
    addTemplate('Function: {name}', TOOL_TIME, fields, createErrorStatus(call.error));
  },
};

export const PRODUCERS = Object.keys(WRITERS);

/** Returns the text of the trace file. With `error`, the tool call fails with that message. */
export function writeProducerTrace(producer, { days = 14, error } = {}) {
  const spans = [];
  const addSpan = (name, [start, end], fields, more = {}) => {
    const span = {
      traceId: 'ab'.repeat(16),
      spanId: String(spans.length + 1).padStart(16, '0'),
      name,
      startTimeUnixNano: `${1_790_000_000 + start}000000000`,
      endTimeUnixNano: `${1_790_000_000 + end}000000000`,
      attributes: encodeAttributes(fields),
      ...more,
    };
    spans.push({ scope: producer, span });
    return span.spanId;
  };
  const output = error ? { error } : { shelf: 4 };
  WRITERS[producer](addSpan, { input: { id: 'B-17', days }, output, result: error ?? json(output), error });
  return serializeTraceLines([spans]);
}
