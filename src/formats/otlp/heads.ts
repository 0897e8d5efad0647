import type { JsonObject } from '../../common/collections.js';
import { parsePointer } from '../../json/pointer.js';
import type { ParsedDocument } from '../format.js';

export type Heads = Pick<ParsedDocument<unknown>, 'head' | 'laterHeads'>;

/** Returns the value that is `levels` keys above the streamed list at `pointer`. */
export function findAncestor({ head, laterHeads }: Heads, pointer: string, levels: number): unknown {
  const keys = parsePointer(pointer).slice(0, -levels);
  const root = /^\/\d/.test(pointer) ? laterHeads.get(`/${keys.shift()}`) : head;
  return keys.reduce((value, key) => (value as JsonObject | undefined)?.[key], root);
}
