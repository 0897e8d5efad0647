// Compiling the program takes longer than checking a small file, so the build saves V8's compiled code for each command.
// V8 trusts such a cache, and crashes on one that is damaged or comes from another Node with the same V8 version.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';

/** The first line of a cache file. It names the Node binary, and has checksums of its settings, the bundle and the code. */
function buildCacheHeader(bundle: Buffer, code: Buffer): string {
  const { version, platform, arch, versions, config, execArgv, execPath, env } = process;
  const { size, mtimeMs } = statSync(execPath);
  // Preload options do not affect V8's compiled code.
  const options = `${execArgv.join(' ')} ${env.NODE_OPTIONS ?? ''}`.replace(
    /(?<!\S)(?:-r|--require|--import)[ =]\S+/g,
    '',
  );
  const settings = JSON.stringify([versions, config, options.trim()]);
  return `${[version, platform, arch, size, mtimeMs, crc32(settings), crc32(bundle), crc32(code)].join(' ')}\n`;
}

function readCodeCache(path: string, bundle: Buffer): Buffer | undefined {
  try {
    const file = readFileSync(path);
    const start = file.indexOf('\n') + 1;
    const code = file.subarray(start);
    return file.toString('latin1', 0, start) === buildCacheHeader(bundle, code) ? code : undefined;
  } catch {
    // The cache only saves time. It may be missing or unreadable, and Node has no crc32 before 20.15.
    return undefined;
  }
}

/** Runs the program. The build stores what `createCache` returns in `cacheFile`. */
export function launchProgram(): { cacheFile: string; createCache(): Buffer } {
  const filename = join(__dirname, 'cli.cjs');
  const cacheFile = join(__dirname, 'compiled', `${process.argv[2]?.replace(/\W/g, '')}.bin`);
  const bundle = readFileSync(filename);
  const script = new Script(`(function (require, __filename) {${bundle.toString('latin1')}\n})`, {
    filename,
    cachedData: readCodeCache(cacheFile, bundle),
  });
  script.runInThisContext()(require, filename);
  const createCache = (): Buffer => {
    const code = script.createCachedData();
    return Buffer.concat([Buffer.from(buildCacheHeader(bundle, code)), code]);
  };
  return { cacheFile, createCache };
}
