import { CHECK_CODES, type Check, type CheckedFile } from '../analysis/check/result.js';
import { groupBy } from '../common/collections.js';
import { formatCount, formatInteger, formatUnreadPaths } from '../common/text-format.js';
import { joinSections, type TextLayout } from './text-layout.js';
import type { Checker } from './validate/ci.js';
import { buildValidation, type ValidationReport } from './validate/results.js';

/** Limit for each rule and failure code, so that repeated failures do not displace others. */
const MAX_FAILURES_PER_CODE = 3;

type Counts = Omit<ValidationReport['summary'], 'errors' | 'warnings'>;

function formatCheckCounts({ files, valid, invalid, unreadable }: Counts, noun: string): string {
  const failed = invalid > 0 ? `, ${formatInteger(invalid)} failed` : '';
  return `${formatCount(files, noun)} checked: ${formatInteger(valid)} passed${failed}${formatUnreadPaths(unreadable)}`;
}

export const CHECK: Checker = {
  command: 'check',
  codes: Object.fromEntries(
    Object.entries(CHECK_CODES).map(([code, summary]) => [code, { summary, severity: 'error' }]),
  ),
  manual: 'docs/check.md',
  summaryLine: ({ summary }) => formatCheckCounts(summary, 'file'),
  formatHeadline: ({ problems }) => problems[0]?.message ?? '',
};

/** Converts a check result to the input of the CI formats, with runs grouped by file. */
export function toValidation({ files, failures }: Check): ValidationReport {
  const verdicts = [...groupBy(files, (each) => each.partOf?.file ?? each).values()].map((runs) => {
    const { file, partOf } = runs[0] as CheckedFile;
    const problems = runs.flatMap((run) =>
      run.failures.map((failure) => ({
        ...failure,
        message: run.partOf ? `${run.file}: ${failure.message}` : failure.message,
        severity: 'error' as const,
      })),
    );
    return { file: partOf?.file ?? file, valid: problems.length === 0, errors: problems.length, warnings: 0, problems };
  });
  return buildValidation(verdicts, failures);
}

function renderCheckedFile(layout: TextLayout, { file, failures }: CheckedFile): string[] {
  const { chalk } = layout;
  const lines = [...groupBy(failures, ({ rule, code }) => `${rule} ${code}`).values()].flatMap((sameCodeFailures) => [
    ...sameCodeFailures.slice(0, MAX_FAILURES_PER_CODE).flatMap(({ message, code, line, column }) => {
      const text = layout.escapeText(code === 'invalid-file' ? `not valid at ${line}:${column}: ${message}` : message);
      return layout.onTerminal ? layout.renderParagraph(text, 2, 2) : [`  ${text}`];
    }),
    ...(sameCodeFailures.length > MAX_FAILURES_PER_CODE
      ? layout.renderLine(
          `  … and ${formatInteger(sameCodeFailures.length - MAX_FAILURES_PER_CODE)} more like it; --json lists them`,
          chalk.dim,
        )
      : []),
  ]);
  return lines.length > 0
    ? [...layout.renderFields(chalk.red('failed'), chalk.bold(layout.escapeText(file))), ...lines]
    : [];
}

export function renderCheckReport(layout: TextLayout, check: Check): string[] {
  const { files, failures } = check;
  const valid = files.filter(({ passed }) => passed).length;
  const counts = { files: files.length, valid, invalid: files.length - valid, unreadable: failures.length };
  const noun = files.some(({ partOf }) => partOf) ? 'run' : 'file';
  return joinSections(
    files.flatMap((file) => renderCheckedFile(layout, file)),
    layout.renderLine(formatCheckCounts(counts, noun), check.passed ? layout.chalk.green : layout.chalk.red),
  );
}
