// JSON.parse rounds integers beyond 2^53, such as the 64-bit ids in a tool's output. Here they become bigints.

/**
 * Prefix that marks a string as an encoded bigint. The NUL and the random number prevent collisions with recorded text.
 */
const BIGINT_TAG = `\0${Math.random()}:`;
const SERIALIZED_BIGINT_TAG = JSON.stringify(BIGINT_TAG).slice(0, -1);

export function hasBigInteger(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (typeof value !== 'object' || value === null) return false;
  if (Array.isArray(value)) return value.some(hasBigInteger);
  for (const key in value) if (hasBigInteger((value as Record<string, unknown>)[key])) return true;
  return false;
}

/** Parses valid JSON, giving a bigint for each long integer. */
export function parseJsonWithBigInts(json: string): unknown {
  let inString = false;
  const tagged = json.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') inString = !inString;
    return !inString && /^-?\d{16,400}$/.test(token) && !Number.isSafeInteger(Number(token))
      ? `${SERIALIZED_BIGINT_TAG}${token}"`
      : token;
  });
  return JSON.parse(tagged, (_, value) =>
    typeof value === 'string' && value.startsWith(BIGINT_TAG) ? BigInt(value.slice(BIGINT_TAG.length)) : value,
  );
}

/**
 * JSON.stringify with bigint support. It tries the native call first, so that values without a bigint are no slower.
 */
export function stringifyWithBigInts(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, null, indent);
  } catch {
    const tagged = JSON.stringify(value, (_, each) => (typeof each === 'bigint' ? BIGINT_TAG + each : each), indent);
    const [first, ...rest] = tagged.split(SERIALIZED_BIGINT_TAG);
    return first + rest.map((part) => part.replace('"', '')).join('');
  }
}
