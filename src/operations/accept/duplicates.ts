// Finds copies of one recording. A recording counted twice would make its ids and timestamps appear constant.

import { createHash } from 'node:crypto';
import { groupBy, isObject } from '../../common/collections.js';
import type { OpenFile } from '../../deserializer/open-file.js';
import type { LoadOptions } from '../../io/load.js';
import { PLAIN_ID } from '../../secrets/masker.js';
import { stripMaskPrefixes } from '../../secrets/masks.js';
import { streamMaskedText } from './copy.js';
import type { RecordingCache } from './recording-cache.js';

export class DuplicateFinder {
  /** By path. Has only the ids that a masked copy keeps unchanged. */
  private readonly sessionIds = new Map<string, string>();

  constructor(
    private readonly cache: RecordingCache,
    private readonly options: LoadOptions,
  ) {}

  addRecording(path: string, { session, convertsToSession }: OpenFile): void {
    if (!convertsToSession && session?.id && PLAIN_ID.test(session.id)) this.sessionIds.set(path, session.id);
  }

  /** Returns the paths whose recording equals that of an earlier path. Reads only files that may share a session id. */
  async findDuplicates(paths: string[]): Promise<Set<string>> {
    const hasAllIds = paths.every((path) => this.sessionIds.has(path));
    const duplicates = new Set<string>();
    for (const candidates of groupBy(paths, (path) => hasAllIds && this.sessionIds.get(path)).values()) {
      if (candidates.length === 1) continue;
      const fingerprints = new Set<string>();
      for (const path of candidates) {
        const fingerprint = await this.computeFingerprint(path);
        if (fingerprints.has(fingerprint)) duplicates.add(path);
        fingerprints.add(fingerprint);
      }
    }
    return duplicates;
  }

  /** Returns a hash that ignores formatting, compression, masking and `exportedAt`. */
  private async computeFingerprint(path: string): Promise<string> {
    const hash = createHash('sha256');
    const hashChunks = async (text: AsyncIterable<string>): Promise<void> => {
      for await (const chunk of text) hash.update(stripMaskPrefixes(chunk));
    };
    const clearExportTime = (head: unknown): unknown => (isObject(head) ? { ...head, exportedAt: 0 } : head);
    await streamMaskedText(path, this.cache, this.options, hashChunks, clearExportTime);
    return hash.digest('hex');
  }
}
