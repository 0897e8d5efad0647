// The verdicts in the formats that CI systems read. `locate` gives a file's path from the repository's root.

import { PACKAGE_VERSION } from '../../generated/facts.js';
import { PROBLEM_CATALOGUE, type Severity } from '../../problems/catalogue.js';
import { formatAnnotation, SHOWN_ANNOTATIONS } from '../github.js';
import { renderJunitReport, type TestCase } from '../junit.js';
import { countUnlistedProblems, type FileVerdict, formatValidationSummary, type ValidationReport } from './results.js';

export type Locate = (file: string) => string;

/** Command-specific parameters of the CI formats. */
export interface Checker {
  command: string;
  codes: Record<string, { summary: string; severity: Severity }>;
  /** The documentation page for the codes. */
  manual: string;
  summaryLine(validation: ValidationReport): string;
  /** A one-line reason for a file's failure. */
  formatHeadline(verdict: FileVerdict): string;
}

export const VALIDATE: Checker = {
  command: 'validate',
  codes: PROBLEM_CATALOGUE,
  manual: 'docs/problems.md',
  summaryLine: formatValidationSummary,
  formatHeadline: ({ errors, warnings }) => `errors: ${errors}, warnings: ${warnings}`,
};

export function renderValidationGithub(validation: ValidationReport, locate: Locate, checker: Checker): string[] {
  const title = `flight ${checker.command}`;
  const { files, failures, summary } = validation;
  const capped = Math.max(summary.errors + failures.length, summary.warnings) > SHOWN_ANNOTATIONS;
  return [
    ...failures.map((failure) => formatAnnotation('error', { title }, failure)),
    ...files.flatMap(({ file, problems }) =>
      problems.map(({ severity, line, column, code, message }) =>
        formatAnnotation(severity, { file: locate(file), line, col: column, title: code }, message),
      ),
    ),
    ...(capped
      ? [
          formatAnnotation(
            'notice',
            { title },
            `${checker.summaryLine(validation)}. GitHub shows ten of each; the log has the rest.`,
          ),
        ]
      : []),
    checker.summaryLine(validation),
  ];
}

const toSarifUri = (path: string): string => path.toWellFormed().split('/').map(encodeURIComponent).join('/');

/** GitHub rejects a SARIF run with more results. */
const MAX_SARIF_RESULTS = 25_000;

export function buildSarifLog({ files, failures }: ValidationReport, locate: Locate, checker: Checker): object {
  const codes = Object.keys(checker.codes);
  const rules = Object.entries(checker.codes).map(([id, { summary, severity }]) => ({
    id,
    shortDescription: { text: summary },
    fullDescription: { text: summary },
    help: { text: `${summary} See "${id}" in ${checker.manual} of the dotflight package.` },
    defaultConfiguration: { level: severity },
  }));
  const found = files.flatMap(({ file, problems }) =>
    problems.map(({ code, severity, message, pointer, line, column }) => ({
      ruleId: code,
      ruleIndex: codes.indexOf(code),
      level: severity,
      // In a SARIF message, braces mark placeholders and square brackets mark links.
      message: { text: message.replace(/[{}]/g, '$&$&').replace(/[[\]]/g, '\\$&') },
      locations: [
        {
          physicalLocation: {
            artifactLocation: { uri: toSarifUri(locate(file)), uriBaseId: '%SRCROOT%' },
            region: { startLine: line, startColumn: column },
          },
        },
      ],
      properties: { pointer },
    })),
  );
  const worstFirst = ['error', 'warning'].flatMap((severity) => found.filter(({ level }) => level === severity));
  const results = found.length > MAX_SARIF_RESULTS ? worstFirst.slice(0, MAX_SARIF_RESULTS) : found;
  const unlisted = files
    .filter((each) => countUnlistedProblems(each) > 0)
    .map((each) => `${each.file} has ${countUnlistedProblems(each)} more problems than are listed`);
  if (results.length < found.length)
    unlisted.unshift(
      `${found.length - results.length} more results were left out, as GitHub takes ${MAX_SARIF_RESULTS}`,
    );
  const createNotification = (level: string) => (text: string) => ({ level, message: { text } });
  return {
    $schema: 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { name: 'flight', version: PACKAGE_VERSION, rules } },
        invocations: [
          {
            executionSuccessful: failures.length === 0,
            toolExecutionNotifications: [
              ...failures.map(createNotification('error')),
              ...unlisted.map(createNotification('note')),
            ],
          },
        ],
        columnKind: 'utf16CodeUnits',
        results,
      },
    ],
  };
}

/** One test for each file. */
export function renderValidationJunit(
  { files, failures }: ValidationReport,
  locate: Locate,
  checker: Checker,
): string[] {
  const buildTestCase = (verdict: FileVerdict): TestCase => {
    const { file, valid, problems } = verdict;
    const lines = problems.map(
      ({ line, column, severity, code, message }) => `${file}:${line}:${column}  ${severity}  ${code}  ${message}`,
    );
    if (countUnlistedProblems(verdict) > 0) lines.push(`and ${countUnlistedProblems(verdict)} more`);
    const type = (problems.find(({ severity }) => severity === 'error') ?? problems[0])?.code ?? 'invalid';
    const failure = valid ? undefined : { type, message: checker.formatHeadline(verdict) };
    return { name: locate(file), failure, lines };
  };
  return renderJunitReport(checker.command, [
    ...files.map(buildTestCase),
    ...failures.map((error) => ({ name: error, error })),
  ]);
}
