// Writes one described run as OTLP/JSON, in the way of each producer: its attributes, its repeats and its gaps.

export const DIALECTS = [
  'ai6',
  'ai7',
  'openinference',
  'openinference-anthropic',
  'traceloop',
  'traceloop-anthropic',
  'official',
];

const SCOPES = {
  ai6: 'ai',
  ai7: 'gen_ai',
  openinference: '@arizeai/openinference-instrumentation-openai',
  'openinference-anthropic': '@arizeai/openinference-instrumentation-anthropic',
  traceloop: '@traceloop/instrumentation-openai',
  'traceloop-anthropic': '@traceloop/instrumentation-anthropic',
  official: '@opentelemetry/instrumentation-openai',
};

/**
 * A run is { agent, model, system, user, requests }. A request is { text, calls, usage } or { error }, and
 * `usage.input` includes `cacheRead` and `cacheWrite`. A call is { name, input } with an `output` or an `error`,
 * and with the `run` of a sub-agent if it starts one.
 */
export const LOOP = {
  agent: 'librarian',
  model: 'gpt-4o',
  system: 'You help readers to borrow books.',
  user: 'Reserve a book on tides for me.',
  requests: [
    {
      calls: [{ name: 'search_books', input: { topic: 'tides' }, output: { books: [{ id: 'B-17', copies: 2 }] } }],
      usage: { input: 400, output: 30 },
    },
    {
      calls: [{ name: 'reserve_book', input: { id: 'B-17', days: 14 }, output: { shelf: 4 } }],
      usage: { input: 500, output: 40 },
    },
    { text: 'It is waiting on shelf 4.', usage: { input: 600, output: 20 } },
  ],
};

export const CACHED = {
  ...LOOP,
  requests: [
    { ...LOOP.requests[0], text: 'Let me look.', usage: { input: 2300, output: 40, cacheWrite: 2048 } },
    { text: 'We have two copies.', usage: { input: 2500, output: 20, cacheRead: 2048, cacheWrite: 256 } },
  ],
};

export const FAILING = {
  ...LOOP,
  requests: [
    { error: '429 Too many requests' },
    {
      calls: [{ name: 'reserve_book', input: { id: 'B-17', days: 14 }, error: 'The catalogue is down' }],
      usage: { input: 400, output: 30 },
    },
    { text: 'I could not reserve it.', usage: { input: 450, output: 20 } },
  ],
};

const ADVISOR = {
  agent: 'advisor',
  model: 'gpt-4o-mini',
  system: 'You recommend books.',
  user: 'Is B-17 good for a beginner?',
  requests: [
    { calls: [{ name: 'reviews', input: { id: 'B-17' }, output: { stars: 5 } }], usage: { input: 100, output: 10 } },
    { text: 'Yes.', usage: { input: 150, output: 5 } },
  ],
};

export const DELEGATING = {
  ...LOOP,
  requests: [
    {
      calls: [...LOOP.requests[0].calls, { name: 'opening_hours', input: { day: 'Monday' }, output: { until: 18 } }],
      usage: { input: 400, output: 60 },
    },
    {
      calls: [{ name: 'ask_advisor', input: { question: ADVISOR.user }, output: 'Yes.', run: ADVISOR }],
      usage: { input: 550, output: 30 },
    },
    { text: 'B-17 suits you.', usage: { input: 650, output: 20 } },
  ],
};

const json = JSON.stringify;
const getCallResult = (call) => (call.error ? `Error: ${call.error}` : call.output);
const formatCallResult = (call) =>
  typeof getCallResult(call) === 'string' ? getCallResult(call) : json(getCallResult(call));

function encodeAnyValue(value) {
  if (Array.isArray(value)) return { arrayValue: { values: value.map(encodeAnyValue) } };
  if (typeof value === 'object') return { kvlistValue: { values: encodeAttributes(value) } };
  if (typeof value === 'number') return Number.isInteger(value) ? { intValue: value } : { doubleValue: value };
  return typeof value === 'boolean' ? { boolValue: value } : { stringValue: value };
}

export function encodeAttributes(fields) {
  return Object.entries(fields).flatMap(([key, value]) =>
    value === undefined ? [] : { key, value: encodeAnyValue(value) },
  );
}

function flattenAttributes(prefix, value) {
  if (typeof value !== 'object') return { [prefix]: value };
  return Object.assign({}, ...Object.entries(value).map(([key, each]) => flattenAttributes(`${prefix}.${key}`, each)));
}

