import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FragmentIndex, toDataView } from '../../src/secrets/fragments.js';
import { KnownValues } from '../../src/secrets/known-values.js';
import { hasLongWord } from '../../src/secrets/long-words.js';
import { Masker } from '../../src/secrets/masker.js';
import { RecentTexts } from '../../src/secrets/recent-texts.js';
import { mayContainSecret } from '../../src/secrets/rules.js';
import { ShownWords } from '../../src/secrets/shown-words.js';
import { runCli, saveFile } from '../support/cli.js';
import {
  createCompletionEvent,
  createErrorEvent,
  createPrompt,
  createSessionFile,
  createToken,
} from '../support/recordings.js';

const PASSWORD = ['Vq7h', 'Zk3m', 'Xw9t'].join('');
const buildLines = (name, count) => Array.from({ length: count }, (_, line) => `${name} line ${line}\n`).join('');

test('only the end of a prompt that repeats an earlier one is searched', () => {
  const searched = [];
  const texts = new RecentTexts((text) => {
    searched.push(text);
    return [];
  });
  const [first, other] = [buildLines('first', 1000), buildLines('other', 1000)];
  for (const text of [first, other, first]) texts.find(text);
  expect(searched).toEqual([first, other]);
  for (const text of [`${first}added`, `${other.slice(0, 9000)}edited`]) {
    texts.find(text);
    expect(searched.at(-1).length).toBeLessThan(1600);
    expect(searched.at(-1).length).toBeGreaterThan(512);
    expect(text.endsWith(searched.at(-1))).toBe(true);
  }
});

test('a history is masked the same wherever the earlier prompts ended', () => {
  const whole = [
    `DB_PASSWORD: ${PASSWORD}`,
    ['-----BEGIN', `PRIVATE KEY-----\n${`${PASSWORD.repeat(5)}\n`.repeat(40)}-----END PRIVATE KEY-----`].join(' '),
    JSON.stringify({ value: 'plain-word', about: 'so on '.repeat(400), name: 'password' }),
    `the public key is ${PASSWORD}${PASSWORD}`,
  ].join(`\n${buildLines('user:', 90)}`);
  const masker = Masker.DEFAULT.withKnownSecrets(new KnownValues());
  expect(Masker.DEFAULT.find(whole)).toHaveLength(3);
  for (const step of [37, 700])
    for (let end = 0; end < whole.length + step; end += step)
      expect(masker.find(whole.slice(0, end))).toEqual(Masker.DEFAULT.find(whole.slice(0, end)));
});

test('the shortest part of a word is found at any offset', () => {
  const fragments = new FragmentIndex();
  fragments.add('(naïve-99)');
  for (let offset = 0; offset < 12; offset++)
    expect(fragments.findIndex(toDataView(Buffer.from(`${' '.repeat(offset)}naïve-9`)))).toBe(offset);
  expect(fragments.findIndex(toDataView(Buffer.from('a naïve-8 try')))).toBe(-1);
});

test('a plain word that is shown leads to a search only where something could name it a credential', () => {
  const word = 'gpt-4o-mini';
  const words = ShownWords.fromValue([`no model ${word}`]);
  const filler = `${word} key: so on `.repeat(200);
  const matchesPrefilter = (value) => words.mayBeSecretIn(Buffer.from(JSON.stringify(value)), true);
  expect(matchesPrefilter([filler, 'far '.repeat(600), 'password'])).toBe(false);
  for (const named of [
    { password: word },
    { value: word, name: 'API_KEY' },
    { access_token: word },
    ['redis://app', `${word}@db`].join(':'),
    `mysql -p${word}`,
    `https://example.org/?key=${word}`,
  ]) {
    expect(Masker.DEFAULT.maskValue(named)).not.toEqual(named);
    for (let cut = 0; cut < 300; cut++) expect(matchesPrefilter([filler.slice(cut), named, filler])).toBe(true);
  }
});

