// Builds conversations from a list of steps, and gates one against others.
import { diffFolders } from '../../src/library/index.js';
import { saveDirectory } from './cli.js';
import {
  createCompletionEvent,
  createPrompt,
  createSessionFile,
  createToolCall,
  createToolResult,
} from './recordings.js';

/** A step is a call `[name, input, output]` or the text of a user message. An output that starts with "Error" fails. */
export function buildConversation(steps, { label = 'a', opening = 'Hello', events: firstEvents = [] } = {}) {
  const events = [...firstEvents];
  let history = `user: ${opening}`;
  for (const [index, step] of steps.entries()) {
    events.push(createPrompt(history));
    if (typeof step === 'string') {
      events.push(createCompletionEvent('Proceed?'));
      history += `\nassistant: Proceed?\nuser: ${step}`;
      continue;
    }
    const [name, input = {}, output = 'done'] = step;
    events.push(
      createToolCall(name, input, { toolCallId: `c${index}` }),
      createCompletionEvent('', { finishReason: 'tool-call' }),
      createToolResult(`c${index}`, output, { success: !String(output).startsWith('Error') }),
    );
    history += `\nassistant: \ntool: ${JSON.stringify(output)}`;
  }
  return createSessionFile([...events, createPrompt(history), createCompletionEvent('Finished.')], { label });
}

/** Each run is a session, or a list of steps for `buildConversation`. */
export const saveConversations = (prefix, runs) =>
  saveDirectory(
    Object.fromEntries(
      runs.map((run, index) => [`${prefix}${index}.flight`, Array.isArray(run) ? buildConversation(run) : run]),
    ),
  );

/** Returns the kind and subject of each breaking change of `run`. `otherScenario` has the baselines of another label. */
export async function listBreakingChanges(baselines, run, { otherScenario = [], ...options } = {}) {
  const others = otherScenario.map((steps) => buildConversation(steps, { label: 'other' }));
  const golden = saveConversations('baseline', [...baselines, ...others]);
  const { files } = await diffFolders(golden, saveConversations('run', [run]), options);
  return files[0].changes
    .filter(({ severity }) => severity === 'breaking')
    .map(({ kind, subject }) => `${kind} ${subject}`);
}
