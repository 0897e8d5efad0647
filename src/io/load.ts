import { chooseRun } from '../analysis/runs.js';
import { ContentReader } from '../deserializer/content-reader.js';
import { type DeserializeOptions, Deserializer } from '../deserializer/deserializer.js';
import { ItemReader, runRangeReader } from '../deserializer/item-reader.js';
import { type ChunkTask, type Lookahead, parseChunkAhead } from '../deserializer/lookahead.js';
import type { OpenFile } from '../deserializer/open-file.js';
import type { ContentSource } from '../formats/format.js';
import { PROFILES, resolveProfile } from '../model/load-profile.js';
import { applyRunFilter, type Model, type Recording } from '../model/recording.js';
import type { Request } from '../model/steps.js';
import { type PriceSetting, setCosts } from '../prices/costs.js';
import { Masker } from '../secrets/masker.js';
import { KnownSecrets } from '../secrets/recording/known-secrets.js';
import { NameMasker, takeLabels } from '../secrets/recording/mask-names.js';
import { StreamSecrets } from '../secrets/recording/token-secrets.js';
import { InputFile } from './input-file.js';
import { parseRunAddress } from './run-address.js';
import { MIN_THREADED_BYTES, runJobsInOrder, type WorkerPool } from './threads.js';

export interface LoadOptions extends Omit<DeserializeOptions, 'onRequestEnded'> {
  prices?: PriceSetting;
  /** Read in place of the file, whose path then only names it. */
  stream?: AsyncIterable<Buffer | string>;
  /** Shared by files that are shown together, so that a credential in one is masked in all. Overrides `secrets`. */
  known?: KnownSecrets;
  /** False keeps all the work on the calling thread. */
  threads?: boolean;
  /** A worker pool to reuse across files. */
  sharedThreads?: WorkerPool;
  /** Called with the fraction of the file that has been read, from 0 to 1. */
  onProgress?: (fraction: number) => void;
}

const CHUNK_BYTES = 768 * 1024;
const TYPICAL_GZIP_RATIO = 8;

const chunkPool: Buffer[] = [];

export function estimateDecompressedBytes(size: number, compressed: boolean): number {
  return compressed ? size * TYPICAL_GZIP_RATIO : size;
}

async function pushChunks(source: InputFile, deserializer: Deserializer, options: LoadOptions): Promise<void> {
  const threaded =
    options.threads !== false && estimateDecompressedBytes(source.size, source.compressed) >= MIN_THREADED_BYTES;
  const { secrets } = options;
  const profile = resolveProfile(options);
  let position = 0;
  let ended = false;
  const chunks = runJobsInOrder<ChunkTask, Lookahead | undefined>({
    task: 'lookAhead',
    threaded,
    threads: options.sharedThreads,
    jobsPerWorker: 3,
    backlog: 4,
    runOnMainThread: (job, inTurn) => (inTurn ? undefined : parseChunkAhead(job)),
    async next() {
      if (ended) return undefined;
      const chunk = chunkPool.pop() ?? Buffer.from(new SharedArrayBuffer(CHUNK_BYTES));
      const length = await source.read(position, chunk);
      position += length;
      ended = length < CHUNK_BYTES;
      return { bytes: chunk.subarray(0, length), list: deserializer.currentList, profile, secrets };
    },
  });
  for await (const [{ bytes }, lookahead] of chunks) {
    deserializer.push(bytes as Buffer, lookahead);
    chunkPool.push(Buffer.from(bytes.buffer));
    if (deserializer.splitter.error) break;
    options.onProgress?.(source.progress);
  }
  chunkPool.length = Math.min(chunkPool.length, 1);
}

const needsCosts = ({ profile }: DeserializeOptions): boolean => profile?.steps === true && !profile.withoutCosts;

function* iteratePricedMaskedRuns(
  runs: Iterable<Model>,
  prices: PriceSetting | undefined,
  names: NameMasker,
): Generator<Model> {
  for (const run of runs) {
    setCosts(run, prices);
    names.maskRun(run);
    yield run;
  }
}

