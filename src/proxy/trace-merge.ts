// Adds the requests that only a program's trace shows to the recording that the proxy wrote.
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { text as readText } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { getOrInsert, isObject, type JsonObject, sumValues, toArray } from '../common/collections.js';
import { toFileError, wrapFileError } from '../common/errors.js';
import { parseJsonWithBigInts, stringifyWithBigInts } from '../common/exact-json.js';
import type { OpenFile } from '../deserializer/open-file.js';
import { streamSessionText } from '../export/session-text.js';
import { type LoadOptions, loadRecording, useRecording } from '../io/load.js';
import { PROFILES } from '../model/load-profile.js';
import { listRuns, type Recording } from '../model/recording.js';
import { findOwningRequest, type Request } from '../model/steps.js';
import { ConvertedRedactor } from '../redact/converted.js';
import { Masker } from '../secrets/masker.js';
import { isOutputDirectory, replaceFile } from './output-files.js';

type SessionEvent = JsonObject & { type: string; timestamp: number };
type SessionFile = JsonObject & { session: JsonObject & { events: SessionEvent[] } };

export interface TraceMergeOptions extends Pick<LoadOptions, 'secrets'> {
  outputPath: string;
  label?: string;
  onNotice?(message: string): void;
}

/** The program's clock and the proxy's may differ by this much. */
const CLOCK_TOLERANCE_MS = 250;
const GZIP_SUFFIX = /\.gz$/i;

const listMatchKeys = ({ flatHash, totalTokens, model }: Request): unknown[] =>
  [flatHash, totalTokens, model].filter(Boolean);

/** A span describes a proxied request if that started during the span, with the same prompt, usage or model. */
function createProxiedPredicate(proxiedRequests: Request[]): (span: Request) => boolean {
  const startsByKey = new Map<unknown, number[]>();
  for (const request of proxiedRequests)
    for (const key of listMatchKeys(request)) getOrInsert(startsByKey, key, () => []).push(request.start ?? 0);
  return (span) => {
    const earliest = (span.start ?? 0) - CLOCK_TOLERANCE_MS;
    const latest = earliest + (span.durationMs ?? 0) + 2 * CLOCK_TOLERANCE_MS;
    return listMatchKeys(span).some((key) =>
      startsByKey.get(key)?.some((start) => start >= earliest && start <= latest),
    );
  };
}

/** Converts the part of `run` that the proxy did not see to a session. Undefined if it saw every request. */
async function convertUnproxiedSteps(
  run: OpenFile,
  isProxied: (span: Request) => boolean,
): Promise<SessionFile | undefined> {
  const requests = new Set(run.requests.filter((request) => !isProxied(request)));
  if (requests.size === 0) return undefined;
  const isWhole = requests.size === run.requests.length;
  const steps = isWhole ? run.steps : run.steps.filter((step) => requests.has(findOwningRequest(step) as Request));
  const redactor = new ConvertedRedactor(await run.secrets.getMasker());
  return parseJsonWithBigInts(await readText(streamSessionText({ ...run, steps }, redactor))) as SessionFile;
}

/** Each converted session numbers its spans from the start, so merged sessions need distinct prefixes. */
function prefixEventIds(event: SessionEvent, prefix: string): SessionEvent {
  const stored = isObject(event.metadata) && isObject(event.metadata.flight) ? event.metadata.flight : {};
  event.id = `${prefix}${event.id}`;
  for (const holder of [event, stored, ...toArray(stored.messages).filter(isObject)])
    for (const field of ['spanId', 'parentSpanId', 'toolsFrom'])
      if (typeof holder[field] === 'string') holder[field] = prefix + holder[field];
  return event;
}

