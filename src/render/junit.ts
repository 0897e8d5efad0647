import { escapeXml } from './escape.js';

/** All text is raw, and is escaped here. A test with neither a failure nor an error passed. */
export interface TestCase {
  name: string;
  failure?: { type: string; message: string };
  /** Why the test could not run. */
  error?: string;
  lines?: string[];
}

function renderTestCaseBody({ failure, error, lines = [] }: TestCase): string {
  const text = lines.map(escapeXml).join('\n');
  if (error !== undefined) return `<error message="${escapeXml(error)}"/>`;
  if (failure)
    return `<failure type="${escapeXml(failure.type)}" message="${escapeXml(failure.message)}">${text}</failure>`;
  return text && `<system-out>${text}</system-out>`;
}

/** A JUnit XML report with one suite, named after the command. */
export function renderJunitReport(command: string, tests: TestCase[]): string[] {
  const names = new Set<string>();
  const renderTestCase = (test: TestCase): string => {
    // JUnit consumers drop tests with duplicate names, and escaping or masking can make two names equal.
    let name = escapeXml(test.name);
    for (let copy = 2; names.has(name); copy++) name = `${escapeXml(test.name)} (${copy})`;
    names.add(name);
    const body = renderTestCaseBody(test);
    return `    <testcase classname="flight.${command}" name="${name}" time="0"${body ? `>\n      ${body}\n    </testcase>` : '/>'}`;
  };
  const failures = tests.filter(({ failure }) => failure).length;
  const errors = tests.filter(({ error }) => error !== undefined).length;
  const counts = `name="flight ${command}" tests="${tests.length}" failures="${failures}" errors="${errors}"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${counts}>`,
    `  <testsuite ${counts}>`,
    ...tests.map(renderTestCase),
    '  </testsuite>',
    '</testsuites>',
  ];
}
