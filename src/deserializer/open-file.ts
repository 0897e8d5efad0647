import type { OpenRecording } from '../model/recording.js';
import type { KnownSecrets } from '../secrets/recording/known-secrets.js';
import type { ContentReader } from './content-reader.js';
import type { ItemReader } from './item-reader.js';

/** An open recording that also exposes its raw, unmasked items. Only code that copies the file uses them. */
export interface OpenFile extends OpenRecording {
  contents: ContentReader;
  items: ItemReader;
  secrets: KnownSecrets;
}