// A message is { role, text, calls }, or { role: 'tool', call } for a result.
const createGenAiEncoder = (resultRole) => (message) =>
  message.call
    ? {
        role: resultRole,
        parts: [{ type: 'tool_call_response', id: message.call.id, response: formatCallResult(message.call) }],
      }
    : {
        role: message.role,
        parts: [
          ...(message.text ? [{ type: 'text', content: message.text }] : []),
          ...(message.calls ?? []).map(({ id, name, input }) => ({ type: 'tool_call', id, name, arguments: input })),
        ],
      };

function toAiSdkMessage({ role, text, calls = [], call }) {
  if (role === 'system') return { role, content: text };
  if (call) {
    const output = call.error ? { type: 'error-text', value: call.error } : { type: 'json', value: call.output };
    return { role, content: [{ type: 'tool-result', toolCallId: call.id, toolName: call.name, output }] };
  }
  const toolCalls = calls.map(({ id, name, input }) => ({ type: 'tool-call', toolCallId: id, toolName: name, input }));
  return { role, content: [...(text ? [{ type: 'text', text }] : []), ...toolCalls] };
}

const createOpenInferenceEncoder =
  (anthropic) =>
  ({ role, text, calls = [], call }) => {
    if (call)
      return { message: { role: anthropic ? 'user' : role, tool_call_id: call.id, content: formatCallResult(call) } };
    const toolCalls = calls.map(({ id, name, input }) => ({
      tool_call: { id, function: { name, arguments: json(input) } },
    }));
    if (!anthropic || role === 'user') return { message: { role, content: text, tool_calls: toolCalls } };
    const contents = [
      ...(text ? [{ message_content: { type: 'text', text } }] : []),
      ...toolCalls.map((each) => ({ message_content: { type: 'tool_use' }, ...each })),
    ];
    return { message: { role, contents, tool_calls: toolCalls } };
  };

function buildRequestAttributes(dialect, run, history, { text, calls, usage, error }, { content, stream, id }) {
  const anthropic = dialect.endsWith('anthropic');
  const system = { role: 'system', text: run.system };
  const answer = { role: 'assistant', text, calls };
  const getFinishReason = (call, stop = 'stop') => (error ? undefined : calls.length > 0 ? call : stop);
  const buildGenAiAttributes = (reason) => ({
    'gen_ai.request.model': run.model,
    'gen_ai.request.temperature': 0.2,
    'gen_ai.request.max_tokens': 600,
    ...(!error && {
      'gen_ai.response.id': id,
      'gen_ai.response.model': run.model,
      'gen_ai.response.finish_reasons': [getFinishReason(reason)],
      'gen_ai.usage.input_tokens': usage.input,
      'gen_ai.usage.output_tokens': usage.output,
    }),
  });
  if (dialect === 'ai6') {
    const toolCalls = calls.map(({ id, name, input }) => ({
      toolCallId: id,
      toolName: name,
      input: stream ? input : json(input),
    }));
    return {
      'ai.operationId': stream ? 'ai.streamText.doStream' : 'ai.generateText.doGenerate',
      'ai.telemetry.functionId': run.agent,
      'ai.model.provider': 'openai.chat',
      'ai.model.id': run.model,
      ...buildGenAiAttributes('tool-calls'),
      'ai.response.msToFirstChunk': stream && !error ? 50 : undefined,
      'ai.usage.inputTokenDetails.cacheReadTokens': usage && (usage.cacheRead ?? 0),
      'ai.usage.inputTokenDetails.cacheWriteTokens': usage?.cacheWrite,
      ...(content && {
        'ai.prompt.messages': json([system, ...history].map(toAiSdkMessage)),
        'ai.response.text': text,
        'ai.response.toolCalls': toolCalls.length > 0 ? json(toolCalls) : undefined,
      }),
    };
  }
  if (dialect.startsWith('openinference')) {
    const message = createOpenInferenceEncoder(anthropic);
    const settings = { model: run.model, temperature: 0.2, max_tokens: 600, stream: stream || undefined };
    return {
      'openinference.span.kind': 'LLM',
      'llm.system': anthropic ? 'anthropic' : 'openai',
      'llm.model_name': run.model,
      'llm.invocation_parameters': json({ ...settings, system: anthropic ? run.system : undefined }),
      'llm.finish_reason': anthropic ? getFinishReason('tool_use', 'end_turn') : getFinishReason('tool_calls'),
      'llm.token_count.prompt': usage?.input,
      'llm.token_count.completion': usage?.output,
      'llm.token_count.total': usage && usage.input + usage.output,
      'llm.token_count.prompt_details.cache_read': usage?.cacheRead,
      'llm.token_count.prompt_details.cache_write': usage?.cacheWrite,
      ...(content
        ? {
            ...flattenAttributes('llm.input_messages', (anthropic ? history : [system, ...history]).map(message)),
            ...(!error && flattenAttributes('llm.output_messages', [message(answer)])),
          }
        : { 'input.value': '__REDACTED__', 'output.value': '__REDACTED__' }),
    };
  }
  const chat = { 'gen_ai.operation.name': 'chat', 'gen_ai.provider.name': anthropic ? 'anthropic' : 'openai' };
  if (dialect === 'official')
    return { ...chat, ...buildGenAiAttributes('tool_calls'), 'error.type': error && 'RateLimitError' };
  const message = createGenAiEncoder(anthropic ? 'user' : 'tool');
  const apart = dialect !== 'traceloop';
  const fields = {
    ...chat,
    ...buildGenAiAttributes(dialect === 'ai7' ? 'tool-calls' : 'tool_call'),
    ...(content && {
      'gen_ai.system_instructions': apart ? json([{ type: 'text', content: run.system }]) : undefined,
      'gen_ai.input.messages': json((apart ? history : [system, ...history]).map(message)),
      'gen_ai.output.messages': error
        ? undefined
        : json([{ ...message(answer), finish_reason: getFinishReason('tool_call') }]),
    }),
  };
  if (error) return fields;
  if (apart) {
    fields['gen_ai.usage.cache_read.input_tokens'] = usage.cacheRead ?? 0;
    fields['gen_ai.usage.cache_creation.input_tokens'] = usage.cacheWrite;
  }
  if (dialect === 'ai7') return { ...fields, 'gen_ai.client.operation.time_to_first_chunk': stream ? 0.05 : undefined };
  if (stream && !anthropic) {
    // OpenLLMetry counts the texts of a stream itself, here as one token a word, and reports nothing without an answer.
    const countWords = (each = '') => each.split(' ').length;
    const sent = [system, ...history].reduce(
      (sum, each) => sum + countWords(each.call ? formatCallResult(each.call) : each.text),
      0,
    );
    const counts = text ? [sent, countWords(text), sent + countWords(text)] : [];
    return {
      ...fields,
      ...flattenAttributes('gen_ai.usage', {
        input_tokens: counts[0],
        output_tokens: counts[1],
        total_tokens: counts[2],
      }),
    };
  }
  const input = anthropic ? usage.input - (usage.cacheRead ?? 0) - (usage.cacheWrite ?? 0) : usage.input;
  return { ...fields, 'gen_ai.usage.input_tokens': input, 'gen_ai.usage.total_tokens': input + usage.output };
}

