import { formatCount } from '../../common/text-format.js';
import type { Problem } from '../../problems/catalogue.js';
import { renderProblem } from '../problems.js';
import type { TextLayout } from '../text-layout.js';
import { countUnlistedProblems, type FileVerdict, formatValidationSummary, type ValidationReport } from './results.js';

export function renderFileVerdict(layout: TextLayout, verdict: FileVerdict<Problem>): string[] {
  const lines = verdict.problems.flatMap((problem) => renderProblem(layout, verdict.file, problem, layout.onTerminal));
  const unlisted = countUnlistedProblems(verdict);
  if (unlisted === 0) return lines;
  return [
    ...lines,
    ...layout.renderNote(
      `${layout.escapeText(verdict.file)}: ${formatCount(unlisted, 'more problem')} not listed; --rule CODE=off makes room for others`,
    ),
  ];
}

export function renderValidationSummary(layout: TextLayout, validation: ValidationReport): string[] {
  const { invalid, unreadable, warnings } = validation.summary;
  const applyStyle =
    invalid + unreadable > 0 ? layout.chalk.red : warnings > 0 ? layout.chalk.yellow : layout.chalk.green;
  return layout.renderLine(formatValidationSummary(validation), applyStyle);
}
