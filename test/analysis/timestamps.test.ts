import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hasCommonOffset, relateToClock } from '../../src/analysis/values/clock.js';
import { parseTimestamp, TIMESTAMP } from '../../src/analysis/values/timestamps.js';
import { splitShaped } from '../../src/analysis/values/words.js';

const formatLocal = (locale, options) => (date) => date.toLocaleString(locale, { timeZone: 'UTC', ...options });
const FORMATS = {
  ISO: (date) => date.toISOString(),
  HTTP: (date) => date.toUTCString(),
  'Date.toString': (date) => date.toString(),
  'Date.toDateString': (date) => date.toUTCString().replace(/(\w+), (\d+) (\w+) (\d+).*/, '$1 $3 $2 $4'),
  'the date command': (date) => date.toUTCString().replace(/(\w+), (\d+) (\w+) (\d+) (\S+) GMT/, '$1 $3 $2 $5 UTC $4'),
  'compact date': (date) => date.toISOString().slice(0, 10).replaceAll('-', ''),
  'compact time': (date) => date.toISOString().replace(/[-:]|\.\d+/g, ''),
  'file name': (date) => date.toISOString().replace(/[:.]/g, '-'),
  'epoch of yesterday': (date) => String(Math.floor(date / 86_400_000 - 1) * 86_400),
  ...Object.fromEntries(
    ['en-US', 'en-GB', 'de-DE', 'fr-FR', 'ja-JP', 'sv-SE', 'nl-NL'].map((locale) => [locale, formatLocal(locale)]),
  ),
  'en-US in another zone': formatLocal('en-US', { timeZone: 'Asia/Kolkata' }),
  'en-US short': formatLocal('en-US', { dateStyle: 'short', timeStyle: 'short' }),
  'en-US full': formatLocal('en-US', { dateStyle: 'full', timeStyle: 'long' }),
  'en-GB full': formatLocal('en-GB', { dateStyle: 'full' }),
  'zh-CN long': formatLocal('zh-CN', { dateStyle: 'long' }),
};

const relateAt = (word, start) => relateToClock(word, { start, end: start + 5000 }, { start, end: start });

test.each(Object.entries(FORMATS))('%s is one word, and follows the clock', (_, formatDate) => {
  const startTime = fc.noBias(fc.integer({ min: Date.UTC(2026, 0), max: Date.UTC(2028, 0) }));
  const property = fc.property(startTime, startTime, (...starts) => {
    const [first, second] = starts.map((start) => {
      const word = formatDate(new Date(start));
      expect(splitShaped(`Now: ${word}. Go`)).toEqual(['Now: ', word, '. Go']);
      return relateAt(word, start);
    });
    expect(hasCommonOffset(first, second)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test.each(['20261301', '2026-02-30', '31/31/2026', '1.2.3', 'order_20261001x'])('%s is not a timestamp', (word) => {
  expect(parseTimestamp(word)).toBeUndefined();
});

test('any text of date fragments splits without loss, and gives finite offsets', () => {
  const fragment = fc.constantFrom(...'2026|10|1|01|-|/|.|:| |,|T|Z|Oct|Thu|PM|+|GMT|20261001|14:13'.split('|'));
  const property = fc.property(fc.array(fragment, { maxLength: 30 }), (fragments) => {
    const pieces = splitShaped(fragments.join(''));
    expect(pieces.join('')).toBe(fragments.join(''));
    for (const piece of pieces) expect(String(relateAt(piece, Date.UTC(2026, 9))?.offsets)).not.toMatch(/NaN|Infinity/);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test('the prefilter loses no timestamp', () => {
  const unfiltered = new RegExp(`(${TIMESTAMP})`);
  const words = ['2026', '26', '10', '1', '03rd', '20261001', 'Oct', 'October', 'Sept.', 'Thu', 'PM'];
  const fields = fc.tuple(fc.constantFrom(...words), fc.constantFrom(...'-/._: T年月', ', ', '. ', '  '));
  fc.assert(
    fc.property(fc.array(fields, { minLength: 2, maxLength: 5 }), (pairs) => {
      const text = pairs.flat().join('');
      expect(splitShaped(text)).toEqual(text.split(unfiltered));
    }),
    { numRuns: 5000 },
  );
});
