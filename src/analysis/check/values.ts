// The conditions that apply a JSON Schema to arguments, results or the final answer.
import { findFinalRequest, getFinalAnswer } from '../../model/dialogue.js';
import type { OpenRecording } from '../../model/recording.js';
import type { ToolCall } from '../../model/steps.js';
import type { Masker } from '../../secrets/masker.js';
import type { ValueSchema } from './value-schema.js';
import { createUndecidableViolation, type RuleViolation } from './violation.js';

type MaskerLoader = () => Promise<Masker>;

async function checkValue(
  schema: ValueSchema,
  value: unknown,
  step: RuleViolation['step'],
  getMasker: MaskerLoader,
): Promise<RuleViolation[]> {
  const error = schema.validateValue(value);
  if (!error) return [];
  if ('unknown' in error) return [createUndecidableViolation(error.unknown, step)];
  return [{ code: schema.field, text: error.describeViolation(await getMasker()), step }];
}

/** Validates the arguments or the results of `calls`, according to `schema.field`. */
export async function checkCallPayloads(
  schema: ValueSchema,
  calls: ToolCall[],
  { contents }: OpenRecording,
  getMasker: MaskerLoader,
): Promise<RuleViolation[]> {
  const [part, noun] = schema.field === 'input' ? (['start', 'arguments'] as const) : (['end', 'result'] as const);
  const violations: RuleViolation[] = [];
  for await (const batch of contents.streamContents(calls.map((step) => ({ step, part }))))
    for (const [{ step }, content] of batch)
      if (step.uncaptured?.[part])
        violations.push(createUndecidableViolation(`the trace did not capture its ${noun}`, step));
      else violations.push(...(await checkValue(schema, content[schema.field], step, getMasker)));
  return violations;
}

export async function checkFinalAnswer(
  schema: ValueSchema,
  recording: OpenRecording,
  getMasker: MaskerLoader,
): Promise<RuleViolation[]> {
  const request = findFinalRequest(recording);
  const contents = await recording.contents.readContents(request ? [request] : [], { part: 'end' });
  const answer = getFinalAnswer(request, request && contents.get(request));
  if (answer.state === 'present') return checkValue(schema, answer.text, request, getMasker);
  if (answer.state === 'unknown') return [createUndecidableViolation(answer.reason, request)];
  return [{ code: 'answer', text: `missing, because ${answer.reason}`, step: request }];
}
