import { sumValues } from '../../common/collections.js';
import { formatCount, formatInteger, formatUnreadPaths } from '../../common/text-format.js';
import type { Problem } from '../../problems/catalogue.js';

/** A problem, or a failure of `flight check`, which has codes of its own. */
type Listed = Omit<Problem, 'code'> & { code: string };

export interface FileVerdict<P extends Listed = Listed> {
  file: string;
  valid: boolean;
  errors: number;
  warnings: number;
  problems: P[];
}

export interface ValidationReport {
  files: FileVerdict[];
  summary: { files: number; valid: number; invalid: number; unreadable: number; errors: number; warnings: number };
  /** One error message for each unreadable path. */
  failures: string[];
}

export function buildValidation(files: FileVerdict[], failures: string[]): ValidationReport {
  const valid = files.filter((file) => file.valid).length;
  const sumField = (field: 'errors' | 'warnings'): number => sumValues(files.map((file) => file[field]));
  const summary = {
    files: files.length,
    valid,
    invalid: files.length - valid,
    unreadable: failures.length,
    errors: sumField('errors'),
    warnings: sumField('warnings'),
  };
  return { files, summary, failures };
}

export function formatValidationSummary({ summary }: ValidationReport): string {
  const { files, valid, invalid, unreadable, errors, warnings } = summary;
  const verdicts = [`${formatInteger(valid)} valid`, invalid > 0 && `${formatInteger(invalid)} invalid`]
    .filter(Boolean)
    .join(', ');
  const counts = errors + warnings > 0 ? ` (${formatCount(errors, 'error')}, ${formatCount(warnings, 'warning')})` : '';
  return `${formatCount(files, 'file')} checked: ${verdicts}${counts}${formatUnreadPaths(unreadable)}`;
}

export function countUnlistedProblems({ errors, warnings, problems }: FileVerdict): number {
  return errors + warnings - problems.length;
}
