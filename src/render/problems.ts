import { formatCount, formatInteger } from '../common/text-format.js';
import type { Recording } from '../model/recording.js';
import type { Problem } from '../problems/catalogue.js';
import type { TextLayout } from './text-layout.js';
import { measureWidth } from './width.js';

/** `wrapping` is off in a log, where one line for each problem is what grep and problem matchers need. */
export function renderProblem(layout: TextLayout, file: string, problem: Problem, wrapping: boolean): string[] {
  const { chalk } = layout;
  const { line, column, severity, code } = problem;
  const head = [
    `${layout.escapeText(file)}:${line}:${column}`,
    (severity === 'error' ? chalk.red : chalk.yellow)(severity),
    chalk.bold(code),
  ];
  const message = layout.escapeText(problem.message);
  const fullLine = [...head, message].join('  ');
  return !wrapping || measureWidth(fullLine) <= layout.width
    ? [fullLine]
    : [...layout.renderFields(...head), ...layout.renderParagraph(message, 2)];
}

const MAX_ERRORS = 3;

/** The error summary that `inspect` and `timeline` print before their report. */
export function renderPartialNotice(
  layout: TextLayout,
  { file, kind, problems, errors, readToEnd }: Recording,
): string[] {
  if (errors === 0 && kind !== null) return [];
  const shown = problems.filter(({ severity }) => severity === 'error' || errors === 0).slice(0, MAX_ERRORS);
  const heading =
    kind === null
      ? 'This file cannot be shown.'
      : `This picture is partial: the file has ${formatCount(errors, 'error')}${readToEnd ? '' : ', and reading stopped early'}.`;
  return [
    ...layout.renderParagraph(heading).map((line) => layout.chalk.red.bold(line)),
    ...shown.flatMap((problem) => renderProblem(layout, file, problem, true)),
    ...(errors > shown.length
      ? layout.renderNote(`… and ${formatInteger(errors - shown.length)} more; flight validate lists them.`)
      : []),
  ];
}
