import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Masker } from '../../src/secrets/masker.js';
import { CREDENTIALS } from '../support/credentials.js';
import { createRunCountOptions } from '../support/mutations.js';

const RUNS = createRunCountOptions(10);
const masker = Masker.DEFAULT;

/** The syntax and the words that the rules look for. */
const PIECES = [
  ...' \n\t"\'\\{}[]()<>:=,;&?@/.-_*$é',
  ...['\r\n', '\\n', '\\"', '": "', '{"', '"}', '://', '...', '😀', '\ud83d', '\u001b[0m'],
  ...['password', 'API_KEY', 'token', 'secret', 'Cookie', 'Bearer ', 'name', 'value', 'curl -u ', 'mysql -p'],
  ...['sk-', 'eyJ', '-----BEGIN ', 'example', 'the ', '1234', 'w8Kd3Vn6Ty1Bc5Hm'],
];
const joinArbitraries = (pieces) => fc.array(pieces, { maxLength: 10 }).map((parts) => parts.join(''));
const piece = fc.noBias(fc.constantFrom(...PIECES));
const credential = fc.noBias(fc.constantFrom(...CREDENTIALS));
const noise = joinArbitraries(piece);
const apart = credential.map(({ text }) => ` ${text}\n`);
const soup = joinArbitraries(fc.oneof({ arbitrary: piece, weight: 6 }, { arbitrary: apart, weight: 1 }));

test('masking keeps the lines of any text, and a second pass finds nothing', { timeout: 0 }, () => {
  fc.assert(
    fc.property(soup, (text) => {
      const masked = masker.maskText(text);
      expect(masked.split('\n').length).toBe(text.split('\n').length);
      expect(masker.maskText(masked)).toBe(masked);
    }),
    RUNS,
  );
});

const edges = fc.constantFrom(['\n', '\n'], ['\r\n', '\r\n'], [' ', ' '], ['\t', '\n']);
const HOLDERS = {
  text: (text) => text,
  'JSON in a text': (text) => JSON.stringify({ note: text }),
  lines: (text) => text.split('\n'),
  key: (text) => ({ [text]: 1 }),
};
const holders = fc.constantFrom(...Object.keys(HOLDERS));

test('a credential is masked whatever stands around it', { timeout: 0 }, () => {
  fc.assert(
    fc.property(noise, credential, noise, edges, holders, (before, { text, secret }, after, [open, close], holder) => {
      const masked = masker.maskValue(HOLDERS[holder](before + open + text + close + after));
      expect(JSON.stringify(masked).includes(secret.slice(-8))).toBe(false);
    }),
    RUNS,
  );
});

test('a private key in a list of lines is masked, also where a name assigns its first line', () => {
  const { text, secret } = CREDENTIALS.find(({ kind }) => kind === 'private-key');
  const masked = masker.maskValue(`password= ${text}`.split('\n'));
  expect(masked.join('')).not.toContain(secret.slice(-8));
  expect(masked).toHaveLength(text.split('\n').length);
});

test.each([
  'secret=>Bearer name',
  'secret:_://://@',
  'API_KEY": "mysql -p?password',
  `Cookie mysql -p{${['w8Kd3Vn6', 'Ty1Bc5Hm'].join('')}}`,
  `password mysql -p${['w8Kd3Vn6', 'Ty1Bc5Hm'].join('')} -p/`,
  `sshpass -p${['w8Kd3Vn6', 'Ty1Bc5Hm'].join('')} ssh -p 22 host`,
])('%s is masked once, and then stays', (text) => {
  const masked = masker.maskText(text);
  expect(masked).toContain('[masked:');
  expect(masker.maskText(masked)).toBe(masked);
});

test('a random value beside an earlier mask is still masked', () => {
  const value = ['w8Kd3Vn6', 'Ty1Bc5Hm'].join('');
  expect(masker.maskText(`password="${value} [masked:jwt]"`)).not.toContain(value);
});

test.each([
  ['mysql -p', 'пароль', ''],
  ['mysql -pwrong -u root -p', 'swordfish', ''],
  ['mysql -p', '!@#%^&*!', ''],
  ['password: ', 'ADMIN!@#', ''],
  ['password="', ['hunter', '22'].join(''), '[masked:jwt]"'],
  ['password="', 'swordfish', ' [masked:jwt]"'],
  ['password="', 'swordfish', ' <3 cats>"'],
])('a password that does not look random is masked: %s%s%s', (before, password, after) => {
  expect(masker.maskText(before + password + after)).not.toContain(password);
});
