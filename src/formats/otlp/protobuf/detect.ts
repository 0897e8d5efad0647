// Recognises OTLP protobuf from the first bytes of a file, without loading the protobuf library.

/** `length-prefixed` is the format of the Collector's file exporter. `plain` is one or more concatenated requests. */
export type ProtobufFraming = 'plain' | 'length-prefixed';

export const DETECTION_BYTES = 1024;
/** The size of the big-endian length before each request in a length-prefixed file. */
export const LENGTH_PREFIX_BYTES = 4;

/** The tags of the length-delimited fields 1 and 2. */
export const FIELD_1_TAG = 0x0a;
export const FIELD_2_TAG = 0x12;

/** A request starts with field 1, whose value starts with field 1 or 2. */
function startsWithRequest(bytes: Buffer): boolean {
  let index = 1;
  while ((bytes[index] ?? 0) >= 0x80) index++;
  return bytes[0] === FIELD_1_TAG && (bytes[index + 1] === FIELD_1_TAG || bytes[index + 1] === FIELD_2_TAG);
}

/** Returns undefined unless `beginning` is the start of OTLP protobuf. */
export function detectProtobufFraming(beginning: Buffer): ProtobufFraming | undefined {
  const isPlain = startsWithRequest(beginning);
  if (!isPlain && !startsWithRequest(beginning.subarray(LENGTH_PREFIX_BYTES))) return undefined;
  // `FIELD_1_TAG` is also a line feed, so JSON is ruled out by a control character that JSON text cannot contain.
  if (!beginning.some((byte) => byte < 0x09 || byte === FIELD_2_TAG)) return undefined;
  return isPlain ? 'plain' : 'length-prefixed';
}
