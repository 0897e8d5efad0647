// Writes a seeded OpenTelemetry trace of agents' tool loops, in the GenAI conventions.
import { Author, createFileWriter, START, TOOLS } from './inputs.js';

const encodeAnyValue = (value) =>
  typeof value === 'number'
    ? { intValue: value }
    : { stringValue: typeof value === 'string' ? value : JSON.stringify(value) };

const CONTENT = /\.(?:messages|arguments|result)$/;

function buildRunSpans(author, start, rowsPerResult) {
  const generateHex = (length) => author.id().replaceAll('-', '').slice(0, length);
  const [traceId, rootId] = [generateHex(32), generateHex(16)];
  let time = start;
  const createSpan = (operation, attributes, spanId = generateHex(16), from = time) => {
    time += 100 + author.noise(900);
    return {
      traceId,
      spanId,
      parentSpanId: spanId === rootId ? undefined : rootId,
      name: operation,
      startTimeUnixNano: `${from}000000`,
      endTimeUnixNano: `${time}000000`,
      attributes: Object.entries({ 'operation.name': operation, ...attributes })
        .filter(([key]) => rowsPerResult > 0 || !CONTENT.test(key))
        .map(([key, value]) => ({
          key: `gen_ai.${key}`,
          value: encodeAnyValue(value),
        })),
      status: { code: 0 },
    };
  };
  const messages = [{ role: 'user', parts: [{ type: 'text', content: author.text(60) }] }];
  const spans = [];
  for (let step = 4 + author.random(8); step > 0; step--) {
    const call = {
      type: 'tool_call',
      id: `call_${generateHex(24)}`,
      name: TOOLS[author.random(5)],
      arguments: { query: author.text(6) },
    };
    const reply = { role: 'assistant', parts: [{ type: 'text', content: author.text(40) }, call] };
    const rows = Array.from({ length: rowsPerResult }, () => ({ id: author.random(1e6), body: author.text(35) }));
    spans.push(
      createSpan('chat', {
        'provider.name': 'openai',
        'request.model': 'gpt-4o',
        'input.messages': messages,
        'output.messages': [{ ...reply, finish_reason: 'tool_call' }],
        'usage.input_tokens': 100 + messages.length * rowsPerResult * 30,
        'usage.output_tokens': 80,
      }),
      createSpan('execute_tool', {
        'tool.name': call.name,
        'tool.call.id': call.id,
        'tool.call.arguments': call.arguments,
        'tool.call.result': { rows },
      }),
    );
    messages.push(reply, { role: 'tool', parts: [{ type: 'tool_call_response', id: call.id, response: { rows } }] });
  }
  return [...spans, createSpan('invoke_agent', { 'agent.name': 'support' }, rootId, start)];
}

/** One document with one list of spans, or with `lines` an export request for each run. `reruns` all behave alike. With no rows, the trace has no content at all. */
export function writeTrace(
  path,
  { megabytes = Infinity, runCount = Infinity, rowsPerResult = 20, lines = false, reruns = false, ...seeds },
) {
  const author = new Author(seeds);
  const file = createFileWriter(path);
  const [opening, closing] = JSON.stringify({
    resourceSpans: [{ resource: {}, scopeSpans: [{ spans: ['@'] }] }],
  }).split('"@"');
  for (let run = 0; run < runCount && file.bytes < megabytes * 1e6; run++) {
    if (reruns) author.random = new Author({ seed: 1 }).random;
    const spans = JSON.stringify(buildRunSpans(author, START + run * 60_000, rowsPerResult)).slice(1, -1);
    file.addEvent(lines ? `${opening}${spans}${closing}\n` : (run === 0 ? opening : ',') + spans);
  }
  if (!lines) file.addEvent(closing);
  file.close();
}
