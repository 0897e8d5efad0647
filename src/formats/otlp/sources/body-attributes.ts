// Attributes that hold a whole request, response or tool payload as JSON text, as those of LangSmith and Google ADK do.
import { isObject } from '../../../common/collections.js';
import { parseIfJson } from '../../../json/embedded.js';
import { findRequestFields, findResponseFields } from '../../../providers/bodies.js';
import { unwrapToolMessage } from '../../../providers/langchain.js';
import type { SpanFields } from '../dialects/dialect.js';
import type { Span } from '../span.js';

const REQUEST_KEYS = ['gen_ai.prompt', 'gcp.vertex.agent.llm_request'];
const RESPONSE_KEYS = ['gen_ai.completion', 'gcp.vertex.agent.llm_response'];
const ARGUMENT_KEYS = ['gen_ai.prompt', 'gcp.vertex.agent.tool_call_args', 'tool_arguments'];
const RESULT_KEYS = ['gen_ai.completion', 'gcp.vertex.agent.tool_response', 'tool_response'];

/** Producers write this in place of content that they do not capture. */
const EMPTY_BODY = '{}';

/** Returns undefined for JSON text that an attribute length limit truncated. */
function parseBody(value: unknown): unknown {
  const body = parseIfJson(value);
  return typeof body === 'string' && /^[[\s]*\{\s*"/.test(body) ? undefined : body;
}

export function parseBodies(request: unknown, response: unknown): SpanFields {
  if (request === undefined && response === undefined) return {};
  const { messages, finishReason } = findResponseFields(parseBody(response));
  return { ...findRequestFields(parseBody(request)), response: messages, finish: finishReason };
}

/** OpenInference's `input.value` and `output.value` are parsed only if the span has no flattened copy of them. */
function getOpenInferenceBody(span: Span, side: 'input' | 'output'): unknown {
  return span.hasFlattenedList(`llm.${side}_messages`) ? undefined : span.get(`${side}.value`);
}

function readToolPayloads(span: Span): SpanFields {
  const [input, output] = [span.get(ARGUMENT_KEYS), span.get(RESULT_KEYS)];
  if (output === EMPTY_BODY) return input === EMPTY_BODY ? {} : { input };
  const result = unwrapToolMessage(parseIfJson(output));
  // LangSmith wraps a result that is not an object.
  const isWrapped = span.get('langsmith.span.kind') && isObject(result) && Object.keys(result).join() === 'output';
  return { input, output: isWrapped ? result.output : result };
}

export function readBodyFields(span: Span, role: 'request' | 'tool'): SpanFields {
  if (role === 'tool') return readToolPayloads(span);
  return parseBodies(
    span.get(REQUEST_KEYS) ?? span.readFlattenedList('gen_ai.prompt') ?? getOpenInferenceBody(span, 'input'),
    span.get(RESPONSE_KEYS) ?? span.readFlattenedList('gen_ai.completion') ?? getOpenInferenceBody(span, 'output'),
  );
}
