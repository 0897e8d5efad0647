import { addCount, isObject, type JsonObject } from '../common/collections.js';
import { stringifyWithBigInts } from '../common/exact-json.js';
import { getEventPlan } from '../formats/session/event-table.js';
import type { Masker } from '../secrets/masker.js';
import type { Redactor } from './document-text.js';

const MASK_MARKER_PATTERN = /\[masked:([\w-]{1,64}?)(?:--[\w-]+)?\]/g;

/**
 * Redacts a session converted from a trace. Its content is already masked, so this counts the mask markers, and masks
 * only the names and labels that repeat a credential from elsewhere in the file.
 */
export class ConvertedRedactor implements Redactor {
  readonly removed = new Map<string, number>();

  constructor(private readonly masker: Masker) {}

  redactHead(root: unknown): unknown {
    if (isObject(root)) this.redactItem(root.session);
    return root;
  }

  redactItem(item: unknown): unknown {
    const event = item as JsonObject;
    const { fields } = getEventPlan(String(event.type ?? 'session-started'));
    for (const [field, { role }] of Object.entries(fields))
      if (role !== 'content' && role !== 'figure' && field in event) event[field] = this.masker.maskValue(event[field]);
    for (const [, kind] of (stringifyWithBigInts(event) ?? '').matchAll(MASK_MARKER_PATTERN))
      addCount(this.removed, kind as string);
    return event;
  }
}
