// Masks the credentials in the raw parts of an exchange.
import { isUtf8 } from 'node:buffer';
import { groupBy } from '../common/collections.js';
import type { Masker } from '../secrets/masker.js';
import { fitMaskToJson, formatMask } from '../secrets/masks.js';

const CREDENTIAL_PARAMETER = /^(?:(?:api|subscription)[-_]?)?key$|token$|^sig(?:nature)?$/i;
const PRIVATE_HEADER = /auth|cookie|key|organization|project/;
/** Matches the fields in which a stream sends one piece of a longer text. */
export const DELTA_FIELD =
  /"(content|text|delta|partial_json|arguments|thinking|reasoning|reasoning_content|refusal)":\s*"([^"\\]*(?:\\.[^"\\]*)*)"/g;

/** Removes the query parameters that hold a credential. A pagination token identifies a request, so it stays. */
export function removeCredentialParameters(path: string): string {
  const [, pathname = '', query = ''] = /^([^?]*)(?:\?(.*))?$/s.exec(path) ?? [];
  const keptQuery = query
    .split('&')
    .filter((each) => !CREDENTIAL_PARAMETER.test(each.split('=', 1)[0] as string) || /^page/i.test(each))
    .join('&');
  return pathname + (keptQuery && `?${keptQuery}`);
}

export const maskPath = (path: string, masker: Masker): string => masker.maskText(removeCredentialParameters(path));

export const maskHeaders = (headers: Record<string, string>, masker: Masker): Record<string, string> =>
  Object.fromEntries(
    Object.entries(headers).flatMap(([name, value]) =>
      PRIVATE_HEADER.test(name) ? [] : [[name, masker.maskText(value)]],
    ),
  );

/** Masks the credentials in the concatenation of `pieces`. A mask goes into the piece where its credential starts. */
function maskPieces(pieces: string[], masker: Masker): string[] {
  const text = pieces.join('');
  const secrets = masker.find(text);
  let [offset, next] = [0, 0];
  return pieces.map((piece) => {
    const pieceStart = offset;
    offset += piece.length;
    let [masked, from] = ['', 0];
    for (let secret = secrets[next]; secret && secret.start < offset; secret = secrets[++next]) {
      if (secret.start >= pieceStart)
        masked +=
          piece.slice(from, secret.start - pieceStart) +
          fitMaskToJson(formatMask(secret.kind), text, secret.start, secret.end);
      from = secret.end - pieceStart;
      if (secret.end > offset) break;
    }
    return masked + piece.slice(from);
  });
}

/** A stream may split a credential across events, so the pieces of each field are searched together. */
function maskDeltas(text: string, masker: Masker): string {
  const matches = [...text.matchAll(DELTA_FIELD)];
  const replacements = new Map<unknown, string>();
  for (const group of groupBy(matches, ([, field]) => field).values())
    if (group.length > 1)
      maskPieces(
        group.map(([, , piece]) => piece as string),
        masker,
      ).forEach((piece, index) => {
        replacements.set(group[index]?.index, piece);
      });
  return text.replace(
    DELTA_FIELD,
    (match, _field, piece: string, offset: number) =>
      `${match.slice(0, -piece.length - 1)}${replacements.get(offset) ?? piece}"`,
  );
}

/** Returns `body` itself if it holds no credential. */
export function maskBody(body: Buffer, masker: Masker): Buffer {
  // Latin-1 preserves every byte of a binary body, or of a stream that was cut inside a character.
  const encoding = isUtf8(body) ? 'utf8' : 'latin1';
  const text = body.toString(encoding);
  const masked = masker.maskText(/^\s*\{/.test(text) ? text : maskDeltas(text, masker));
  return masked === text ? body : Buffer.from(masked, encoding);
}
