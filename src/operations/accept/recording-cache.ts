// Lets the phases of `accept` share one load and one analysis of each file.

import type { OpenFile } from '../../deserializer/open-file.js';
import { ComparisonLoader, openForComparison } from '../comparison-loader.js';

const SESSION_SUFFIX = /\.flight(\.gz)?$/i;

export class RecordingCache extends ComparisonLoader {
  /** By path. Undefined once the cache is closed, after which every phase loads its own files. */
  private recordings: Map<string, OpenFile> | undefined = new Map();

  override async openFile(path: string): Promise<OpenFile> {
    const recording = this.recordings?.get(path) ?? (await super.openFile(path));
    this.recordings?.set(path, recording);
    return recording;
  }

  /** Undefined if the cache is closed, or if `path` is not a `.flight` file that is copied item by item. */
  async openSession(path: string): Promise<OpenFile | undefined> {
    const recording = this.isOpen && SESSION_SUFFIX.test(path) ? await this.openFile(path) : undefined;
    return recording?.convertsToSession ? undefined : recording;
  }

  get isOpen(): boolean {
    return this.recordings !== undefined;
  }

  /** Whether any cached file has a credential, which is then masked in the content of all. */
  async hasSecrets(): Promise<boolean> {
    await this.secrets.getMasker();
    return this.secrets.values.size > 0;
  }

  /** As `openForComparison`, but the files stay in the cache if it is open. */
  readonly useSets: typeof openForComparison = async (sets, options, callback) =>
    this.isOpen ? callback(...(await this.openSets(sets))) : openForComparison(sets, options, callback);

  override close(): Promise<void> {
    this.recordings = undefined;
    return super.close();
  }
}
