import { compileSearchPattern, formatMatchAddress, type SearchMatch, type SearchQuery } from '../analysis/search.js';
import { FlightError } from '../common/errors.js';
import { requireAttributeKeys } from '../io/attribute-keys.js';
import { streamSearchEvents } from '../io/file-search.js';
import { findFiles } from '../io/paths.js';
import { createRunFilter } from '../model/run-filter.js';
import type { Rules } from '../problems/catalogue.js';
import { LOAD_OPTIONS, validateOptions } from './options.js';

export type { SearchMatch };

export interface SearchOptions extends Omit<SearchQuery, 'pattern'> {
  rules?: Rules;
  showSecrets?: boolean;
  /** Selects runs by their attributes. */
  where?: Record<string, string>;
}

export interface SearchResult {
  runCount: number;
  matches: SearchMatch[];
}

const SEARCH_OPTIONS = [...LOAD_OPTIONS, 'showSecrets', 'where', 'types', 'tools', 'failed'];

/** What `flight search --json` prints. Throws if a path cannot be read, a file has errors, or no run has a key of `where`. */
export async function searchFiles(
  text: string | RegExp,
  paths: string | string[],
  options: SearchOptions = {},
): Promise<SearchResult> {
  const { rules, showSecrets, where = {}, ...filter } = validateOptions(options, SEARCH_OPTIONS);
  // With the flags g and y, a regular expression would keep state between steps.
  const pattern =
    text instanceof RegExp ? new RegExp(text, text.flags.replace(/[gy]/g, '')) : compileSearchPattern(text);
  const { files, failures } = await findFiles([paths].flat());
  if (failures.length > 0 || files.length === 0) throw new FlightError(failures[0] ?? 'no files to search');
  const batches: SearchMatch[][] = [];
  const loadOptions = { rules, runFilter: createRunFilter(Object.entries(where)), secrets: { show: showSecrets } };
  for await (const event of streamSearchEvents(files, { ...filter, pattern }, loadOptions)) {
    if ('failure' in event) throw new FlightError(event.failure);
    batches.push(event.matches);
  }
  await requireAttributeKeys(files, loadOptions);
  const matches = batches.flat();
  return { runCount: new Set(matches.map(formatMatchAddress)).size, matches };
}
