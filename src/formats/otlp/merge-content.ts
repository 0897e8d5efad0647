// Completes the summary of a span from another record of the same step.
import type { Request } from '../../model/steps.js';
import type { SpanSummary } from './summary.js';

const PROMPT_FIELDS = ['hash', 'flatHash', 'userMessageCount', 'sentCharacters', 'outline'] as const;
const RESPONSE_FIELDS = ['hasResponse', 'receivedCharacters', 'endHash'] as const;

/** Copies the prompt, system prompt, tools, response, arguments or result from `source` if `target` lacks it. */
export function copyMissingContent(target: SpanSummary, source: SpanSummary): void {
  target.input ??= source.input;
  target.output ??= source.output;
  const [to, from] = [target.request, source.request];
  if (!to || !from) return;
  const copyFields = (fields: readonly (keyof Request)[]): void => {
    for (const field of fields) if (from.step[field] != null) Object.assign(to.step, { [field]: from.step[field] });
  };
  if (to.step.systemCharacters === undefined) copyFields(['systemHash', 'systemCharacters']);
  if (to.step.toolsHash === undefined) copyFields(['toolsHash']);
  if (!to.prefixHashes) {
    to.prefixHashes = from.prefixHashes;
    to.results = from.results;
    copyFields(PROMPT_FIELDS);
  }
  if (!to.calls && from.calls) {
    to.calls = from.calls;
    copyFields(RESPONSE_FIELDS);
  }
  if (to.step.outcome === 'finished') to.step.reason ??= from.step.reason;
}
