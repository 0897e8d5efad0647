// Selects the headers that are forwarded, and those that are stored.
import type { IncomingHttpHeaders } from 'node:http';

export const LABEL_HEADER = 'x-flight-label';

const HOP_BY_HOP_HEADER = /^(?:connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|host)$/;
const UNSTORED_HEADER = /^content-(?:length|encoding)$|cookie|authorization|api-?key|(?:access|auth|session)-token/;

export function selectForwardedHeaders(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const connectionOptions = headers.connection?.toLowerCase().split(/\s*,\s*/) ?? [];
  return Object.fromEntries(
    Object.entries(headers).filter(
      ([name]) => !HOP_BY_HOP_HEADER.test(name) && !connectionOptions.includes(name) && name !== LABEL_HEADER,
    ),
  );
}

export function selectStoredHeaders(headers: IncomingHttpHeaders): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).flatMap(([name, value]) => (UNSTORED_HEADER.test(name) ? [] : [[name, String(value)]])),
  );
}

/** Node decodes a header as Latin-1, but some clients send UTF-8. */
export function readLabel(headers: IncomingHttpHeaders): string | undefined {
  const value = headers[LABEL_HEADER];
  if (typeof value !== 'string' || value === '') return undefined;
  const decoded = Buffer.from(value, 'latin1').toString();
  return decoded.includes('\ufffd') ? value : decoded;
}
