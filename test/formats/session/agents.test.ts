// The SDK's wrappers share no span with the application's agent events, so only the conversation tells whose a request is.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { runCli, saveFile } from '../../support/cli.js';
import { captureOutput } from '../../support/commands.js';
import {
  createCompletionEvent,
  createPrompt,
  createSessionFile,
  createToolCall,
  createToolResult,
} from '../../support/recordings.js';

const createAgentStarted = (agentName, goal, more) => ({ type: 'agent-run-started', agentName, goal, ...more });
const createAgentEnded = (agentName, outcome = 'success') => ({ type: 'agent-run-ended', agentName, outcome });
const createHandoff = (fromAgent, toAgent) => ({ type: 'agent-handoff', fromAgent, toAgent });

/** A request's two events. Its model is its name in these tests, and its span ties the two together, as the SDK's does. */
const createModelPrompt = (model, text, systemPrompt) =>
  createPrompt(text, { model, systemPrompt, parentSpanId: model });
const createModelCompletion = (model, text = 'ok') => createCompletionEvent(text, { parentSpanId: model });
const createRequestEvents = (model, text, systemPrompt, response) => [
  createModelPrompt(model, text, systemPrompt),
  createModelCompletion(model, response),
];

const runJsonCommand = async (...args) => JSON.parse(await captureOutput(args));

async function listRequestAgents(events) {
  const { requests } = await runJsonCommand('inspect', saveFile(createSessionFile(events.flat())), '--all', '--json');
  return Object.fromEntries(requests.map(({ model, agent }) => [model, agent]));
}

/** The name of each span's parent, by its own name. */
function listSpanParents(trace) {
  const { spans } = trace.resourceSpans[0].scopeSpans[0];
  const names = new Map(spans.map(({ spanId, name }) => [spanId, name]));
  return Object.fromEntries(spans.map(({ name, parentSpanId }) => [name, names.get(parentSpanId)]));
}

describe('two sub-agents that run at once', () => {
  const saveSessionFile = () =>
    saveFile(
      createSessionFile([
        createAgentStarted('lead', 'Plan a trip to Oslo'),
        ...createRequestEvents('lead-1', 'user: Plan a trip to Oslo', undefined, 'Delegating.'),
        createAgentStarted('flights', 'Find a seat for Monday'),
        createAgentStarted('hotels', 'Find a room by the harbour'),
        createModelPrompt('flights-1', 'user: Find a seat for Monday'),
        createModelPrompt('hotels-1', 'user: Find a room by the harbour'),
        createToolCall('search_seats', {}, { parentSpanId: 'flights-1' }),
        createModelCompletion('flights-1', 'Searching.'),
        createModelCompletion('hotels-1'),
        createToolResult('search_seats', '12A'),
        ...createRequestEvents('flights-2', 'user: Find a seat for Monday\nassistant: Searching.\ntool: 12A'),
        createAgentEnded('flights'),
        createAgentEnded('hotels'),
        ...createRequestEvents('lead-2', 'user: Plan a trip to Oslo\nassistant: Delegating.\ntool: done'),
        createAgentEnded('lead'),
      ]),
    );

  test('each has its own requests in inspect', () => {
    const { requests } = runCli('inspect', saveSessionFile(), '--json').json;
    expect(requests.map(({ agent }) => agent)).toEqual(['lead', 'flights', 'hotels', 'flights', 'lead']);
  });

  test('are siblings in the timeline', () => {
    const { steps } = runCli('timeline', saveSessionFile(), '--json', '--type', 'agent,prompt').json;
    expect(Object.fromEntries(steps.map(({ name, depth }) => [name, depth]))).toEqual({
      lead: 0,
      'lead-1': 1,
      'lead-2': 1,
      flights: 1,
      hotels: 1,
      'flights-1': 2,
      'flights-2': 2,
      'hotels-1': 2,
    });
  });

  test('are siblings in a trace, each above its own requests and tools', () => {
    expect(listSpanParents(runCli('export', saveSessionFile(), '--to', 'otlp').json)).toEqual({
      'invoke_agent lead': 'session',
      'invoke_agent flights': 'invoke_agent lead',
      'invoke_agent hotels': 'invoke_agent lead',
      'chat lead-1': 'invoke_agent lead',
      'chat lead-2': 'invoke_agent lead',
      'chat flights-1': 'invoke_agent flights',
      'chat flights-2': 'invoke_agent flights',
      'chat hotels-1': 'invoke_agent hotels',
      'execute_tool search_seats': 'invoke_agent flights',
    });
  });
});

