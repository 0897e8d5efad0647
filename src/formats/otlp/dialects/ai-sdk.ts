// The Vercel AI SDK up to version 6. Version 7 follows the GenAI conventions.

import { parseIfJson } from '../../../json/embedded.js';
import { isTruncatedJsonList } from '../span.js';
import type { Dialect } from './dialect.js';

export const aiSdk: Dialect = {
  getRole(span) {
    const operation = span.getText('ai.operationId');
    if (operation === undefined) return undefined;
    if (/\.do(?:Generate|Stream)$/.test(operation)) return 'request';
    return operation === 'ai.toolCall'
      ? 'tool'
      : /^ai\.(?:generate|stream)(?:Text|Object)$/.test(operation)
        ? 'agent'
        : null;
  },
  keys: {
    model: ['ai.model.id'],
    provider: ['ai.model.provider'],
    temperature: ['ai.settings.temperature'],
    maxTokens: ['ai.settings.maxOutputTokens', 'ai.settings.maxTokens'],
    finish: ['ai.response.finishReason'],
    firstChunkMs: ['ai.response.msToFirstChunk'],
    inputTokens: ['ai.usage.inputTokens', 'ai.usage.promptTokens'],
    outputTokens: ['ai.usage.outputTokens', 'ai.usage.completionTokens'],
    reasoningTokens: ['ai.usage.outputTokenDetails.reasoningTokens', 'ai.usage.reasoningTokens'],
    cacheReadTokens: ['ai.usage.inputTokenDetails.cacheReadTokens', 'ai.usage.cachedInputTokens'],
    cacheWriteTokens: ['ai.usage.inputTokenDetails.cacheWriteTokens'],
    messages: ['ai.prompt.messages'],
    tools: ['ai.prompt.tools'],
    toolName: ['ai.toolCall.name'],
    callId: ['ai.toolCall.id'],
    input: ['ai.toolCall.args'],
    output: ['ai.toolCall.result'],
    agentName: ['ai.telemetry.functionId'],
    conversation: ['sessionId', 'session_id', 'conversationId', 'conversation_id', 'threadId', 'thread_id'].map(
      (key) => `ai.telemetry.metadata.${key}`,
    ),
  },
  read: {
    response(span) {
      const [content, calls] = [
        span.get(['ai.response.text', 'ai.response.object']),
        parseIfJson(span.get('ai.response.toolCalls')),
      ];
      if (isTruncatedJsonList(calls)) return undefined;
      return content === undefined && calls === undefined ? undefined : [{ content, tool_calls: calls }];
    },
  },
};
