// Decodes OTLP protobuf messages to their OTLP/JSON form.
import { isAscii } from 'node:buffer';
import type { Reader, Type } from 'protobufjs';
import { getOrInsert, isObject, type JsonObject } from '../../../common/collections.js';
import { FlightError } from '../../../common/errors.js';
import { FIELD_1_TAG, FIELD_2_TAG } from './detect.js';
import { OTLP_MESSAGES, SIGNALS, type Signal } from './messages.js';

export interface OtlpDecoder {
  createReader(bytes: Buffer): Reader;
  /** Throws if `bytes` is not a valid message of the type `typeName`. */
  decodeMessage(typeName: string, bytes: Uint8Array): JsonObject;
}

const ID_FIELDS = ['traceId', 'spanId', 'parentSpanId'];
/** The tags of `Span.start_time_unix_nano` and `Span.end_time_unix_nano`. No other signal has them. */
const SPAN_TIME_TAGS = [0x39, 0x41];
const TRACE_ID_BYTES = 16;
const SPAN_ID_BYTES = 8;

/** OTLP/JSON differs from protobuf's JSON mapping in that ids are hexadecimal instead of base64. */
function convertIdsToHex(message: JsonObject): JsonObject {
  for (const field of ID_FIELDS) {
    const id = message[field];
    if (typeof id === 'string') message[field] = Buffer.from(id, 'base64').toString('hex');
  }
  for (const [field, value] of Object.entries(message))
    if (field !== 'attributes' && Array.isArray(value)) value.filter(isObject).forEach(convertIdsToHex);
  return message;
}

async function createDecoder(): Promise<OtlpDecoder> {
  const { parse, Reader } = (await import('protobufjs')).default;
  const { root } = parse(OTLP_MESSAGES);
  const types = new Map<string, Type>();
  return {
    createReader: (bytes) => Reader.create(bytes),
    decodeMessage(typeName, bytes) {
      const type = getOrInsert(types, typeName, () => root.lookupType(typeName));
      return convertIdsToHex(type.toObject(type.decode(bytes), { longs: String, bytes: String, json: true }));
    },
  };
}

let cachedDecoder: Promise<OtlpDecoder> | undefined;

/** Loads the protobuf library on the first call. */
export function loadOtlpDecoder(): Promise<OtlpDecoder> {
  cachedDecoder ??= createDecoder();
  return cachedDecoder;
}

/**
 * The requests of all signals have the same field numbers down to their records, so only a record's wire types identify
 * its signal. Returns `other` for a metric or a profile, and throws if the record in `reader` is malformed.
 */
export function detectRecordSignal(reader: Reader): Signal | 'other' {
  let field1: Uint8Array | undefined;
  let field2: Uint8Array | undefined;
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (SPAN_TIME_TAGS.includes(tag)) return 'traces';
    if (tag === FIELD_1_TAG) field1 = reader.bytes();
    else if (tag === FIELD_2_TAG) field2 = reader.bytes();
    else reader.skipType(tag & 7);
  }
  // Fields 1 and 2 of a log record are numbers.
  if (!field1 && !field2) return 'logs';
  // A span without times is still a span, so that validation reports it. Field 1 of a metric is its ASCII name.
  return field1?.length === TRACE_ID_BYTES && field2?.length === SPAN_ID_BYTES && !isAscii(field1) ? 'traces' : 'other';
}

/**
 * Converts the uncompressed body of an OTLP/HTTP protobuf request to the equivalent OTLP/JSON request. Throws
 * `FlightError` if `bytes` is malformed.
 */
export async function decodeExportRequest(bytes: Uint8Array, signal: Signal = 'traces'): Promise<JsonObject> {
  const decoder = await loadOtlpDecoder();
  const { requestType, resourcesKey } = SIGNALS[signal];
  try {
    return { [resourcesKey]: [], ...decoder.decodeMessage(requestType, bytes) };
  } catch (error) {
    throw new FlightError(`expected an OTLP ${requestType}, found malformed protobuf (${(error as Error).message})`);
  }
}
