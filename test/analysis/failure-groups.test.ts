import { expect, test } from 'vitest';
import { FailureGroups, getFailureGroupKey } from '../../src/analysis/failure-groups.js';

const createFailure = (detail, fields = {}) => ({
  kind: 'tool-failed',
  subject: 'find',
  reason: null,
  request: 1,
  detail,
  ...fields,
});
const getKey = (detail, fields) => getFailureGroupKey(createFailure(detail, fields));

test.each([
  ['timeout for B-20017', 'timeout for C-9'],
  ['Try again in 239ms. (req_76c8c0697b)', 'Try again in 1.5 seconds. (req_hTqWmZkLpXvB)'],
  ['fine of $4,250.50 is unpaid', 'fine of $7 is unpaid'],
  ['1 book overdue', '12 books overdue'],
  ['locked until 2026-10-01T05:02:14.173Z', 'locked until 2027-01-09 11:00'],
  ['due Mon, 5 Oct 2026 9:00 AM', 'due Friday, 25 December 2026 10:30 PM'],
  ['no member ann@example.com', 'no member bo@example.com'],
  ['GET /books/12 failed', 'GET  /books/0b1e2c3d-aaaa-4bbb-8ccc-dddddddddddd\nfailed'],
])('"%s" and "%s" have one key', (first, second) => {
  expect(getKey(first)).toBe(getKey(second));
});

test.each([
  ['card_declined', 'card_expired'],
  ['GET /books/12 failed', 'GET /members/12 failed'],
  ['shelf 4 missing', 'shelf 4 locked'],
  [`${'at frame\n'.repeat(100)}KeyError`, `${'at frame\n'.repeat(100)}TypeError`],
])('different causes have different keys (%#)', (first, second) => {
  expect(getKey(first)).not.toBe(getKey(second));
});

test.each([{ kind: 'error' }, { subject: 'pay' }, { reason: '429' }])('%o changes the key', (fields) => {
  expect(getKey('down', fields)).not.toBe(getKey('down'));
});

test('groups count failures and runs, and have one example for each run', () => {
  const groups = new FailureGroups();
  groups.add(createFailure('closed', { request: null }), 'a b.flight');
  for (const [run, request] of [
    [1, 2],
    [1, 3],
    [2, 1],
    [3, 1],
    [4, 1],
  ])
    groups.add(createFailure(`timeout ${run}`, { run, request }), 'week.jsonl');
  expect(groups.listGroups()).toMatchObject([
    { count: 5, runCount: 4, message: 'timeout 1', examples: [{ run: 1, request: 2 }, { run: 2 }, { run: 3 }] },
    { count: 1, runCount: 1, command: "flight inspect 'a b.flight'" },
  ]);
});
