/** The kind and offsets of a secret in a text. */
export interface Secret {
  kind: string;
  start: number;
  end: number;
}

/** Sorts `secrets`, and merges those that overlap. */
export function mergeOverlappingSecrets(secrets: Secret[]): Secret[] {
  if (secrets.length < 2) return secrets;
  const result: Secret[] = [];
  for (const secret of secrets.toSorted((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (last && secret.start < last.end) result[result.length - 1] = { ...last, end: Math.max(last.end, secret.end) };
    else result.push(secret);
  }
  return result;
}

export const NAMED_SECRET_KIND = 'named-secret';

/** A word may start after punctuation, whitespace, a colour code, or an escape sequence in doubly encoded text. */
export const WORD_START = String.raw`^|[^A-Za-z0-9]|\[[\d;]{0,20}[mK]|\\[nrt]|\\u[0-9A-Fa-f]{4}|%[0-9A-Fa-f]{2}`;

/** Matches `prefix` at the start of a word, and then `rest`. */
export const compileWordPrefix = (prefix: string, rest = ''): RegExp =>
  new RegExp(`(?:${prefix})(?<=(?:${WORD_START})(?:${prefix}))${rest}`, 'g');
