import { useEffect, useState } from 'preact/hooks';
import { hasBigInteger, parseJsonWithBigInts } from '../../common/exact-json.js';
import { getBlockElementId } from '../../html/blocks.js';

const MAX_CACHED_BLOCKS = 24;
const blockCache = new Map<string, Promise<unknown>>();

async function unpackBlock(name: string): Promise<unknown> {
  const element = document.getElementById(getBlockElementId(name));
  if (!element) return undefined;
  const binary = atob(element.textContent ?? '');
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  const json = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).text();
  const value = JSON.parse(json);
  return hasBigInteger(value) ? parseJsonWithBigInts(json) : value;
}

export const hasBlock = (name: string): boolean => document.getElementById(getBlockElementId(name)) !== null;

/** Returns undefined for an omitted block. At most `MAX_CACHED_BLOCKS` blocks are cached. */
export function loadBlock<T>(name: string): Promise<T> {
  const block = blockCache.get(name) ?? unpackBlock(name);
  blockCache.delete(name);
  blockCache.set(name, block);
  if (blockCache.size > MAX_CACHED_BLOCKS) blockCache.delete(blockCache.keys().next().value as string);
  return block as Promise<T>;
}

/** The result of `load` for `key`, or undefined while it is pending. */
export function useLoaded<T>(key: unknown, load: () => Promise<T>): T | undefined {
  const [loaded, setLoaded] = useState<{ key: unknown; value: T }>();
  useEffect(() => {
    let isActive = true;
    load().then((value) => isActive && setLoaded({ key, value }));
    return () => {
      isActive = false;
    };
  }, [key]);
  return loaded && loaded.key === key ? loaded.value : undefined;
}
