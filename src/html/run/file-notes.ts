// File-level notes of a page: problems, omissions and recorder health.
import { sumValues } from '../../common/collections.js';
import { formatCount, formatInteger } from '../../common/text-format.js';
import type { Omissions } from '../../generated/types.js';
import { buildOmissions } from '../../model/omissions.js';
import type { Recording } from '../../model/recording.js';
import { renderRecorderHealth } from '../../render/inspect/health.js';
import { renderOmissionCounters } from '../../render/omissions.js';
import type { FileNotes } from './data.js';
import { plainLayout } from './plain.js';

export const listOmissionSentences = (omissions: Omissions): string[] =>
  renderOmissionCounters(plainLayout, omissions, 0).map((line) =>
    plainLayout.flattenText(line.replace(/^(\w+)(.*?) +(\w+ ≤.*)/, '$1:$2 ($3)')),
  );

function describeFileOmissions({ records, requests, capabilities }: Recording): string[] {
  const recordSteps = capabilities.records ? requests : (records ?? []);
  const truncated = recordSteps.flatMap(({ omissions }) => omissions ?? []);
  if (truncated.length === 0) return [];
  return [
    `${formatInteger(truncated.length)} of ${formatCount(recordSteps.length, 'record')} truncated by the recorder's limits.`,
    ...listOmissionSentences(buildOmissions((counter) => sumValues(truncated.map((each) => each[counter])))),
  ];
}

export function buildFileNotes(recording: Recording): FileNotes {
  const { problems, errors, warnings, readToEnd, leftOut, health, capabilities, requests, otherSpans = 0 } = recording;
  const notices = [
    errors > 0 &&
      `This picture is partial: the file has ${formatCount(errors, 'error')}${readToEnd ? '' : ', and reading stopped early'}.`,
    leftOut > 0 && `Left out as too damaged to use: ${formatCount(leftOut, 'item')}.`,
    otherSpans > 0 &&
      `Passed over ${formatCount(otherSpans, 'other span')} in the file: no model call, tool call or agent.`,
    !capabilities.records &&
      !capabilities.toolCalls &&
      'The trace does not show its tool calls, so their number is unknown.',
  ];
  return {
    kind: recording.kind,
    notices: notices.filter((notice) => typeof notice === 'string'),
    problems: problems.map((problem) => ({
      ...problem,
      pointer: '',
      message: plainLayout.formatPreview(problem.message),
    })),
    errors,
    warnings,
    health: health
      ? renderRecorderHealth(plainLayout, health, capabilities.records ? requests.length : undefined).map((line) =>
          line.trim(),
        )
      : [],
    omissions: describeFileOmissions(recording),
  };
}
