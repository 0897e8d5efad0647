// Selectors, budgets and durations, each against a second, plainer reading of its grammar.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkBudget, parseBudget } from '../../src/analysis/diff/budgets.js';
import { parseIgnoreRule } from '../../src/analysis/diff/changes.js';
import { parseDuration } from '../../src/common/duration.js';
import { FlightError } from '../../src/common/errors.js';
import { KeepList } from '../../src/redact/keep.js';
import { createRunCountOptions } from '../support/mutations.js';

const RUNS = createRunCountOptions(10);
const joinArbitraries = (pieces, maxLength) =>
  fc.array(fc.constantFrom(...pieces), { maxLength }).map((parts) => parts.join(''));

/** Undefined if the text was refused with a message. Any other error is a crash. */
function tryParse(read) {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof FlightError)) throw error;
  }
}

/** In `pattern`, NUL stands for a `*` that is a whole segment. */
function matchesWildcard(pattern, text) {
  if (pattern === '') return text === '';
  if (pattern[0] === '\0')
    return matchesWildcard(pattern.slice(1), text) || (/^[^.]/.test(text) && matchesWildcard(pattern, text.slice(1)));
  if (pattern[0] === '*')
    return matchesWildcard(pattern.slice(1), text) || (text !== '' && matchesWildcard(pattern, text.slice(1)));
  return pattern[0] === text[0] && matchesWildcard(pattern.slice(1), text.slice(1));
}

function matchesSelector(selector, tool, path) {
  const [parts, keys] = [selector.split(':'), path.split('.')];
  return parts.some(
    (_, colon) =>
      colon > 0 &&
      matchesWildcard(parts.slice(0, colon).join(':'), tool) &&
      keys.some((_, last) =>
        matchesWildcard(
          parts
            .slice(colon)
            .join(':')
            .replace(/(?<=^|\.)\*(?=$|\.)/g, '\0'),
          keys.slice(0, last + 1).join('.'),
        ),
      ),
  );
}

const names = joinArbitraries([...'aaabb..*:\n\\$^+?()[]{}|/- é', '😀', '__proto__'], 4);
// A selector made from the names themselves matches often enough to test both answers.
const selections = fc
  .tuple(names, names, names, fc.array(fc.tuple(fc.nat(9), fc.nat(3), fc.constantFrom('*', '*', '**', '', 'a', '.'))))
  .map(([tool, path, below, edits]) => ({
    tool,
    path: path + below,
    selector: edits
      .slice(0, 3)
      .reduce((text, [at, remove, insert]) => text.slice(0, at) + insert + text.slice(at + remove), `${tool}:${path}`),
  }));

test('--ignore and --keep cover the paths that a selector names, and refuse what is none', { timeout: 0 }, () => {
  fc.assert(
    fc.property(selections, ({ selector, tool, path }) => {
      const expected = selector.includes(':') ? matchesSelector(selector, tool, path) : undefined;
      expect(tryParse(() => parseIgnoreRule(selector)({ kind: 'tool-input', subject: tool, path }))).toBe(expected);
      expect(tryParse(() => new KeepList([selector]).keepsPath(tool, path))).toBe(expected);
      if (expected) expect(parseIgnoreRule(selector)({ kind: 'tool-failed', subject: tool, path })).toBe(false);
    }),
    RUNS,
  );
});

const UNITS = new Map(Object.entries({ ms: 1, s: 1000, m: 60_000, h: 3_600_000 }));
const isDigits = (text) => text !== '' && [...text].every((each) => '0123456789'.includes(each));
const isDecimal = (text) => text.split('.').length <= 2 && text.split('.').every(isDigits);
const toFiniteNumber = (number) => (Number.isFinite(number) ? number : undefined);

function parseReferenceDuration(text) {
  if (isDecimal(text)) return toFiniteNumber(Number(text));
  const pieces = text.split(/([a-z]+)/);
  if (pieces.pop() !== '' || pieces.length === 0) return undefined;
  let total = 0;
  for (let index = 0; index < pieces.length; index += 2)
    total += isDecimal(pieces[index]) ? Number(pieces[index]) * UNITS.get(pieces[index + 1]) : Number.NaN;
  return toFiniteNumber(total);
}

const NUMBERS = ['0', '1', '25', '007', '1.5', '9'.repeat(400)];
const STRAYS = [...'.,-+$%= \n٣eSd', '0x', 'Infinity'];
const amounts = fc.oneof(
  joinArbitraries([...NUMBERS, ...UNITS.keys(), ...STRAYS], 5),
  joinArbitraries(
    NUMBERS.flatMap((number) => [number, ...[...UNITS.keys()].map((unit) => number + unit)]),
    3,
  ),
);

test('a duration is the sum of its parts, or is refused', { timeout: 0 }, () => {
  fc.assert(
    fc.property(amounts, (text) => {
      expect(parseDuration(text)).toBe(parseReferenceDuration(text));
    }),
    RUNS,
  );
});

const METRICS = ['cost', 'tokens', 'duration', 'requests'];

function parseReferenceBudget(text) {
  const [metric, written, ...more] = text.split('=');
  if (!METRICS.includes(metric) || written === undefined || more.length > 0) return undefined;
  const percent = written.endsWith('%');
  const amount = written.slice('+$'.includes(written[0]) ? 1 : 0, percent ? -1 : undefined);
  const number = isDigits(amount.replace('.', '')) ? toFiniteNumber(Number(amount)) : undefined;
  const limit = metric === 'duration' && !percent ? parseReferenceDuration(amount) : number;
  return limit === undefined ? undefined : { metric, limit, percent };
}

const budgets = fc
  .tuple(
    fc.constantFrom(...METRICS, 'constructor', 'Cost', ''),
    fc.constantFrom('=', '=', '=', '=+', '=$', ''),
    amounts,
    fc.constantFrom('', '%'),
  )
  .map((parts) => parts.join(''));

const buildMetrics = (metric) => ({
  totals: { cost: metric, totalTokens: metric, durationMs: metric, requests: metric },
  gaps: { requestsLackingCost: 0, requestsLackingUsage: 0, requestsLackingPrice: 0, requestsLackingText: 0 },
});

test('a budget is read as written, and fails just the runs that are over it', { timeout: 0 }, () => {
  fc.assert(
    fc.property(budgets, fc.nat(200), fc.nat(400), (text, before, after) => {
      const budget = tryParse(() => parseBudget(text));
      expect(budget).toEqual(parseReferenceBudget(text));
      if (!budget) return;
      const within = budget.percent ? 100 * (after - before) <= before * budget.limit : after <= budget.limit;
      expect(checkBudget(budget, buildMetrics(before), buildMetrics(after)).passed).toBe(within);
    }),
    RUNS,
  );
});
