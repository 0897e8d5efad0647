import { transcode } from 'node:buffer';
import { MAX_DEPTH } from './bytes.js';

/** `transcode` is up to ten times as fast as TextDecoder on CJK, but each call allocates a buffer. */
const MIN_TRANSCODED_BYTES = 1024;
const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** Throws on bytes that are not UTF-8 or not JSON. */
export function parseJson(bytes: Buffer): unknown {
  const isShort = bytes.length < MIN_TRANSCODED_BYTES;
  return JSON.parse(isShort ? decoder.decode(bytes) : transcode(bytes, 'utf8', 'utf16le').toString('utf16le'));
}

/** Parses `bytes` as a value at nesting `depth`. Returns undefined if it is invalid JSON or exceeds the depth limit. */
export function tryParseJson(bytes: Buffer, depth: number): unknown {
  try {
    const value = parseJson(bytes);
    return exceedsDepth([value], MAX_DEPTH - depth + 1) ? undefined : value;
  } catch {
    return undefined;
  }
}

export function exceedsDepth(container: object, levels: number): boolean {
  if (levels === 0) return true;
  if (Array.isArray(container)) {
    for (const item of container) {
      if (typeof item === 'object' && item !== null && exceedsDepth(item, levels - 1)) return true;
    }
    return false;
  }
  for (const key in container) {
    const item = (container as Record<string, unknown>)[key];
    if (typeof item === 'object' && item !== null && exceedsDepth(item, levels - 1)) return true;
  }
  return false;
}
