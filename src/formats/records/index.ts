// The records of dsh-request-flight-recorder: a snapshot, an array, one record, or one a line.
import { isObject, type JsonObject } from '../../common/collections.js';
import type { FlightRecord, Snapshot } from '../../generated/types.js';
import type { RangeReader } from '../../json/locate.js';
import { linkNumberedRequests } from '../../model/link/requests.js';
import { createEmptyModel, type Model, parseStatedVersion } from '../../model/recording.js';
import { computeRequestsDuration } from '../../model/steps.js';
import { checkHead, pickValidFields } from '../../problems/head.js';
import { deleteUnknownFields } from '../../problems/schema.js';
import type { ContentSource, Format, ParsedDocument } from '../format.js';
import { createRecordBatchBuilder, type RecordBatch, RecordCollector } from './batch.js';
import { isRecordLike } from './check-record.js';
import { checkHealth } from './health.js';

type RecordsDocument = ParsedDocument<RecordCollector>;

const isSnapshot = (root: unknown): root is JsonObject => isObject(root) && !isRecordLike(root);

function isRecordsDocument({ head, peek }: RecordsDocument): boolean {
  const containsRecords = (pointer: string): boolean => peek(pointer)?.all.recordLike ?? true;
  if (Array.isArray(head)) return containsRecords('');
  if (!isSnapshot(head)) return isObject(head);
  if (isObject(head.info) && ('protocolVersion' in head.info || 'recordSchemaVersion' in head.info)) return true;
  return 'records' in head && ('health' in head || containsRecords('/records'));
}

/** Adds the records of `list`, and what a snapshot's own fields, which are at `pointer`, say about them. */
function* addRecords(
  model: Model,
  document: RecordsDocument,
  fields: JsonObject,
  pointer: string,
  list: string | undefined,
): RangeReader<void> {
  const records = list === undefined ? undefined : document.use(list);
  const { requests, held, schemas } = (records?.collector ?? new RecordCollector()).all;
  if (records) {
    yield* records.checkIds();
    linkNumberedRequests(requests);
    model.records = requests;
  }
  if ('health' in fields) model.health = pickValidFields<Snapshot>('snapshot', fields, ['health']).health;
  // A repeated record would upset the counts as well.
  if (model.health && document.complete && !records?.problems.has('duplicate-id'))
    checkHealth(model.health, held, `${pointer}/health`, document.problems);
  const info = isObject(fields.info) ? fields.info : {};
  const declared = parseStatedVersion(info.recordSchemaVersion);
  model.versions.protocol = parseStatedVersion(info.protocolVersion);
  model.versions.recordSchemas = [...new Set([...(declared === null ? [] : [declared]), ...schemas])].sort(
    (a, b) => Number(a) - Number(b),
  );
}

function createRecordContentSource(list: string): ContentSource {
  return {
    list,
    listItemIndexes: ({ step }) => [step.index],
    extractContent({ step }, itemAt) {
      const record = itemAt(step.index) as FlightRecord;
      // Only known fields are sure to be free of error text.
      deleteUnknownFields('record', record);
      return { notes: { record } };
    },
  };
}

export const recordsFormat: Format<RecordBatch, RecordCollector> = {
  name: 'records',
  description: 'flight records',
  hasContent: false,
  lists: ['', '/records', '/session/records'],
  containers: [],
  marker: 'sessionId',
  createBatchBuilder: createRecordBatchBuilder,
  createCollector: () => new RecordCollector(),
  matchesRootItem: isRecordLike,
  startsSequence: isRecordLike,
  matchesDocument: isRecordsDocument,

  *build(document) {
    const { head, complete, problems } = document;
    const list = isSnapshot(head) ? '/records' : '';
    if (list !== '') checkHead('snapshot', head, complete, problems);
    const model = createEmptyModel();
    yield* addRecords(model, document, isSnapshot(head) ? head : {}, '', list);
    model.capabilities.records = true;
    model.steps = model.requests = model.records ?? [];
    model.start = model.requests[0]?.start ?? null;
    model.durationMs = computeRequestsDuration(model.requests);
    return { model, content: createRecordContentSource(list) };
  },

  /** A session may have a snapshot's fields beside its own. */
  *addTo(model, document) {
    if (model.runs || !isObject(document.head)) return;
    const root = document.head as JsonObject;
    const [fields, pointer] = isObject(root.session) ? [root.session, '/session'] : [root, ''];
    if (!('records' in fields || 'health' in fields || 'info' in fields)) return;
    yield* addRecords(
      model,
      document,
      fields,
      pointer,
      document.has(`${pointer}/records`) ? `${pointer}/records` : undefined,
    );
  },
};
