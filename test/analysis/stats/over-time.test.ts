import { expect, test } from 'vitest';
import { computeMetrics } from '../../../src/analysis/stats/file-metrics.js';
import { computeTimeSeries } from '../../../src/analysis/stats/over-time.js';
import { createCompletionEvent, createPrompt, createSessionFile, loadDocument } from '../../support/recordings.js';

const runAt = (time) => {
  const [request] = loadDocument(createSessionFile([createPrompt(), createCompletionEvent()])).requests;
  return {
    ...computeMetrics(loadDocument(createSessionFile([]))),
    requests: [{ ...request, start: Date.parse(time) }],
  };
};

test.each([
  ['2026-10-01T10:02:30Z', '2026-10-01T11:00Z', [1, 'minute'], '2026-10-01T10:02Z', 59],
  ['2026-10-01T10:30Z', '2026-10-02T10:30Z', [1, 'hour'], '2026-10-01T10:00Z', 25],
  ['2026-10-01T23:59Z', '2026-10-21T00:00Z', [1, 'day'], '2026-10-01', 21],
  ['2026-01-01', '2026-12-31', [1, 'week'], '2025-12-29', 53],
  ['2024-02-29', '2026-03-01', [1, 'month'], '2024-02-01', 26],
  ['1970-01-01', '2126-06-01', [3, 'year'], '1970-01-01', 53],
])('from %s to %s, intervals are %j', (first, last, length, start, count) => {
  const found = computeTimeSeries([runAt(last), runAt(first)]);
  expect(found.length).toEqual(length);
  expect(found.intervals[0].start).toBe(Date.parse(start));
  expect(found.intervals.map(({ totals }) => totals.requests)).toEqual([1, ...Array(count - 2).fill(0), 1]);
});

test('without requests there are no intervals', () => {
  expect(computeTimeSeries([computeMetrics(loadDocument(createSessionFile([])))])).toBeUndefined();
});
