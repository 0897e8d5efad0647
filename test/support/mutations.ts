// Mutations for fuzz tests, of the bytes of a file and of the structure of a JSON value.
import fc from 'fast-check';

const INSERTS = [...'{}[]",:\\ \n0-e.tn/\0é', '},{', '"sessionId"', '"traceId"', '\\u12', 'null', '1e999'].map((text) =>
  Buffer.from(text),
);
const EMPTY_BUFFER = Buffer.alloc(0);
const location = fc.noBias(fc.nat({ max: 20_000 }));

/** One of the samples with a few bytes changed, a stretch cut out, or a piece of a donor spliced in. */
export function mutateBytes(samples, donors = samples, at = location) {
  const edit = fc.oneof(
    fc.record({ at, remove: fc.nat(3), insert: fc.constantFrom(EMPTY_BUFFER, ...INSERTS) }),
    fc.record({ at, remove: fc.constant(1), insert: fc.nat(255).map((byte) => Buffer.of(byte)) }),
    fc.record({ at, remove: fc.nat(20_000), insert: fc.constant(EMPTY_BUFFER) }),
    fc.record({
      at,
      remove: fc.nat(400),
      insert: fc
        .tuple(fc.constantFrom(...donors), fc.nat(3000), fc.nat(400))
        .map(([from, at, length]) => from.subarray(at % from.length).subarray(0, length)),
    }),
  );
  return fc.tuple(fc.constantFrom(...samples), fc.array(edit, { minLength: 1, maxLength: 3 })).map(([sample, edits]) =>
    edits.reduce((old, { at, remove, insert }) => {
      const start = at % (old.length + 1);
      return Buffer.concat([old.subarray(0, start), insert, old.subarray(start + remove)]);
    }, sample),
  );
}

/** What JSON.parse makes of the bytes, or undefined if they are not JSON in UTF-8. */
export function tryParseJson(bytes) {
  try {
    return { value: JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes)) };
  } catch {
    return undefined;
  }
}

const EDGE_CASE_VALUES = [
  ...[null, true, 0, -1, 0.5, 2, 1e21, 1e308, 2 ** 53],
  ...['', ' ', '0', '-5', '1e999', 'NaN', '9'.repeat(30), '9'.repeat(400), '__proto__', 'constructor', '\ud83d'],
  ...[[], [null], [[]], [{}], {}, { toString: 1 }, { intValue: '-1' }, { doubleValue: 'Infinity' }, { stringValue: 7 }],
  ...[{ arrayValue: { values: [{}] } }, { kvlistValue: { values: [{ key: 'role' }] } }],
];

export const structureMutations = fc.array(
  fc.record({
    at: location,
    from: location,
    how: fc.noBias(fc.constantFrom('replace', 'replace', 'remove', 'repeat', 'copy', 'copy its like', 'rename')),
    odd: fc.noBias(fc.constantFrom(...EDGE_CASE_VALUES)),
  }),
  { minLength: 1, maxLength: 3 },
);

function listLocations(parent, found = []) {
  if (typeof parent !== 'object' || parent === null) return found;
  for (const key of Object.keys(parent)) {
    found.push([parent, key]);
    listLocations(parent[key], found);
  }
  return found;
}

const cloneJson = (value) => JSON.parse(JSON.stringify(value));

function applyMutation(root, edit) {
  const { at, from, how, odd } = edit;
  const locations = listLocations(root);
  if (locations.length === 0) return root;
  const [parent, key] = locations[at % locations.length];
  const donors = how === 'copy its like' ? locations.filter(([, name]) => name === key) : locations;
  const [donor, donorKey] = donors[from % donors.length];
  const value = parent[key];
  const inner = typeof value === 'string' && /^[[{]./.test(value) && tryParseJson(Buffer.from(value));
  // Traces hold their messages as JSON within a string.
  if (inner) parent[key] = JSON.stringify(applyMutation(inner.value, { ...edit, at: from }));
  else if (how === 'replace') parent[key] = cloneJson(odd);
  else if (how.startsWith('copy')) parent[key] = cloneJson(donor[donorKey]);
  else if (Array.isArray(parent)) parent.splice(Number(key), 1, ...(how === 'repeat' ? [value, cloneJson(value)] : []));
  else {
    if (how !== 'repeat') delete parent[key];
    if (how !== 'remove') parent[donorKey] = cloneJson(value);
  }
  return root;
}

/** A copy of a JSON value in which members were replaced, removed, repeated or moved. */
export const mutateStructure = (value, edits) => edits.reduce(applyMutation, cloneJson(value));

/** Returns fast-check options that multiply `numRuns` by `factor`. */
export const createRunCountOptions = (factor) => ({ numRuns: factor * fc.readConfigureGlobal().numRuns });
