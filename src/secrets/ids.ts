import { getOrInsert } from '../common/collections.js';
import { type Masker, PLAIN_ID } from './masker.js';

/**
 * Masks an id that contains a credential, such as a session token. Equal ids stay equal, and distinct ids stay
 * distinct.
 */
export class IdMasker {
  private readonly masked = new Map<string, string>();

  constructor(private readonly masker: Masker) {}

  /** `onSecret` is called only for the first occurrence of `id`. */
  mask(id: string, onSecret?: (kind: string) => void): string {
    if (PLAIN_ID.test(id) || this.masker.find(id).length === 0) return id;
    return getOrInsert(this.masked, id, () => `${this.masker.maskText(id, onSecret)}-${this.masked.size + 1}`);
  }
}
