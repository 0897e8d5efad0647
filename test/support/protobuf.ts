// Encodes OTLP/JSON values as protobuf, field by field, so that tests control the order and framing.
import protobuf from 'protobufjs';
import { OTLP_MESSAGES } from '../../src/formats/otlp/protobuf/messages.js';

const { root } = protobuf.parse(OTLP_MESSAGES);
const ID_KEYS = ['traceId', 'spanId', 'parentSpanId'];

export function encodeMessage(typeName, message) {
  const type = root.lookupType(typeName);
  const withBinaryIds = JSON.parse(JSON.stringify(message), (key, value) =>
    ID_KEYS.includes(key) && value ? Buffer.from(value, 'hex') : value,
  );
  return Buffer.from(type.encode(type.fromObject(withBinaryIds)).finish());
}

export const encodeTraceRequest = (request) => encodeMessage('ExportTraceServiceRequest', request);

/** Encodes a length-delimited field whose value is the concatenation of `parts`. */
export function encodeField(fieldNumber, ...parts) {
  const value = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.from(
    protobuf.Writer.create()
      .uint32((fieldNumber << 3) | 2)
      .bytes(value)
      .finish(),
  );
}

/** Joins `requests` as the Collector's file exporter does. */
export function joinWithLengthPrefixes(requests) {
  return Buffer.concat(
    requests.flatMap((request) => {
      const prefix = Buffer.alloc(4);
      prefix.writeUInt32BE(request.length);
      return [prefix, request];
    }),
  );
}
