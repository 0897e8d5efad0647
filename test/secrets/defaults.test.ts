import { expect, test } from 'vitest';
import { parseToolPath } from '../../src/common/tool-path.js';
import { findHttpStatus, getClientErrorStatus } from '../../src/redact/http-status.js';
import { Masker } from '../../src/secrets/masker.js';
import { parseSecretPattern } from '../../src/secrets/pattern.js';

const cardNumber = '4242'.repeat(4);
const key = ['q7Zk', 'x9Vb2', 'Lm4Tq8', 'Wd3Rj6'].join('');

test.each([
  [
    { number: cardNumber, cvv: 123, cardPin: '0042' },
    { number: '[masked:card-number]', cvv: '[masked:cvv]', cardPin: '[masked:pin]' },
  ],
  [
    `Use ${'4242 '.repeat(4)}with CVC 123. My PIN is 9876.`,
    'Use [masked:card-number] with CVC [masked:cvv]. My PIN is [masked:pin].',
  ],
  [`DEVOPS_PAT=${key}`, 'DEVOPS_PAT=[masked:named-secret]'],
  [
    { key: 'api-key', value: { arrayValue: { values: [{ stringValue: key }] } } },
    { key: 'api-key', value: { arrayValue: { values: [{ stringValue: '[masked:named-secret]' }] } } },
  ],
])('masks credential %#', (value, expected) => expect(Masker.DEFAULT.maskValue(value)).toEqual(expected));

test.each([{ spanId: cardNumber, pin: 13, pincode: '560001' }, `0.${cardNumber}`, 'spin 1200', `Ask Pat about ${key}`])(
  'does not mask %j',
  (value) => expect(Masker.DEFAULT.maskValue(value)).toEqual(value),
);

test.each([
  ['*:items.*.sku', 'items.0.sku', true],
  ['*:items.*.sku', 'items.0.buyer.sku', false],
  ['*:*note', 'items.0.note', true],
  ['*:*', '', true],
])('selector %s on path %s is %s', (selector, path, expected) =>
  expect(parseToolPath(selector)?.('order', path)).toBe(expected),
);

test('rejects a pattern that backtracks exponentially', () => {
  expect(() => parseSecretPattern('(\\w+\\s?)+=')).toThrow('(\\w+\\s?)+=');
  expect(() => Masker.from({ patterns: [/(x+)+y/] }).maskText('x'.repeat(300))).toThrow('(x+)+y');
});

test('reads the status of provider client errors', () => {
  expect(getClientErrorStatus('BadRequestError', '400 max_tokens is too large')).toBe(400);
  expect(getClientErrorStatus('Error', '404 Main Street')).toBeUndefined();
  expect(findHttpStatus('{"error":{"message":"no upstream","code":503,"status":"Service Unavailable"}}')).toBe(503);
});
