import { expect, test } from 'vitest';
import { createPrompt, createSessionFile, createToken, loadDocument } from '../../support/recordings.js';

const [A, B] = [{ parentSpanId: 'a' }, { parentSpanId: 'b' }];
const EVENTS = [
  createPrompt('user: one', A),
  createPrompt('user: two', B),
  createToken('a', 0, A),
  createToken('bb', 1, A),
  createToken('ccc', 0, B),
  createToken('dddd', 2, A),
  { type: 'agent-step', agentName: 'clerk', stepIndex: 0 },
  createToken('eeeee', 3, A),
  createToken('ffffff', 4, A),
];

test.each(['needed', 'all'])('tokens in a row and between other events go to their request, keeping %s', (tokens) => {
  const file = createSessionFile(EVENTS);
  const findTokenIndex = (text) => file.session.events.findIndex((event) => event.token === text);
  const [first, second] = loadDocument(file, { profile: { steps: true, tokens } }).requests;
  expect(first.tokens.indexes).toEqual(['a', 'bb', 'dddd', 'eeeee', 'ffffff'].map(findTokenIndex));
  expect(first).toMatchObject({
    receivedCharacters: 18,
    lastIndex: findTokenIndex('ffffff'),
    lastTime: file.session.events[findTokenIndex('ffffff')].timestamp,
    firstChunkMs: file.session.events[findTokenIndex('a')].timestamp - first.start,
  });
  expect(second).toMatchObject({ receivedCharacters: 3, tokens: { indexes: [findTokenIndex('ccc')] } });
});
