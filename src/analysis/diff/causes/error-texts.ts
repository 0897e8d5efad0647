import { isPlaceholder } from '../../../model/placeholders.js';
import { hasFailed, type Step } from '../../../model/steps.js';
import { formatFailureDetail } from '../../failures.js';
import type { ChangeLocation } from '../changes.js';
import type { ChangeKind } from '../kinds.js';
import { getCallResult } from '../results.js';
import type { ComparedRun } from '../run.js';
import { stripMaskNumbers } from '../values/masks.js';

/** The kinds that can report a failed step, but whose values do not hold its error text. */
const FAILURE_KINDS = new Set<ChangeKind>(['tool-failed', 'tool-added', 'outcome', 'retry']);

const isFailedStep = (step: Step, run: ComparedRun): boolean =>
  step.kind === 'tool' ? getCallResult(step, run) === 'failed' : hasFailed(step);

/** Sets `error` on each change whose first occurrence is a failed step of `run`, or a step with failed attempts. */
export function addErrorTexts(locations: ChangeLocation[], run: ComparedRun): void {
  for (const { after: step, found = [] } of locations)
    for (const { change, difference } of found) {
      if (!step || difference || !FAILURE_KINDS.has(change.kind)) continue;
      const countsAttempts = change.kind === 'retry' || change.kind === 'tool-failed';
      const failed = isFailedStep(step, run) ? step : countsAttempts && run.attempts.get(step)?.at(-1);
      const content = failed ? run.content.getContent(failed) : undefined;
      const text = formatFailureDetail(content);
      if (text?.trim() && !isPlaceholder(content?.output) && !isPlaceholder(text))
        change.error = stripMaskNumbers(text);
    }
}
