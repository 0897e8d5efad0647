// Finds the steps that match a pattern in the runs of one file.
import { FlightError } from '../common/errors.js';
import type { Content, Contents } from '../model/content.js';
import type { Recording } from '../model/recording.js';
import { buildTimelineEntry } from './timeline/entries.js';
import { compileGrepPattern, type EntryMatch, findEntryMatch } from './timeline/matcher.js';
import { type PlannedEntry, planTimeline } from './timeline/plan.js';
import { type EntryFilter, mayMatch } from './timeline/timeline.js';
import type { EntryType } from './timeline/types.js';

export interface SearchQuery extends Pick<EntryFilter, 'types' | 'tools' | 'failed'> {
  pattern: RegExp;
}

/** The first match in one step. */
export interface SearchMatch {
  file: string;
  /** The number of its run, or null in a file of one run. */
  run: number | null;
  request: number | null;
  type: EntryType;
  /** The model, tool, store, agent or server. */
  name: string | null;
  /** The match with the text around it, on one line. */
  text: string;
  /** The start index and the end index of the match in `text`. */
  range: [start: number, end: number];
}

const CONTEXT_LENGTH = 60;
const MAX_MATCH_LENGTH = 200;
/** Short runs are read together, so that their part of the file is parsed once. */
const ENTRIES_PER_READ = 2000;
/** Up to this number of matches, the file is searched only for the credentials that they may contain. */
const MAX_PENDING_MATCHES = 100;

/** Ignores letter case. Throws a FlightError if `text` is empty, or is an invalid regular expression. */
export function compileSearchPattern(text: string, isRegex = false): RegExp {
  if (typeof text !== 'string' || text === '') throw new FlightError('expected a text to search for');
  try {
    return isRegex ? new RegExp(text, 'im') : compileGrepPattern(text);
  } catch (error) {
    throw new FlightError(`cannot search: ${(error as Error).message}`);
  }
}

function buildExcerpt({ text, index, length }: EntryMatch): Pick<SearchMatch, 'text' | 'range'> {
  const start = Math.max(0, index - CONTEXT_LENGTH);
  const matchEnd = index + Math.min(length, MAX_MATCH_LENGTH);
  const end = matchEnd + CONTEXT_LENGTH;
  const [before, match, after] = [
    (start > 0 ? '…' : '') + text.slice(start, index).replace(/^[\udc00-\udfff]/, ''),
    text.slice(index, matchEnd),
    text.slice(matchEnd, end).replace(/[\ud800-\udbff]$/, '') + (end < text.length ? '…' : ''),
  ].map((part) => part.replace(/\s+/g, ' ')) as [string, string, string];
  return { text: before + match + after, range: [before.length, before.length + match.length] };
}

interface Candidate extends PlannedEntry {
  run: Recording;
}

function findCandidateMatch(candidate: Candidate, content: Content, pattern: RegExp): SearchMatch[] {
  const { file, partOf, start } = candidate.run;
  const entry = buildTimelineEntry(candidate, content, start ?? 0);
  const match = findEntryMatch(entry, pattern);
  if (!match) return [];
  const { request, type, name } = entry;
  return [{ file: partOf?.file ?? file, run: partOf?.number ?? null, request, type, name, ...buildExcerpt(match) }];
}

function* iterateCandidateBatches(runs: Iterable<Recording>, query: SearchQuery): Generator<Candidate[]> {
  const candidates: Candidate[] = [];
  for (const run of runs) {
    for (const planned of planTimeline(run, query.types?.includes('token') === true))
      if (mayMatch(planned, run.start ?? 0, query)) candidates.push(Object.assign(planned, { run }));
    if (candidates.length >= ENTRIES_PER_READ) yield candidates.splice(0);
  }
  yield candidates;
}

/** Keeps the candidates that match before masking. Masking all content takes several times as long as matching it. */
async function filterUnmasked(candidates: Candidate[], contents: Contents, pattern: RegExp): Promise<Candidate[]> {
  const matching: Candidate[] = [];
  for await (const batch of contents.streamContents(candidates, { prompt: 'new', unmasked: true }))
    for (const [candidate, content] of batch)
      if (findCandidateMatch(candidate, content, pattern).length > 0) matching.push(candidate);
  return matching;
}

/**
 * Yields the matches in batches, in the order of the timeline. `contents` belongs to the file of `runs`. Each match is
 * confirmed on masked content, so that a search cannot reveal a part of a credential.
 */
export async function* streamRunMatches(
  runs: Iterable<Recording>,
  contents: Contents,
  query: SearchQuery,
): AsyncGenerator<SearchMatch[]> {
  const { pattern, types } = query;
  const listMatches = (batch: [Candidate, Content][]): SearchMatch[] =>
    batch.flatMap(([candidate, content]) => findCandidateMatch(candidate, content, pattern));
  // Unmasked text has no `[masked:…]`, and only `streamContents` masks a credential that is split across tokens.
  const prefilters = !/masked/i.test(pattern.source) && !types?.includes('token');
  const pending: Candidate[] = [];
  async function* flushPending(): AsyncGenerator<SearchMatch[]> {
    for await (const batch of contents.streamContents(pending.splice(0), { prompt: 'new' })) yield listMatches(batch);
  }
  for (const candidates of iterateCandidateBatches(runs, query)) {
    if (!candidates.some(({ run }) => run.capabilities.content)) {
      yield* flushPending();
      yield listMatches(candidates.map((candidate) => [candidate, { notes: {} }]));
      continue;
    }
    for (const each of prefilters ? await filterUnmasked(candidates, contents, pattern) : candidates)
      pending.push(each);
    if (!prefilters || pending.length > MAX_PENDING_MATCHES) yield* flushPending();
  }
  if (pending.length > 0) yield listMatches(await contents.readSelection(pending, { prompt: 'new' }));
}

export const formatMatchAddress = ({ file, run }: SearchMatch): string => (run === null ? file : `${file}#${run}`);