async function deserializeInput(
  source: InputFile,
  options: LoadOptions & DeserializeOptions,
  secrets: KnownSecrets,
): Promise<[Recording, ItemReader, ContentSource]> {
  const deserializer = new Deserializer(source.name, options);
  await pushChunks(source, deserializer, options);
  const recording = await runRangeReader(deserializer.finish(source.error), (range) => source.rereadRange(range));
  const items = new ItemReader(deserializer, async (range) => {
    const bytes = await source.rereadRange(range);
    options.onProgress?.(source.progress);
    return bytes;
  });
  secrets.add(items, recording.steps);
  const hasSteps = options.profile?.steps === true;
  if (needsCosts(options)) setCosts(recording, options.prices);
  // Validation alone shows no labels, so it skips the second read that masking them needs.
  const labels = hasSteps ? takeLabels(recording) : [];
  const names = new NameMasker(secrets.base, labels.length > 0 ? await secrets.getMasker(labels) : undefined);
  names.maskRecording(recording);
  if (options.runFilter) applyRunFilter(recording, options.runFilter);
  const { stream } = recording;
  if (stream) stream.runs = iteratePricedMaskedRuns(stream.runs, options.prices, names);
  return [recording, items, deserializer.content as ContentSource];
}

/** Opens the file of `address`. If that names one run, `options` are extended so that the runs are built one at a time. */
async function openAddress(address: string, options: LoadOptions): Promise<[InputFile, LoadOptions, string?]> {
  const { path, runNumber } = parseRunAddress(address);
  const source = await InputFile.open(path, options.stream);
  if (runNumber === undefined) return [source, options];
  const profile = { ...(options.profile ?? PROFILES.validate), conversionSteps: true, runByRun: true };
  return [source, { ...options, profile }, runNumber];
}

/** A file that is no recording is returned whole, so that the caller reports its problems. */
const selectRun = (recording: Recording, runNumber: string | undefined): Recording =>
  runNumber === undefined || recording.kind === null ? recording : chooseRun(recording, runNumber);

/** Reads and checks a file, one run of a file, or standard input for "-", and keeps it open until `close` is called. */
export async function openRecording(address: string, givenOptions: LoadOptions): Promise<OpenFile & { close(): void }> {
  const [source, options, runNumber] = await openAddress(address, givenOptions);
  const secrets = options.known ?? new KnownSecrets(Masker.from(options.secrets));
  const streams =
    options.profile?.tokens === 'all'
      ? { secrets: new StreamSecrets(secrets.base.withCollector(secrets.values)), requests: [] as Request[] }
      : undefined;
  const onRequestEnded = (request: Request): void => {
    streams?.secrets.add(request);
    if (request.tokens || request.ambiguous) streams?.requests.push(request);
  };
  try {
    const [recording, items, content] = await deserializeInput(source, { ...options, onRequestEnded }, secrets);
    streams?.secrets.finish();
    const close = (): void => {
      secrets.remove(items);
      source.close();
    };
    return {
      ...selectRun(recording, runNumber),
      items,
      secrets,
      contents: new ContentReader(items, content, secrets, streams),
      close,
    };
  } catch (error) {
    source.close();
    throw error;
  }
}

export async function useRecording<T>(
  path: string,
  options: LoadOptions,
  callback: (recording: OpenFile) => T | Promise<T>,
): Promise<T> {
  const recording = await openRecording(path, options);
  try {
    return await callback(recording);
  } finally {
    recording.close();
  }
}

/** Loads the model and closes the file, for callers that read no content. */
export async function loadRecording(address: string, givenOptions: LoadOptions = {}): Promise<Recording> {
  const [source, options, runNumber] = await openAddress(address, givenOptions);
  try {
    const [recording] = await deserializeInput(source, options, new KnownSecrets(Masker.from(options.secrets)));
    return selectRun(recording, runNumber);
  } finally {
    source.close();
  }
}

/** Loads a document from memory. Also returns its head, which is the document with empty lists. */
export function loadBytes(
  bytes: Buffer,
  options: DeserializeOptions = {},
  chunkBytes = CHUNK_BYTES,
): Recording & { head: unknown } {
  const deserializer = new Deserializer('', options);
  for (let offset = 0; offset < bytes.length && !deserializer.splitter.error; offset += chunkBytes) {
    deserializer.push(bytes.subarray(offset, offset + chunkBytes));
  }
  const finishing = deserializer.finish();
  let step = finishing.next();
  while (!step.done) step = finishing.next(bytes.subarray(step.value.start, step.value.end));
  if (needsCosts(options)) setCosts(step.value);
  return { ...new NameMasker(Masker.DEFAULT).maskRecording(step.value), head: deserializer.splitter.head };
}
