// Opens recordings that are compared together, so that a credential in one is masked in all.

import type { NamedRecording } from '../analysis/diff/scenarios/sets.js';
import type { OpenFile } from '../deserializer/open-file.js';
import { type LoadOptions, openRecording } from '../io/load.js';
import { WorkerPool } from '../io/threads.js';
import { type LoadProfile, PROFILES } from '../model/load-profile.js';
import { requireValid } from '../model/validity.js';
import { Masker } from '../secrets/masker.js';
import { KnownSecrets } from '../secrets/recording/known-secrets.js';

type FileSets = Iterable<[name: string, path: string]>[];

export class ComparisonLoader {
  protected readonly secrets: KnownSecrets;
  private readonly threads = new WorkerPool();
  private readonly loadOptions: LoadOptions;
  private readonly openFiles: { close(): void }[] = [];

  constructor(options: LoadOptions, profile: LoadProfile = PROFILES.suiteDiff) {
    this.secrets = new KnownSecrets(Masker.from(options.secrets).withNumberedMasks());
    this.loadOptions = { ...options, profile, known: this.secrets, sharedThreads: this.threads };
  }

  /** The file stays open until `close`. Throws if it has errors. */
  async openFile(path: string): Promise<OpenFile> {
    const recording = await openRecording(path, this.loadOptions);
    this.openFiles.push(recording);
    return requireValid(recording);
  }

  async openSets(sets: FileSets): Promise<NamedRecording<OpenFile>[][]> {
    const opened: NamedRecording<OpenFile>[][] = [];
    for (const files of sets) {
      const recordings: NamedRecording<OpenFile>[] = [];
      for (const [name, path] of files) recordings.push({ name, recording: await this.openFile(path) });
      opened.push(recordings);
    }
    await this.threads.stop();
    return opened;
  }

  async close(): Promise<void> {
    await this.threads.stop();
    for (const file of this.openFiles.splice(0)) file.close();
  }
}

/** Keeps sets of files open, ready to be compared, while `callback` runs. Throws if any has errors. */
export async function openForComparison<T>(
  sets: FileSets,
  options: LoadOptions,
  callback: (...sets: NamedRecording<OpenFile>[][]) => Promise<T>,
  profile?: LoadProfile,
): Promise<T> {
  const loader = new ComparisonLoader(options, profile);
  try {
    return await callback(...(await loader.openSets(sets)));
  } finally {
    await loader.close();
  }
}