test('the prefilter passes over the words of the format, but not over names of credentials', () => {
  const matchesPrefilter = (value) => mayContainSecret(JSON.stringify(value, null, 2), true);
  expect(
    matchesPrefilter([createToken(' the'), { usage: { promptTokens: 1 }, maxTokens: 2, to: 'ada@example.org' }]),
  ).toBe(false);
  expect(matchesPrefilter({ value: PASSWORD, name: 'API_TOKEN' })).toBe(true);
  expect(matchesPrefilter({ access_token: PASSWORD.slice(0, 9) })).toBe(true);
  expect(matchesPrefilter(['redis://app', `${PASSWORD}@db`].join(':'))).toBe(true);
});

const splitIntoTokens = (text, spanId) =>
  text.match(/.{1,3}/g).map((each, index) => createToken(each, index, { spanId }));
const history = buildLines('user:', 200);
const PLANTED = {
  'what a prompt adds to its history': [
    createPrompt(`${history}DB_PASSWORD:`),
    createCompletionEvent('ok'),
    createPrompt(`${history}DB_PASSWORD: ${PASSWORD}`),
    createCompletionEvent('ok'),
  ],
  'a stream that was cut off': [createPrompt('hi'), ...splitIntoTokens(`DB_PASSWORD=${PASSWORD}`)],
  'one of two failed streams that take turns': [
    createPrompt('hi', { spanId: 'a' }),
    createPrompt('ho', { spanId: 'b' }),
    ...splitIntoTokens(`DB_PASSWORD=${PASSWORD}`, 'a').flatMap((each, index) => [
      each,
      createToken(' so', index, { spanId: 'b' }),
    ]),
    createErrorEvent('reset', { spanId: 'a' }),
    createErrorEvent('reset', { spanId: 'b' }),
  ],
};

test.each(Object.keys(PLANTED))('a password in %s is masked in the label', (location) => {
  const file = saveFile(createSessionFile(PLANTED[location], { label: `try ${PASSWORD}` }));
  expect(runCli('inspect', file).stdout).toContain('try [masked:named-secret]');
  expect(runCli('stats', file, '--by', 'label', '--format', 'csv').stdout).toContain('try [masked:named-secret]');
});

test('an item that is clean by itself is still masked for known values, patterns and what its blocks spell', () => {
  const blocks = ['DB_PASSWORD:', ' Hunter-77x'].map((text) => ({ type: 'text', text }));
  const file = saveFile(
    createSessionFile([
      createPrompt(`${history}try ${PASSWORD} at acme-7`),
      createToken(blocks),
      createErrorEvent('reset'),
      createPrompt(`DB_PASSWORD=${PASSWORD}`),
      createCompletionEvent('ok'),
    ]),
  );
  expect(runCli('redact', file, '--secrets-only', '--pattern', 'acme-\\d').stdout).toContain(
    'try [masked:named-secret] at [masked:custom]',
  );
  expect(runCli('export', file, '--to', 'otlp', '--content').stdout).toContain('try [masked:named-secret] at acme-7');
  expect(runCli('timeline', file, '--json').stdout).toContain('DB_PASSWORD: [masked:named-secret]');
});

test('an id that is a key of hexadecimal digits and a dash is masked', () => {
  const key = ['fc', '9d41c07be2a85f36'.repeat(2)].join('-');
  const file = saveFile(createSessionFile([createPrompt('hi'), createCompletionEvent('ok')], { id: key }));
  expect(runCli('inspect', file, '--json').json.session.id).toMatch(/^\[masked:/);
});

test('a long word is found wherever a regular expression finds one', () => {
  const piece = fc.oneof(fc.constantFrom(' ', 'é', '東'), fc.stringMatching(/^[\w.+/=:-]{1,9}$/));
  const agrees = fc.property(fc.array(piece, { maxLength: 12 }), (splitIntoTokens) => {
    expect(hasLongWord(splitIntoTokens.join(''))).toBe(/[\w.+/=:-]{16}/.test(splitIntoTokens.join('')));
  });
  fc.assert(agrees, { seed: 1, numRuns: 2000 });
});