/** Moves the steps of `others` into `file`, in time order. */
function mergeSessions(file: SessionFile, others: SessionFile[]): void {
  const { session } = file;
  const isStep = ({ type }: SessionEvent): boolean => !type.startsWith('session-');
  const steps: SessionEvent[] = [
    ...session.events.filter(isStep),
    ...others.flatMap((other, index) =>
      other.session.events
        .filter(isStep)
        .map((event) => ({ ...prefixEventIds(event, `trace${index + 1}-`), sessionId: session.id })),
    ),
  ].sort((a, b) => a.timestamp - b.timestamp);
  const [start, end] = ['session-started', 'session-ended'].map((type) =>
    session.events.find((event) => event.type === type),
  );
  if (start) session.startedAt = start.timestamp = Math.min(start.timestamp, steps[0]?.timestamp ?? Infinity);
  if (start && end) {
    file.exportedAt = session.endedAt = end.timestamp = Math.max(end.timestamp, steps.at(-1)?.timestamp ?? 0);
    Object.assign(end, { durationMs: end.timestamp - start.timestamp, totalEvents: steps.length + 2 });
    for (const field of ['totalTokens', 'estimatedCost']) {
      const values = steps
        .map((event) => event.type === 'completion' && event[field])
        .filter((value) => typeof value === 'number');
      if (values.length > 0) end[field] = sumValues(values);
    }
    // The stored duration is that of the first run alone.
    if (isObject(start.metadata) && isObject(start.metadata.flight)) delete start.metadata.flight.durationMs;
  }
  session.events = [start ?? [], steps, end ?? []].flat();
}

function readSession(path: string): SessionFile {
  const bytes = wrapFileError(`read ${path}`, () => readFileSync(path));
  return parseJsonWithBigInts(String(GZIP_SUFFIX.test(path) ? gunzipSync(bytes) : bytes)) as SessionFile;
}

async function writeSession(path: string, file: SessionFile): Promise<void> {
  try {
    mkdirSync(dirname(path), { recursive: true });
    const text = `${stringifyWithBigInts(file, 2)}\n`;
    await replaceFile(path, (tempPath) => writeFileSync(tempPath, GZIP_SUFFIX.test(path) ? gzipSync(text) : text));
  } catch (error) {
    throw toFileError(`write ${path}`, error);
  }
}

/** `recordedPaths` are the proxy's recordings. Returns those, and the path of a new recording if one was needed. */
export async function mergeTrace(
  traceLines: string[],
  recordedPaths: string[],
  options: TraceMergeOptions,
): Promise<string[]> {
  if (traceLines.length === 0) return recordedPaths;
  const { outputPath, onNotice } = options;
  // A recording is masked even with `secrets.show`.
  const secrets = { patterns: options.secrets?.patterns, prefixes: true };
  const label = options.label && Masker.from(secrets).maskText(options.label);
  const loadOptions = { secrets, profile: PROFILES.diff };
  const recordings: Recording[] = [];
  for (const path of recordedPaths) recordings.push(await loadRecording(path, loadOptions));
  const isProxied = createProxiedPredicate(recordings.flatMap(({ requests }) => requests));
  const converted: SessionFile[] = [];
  await useRecording('the OTLP trace', { ...loadOptions, stream: Readable.from(traceLines) }, async (trace) => {
    const problem = trace.problems.find(({ severity }) => severity === 'error');
    if (problem) onNotice?.(`the program's OTLP trace has an error: ${problem.message}`);
    for (const run of listRuns(trace))
      converted.push(...(toArray(await convertUnproxiedSteps(run, isProxied)) as SessionFile[]));
  });
  if (converted.length === 0) return recordedPaths;
  const toDirectory = isOutputDirectory(outputPath);
  // A recording with another label holds the requests of an `x-flight-label` header, so the trace is no part of it.
  const existingPath = recordedPaths.find((path, index) =>
    toDirectory ? recordings[index]?.session?.label === label : path === outputPath,
  );
  const path = existingPath ?? (toDirectory ? join(outputPath, `${randomUUID()}.flight`) : outputPath);
  const file = existingPath ? readSession(existingPath) : (converted.shift() as SessionFile);
  if (converted.length > 0) mergeSessions(file, converted);
  if (label) for (const holder of [file.session, file.session.events[0] as JsonObject]) holder.label = label;
  await writeSession(path, file);
  return existingPath ? recordedPaths : [...recordedPaths, path];
}
