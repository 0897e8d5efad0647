import { afterAll, expect, it } from 'vitest';
import { removeTempDirectory } from '../../../support/cli.js';
import { buildConversation, listBreakingChanges } from '../../../support/conversations.js';

afterAll(removeTempDirectory);

function buildRunWithFinishReason(finishReason) {
  const run = buildConversation([['pay']]);
  run.session.events.findLast(({ type }) => type === 'completion').finishReason = finishReason;
  return run;
}

it('allows an unusual finish reason only if a baseline has it', async () => {
  const [normal, truncated] = ['stop', 'length'].map(buildRunWithFinishReason);
  expect(await listBreakingChanges([normal, normal], truncated)).toEqual(['outcome m']);
  expect(await listBreakingChanges([normal, truncated], truncated)).toEqual([]);
});
