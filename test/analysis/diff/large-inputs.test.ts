import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ValueProvenance } from '../../../src/analysis/values/provenance.js';
import { TIMESTAMP } from '../../../src/analysis/values/timestamps.js';
import { BLOB, splitShaped, UUID as UUID_PATTERN } from '../../../src/analysis/values/words.js';
import { iterateDerivedRecords } from '../../../src/model/derived-records.js';
import { MASK_PATTERN } from '../../../src/secrets/masks.js';

const SHAPED = new RegExp(`(${BLOB}|${MASK_PATTERN}|${UUID_PATTERN}|${TIMESTAMP})`);
const createImage = (seed) => createHash('shake256', { outputLength: 6000 }).update(seed).digest('base64');
const UUID = '3f2b8c1e-9d4a-4b7e-a1c5-6e8f0d2b7a94';

describe('times and ids in a text', () => {
  const buildTemplate = (text) =>
    new ValueProvenance({ start: 0, end: 1 }).buildTemplate(text, { step: { start: 0 }, end: true });

  it('are not looked for inside an image, but still beside it', () => {
    const [a, b] = ['a', 'b'].map((seed) => buildTemplate(`${UUID} data:image/png;base64,${createImage(seed)}`));
    expect(a.words).toEqual([UUID]);
    expect(a.hash).not.toBe(b.hash);
  });

  it('are never missed by the quick check', () => {
    const shaped = [UUID, createImage('a'), '[masked:key#1]', '2026-10-01', '09:30:00', '1790000000'];
    const parts = fc.constantFrom(...shaped, 'Thu, 01 Oct 2026 09:30:00 GMT', ' ', 'word', '7', '-');
    fc.assert(
      fc.property(fc.array(parts, { maxLength: 3 }), (pieces) => {
        const text = pieces.join('');
        expect(splitShaped(text)).toEqual(text.split(SHAPED));
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});

it('counts the tools of servers past the limit, as they come, change and go', () => {
  const createToolListing = (name, ...names) => ({
    kind: 'mcp-listed',
    name,
    tools: names.map((each) => ({ name: each, parameterNodes: 1, truncated: false })),
  });
  const request = { kind: 'request', outcome: 'running', calls: [{ name: 'b199' }] };
  const steps = [
    ...Array.from({ length: 200 }, (_, n) => createToolListing(`s${n}`, `a${n}`, `b${n}`)),
    request,
    createToolListing('s0', 'x'.repeat(300), 'new'),
    { kind: 'mcp-disconnected', name: 's1' },
    request,
    createToolListing('s199'),
    request,
  ];
  const rows = [...iterateDerivedRecords({ steps })].map(({ request: { tools }, omissions }) => [
    tools.slice(0, 2).map(({ name }) => name),
    tools.length,
    omissions.requestTools,
    omissions.oversizedNames,
  ]);
  expect(rows).toEqual([
    [['a0', 'b0'], 128, 272, 0],
    [['new', 'a2'], 128, 270, 1],
    [['new', 'a2'], 128, 269, 1],
  ]);
});
