import { readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { basename, join, resolve, sep } from 'node:path';
import { compareText } from '../common/collections.js';
import { describeErrorCause, getErrorCode } from '../common/errors.js';
import { formatCount } from '../common/text-format.js';
import { STDIN } from './input-file.js';
import { parseRunAddress } from './run-address.js';

export interface FoundFiles {
  files: string[];
  /** Paths that yielded no file, or could not be searched, each with its cause. */
  failures: string[];
  notices: string[];
}

/** The Collector rotates `a.otlp.json` to a name such as `a.otlp-2026-10-01T05-02-14.173-size.json`. */
const ROTATED_TRACE_STEM = String.raw`\.otlp-\d{4}-\d\d-\d\dT[\d.-]+[a-z]*`;
/** Group 1 is `.gz`. The suffix excludes a rotation timestamp, so names stay distinct without it. */
export const TRACE_SUFFIX = new RegExp(
  String.raw`(?:(?:\.otlp|\.chat|(?<=${ROTATED_TRACE_STEM}))\.jsonl?|(?:\.otlp)?\.(?:bin)?pb)(\.gz)?$`,
  'i',
);
const RECORDING_SUFFIX = new RegExp(String.raw`\.flight(\.gz)?$|${TRACE_SUFFIX.source}`, 'i');
const OTHER_JSON = /\.jsonl?(\.gz)?$/i;
const SKIPPED_DIRECTORIES = ['node_modules', '.git'];
/** macOS adds these AppleDouble files to archives and non-Apple file systems. They hold no recording. */
const APPLE_SIDECAR = /^\._/;

/** Splits off the leading directories that exist, so that names such as `[id]` are not parsed as patterns. */
function splitGlob(pattern: string): { base: string; glob: string } {
  const posix = pattern.replaceAll(sep, '/');
  let base = '';
  for (const [segment] of posix.matchAll(/[^/]*\/+(?=[^/])/g)) {
    if (!isDirectory(base + segment)) break;
    base += segment;
  }
  // As in a shell, parentheses are plain text unless they hold alternatives or follow an operator, as in `@(a|b)`.
  const glob = posix.slice(base.length).replace(/(?<![?*+@!\\])\(([^()|]*)\)/g, '\\($1\\)');
  return { base, glob: glob.replace(/^!(?!\()/, '\\!') };
}

class FileSearch implements FoundFiles {
  readonly files: string[] = [];
  readonly failures: string[] = [];
  readonly notices: string[] = [];
  private readonly seenFiles = new Set<string>();
  private matches = 0;
  private skippedJsonCount = 0;

  async add(path: string): Promise<void> {
    if (path === STDIN || parseRunAddress(path).runNumber !== undefined) return this.addFile(path);
    let stats: Stats;
    try {
      stats = statSync(path);
    } catch (error) {
      if (/[*?[{]/.test(path) && getErrorCode(error) !== 'EACCES') return this.addMatches(path);
      return this.fail(path, error);
    }
    if (stats.isDirectory()) this.addDirectory(path);
    else this.addFile(path);
  }

  private addFile(path: string, key = resolve(path)): void {
    this.matches++;
    if (!this.seenFiles.has(key)) this.files.push(path);
    this.seenFiles.add(key);
  }

  /** Reading a pipe, socket or device may block indefinitely, so it is read only if its path is an argument. */
  private addFound(path: string): void {
    if (tryStat(path)?.isFile() === false) this.notices.push(`passed over ${path}, which is not a regular file`);
    else this.addFile(path);
  }

  private async addMatches(pattern: string): Promise<void> {
    const { globSync } = await import('tinyglobby');
    const ignore = SKIPPED_DIRECTORIES.filter((name) => !pattern.includes(name)).map((name) => `**/${name}/**`);
    const { base, glob } = splitGlob(pattern);
    const options = { ignore, dot: true, expandDirectories: false, cwd: resolve(base) };
    const findGlobMatches = (onlyDirectories: boolean): string[] =>
      globSync(glob, { ...options, onlyDirectories })
        .map((path) => join(base, path))
        .sort(compareText);
    const matches = findGlobMatches(false).filter((path) => !APPLE_SIDECAR.test(basename(path)));
    const directories = matches.length > 0 ? [] : findGlobMatches(true);
    this.matches = 0;
    for (const match of matches) this.addFound(match);
    if (this.matches + directories.length === 0) this.failures.push(`no file matches ${pattern}`);
    for (const directory of directories) this.addDirectory(directory);
  }

  private addDirectory(directory: string): void {
    this.matches = 0;
    this.skippedJsonCount = 0;
    this.walk(directory, new Set());
    if (this.skippedJsonCount > 0) {
      const pattern = join(directory, '**', '*.{json,jsonl}');
      this.notices.push(
        `passed over ${formatCount(this.skippedJsonCount, 'JSON file')} in ${directory}; to read JSON files too, add "${pattern}"`,
      );
    }
    if (this.matches === 0)
      this.failures.push(
        `no .flight or .flight.gz file in ${directory}, and no .otlp.json, .otlp.jsonl, .pb, .binpb, .chat.json or .chat.jsonl`,
      );
  }

  private walk(directory: string, visited: Set<string>): void {
    try {
      const real = realpathSync.native(directory);
      if (visited.has(real)) return;
      visited.add(real);
      // Avoids `join` and `resolve` per entry, which are slow for thousands of paths.
      const [prefix, absolute] = [join(directory, '_'), resolve(directory, '_')].map((path) => path.slice(0, -1));
      for (const entry of readdirSync(directory, { withFileTypes: true }).sort((a, b) => compareText(a.name, b.name))) {
        const path = prefix + entry.name;
        if (entry.isDirectory() || (entry.isSymbolicLink() && isDirectory(path))) {
          if (!SKIPPED_DIRECTORIES.includes(entry.name)) this.walk(path, visited);
        } else if (APPLE_SIDECAR.test(entry.name)) continue;
        else if (RECORDING_SUFFIX.test(entry.name))
          entry.isFile() ? this.addFile(path, absolute + entry.name) : this.addFound(path);
        else if (OTHER_JSON.test(entry.name)) this.skippedJsonCount++;
      }
    } catch (error) {
      this.fail(directory, error);
    }
  }

  private fail(path: string, error: unknown): void {
    this.failures.push(`cannot read ${path}: ${describeErrorCause(error)}`);
  }
}

export function tryStat(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    // Opening the path will fail too, and report why.
    return undefined;
  }
}

export function isDirectory(path: string): boolean {
  return tryStat(path)?.isDirectory() ?? false;
}

/** Expands directories and globs, in a stable order and without duplicates. */
export async function findFiles(paths: string[]): Promise<FoundFiles> {
  const findGlobMatches = new FileSearch();
  for (const path of paths) await findGlobMatches.add(path);
  return { files: findGlobMatches.files, failures: findGlobMatches.failures, notices: findGlobMatches.notices };
}
