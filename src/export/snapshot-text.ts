import { isObject, type JsonObject } from '../common/collections.js';
import type { OpenFile } from '../deserializer/open-file.js';
import { parsePointer } from '../json/pointer.js';
import { buildSnapshotFields, iterateDerivedRecords } from '../model/derived-records.js';
import type { Recording } from '../model/recording.js';
import { deleteUnknownFields } from '../problems/schema.js';
import { ContentRedactor } from '../redact/content.js';
import { streamItemsText } from '../redact/document-text.js';

const RECORDS_PER_CHUNK = 500;
const FIRST = '\n    ';
const BETWEEN = `,${FIRST}`;

function* streamDerivedRecords(recording: Recording): Generator<string> {
  let text = '';
  let count = 0;
  for (const record of iterateDerivedRecords(recording)) {
    text += (count === 0 ? FIRST : BETWEEN) + JSON.stringify(record);
    if (++count % RECORDS_PER_CHUNK > 0) continue;
    yield text;
    text = '';
  }
  yield text;
}

/** Streams a snapshot of the file's records without unknown fields, or of the records derived from its events. */
export async function* streamSnapshotText(recording: OpenFile): AsyncGenerator<string> {
  const { capabilities, items, records, secrets } = recording;
  const derived = !capabilities.records && !records?.length;
  const [list = ''] = [...items.lists].findLast(([, format]) => !format.hasContent) ?? [];
  const holder = parsePointer(list)
    .slice(0, -1)
    .reduce((value, key) => (value as JsonObject)[key], items.head);
  // Records that came without a snapshot state no protocol or health, and none is made up for them.
  const { info, revision, health } = derived
    ? buildSnapshotFields(iterateDerivedRecords(recording))
    : list !== '' && isObject(holder)
      ? holder
      : ({} as JsonObject);
  const head = { info, revision, health, records: [] };
  deleteUnknownFields('snapshot', head);
  yield JSON.stringify(head, null, 2).replace(/\]\n\}$/, '');
  if (derived) yield* streamDerivedRecords(recording);
  else yield* streamItemsText(items, list, new ContentRedactor(await secrets.getMasker(), true), FIRST, BETWEEN);
  yield '\n  ]\n}\n';
}