function buildToolAttributes(dialect, { id, name, input, output, error }, content) {
  const [given, result] = content ? [json(input), error ? undefined : json(output)] : [];
  if (dialect === 'ai6')
    return { 'ai.operationId': 'ai.toolCall', ...flattenAttributes('ai.toolCall', { name, id, args: given, result }) };
  if (dialect === 'ai7')
    return {
      'gen_ai.operation.name': 'execute_tool',
      ...flattenAttributes('gen_ai.tool', { name, call: { id, arguments: given, result } }),
    };
  if (dialect.startsWith('openinference'))
    return {
      'openinference.span.kind': 'TOOL',
      'input.value': given ?? '__REDACTED__',
      'output.value': content ? result : '__REDACTED__',
    };
  return {
    'traceloop.span.kind': 'tool',
    ...flattenAttributes('traceloop.entity', {
      name,
      input: given && json({ args: [], kwargs: input }),
      output: result,
    }),
  };
}

function buildAgentAttributes(dialect, { agent, requests }) {
  const sumUsage = (field) => requests.reduce((sum, { usage }) => sum + (usage?.[field] ?? 0), 0);
  if (dialect === 'ai6')
    return {
      'ai.operationId': 'ai.generateText',
      'ai.telemetry.functionId': agent,
      ...flattenAttributes('ai.usage', { inputTokens: sumUsage('input'), outputTokens: sumUsage('output') }),
    };
  if (dialect === 'ai7')
    return {
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.agent.name': agent,
      ...flattenAttributes('gen_ai.usage', { input_tokens: sumUsage('input'), output_tokens: sumUsage('output') }),
    };
  if (dialect.startsWith('openinference')) return { 'openinference.span.kind': 'AGENT' };
  return dialect === 'official' ? {} : { 'traceloop.span.kind': 'agent', 'traceloop.entity.name': agent };
}

/**
 * The run's spans as { scope, span }, children first. `seed` decides ids and times. With `clientOnly` there are only
 * requests, each a trace of its own. Failures are lost where the producer loses them.
 */
