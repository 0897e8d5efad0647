// Receives a program's OTLP/HTTP traces and logs on loopback, and keeps them in memory, since they are not masked.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { isObject } from '../common/collections.js';
import { decodeExportRequest } from '../formats/otlp/protobuf/decoder.js';
import { SIGNALS, type Signal } from '../formats/otlp/protobuf/messages.js';
import { MAX_VALUE_BYTES } from '../json/bytes.js';
import { PROXY_HOST } from './environment.js';

export interface OtlpReceiver {
  /** The variables that make an OpenTelemetry SDK export to this receiver. */
  env: Record<string, string>;
  /** The exports so far, each a line of OTLP/JSON. */
  lines: string[];
  close(): Promise<void>;
}

/** OpenInference writes several attributes for each message, which exceeds the SDK's default limit of 128. */
const ATTRIBUTE_COUNT_LIMIT = '100000';
/** With the default batch delays of up to 5 seconds, a short program could exit before its first export. */
const BATCH_DELAY_MS = '100';

function buildExporterVariables(baseUrl: string): Record<string, string> {
  const env: Record<string, string> = {
    OTEL_EXPORTER_OTLP_ENDPOINT: baseUrl,
    OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT: ATTRIBUTE_COUNT_LIMIT,
    OTEL_BSP_SCHEDULE_DELAY: BATCH_DELAY_MS,
    OTEL_BLRP_SCHEDULE_DELAY: BATCH_DELAY_MS,
    OTEL_TRACES_SAMPLER: 'always_on',
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/protobuf',
  };
  // A signal's own variables override the general ones, so the user's values must be replaced too.
  for (const signal of Object.keys(SIGNALS)) {
    const name = signal.toUpperCase();
    env[`OTEL_${name}_EXPORTER`] = 'otlp';
    env[`OTEL_EXPORTER_OTLP_${name}_ENDPOINT`] = `${baseUrl}/v1/${signal}`;
    env[`OTEL_EXPORTER_OTLP_${name}_PROTOCOL`] = 'http/protobuf';
  }
  return env;
}

const isJsonRequest = ({ headers }: IncomingMessage): boolean => /json/i.test(headers['content-type'] ?? '');

/** Returns the request as one line of OTLP/JSON. Throws if its body is malformed. */
async function readExportLine(request: IncomingMessage, signal: Signal): Promise<string> {
  const body = await buffer(request);
  const isGzip = request.headers['content-encoding'] === 'gzip';
  const bytes = isGzip ? gunzipSync(body, { maxOutputLength: MAX_VALUE_BYTES }) : body;
  if (!isJsonRequest(request)) return JSON.stringify(await decodeExportRequest(bytes, signal));
  const text = bytes.toString();
  const parsed: unknown = JSON.parse(text);
  if (!isObject(parsed)) throw new Error('expected a JSON object');
  // The original text keeps integers beyond 2^53 exact. In valid JSON, a line break is always whitespace.
  return SIGNALS[signal].resourcesKey in parsed ? text.replace(/[\r\n]/g, '') : '';
}

export async function startOtlpReceiver(onNotice?: (message: string) => void): Promise<OtlpReceiver> {
  const lines: string[] = [];
  // Other local processes and web pages cannot guess this prefix.
  const prefix = `/${randomUUID()}`;
  const server = createServer(async (request, response) => {
    const signal = request.url?.startsWith(`${prefix}/v1/`) && request.url.slice(`${prefix}/v1/`.length);
    if (!signal || request.method !== 'POST') return void response.writeHead(404).end();
    try {
      // Metrics are acknowledged and discarded.
      if (signal === 'traces' || signal === 'logs') lines.push(`${await readExportLine(request, signal)}\n`);
    } catch {
      // A parser's message may quote the body, which can contain a credential.
      onNotice?.(`ignored an OTLP export of ${signal}: its body is incomplete, or is neither protobuf nor JSON`);
      return void response.writeHead(400).end();
    }
    const isJson = isJsonRequest(request);
    response
      .writeHead(200, { 'content-type': `application/${isJson ? 'json' : 'x-protobuf'}` })
      .end(isJson ? '{}' : '');
  });
  await once(server.listen(0, PROXY_HOST), 'listening');
  return {
    env: buildExporterVariables(`http://${PROXY_HOST}:${(server.address() as AddressInfo).port}${prefix}`),
    lines,
    async close() {
      // Lets an export that is in progress finish, but does not wait for a background process that keeps sending.
      const timer = setTimeout(() => server.closeAllConnections(), 1000);
      await once(server.close(), 'close');
      clearTimeout(timer);
    },
  };
}
