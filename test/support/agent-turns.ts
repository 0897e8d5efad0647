// Agent runs whose prompts carry their history, as real ones do.
import {
  createCompletionEvent,
  createErrorEvent,
  createPrompt,
  createSessionFile,
  createToolCall,
  createToolResult,
} from './recordings.js';

/**
 * Each turn is `[tool, input, output, { ms, success, failures }]`: one request and its call, after `failures` failed
 * attempts with the given waits. A last request answers.
 */
export function buildTurnEvents(turns, { opening = 'user: Fix it.', usage = true, name = 'a' } = {}) {
  const events = [];
  let history = opening;
  let at = 0;
  const addEvent = (event, ms) => {
    at += ms;
    events.push({ ...event, at });
  };
  const addPrompt = (span) => addEvent(createPrompt(history, { model: 'gpt-4o', spanId: span }), 10);
  const addCompletion = (span, finishReason) => {
    const tokens = usage ? { promptTokens: Math.ceil(history.length / 4), completionTokens: 20 } : {};
    addEvent(createCompletionEvent('On it.', { finishReason, spanId: span, ...tokens }), 10);
  };
  for (const [index, [tool, input, output, { ms = 100, success = true, failures = [] } = {}]] of turns.entries()) {
    const id = `${name}${index}`;
    for (const [attempt, wait] of failures.entries()) {
      addPrompt(`${id}-${attempt}`);
      addEvent(createErrorEvent('429', { spanId: `${id}-${attempt}` }), 100);
      at += wait;
    }
    addPrompt(id);
    addEvent(createToolCall(tool, input, { toolCallId: id, spanId: id }), 800);
    addCompletion(id, 'tool-call');
    addEvent(createToolResult(id, output, { success }), ms);
    history += `\nassistant: On it.\ntool: ${JSON.stringify(output)}`;
  }
  addPrompt(`${name}-last`);
  at += 800;
  addCompletion(`${name}-last`, 'stop');
  return events;
}

export const buildAgentRun = (turns, options) => createSessionFile(buildTurnEvents(turns, options));
