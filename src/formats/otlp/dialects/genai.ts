// The OpenTelemetry conventions for generative AI, which the AI SDK 7, the official instrumentations and flight follow.
import type { Dialect, SpanRole } from './dialect.js';

/** LiteLLM uses the names of its functions. The prefix `a` marks an asynchronous one. */
const LITELLM_OPERATIONS = [
  'completion',
  'acompletion',
  'atext_completion',
  'responses',
  'aresponses',
  'anthropic_messages',
  'agenerate_content',
  'generate_content_stream',
  'agenerate_content_stream',
];

const ROLES_BY_OPERATION = new Map<string | undefined, SpanRole>([
  ['chat', 'request'],
  ['text_completion', 'request'],
  ['generate_content', 'request'],
  ...LITELLM_OPERATIONS.map((name): [string, SpanRole] => [name, 'request']),
  ['execute_tool', 'tool'],
  ['invoke_agent', 'agent'],
  ['retrieval', 'retrieval'],
]);

export const genAi: Dialect = {
  getRole: (span) => ROLES_BY_OPERATION.get(span.getText('gen_ai.operation.name')),
  keys: {
    model: ['gen_ai.request.model'],
    responseModel: ['gen_ai.response.model'],
    responseId: ['gen_ai.response.id'],
    provider: ['gen_ai.provider.name', 'gen_ai.system'],
    temperature: ['gen_ai.request.temperature'],
    maxTokens: ['gen_ai.request.max_tokens'],
    finish: ['gen_ai.response.finish_reasons', 'gen_ai.response.finish_reason', 'anthropic.message.stop_reason'],
    firstChunkSeconds: ['gen_ai.response.time_to_first_chunk', 'gen_ai.client.operation.time_to_first_chunk'],
    inputTokens: ['gen_ai.usage.input_tokens', 'gen_ai.usage.prompt_tokens'],
    outputTokens: ['gen_ai.usage.output_tokens', 'gen_ai.usage.completion_tokens'],
    totalTokens: ['flight.total_tokens'],
    reasoningTokens: ['gen_ai.usage.reasoning.output_tokens', 'gen_ai.usage.reasoning_tokens'],
    cacheReadTokens: ['gen_ai.usage.cache_read.input_tokens', 'gen_ai.usage.cache_read_input_tokens'],
    cacheWriteTokens: [
      'gen_ai.usage.cache_write.input_tokens',
      'gen_ai.usage.cache_creation.input_tokens',
      'gen_ai.usage.cache_creation_input_tokens',
    ],
    system: ['gen_ai.system_instructions'],
    messages: ['gen_ai.input.messages'],
    tools: ['gen_ai.tool.definitions'],
    response: ['gen_ai.output.messages'],
    toolName: ['gen_ai.tool.name'],
    callId: ['gen_ai.tool.call.id'],
    input: ['gen_ai.tool.call.arguments'],
    output: ['gen_ai.tool.call.result'],
    agentName: ['gen_ai.agent.name'],
    query: ['gen_ai.retrieval.query.text'],
    documents: ['gen_ai.retrieval.documents'],
    conversation: ['gen_ai.conversation.id', 'session.id'],
  },
};
