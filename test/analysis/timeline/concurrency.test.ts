import { expect, test } from 'vitest';
import { runCli, saveFile } from '../../support/cli.js';
import { createCompletionEvent, createPrompt, createSessionFile } from '../../support/recordings.js';

const createAgentStarted = (agentName) => ({ type: 'agent-run-started', agentName, goal: `Work on the ${agentName}` });
const createAgentEnded = (agentName) => ({ type: 'agent-run-ended', agentName, outcome: 'success' });
const createRequestEvents = (agentName) => [
  createPrompt(`user: Work on the ${agentName}`, { parentSpanId: agentName }),
  createCompletionEvent('ok', { parentSpanId: agentName }),
];

function listRequestTitles(events, ...options) {
  const { stdout } = runCli('timeline', saveFile(createSessionFile(events.flat())), ...options);
  return stdout.match(/(?:\[\w+] )?(?:prompt|response) #\d/g);
}

const CONCURRENT_EVENTS = [
  createAgentStarted('trip'),
  createRequestEvents('trip'),
  createAgentStarted('flights'),
  createAgentStarted('hotels'),
  createRequestEvents('flights'),
  createRequestEvents('hotels'),
  createAgentEnded('flights'),
  createAgentEnded('hotels'),
];

test.each([
  ['ends', [createAgentEnded('trip')]],
  ['never ends', []],
])('names the agent of each concurrent request, if the parent agent %s', (_, ending) => {
  expect(listRequestTitles([...CONCURRENT_EVENTS, ending])).toEqual([
    'prompt #1',
    'response #1',
    '[flights] prompt #2',
    '[flights] response #2',
    '[hotels] prompt #3',
    '[hotels] response #3',
  ]);
});

test('names the agents when a filter omits their own lines', () => {
  expect(listRequestTitles(CONCURRENT_EVENTS, '--type', 'response')).toEqual([
    'response #1',
    '[flights] response #2',
    '[hotels] response #3',
  ]);
});

test('does not name sub-agents that run in sequence', () => {
  const subAgents = ['flights', 'hotels'].flatMap((name) => [
    createAgentStarted(name),
    createRequestEvents(name),
    createAgentEnded(name),
  ]);
  expect(listRequestTitles([createAgentStarted('trip'), ...subAgents], '--type', 'prompt')).toEqual([
    'prompt #1',
    'prompt #2',
  ]);
});
