import type { PriceSetting } from '../prices/costs.js';
import { checkPrices } from '../prices/user-list.js';
import { JsonFile } from './json-file.js';

/** Takes the path of a price list, the list itself, or "recorded". */
export function readPrices(source: string | object | undefined): PriceSetting | undefined {
  if (source === undefined || source === 'recorded') return source;
  if (typeof source !== 'string') return checkPrices(source, 'the prices option');
  return checkPrices(new JsonFile(source, 'the prices in').parse(), source);
}
