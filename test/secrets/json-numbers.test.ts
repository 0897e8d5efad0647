import { expect, test } from 'vitest';
import { maskBody } from '../../src/proxy/mask-exchange.js';
import { Masker } from '../../src/secrets/masker.js';

const payment = { item: 'book', cvv: 123, card: Number('4242'.repeat(4)), password: Number('918273645') };
const expected = { item: 'book', cvv: '[masked:cvv]', card: '[masked:card-number]', password: '[masked:named-secret]' };
const maskBodyText = (text) => maskBody(Buffer.from(text), Masker.DEFAULT).toString();

test.each([undefined, 2])('a masked number leaves JSON text valid, with an indentation of %s', (indent) => {
  const text = JSON.stringify(payment, null, indent);
  expect(JSON.parse(Masker.DEFAULT.maskText(text))).toEqual(expected);
  const body = JSON.parse(maskBodyText(JSON.stringify({ input: payment, arguments: text })));
  expect([body.input, JSON.parse(body.arguments)]).toEqual([expected, expected]);
});

test('a masked number leaves the arguments in a stream valid', () => {
  const pieces = JSON.stringify(payment).match(/.{1,5}/g);
  const stream = pieces.map((piece) => `data: ${JSON.stringify({ arguments: piece })}`).join('\n\n');
  const events = maskBodyText(stream).split('\n\n');
  expect(JSON.parse(events.map((event) => JSON.parse(event.slice(6)).arguments).join(''))).toEqual(expected);
});

test('a masked number outside JSON is not quoted', () => {
  expect(Masker.DEFAULT.maskText('The "CVV": 123 is on the back.')).toBe('The "CVV": [masked:cvv] is on the back.');
});
