import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { Masker } from '../../src/secrets/masker.js';

const image = createHash('shake256', { outputLength: 3e6 }).update('image').digest('base64');

test.each([
  ['on one line', `data:image/png;base64,${image}`],
  ['in lines', image.replace(/.{76}/g, '$&\n')],
  ["with a vendor's prefix in it", `${image.slice(0, 200)}/${'AB'}SK${image.slice(200, 400)}`],
  ['in lines with such a prefix', `${image.slice(0, 170)}/${'AB'}SK${image.slice(200, 400)}`.replace(/.{76}/g, '$&\n')],
])('an image %s holds no credential', (_, text) => {
  expect(Masker.DEFAULT.find(text)).toEqual([]);
});

test('a credential beside an image is still masked', () => {
  const value = image.slice(-41, -1);
  expect(Masker.DEFAULT.maskText(`${image.slice(0, 500)}\napi key ${value}`)).not.toContain(value);
});

test("a vendor's key on the line after an image is still masked", () => {
  const key = `${'AB'}SK${image.slice(1000, 1128)}`;
  expect(Masker.DEFAULT.maskText(`${image.slice(0, 228).replace(/.{76}/g, '$&\n')}${key}\n`)).not.toContain(key);
});
