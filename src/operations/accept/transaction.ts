// Changes several files together: all are drafted first, and then renamed into place.
import {
  chmodSync,
  constants,
  copyFileSync,
  createWriteStream,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { FlightError, toFileError, wrapFileError } from '../../common/errors.js';
import { isDirectory, tryStat } from '../../io/paths.js';
import { acquireLock, createTemporaryPath } from './lock.js';

export const isCompressed = (path: string): boolean => /\.gz$/i.test(path);

export class Transaction {
  /** By target. */
  private readonly drafts = new Map<string, string>();
  private readonly removals: string[] = [];
  private readonly tempPaths: string[] = [];
  private readonly createdDirectories: string[] = [];
  private tempDirectory: string | undefined;

  /** Excludes other transactions from `golden` until `close`. */
  lock(golden: string, isFile: boolean): void {
    const directory = isFile ? dirname(golden) : golden;
    wrapFileError(`write ${golden}`, () => this.createDirectory(directory));
    acquireLock(golden, isFile, (lockPath) => this.tempPaths.push(lockPath));
  }

  /** Returns the path of the draft. */
  async write(path: string, text: Iterable<string> | AsyncIterable<string>): Promise<string> {
    const existing = tryStat(path);
    if (existing && !existing.isFile()) throw new FlightError(`cannot write ${path}: it is not a regular file`);
    // A rename ignores the target's permissions.
    if (existing && (existing.mode & 0o222) === 0) throw new FlightError(`cannot write ${path}: the file is read-only`);
    try {
      const target = existing ? realpathSync(path) : path;
      this.createDirectory(dirname(target));
      const draft = this.allocateTempPath(target);
      const file = createWriteStream(draft, { fd: openSync(draft, 'wx'), flush: true });
      await (isCompressed(path) ? pipeline(text, createGzip(), file) : pipeline(text, file));
      if (existing) chmodSync(draft, existing.mode);
      this.drafts.set(target, draft);
      return draft;
    } catch (error) {
      throw toFileError(`write ${path}`, error);
    }
  }

  /** Returns a private temporary directory, which `close` deletes. */
  getTempDirectory(): string {
    this.tempDirectory ??= wrapFileError(`write to ${tmpdir()}`, () => mkdtempSync(join(tmpdir(), 'flight-')));
    return this.tempDirectory;
  }

  remove(path: string): void {
    this.removals.push(path);
  }

  /**
   * Synchronous, so that no signal handler interrupts it. Removals run last, so that a scenario always has a baseline.
   */
  commit(): void {
    const backups = new Map<string, string>();
    for (const target of [...this.drafts.keys()].filter(tryStat)) {
      const backup = this.allocateTempPath(target);
      wrapFileError(`replace ${target}`, () => copyFileSync(target, backup, constants.COPYFILE_FICLONE));
      backups.set(target, backup);
    }
    const done: string[] = [];
    try {
      for (const [target, draft] of this.drafts) {
        wrapFileError(`write ${target}`, () => renameSync(draft, target));
        done.push(target);
      }
      for (const target of this.removals) {
        const backup = this.allocateTempPath(target);
        wrapFileError(`remove ${target}`, () => renameSync(target, backup));
        backups.set(target, backup);
        done.push(target);
      }
    } catch (error) {
      for (const target of done) {
        const backup = backups.get(target);
        if (backup) renameSync(backup, target);
        else rmSync(target);
      }
      throw error;
    }
    this.createdDirectories.length = 0;
  }

  /** Clears up, and undoes what was not committed. */
  close(): void {
    if (this.tempDirectory) rmSync(this.tempDirectory, { recursive: true, force: true });
    for (const path of this.tempPaths.splice(0)) rmSync(path, { force: true });
    for (const directory of this.createdDirectories.splice(0).reverse())
      if (isDirectory(directory) && readdirSync(directory).length === 0) rmdirSync(directory);
  }

  private createDirectory(directory: string): void {
    if (isDirectory(directory)) return;
    this.createDirectory(dirname(directory));
    mkdirSync(directory, { recursive: true });
    this.createdDirectories.push(directory);
  }

  private allocateTempPath(target: string): string {
    const path = createTemporaryPath(dirname(target));
    this.tempPaths.push(path);
    return path;
  }
}
