// Recognises the files of other tracing tools, so that the error says what the file is and how to get a readable one.
import { isObject, type JsonObject } from '../common/collections.js';

interface ForeignFormat {
  description: string;
  remedy: string;
  /** Tests a document, or the first item of its list. */
  matches(value: JsonObject): boolean;
}

const hasKeys = (value: unknown, ...keys: string[]): boolean => isObject(value) && keys.every((key) => key in value);

const EXPORT_OTLP =
  "send the application's spans to an OpenTelemetry Collector with a file exporter, and read that file";

/** The first format that matches is used. */
const FOREIGN_FORMATS: ForeignFormat[] = [
  {
    description: 'a Langfuse export',
    remedy: EXPORT_OTLP,
    matches: (value) =>
      hasKeys(value, 'trace', 'observations') ||
      hasKeys(value, 'traceId', 'type', 'startTime') ||
      (hasKeys(value, 'id', 'timestamp') && ['observations', 'htmlPath', 'bookmarked'].some((key) => key in value)),
  },
  {
    description: 'a Phoenix export',
    remedy: EXPORT_OTLP,
    matches: (value) => 'context.span_id' in value || ('span_kind' in value && hasKeys(value.context, 'span_id')),
  },
  {
    description: "spans from Python's ConsoleSpanExporter",
    remedy: 'use OTLPSpanExporter and an OpenTelemetry Collector with a file exporter instead',
    matches: (value) => 'start_time' in value && hasKeys(value.context, 'trace_id', 'span_id'),
  },
  { description: 'a LangSmith export', remedy: EXPORT_OTLP, matches: (value) => hasKeys(value, 'run_type', 'inputs') },
  {
    description: 'Zipkin spans',
    remedy: EXPORT_OTLP,
    matches: (value) => hasKeys(value, 'traceId', 'id', 'localEndpoint'),
  },
  {
    description: 'OTLP with snake_case field names',
    remedy: 'write them in lowerCamelCase, such as "resourceSpans", or save the request as protobuf',
    matches: (value) => 'resource_spans' in value,
  },
  {
    description: 'a Jaeger trace outside a list',
    remedy: 'wrap it as {"data": [...]}',
    matches: (value) => hasKeys(value, 'traceID', 'spans'),
  },
];

/** Returns the description and remedy for the first of `samples` that is of a foreign format. */
export function describeForeignJson(samples: unknown[]): string | undefined {
  const format = FOREIGN_FORMATS.find(({ matches }) => samples.filter(isObject).some(matches));
  return format && `${format.description}; ${format.remedy}`;
}

const ZSTD_MAGIC = Buffer.of(0x28, 0xb5, 0x2f, 0xfd);

/** The Collector compresses either the whole file, or each request after its 4-byte length prefix. */
export function describeForeignBytes(beginning: Buffer): string | undefined {
  return [0, 4].includes(beginning.indexOf(ZSTD_MAGIC))
    ? 'zstd data; decompress it, or remove "compression" from the Collector\'s file exporter'
    : undefined;
}
