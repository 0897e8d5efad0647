// Keeps a recording's text and masks the credentials in it, recording the location of each.

import { addCount, getOwn, isObject, type JsonObject, setOwn, sumValues } from '../common/collections.js';
import type { OpenFile } from '../deserializer/open-file.js';
import { getEventPlan } from '../formats/session/event-table.js';
import type { Position } from '../json/locate.js';
import { appendPointerKey, parsePointer } from '../json/pointer.js';
import { MAX_LISTED_PROBLEMS } from '../problems/catalogue.js';
import type { ProblemLocation } from '../problems/log.js';
import { IdMasker } from '../secrets/ids.js';
import type { Masker } from '../secrets/masker.js';
import type { StreamSecrets } from '../secrets/recording/token-secrets.js';
import type { Redactor } from './document-text.js';

/** Skipped for speed: nearly every event has these fields, and they never hold a credential. */
const NON_SECRET_FIELDS = new Set(['type', 'timestamp', 'index']);

class SecretRedactor implements Redactor {
  readonly removed = new Map<string, number>();
  /** The locations of the first `MAX_LISTED_PROBLEMS` credentials. */
  readonly locations: (ProblemLocation & { kind: string })[] = [];
  private current: ProblemLocation['item'];
  private readonly ids: IdMasker;
  private readonly cleanItemMasker: Masker;

  constructor(
    private readonly masker: Masker,
    private readonly streams: StreamSecrets | undefined,
    private readonly isClean: (list: string, index: number) => boolean,
  ) {
    this.ids = new IdMasker(masker);
    this.cleanItemMasker = masker.withoutBuiltInRules();
  }

  redactHead(root: unknown, keys: string[] = []): unknown {
    return isObject(root) ? this.maskMembers(root, keys) : root;
  }

  redactItem(item: unknown, location: ProblemLocation['item']): unknown {
    const masker = location && this.isClean(location.list, location.index) ? this.cleanItemMasker : this.masker;
    if (masker === this.cleanItemMasker && !masker.enabled) return item;
    this.current = location;
    const masked = isObject(item) ? this.maskMembers(item, [], masker) : masker.maskValue(item, '', this.recordSecret);
    this.current = undefined;
    return masked;
  }

  private maskMembers(object: JsonObject, keys: string[], masker = this.masker): JsonObject {
    const { fields } = getEventPlan(String(object.type));
    for (const field of Object.keys(object)) {
      const value = object[field];
      if (this.current && NON_SECRET_FIELDS.has(field)) continue;
      if (getOwn(fields, field)?.role === 'id' && typeof value === 'string')
        object[field] = this.ids.mask(value, (kind) => this.recordSecret(kind, [...keys, field]));
      else if (field === 'token' && object.type === 'token' && typeof value === 'string')
        object.token = this.maskToken(value);
      // A token of content blocks that holds part of a credential is written as its masked text.
      else if (field === 'token' && this.streams?.replacements.has(this.current?.index ?? -1))
        object.token = this.maskToken('');
      else if (field === 'session' && !this.current && keys.length === 0 && isObject(value))
        this.maskMembers(value, [field]);
      else {
        const name = masker.maskName(field, (kind) => this.recordSecret(kind, keys));
        const masked = masker.maskValue(value, field, this.recordSecret, [...keys, name]);
        if (name !== field) delete object[field];
        if (name !== field || masked !== value) setOwn(object, name, masked);
      }
    }
    return object;
  }

  private maskToken(text: string): string {
    const index = this.current?.index as number;
    const onSecret = (kind: string): void => this.recordSecret(kind, ['token']);
    this.streams?.beginnings.get(index)?.forEach(onSecret);
    return this.masker.maskText(this.streams?.replacements.get(index) ?? text, onSecret);
  }

  private readonly recordSecret = (kind: string, keys: string[]): void => {
    addCount(this.removed, kind);
    if (this.locations.length === MAX_LISTED_PROBLEMS) return;
    // A masked key is not in the file, so the path ends at the object that contains it.
    const masked = keys.findIndex((key) => key.includes('[masked:'));
    const path = keys.slice(0, masked === -1 ? undefined : masked).reduce(appendPointerKey, '');
    this.locations.push({ kind, item: this.current, path });
  };
}

/** A file with token events must have been loaded with a profile whose `tokens` is `all`. */
export async function createSecretRedactor({ secrets, contents, items }: OpenFile): Promise<SecretRedactor> {
  return new SecretRedactor(await secrets.getMasker(), await contents.getTokenSecrets(), (list, index) =>
    secrets.isClean(items, list, index),
  );
}

export interface FileSecrets {
  file: string;
  count: number;
  /** At most `MAX_LISTED_PROBLEMS` entries. */
  secrets: (Position & { kind: string; pointer: string })[];
}

export async function findSecrets(file: OpenFile): Promise<FileSecrets> {
  const { items } = file;
  const redactor = await createSecretRedactor(file);
  if (!items.isSequence) redactor.redactHead(items.head);
  for (const [pointer, head] of items.laterHeads) redactor.redactHead(head, parsePointer(pointer));
  for (const list of items.lists.keys())
    await items.collect(list, (item, index) => void redactor.redactItem(item, { list, index }));
  const secrets = (await items.locate(redactor.locations)).map(({ located, ...location }) => ({
    kind: located.kind,
    ...location,
  }));
  return { file: file.file, count: sumValues(redactor.removed.values()), secrets };
}