export function buildSpans(dialect, run = LOOP, options = {}) {
  const { seed = 1, content = true, stream = false, clientOnly = false, conversation } = options;
  let state = seed * 7919;
  const generateRandom = () => {
    state = (state * 48271) % 2147483647;
    return state;
  };
  const generateHex = (length) => Array.from({ length }, () => (generateRandom() % 16).toString(16)).join('');
  let now = options.start ?? 1_790_000_000_000 + seed * 60_000;
  const traceId = generateHex(32);
  const spans = [];
  const conversationKey =
    { ai6: 'ai.telemetry.metadata.sessionId' }[dialect] ??
    (dialect.startsWith('openinference') ? 'session.id' : 'gen_ai.conversation.id');
  const startSpan = (name, parent) => ({
    traceId: parent?.traceId ?? (clientOnly ? generateHex(32) : traceId),
    spanId: generateHex(16),
    parentSpanId: parent?.spanId,
    name,
    startTimeUnixNano: `${now}000000`,
  });
  const finishSpan = (span, fields, error, scope = SCOPES[dialect]) => {
    const endTimeUnixNano = `${now}000000`;
    const exception = { name: 'exception', timeUnixNano: endTimeUnixNano };
    Object.assign(span, {
      endTimeUnixNano,
      attributes: encodeAttributes({ ...fields, [conversationKey]: conversation }),
      events: error ? [{ ...exception, attributes: encodeAttributes({ 'exception.message': error }) }] : [],
      status: error ? { code: 2, message: error } : { code: dialect.startsWith('openinference') ? 1 : 0 },
    });
    spans.push({ scope, span });
  };
  const advanceClock = (minMs) => {
    now += minMs + (generateRandom() % 10);
  };

  function writeRun(run, parent) {
    const agent = clientOnly ? undefined : startSpan(run.agent, parent);
    const history = [{ role: 'user', text: run.user }];
    for (const described of run.requests) {
      const calls = (described.calls ?? []).map((call) => ({ ...call, id: `call_${generateHex(16)}` }));
      const { text, usage, error } = described;
      const id = `response-${generateHex(16)}`;
      advanceClock(5);
      const step = dialect === 'ai7' && agent && !error ? startSpan('step', agent) : undefined;
      const request = startSpan(`chat ${run.model}`, step ?? agent);
      const inner = dialect.endsWith('anthropic') && startSpan('anthropic.messages.create', request);
      advanceClock(200);
      if (inner) {
        const fields = {
          'gen_ai.operation.name': 'chat',
          'gen_ai.provider.name': 'anthropic',
          'gen_ai.request.model': run.model,
          'gen_ai.response.id': usage && id,
          'gen_ai.response.time_to_first_chunk': stream && usage ? 0.05 : undefined,
          'gen_ai.usage.input_tokens': usage?.input,
          'gen_ai.usage.output_tokens': usage?.output,
          'gen_ai.usage.cache_read.input_tokens': usage && (usage.cacheRead ?? 0),
          'gen_ai.usage.cache_write.input_tokens': usage && (usage.cacheWrite ?? 0),
        };
        if (options.sdkSpans ?? true) finishSpan(inner, fields, error, 'com.anthropic.sdk.typescript');
      }
      const fields = buildRequestAttributes(dialect, run, history, { ...described, calls }, { content, stream, id });
      if (!error || !['ai7', 'traceloop'].includes(dialect)) finishSpan(request, fields, error);
      if (error) continue;
      advanceClock(5);
      const tools = calls.map((call) => startSpan(call.name, step ?? agent));
      for (const [index, call] of calls.entries()) {
        if (call.run) writeRun(call.run, clientOnly || dialect === 'official' ? agent : tools[index]);
        advanceClock(20);
        const lost = clientOnly || dialect === 'official' || (call.error && dialect.startsWith('traceloop'));
        if (!lost) finishSpan(tools[index], buildToolAttributes(dialect, call, content), call.error);
      }
      if (step) finishSpan(step, { 'gen_ai.operation.name': 'agent_step' });
      history.push({ role: 'assistant', text, calls }, ...calls.map((call) => ({ role: 'tool', call })));
    }
    if (agent) finishSpan(agent, buildAgentAttributes(dialect, run));
  }
  writeRun(run);
  return spans;
}

/** One export request with these spans, in their order. */
export function buildExportRequest(spans) {
  const scopeSpans = [];
  for (const { scope, span } of spans) {
    if (scopeSpans.at(-1)?.scope.name !== scope) scopeSpans.push({ scope: { name: scope }, spans: [] });
    scopeSpans.at(-1).spans.push(span);
  }
  return { resourceSpans: [{ resource: { attributes: encodeAttributes({ 'service.name': 'library' }) }, scopeSpans }] };
}

/** The text of a file with one export request a line. */
export const serializeTraceLines = (batches) => batches.map((spans) => `${json(buildExportRequest(spans))}\n`).join('');

/** The text of a file with the whole run. */
export const buildTrace = (dialect, run, options) => serializeTraceLines([buildSpans(dialect, run, options)]);