describe('agents are told apart', () => {
  const [first, second] = [createAgentStarted('writer'), createAgentStarted('critic')];
  const ends = [createAgentEnded('writer'), createAgentEnded('critic')];

  test('by their goals, even if one goal starts with the other', async () => {
    expect(
      await listRequestAgents([
        createAgentStarted('writer', 'Check shard 12'),
        createAgentStarted('critic', 'Check shard 1'),
        createRequestEvents('a', 'user: Check shard 1'),
        createRequestEvents('b', 'user: Check shard 12'),
        ends,
      ]),
    ).toEqual({ a: 'critic', b: 'writer' });
  });

  test('by a goal that the opening message quotes', async () => {
    expect(
      await listRequestAgents([
        createAgentStarted('writer', 'Draft the release notes'),
        createAgentStarted('critic', 'List the open risks'),
        createRequestEvents('a', 'user: Your task: Draft the release notes. Be brief.'),
        createRequestEvents('b', 'user: Your task: List the open risks. Be brief.'),
        ends,
      ]),
    ).toEqual({ a: 'writer', b: 'critic' });
  });

  test('by their names in the system prompt', async () => {
    expect(
      await listRequestAgents([
        first,
        second,
        createRequestEvents('a', 'user: Go', 'You are the Writer.'),
        createRequestEvents('b', 'user: Go', 'You are the critic.'),
        ends,
      ]),
    ).toEqual({ a: 'writer', b: 'critic' });
  });

  test('by a history that began while only one was running', async () => {
    expect(
      await listRequestAgents([
        first,
        createRequestEvents('a1', 'user: Begin', undefined, 'One'),
        second,
        createRequestEvents('b1', 'user: Look at this', 'You are the critic.'),
        createRequestEvents('a2', 'user: Begin\nassistant: One\nuser: More'),
        ends,
      ]),
    ).toEqual({ a1: 'writer', b1: 'critic', a2: 'writer' });
  });

  test('by a tool call that waits, even if the sub-agent is told the goal above it', async () => {
    expect(
      await listRequestAgents([
        createAgentStarted('lead', 'Plan a trip'),
        createModelPrompt('a', 'user: Plan a trip'),
        createToolCall('delegate', {}, { parentSpanId: 'a' }),
        createModelCompletion('a'),
        createAgentStarted('scout'),
        createRequestEvents('b', 'user: Find a hotel. The customer said: Plan a trip'),
        createAgentEnded('scout'),
        createToolResult('delegate'),
        createAgentEnded('lead'),
      ]),
    ).toEqual({ a: 'lead', b: 'scout' });
  });

  test('under a workflow that makes no request and runs them in turn', async () => {
    expect(
      await listRequestAgents([
        createAgentStarted('workflow'),
        first,
        createRequestEvents('a1', 'user: Plan', 'Make a plan.'),
        createRequestEvents('a2', 'user: Draft', 'Be brief.'),
        createAgentEnded('writer'),
        second,
        createRequestEvents('b', 'user: Read', 'Find faults.'),
        createAgentEnded('critic'),
        createAgentEnded('workflow'),
      ]),
    ).toEqual({ a1: 'writer', a2: 'writer', b: 'critic' });
  });

  test('by when they ended', async () => {
    expect(
      await listRequestAgents([
        first,
        second,
        createRequestEvents('a1', 'user: Left', undefined, 'One'),
        createRequestEvents('b1', 'user: Right'),
        createAgentEnded('critic'),
        createRequestEvents('a2', 'user: Left\nassistant: One\nuser: More'),
        createAgentEnded('writer'),
      ]),
    ).toMatchObject({ a1: 'writer', a2: 'writer' });
  });

  test('across a handoff that carries the history along', async () => {
    expect(
      await listRequestAgents([
        createAgentStarted('triage', 'Refund my order'),
        createRequestEvents('a', 'user: Refund my order', 'Route the customer.', 'Passing you on.'),
        createHandoff('triage', 'billing'),
        createAgentEnded('triage', 'handoff'),
        createAgentStarted('billing'),
        createRequestEvents('b', 'user: Refund my order\nassistant: Passing you on.', 'Handle payments.'),
        createAgentEnded('billing'),
      ]),
    ).toEqual({ a: 'triage', b: 'billing' });
  });

  test('across a handoff whose first agent ends last', async () => {
    expect(
      await listRequestAgents([
        createAgentStarted('triage', 'Refund my order'),
        createRequestEvents('a', 'user: Refund my order', 'Route the customer.', 'Passing you on.'),
        createHandoff('triage', 'billing'),
        createAgentStarted('billing'),
        createRequestEvents('b', 'user: Refund my order\nassistant: Passing you on.', 'Handle payments.'),
        createAgentEnded('billing'),
        createAgentEnded('triage', 'handoff'),
      ]),
    ).toEqual({ a: 'triage', b: 'billing' });
  });
});

