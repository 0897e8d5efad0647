import { createCompletionEvent, createPrompt, createSessionFile, createToolTurn } from './recordings.js';

/** A step is a user's reply, or `[tool, input, output]`. With `answer` null, the run ends after its last step. */
export function createDialogue(steps, answer = 'Done.', fields = {}) {
  let prompt = 'user: Help me.';
  const events = steps.flatMap((step) => {
    const isReply = typeof step === 'string';
    const turn = isReply ? [createPrompt(prompt), createCompletionEvent('Sure?')] : createToolTurn(prompt, step);
    prompt += isReply ? `\nassistant: Sure?\nuser: ${step}` : '\nassistant: \ntool: done';
    return turn;
  });
  return createSessionFile(
    answer === null ? events : [...events, createPrompt(prompt), createCompletionEvent(answer)],
    fields,
  );
}
