import {
  accessSync,
  closeSync,
  constants,
  fchmodSync,
  fstatSync,
  fsyncSync,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { describeErrorCause, FlightError, getErrorCode, wrapFileError } from '../common/errors.js';
import { STDIN } from '../io/input-file.js';
import { tryStat } from '../io/paths.js';
import { parseRunAddress } from '../io/run-address.js';
import { clearSpinner } from './terminal.js';

export interface Output {
  write(data: string | Buffer): Promise<void>;
  /** Call after the last write. */
  commit(): Promise<void>;
  /** Discards uncommitted output. */
  discard(): void;
}

let isStandardOutputUsed = false;

export const hasWrittenStandardOutput = (): boolean => isStandardOutputUsed;

export function createStreamOutput(stream: NodeJS.WriteStream = process.stdout): Output {
  // Each write's own callback reports its failure.
  stream.on('error', () => {});
  return {
    write: (data) =>
      new Promise((done, reject) => {
        isStandardOutputUsed ||= stream === process.stdout;
        if (stream.isTTY) clearSpinner();
        stream.write(data, (error) => {
          if (!error) done();
          else
            reject(
              getErrorCode(error) === 'EPIPE'
                ? error
                : new FlightError(`cannot write the output: ${describeErrorCause(error)}`),
            );
        });
      }),
    commit: async () => {},
    discard: () => {},
  };
}

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs `cleanup` before a signal ends the process. The returned function runs it and removes the listeners. */
export function registerSignalCleanup(cleanup: () => void): () => void {
  const runCleanup = (): void => {
    for (const signal of SIGNALS) process.off(signal, handleSignal);
    cleanup();
  };
  const handleSignal = (signal: NodeJS.Signals): void => {
    runCleanup();
    process.kill(process.pid, signal);
  };
  for (const signal of SIGNALS) process.on(signal, handleSignal);
  return runCleanup;
}

const MAX_SYMLINK_DEPTH = 40;
const DESCRIPTOR_DIRECTORY = new RegExp(`^/(dev|proc/${process.pid}(/task/\\d+)?)/fd$`);

/** Resolves a path such as /dev/stdout or /dev/fd/3 to its file descriptor, following symlinks. */
export function findDescriptorForPath(path: string): number | undefined {
  try {
    for (let links = 0, next = path; links < MAX_SYMLINK_DEPTH; links++) {
      const directory = realpathSync.native(dirname(next));
      if (DESCRIPTOR_DIRECTORY.test(directory) && /^\d+$/.test(basename(next))) return Number(basename(next));
      next = resolve(directory, readlinkSync(next));
    }
  } catch {
    // The path is not a symlink, so it refers to an ordinary file.
  }
  return undefined;
}

/** A descriptor that the shell did not open may be one of Node's internal pipes, and writing to that crashes it. */
function isInternalPipe(descriptor: number): boolean {
  if (!fstatSync(descriptor).isFIFO()) return false;
  const pipe = getFileIdentity(`/dev/fd/${descriptor}`);
  return readdirSync('/dev/fd')
    .map((name) => `/dev/fd/${name}`)
    .some((end) => getFileIdentity(end) === pipe && (lstatSync(end).mode & constants.S_IWUSR) === 0);
}

/** Opening the path again would empty or replace the log that the descriptor is redirected to. */
function createDescriptorOutput(descriptor: number, operation: string): Output {
  if (descriptor === 1) return createStreamOutput();
  if (descriptor === 2) return createStreamOutput(process.stderr);
  if (wrapFileError(operation, () => isInternalPipe(descriptor)))
    throw new FlightError(`cannot ${operation}: it is not open for output`);
  return {
    write: async (data) => wrapFileError(operation, () => writeFileSync(descriptor, data)),
    commit: async () => {},
    discard: () => {},
  };
}

/** Returns `device:inode`. Uses bigints because Windows file ids exceed the precision of a number. */
function getFileIdentity(path: string): string | undefined {
  try {
    const { dev, ino } = path === STDIN ? fstatSync(0, { bigint: true }) : statSync(path, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    // Opening the path will fail too, and report why.
    return undefined;
  }
}

export function assertNotInputFile(path: string, inputs: string[]): void {
  const target = getFileIdentity(path);
  if (tryStat(path)?.isFile() && inputs.some((input) => getFileIdentity(parseRunAddress(input).path) === target)) {
    throw new FlightError(`${path} is an input, so it will not be overwritten; choose another name for -o`);
  }
}

/** Writes atomically: to a temporary file in the target's directory, which `commit` renames to `path`. */
export async function openFileOutput(path: string): Promise<Output> {
  const operation = `write ${path}`;
  const named = findDescriptorForPath(path);
  if (named !== undefined) return createDescriptorOutput(named, operation);
  const compress = /\.gz$/i.test(path) ? (await import('node:zlib')).gzipSync : undefined;
  const existing = tryStat(path);
  if (existing?.isFile()) {
    // A rename ignores the target's permissions, and root passes any test of access.
    if ((existing.mode & 0o222) === 0) throw new FlightError(`cannot ${operation}: the file is read-only`);
    wrapFileError(operation, () => accessSync(path, constants.W_OK));
  }
  // A device or a pipe must be written to, not replaced.
  const direct = existing !== undefined && !existing.isFile();
  const target = existing?.isFile() ? realpathSync(path) : path;
  const tempPath = direct
    ? path
    : join(dirname(target), `.${basename(target).slice(0, 64)}.${Math.random().toString(36).slice(2)}.tmp`);
  let descriptor: number | undefined;
  const discard = registerSignalCleanup(() => {
    if (descriptor === undefined) return;
    closeSync(descriptor);
    descriptor = undefined;
    if (!direct) rmSync(tempPath, { force: true });
  });
  const opened = wrapFileError(operation, () => openSync(tempPath, direct ? 'w' : 'wx'));
  descriptor = opened;
  if (existing?.isFile()) fchmodSync(opened, existing.mode);
  return {
    async write(data) {
      wrapFileError(operation, () => writeFileSync(opened, compress ? compress(data) : data));
      // Yields to the event loop, so that a pending signal is handled.
      await nextTurn();
    },
    async commit() {
      if (direct) return;
      wrapFileError(operation, () => {
        fsyncSync(opened);
        renameSync(tempPath, target);
      });
    },
    discard,
  };
}
