// Compares whether two runs end with an answer. The answer's text is compared as a response.
import { type FinalAnswer, findFinalRequest, getFinalAnswer } from '../../model/dialogue.js';
import type { Comparison } from './comparison.js';
import type { ComparedRun } from './run.js';

/** The content of the run's final request must have been read. */
export function getRunAnswer({ recording, content }: ComparedRun): FinalAnswer {
  const request = findFinalRequest(recording);
  return getFinalAnswer(request, request && content.getContent(request));
}

export async function compareFinalAnswers({ matching: { before, after }, changes }: Comparison): Promise<void> {
  if (before.chosen) return;
  const readAnswer = async (run: ComparedRun): Promise<FinalAnswer> => {
    const request = findFinalRequest(run.recording);
    if (request) await run.content.read([request]);
    return getRunAnswer(run);
  };
  const answer = await readAnswer(after);
  if (answer.state !== 'missing' || (await readAnswer(before)).state !== 'present') return;
  const [a, b] = [findFinalRequest(before.recording), findFinalRequest(after.recording)];
  // Sorts after every step, because the cause is among them.
  changes.add(
    { order: Number.MAX_SAFE_INTEGER, request: { before: a?.number ?? null, after: b?.number ?? null } },
    { kind: 'answer-missing', before: 'present', after: answer.reason },
  );
}
