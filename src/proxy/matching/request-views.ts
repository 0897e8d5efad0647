// The masked forms in which requests are compared.
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { parseIfJson } from '../../json/embedded.js';
import { canonicalizePayload } from '../../model/canonical.js';
import { KnownValues } from '../../secrets/known-values.js';
import { Masker, type SecretSettings } from '../../secrets/masker.js';
import type { ExchangeRequest } from '../exchange.js';

/** A client generates a new boundary for each multipart body. */
const MULTIPART_BOUNDARY = /^(--[ -~]{1,70})\r\n/;

function parseBody(body: Buffer): unknown {
  const boundary = body[0] === 0x2d ? MULTIPART_BOUNDARY.exec(body.toString('latin1', 0, 80))?.[1] : undefined;
  const bytes = boundary ? Buffer.from(body.toString('latin1').replaceAll(boundary, '--'), 'latin1') : body;
  if (isUtf8(bytes)) return parseIfJson(bytes.toString());
  // Unlike a hexadecimal digest, a number cannot be taken for a generated id.
  return { binaryDigest: createHash('sha256').update(bytes).digest().readBigUInt64BE() };
}

export class RequestViews {
  private readonly known = new KnownValues();
  private readonly masker: Masker;

  /** Recordings are masked, so requests are masked whatever `show` is. */
  constructor({ patterns }: SecretSettings = {}) {
    this.masker = Masker.from({ patterns, prefixes: true }).withCollector(this.known).withKnownSecrets(this.known);
  }

  /** Masks `value`, and parses the JSON in its strings. */
  toComparable<T>(value: T): T {
    const knownCount = this.known.size;
    const masked = this.masker.maskValue(value);
    // A secret that was found late may also occur earlier.
    return canonicalizePayload(this.known.size === knownCount ? masked : this.masker.maskValue(value)) as T;
  }

  buildRawView({ provider, method, path, body }: ExchangeRequest): unknown {
    return this.toComparable({ provider, method, path, body: parseBody(body) });
  }
}
