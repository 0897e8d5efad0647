// A comparison keeps all files of a suite open, which may be more than the process may have descriptors.
import { closeSync, openSync } from 'node:fs';
import { resolve } from 'node:path';
import { wrapFileError } from '../common/errors.js';

const MAX_OPEN_DESCRIPTORS = 64;

/** Oldest first. */
const openDescriptors = new Set<ReopenableDescriptor>();

/** The descriptor of a regular file. It is closed when many later ones are open, and reopened by `get`. */
export class ReopenableDescriptor {
  private readonly absolutePath: string;

  /** `onClose` lets the owner free its buffers too. */
  constructor(
    private readonly path: string,
    private descriptor: number | undefined,
    private readonly onClose: () => void,
  ) {
    this.absolutePath = resolve(path);
    this.register();
  }

  /** The result is valid until the next file is opened. */
  get(): number {
    if (this.descriptor !== undefined) return this.descriptor;
    this.descriptor = wrapFileError(`read ${this.path}`, () => openSync(this.absolutePath, 'r'));
    this.register();
    return this.descriptor;
  }

  close(): void {
    if (this.descriptor === undefined) return;
    closeSync(this.descriptor);
    this.descriptor = undefined;
    openDescriptors.delete(this);
    this.onClose();
  }

  private register(): void {
    if (openDescriptors.add(this).size > MAX_OPEN_DESCRIPTORS) openDescriptors.values().next().value?.close();
  }
}