describe('the agent is unknown', () => {
  test('where nothing tells two running agents apart', async () => {
    expect(
      await listRequestAgents([
        createAgentStarted('writer'),
        createAgentStarted('critic'),
        createRequestEvents('a', 'user: Left'),
        createRequestEvents('b', 'user: Right'),
        createAgentEnded('writer'),
        createAgentEnded('critic'),
      ]),
    ).toEqual({ a: null, b: null });
  });

  test.each([
    ['have system prompts of their own', 'critic', 'Find faults.'],
    ['have one name', 'writer', 'Be brief.'],
  ])('where two agents that %s take turns, and one happens to enclose the other', async (_, inner, systemPrompt) => {
    expect(
      await listRequestAgents([
        createAgentStarted('writer'),
        createAgentStarted(inner),
        createRequestEvents('a', 'user: Left', 'Be brief.'),
        createRequestEvents('b', 'user: Right', systemPrompt),
        createAgentEnded(inner),
        createAgentEnded('writer'),
      ]),
    ).toEqual({ a: null, b: null });
  });

  test('where two running agents have the same goal', async () => {
    expect(
      await listRequestAgents([
        createAgentStarted('writer', 'Name the product'),
        createAgentStarted('critic', 'Name the product'),
        createModelPrompt('a', 'user: Name the product'),
        createModelPrompt('b', 'user: Name the product'),
        createModelCompletion('a'),
        createModelCompletion('b'),
        createAgentEnded('writer'),
        createAgentEnded('critic'),
      ]),
    ).toEqual({ a: null, b: null });
  });

  test('before any agent has started, and after all have ended', async () => {
    expect(
      await listRequestAgents([
        createRequestEvents('before', 'user: Hello'),
        createAgentStarted('writer'),
        createRequestEvents('during', 'user: Write'),
        createAgentEnded('writer'),
        createRequestEvents('after', 'user: Bye'),
      ]),
    ).toEqual({ before: null, during: 'writer', after: null });
  });
});

const NAMES = ['archivist', 'botanist', 'courier', 'diver'];
const teams = fc.record({
  members: fc.array(
    fc.record({ clue: fc.constantFrom('goal', 'name', 'none'), turns: fc.integer({ min: 1, max: 3 }) }),
    {
      minLength: 2,
      maxLength: NAMES.length,
    },
  ),
  /** Whose event comes next. */
  schedule: fc.array(fc.nat(11), { minLength: 32, maxLength: 32 }),
});

function createMemberEvents({ clue, turns }, index) {
  const name = NAMES[index];
  const task = `Survey plot ${index} of the island`;
  const events = [createAgentStarted(name, clue === 'goal' ? task : undefined)];
  let history = `user: ${task}`;
  for (let turn = 0; turn < turns; turn++) {
    events.push(
      ...createRequestEvents(
        `${name}-${turn}`,
        history,
        clue === 'name' ? `You are the ${name}.` : 'Be brief.',
        'Seen.',
      ),
    );
    history += '\nassistant: Seen.\nuser: Go on';
  }
  return [...events, createAgentEnded(name)];
}

test('however sub-agents interleave, they are siblings, and none gets the request of another', async () => {
  await fc.assert(
    fc.asyncProperty(teams, async ({ members, schedule }) => {
      const streams = members.map(createMemberEvents);
      let events = [
        createAgentStarted('lead', 'Map the island'),
        ...createRequestEvents('lead-0', 'user: Map the island'),
      ];
      events.push(...streams.map((stream) => stream.shift()));
      for (const choice of schedule) {
        const open = streams.filter((stream) => stream.length > 0);
        if (open.length > 0) events.push(open[choice % open.length].shift());
      }
      // A run within another, with no clue to either, reads as a sub-agent. Ending in order of start rules that out.
      if (members.some(({ clue }) => clue === 'none')) {
        const ends = members.map((_, index) => createAgentEnded(NAMES[index]));
        events = [...events.filter(({ type }) => type !== 'agent-run-ended'), ...ends];
      }
      events.push(createAgentEnded('lead'));
      const agents = await listRequestAgents(events);
      const parents = listSpanParents(
        await runJsonCommand('export', saveFile(createSessionFile(events)), '--to', 'otlp'),
      );
      for (const [index, { clue, turns }] of members.entries()) {
        const name = NAMES[index];
        expect(parents[`invoke_agent ${name}`]).toBe('invoke_agent lead');
        for (let turn = 0; turn < turns; turn++) {
          const agent = agents[`${name}-${turn}`];
          expect(clue === 'none' ? [name, null] : [name]).toContain(agent);
          expect(agent ? [`invoke_agent ${name}`] : ['invoke_agent lead', 'session']).toContain(
            parents[`chat ${name}-${turn}`],
          );
        }
      }
    }),
  );
});
