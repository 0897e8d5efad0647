// The default redaction: keeps an allowlist, and replaces or drops everything else.

import { addCount, getOrInsert, getOwn, isObject, type JsonObject, setOwn } from '../common/collections.js';
import { hashJsonValue } from '../common/hash.js';
import { CHAT_ID_HASH } from '../formats/chat/build.js';
import { validateRecord } from '../formats/records/check-record.js';
import { validateEvent } from '../formats/session/check-event.js';
import { type EventField, getEventPlan } from '../formats/session/event-table.js';
import { findSessionPointer } from '../formats/session/index.js';
import {
  buildTraceMetadata,
  parseStoredTools,
  parseTraceFacts,
  type TraceFacts,
} from '../formats/session/trace-facts.js';
import type { FlightRecord } from '../generated/types.js';
import { formatPlaceholder, parsePlaceholder } from '../model/placeholders.js';
import type { FormatName } from '../model/recording.js';
import { isFailureResult } from '../model/tool-failure.js';
import { deleteUnknownFields } from '../problems/schema.js';
import { IdMasker } from '../secrets/ids.js';
import type { Masker } from '../secrets/masker.js';
import type { ListItemLocation, Redactor } from './document-text.js';
import { findHttpStatus, getClientErrorStatus, parseHttpStatus } from './http-status.js';
import { isFailedResult } from './keep.js';
import type { KeptValues } from './kept-values.js';

const TOKEN_PLACEHOLDER = '[token]';

/** The HTTP status of a failure, and the field whose placeholder shows it. */
function findFailureStatus(event: JsonObject): { field?: string; status?: number } {
  if (isFailedResult(event)) return { field: 'output', status: findHttpStatus(event.output) };
  if (event.type !== 'error') return {};
  const { message, code, metadata } = event;
  const status =
    getClientErrorStatus(code, message) ??
    findHttpStatus(message) ??
    parseHttpStatus(code) ??
    findHttpStatus(code) ??
    findHttpStatus(metadata);
  return { field: message ? 'message' : 'code', status };
}

export class ContentRedactor implements Redactor {
  /** The number of placeholders that include an HTTP status. */
  statusCount = 0;
  readonly removed = new Map<string, number>();
  /** Maps the hash of a value to its placeholder number. The hashes are never written. */
  private readonly numbers = new Map<number | string, number>();
  private readonly maskedNames = new Map<string, string>();
  private readonly ids: IdMasker;
  private readonly chatIds = new Map<string, string>();

  /** `recheck` validates each item again. Under a relaxed rule, a field may hold text where the schema allows none. */
  constructor(
    private readonly masker: Masker,
    private readonly recheck: boolean,
    private readonly kept?: KeptValues,
  ) {
    this.ids = new IdMasker(masker);
  }

  redactHead(root: unknown): unknown {
    if (!isObject(root)) return root;
    const pointer = findSessionPointer(root);
    this.countRemoved(
      'unknown field',
      deleteUnknownFields(pointer === undefined ? 'snapshot' : pointer === '' ? 'session' : 'envelope', root),
    );
    delete root.$schema;
    const body = pointer && isObject(root.session) ? root.session : root;
    const { fields } = getEventPlan('session-started');
    for (const field of ['id', 'label', 'tags'])
      if (field in body) body[field] = this.redactEventField(body, field, fields[field] as EventField);
    return root;
  }

  redactItem(rawItem: unknown, location: ListItemLocation, format: FormatName): unknown {
    const isRecord = format === 'records';
    const item = this.recheck ? (isRecord ? validateRecord : validateEvent)(rawItem) : rawItem;
    if (!isObject(item)) return undefined;
    // `output` is about to be replaced, and it may be the only indication that the call failed.
    if (!isRecord && getEventPlan(item.type as string).step === 'tool' && isFailureResult(item.output))
      item.success = false;
    if (isRecord) return this.redactRecord(item as unknown as FlightRecord);
    this.kept?.trackToolName(item);
    const { field: failed, status } = findFailureStatus(item);
    return this.redactFields(item, getEventPlan(item.type as string).fields, (key, field) =>
      this.redactEventField(item, key, field, location, key === failed ? status : undefined),
    );
  }

  private redactEventField(
    event: JsonObject,
    key: string,
    field: EventField,
    location?: ListItemLocation,
    status?: number,
  ): unknown {
    const value = event[key];
    // `redactTraceMetadata` handles `metadata.flight`, so `--keep metadata` does not keep its messages.
    const isText =
      (field.role === 'content' || field.role === 'note') && !(key === 'metadata' && parseTraceFacts(value));
    const kept = isText
      ? this.kept?.getKeptValue(event, key, location, (rest) => this.createPlaceholder(rest, status))
      : undefined;
    return kept === undefined ? this.redactField(key, field, value, status) : kept;
  }

  private redactRecord(record: FlightRecord): FlightRecord {
    if (typeof record.outcome.error === 'string') {
      record.outcome.error = { kind: 'error' };
      this.countRemoved('text');
    }
    this.countRemoved('unknown field', deleteUnknownFields('record', record));
    record.id = this.ids.mask(record.id, this.countCredential);
    record.sessionId = this.ids.mask(record.sessionId, this.countCredential);
    for (const part of [record.request, record.promptAssembly, record.outcome]) this.maskNames(part);
    return record;
  }

  /** Every string and key in a record is a name. Counters whose masked keys are equal are summed. */
  private maskNames(part: unknown): void {
    if (typeof part !== 'object' || part === null) return;
    const members = part as JsonObject;
    for (const [key, value] of Object.entries(members)) {
      if (typeof value === 'string') members[key] = this.maskName(value);
      else if (typeof value !== 'number') this.maskNames(value);
      else if (this.maskName(key) !== key) {
        delete members[key];
        setOwn(members, this.maskName(key), value + Number(getOwn(members, this.maskName(key)) ?? 0));
      }
    }
  }

  private redactFields(
    object: JsonObject,
    known: Record<string, EventField>,
    redact = (key: string, field: EventField): unknown => this.redactField(key, field, object[key]),
  ): JsonObject {
    for (const key in object) {
      const field = getOwn(known, key);
      if (!field) {
        delete object[key];
        this.countRemoved('unknown field');
      } else if (field.role !== 'figure') object[key] = redact(key, field);
    }
    return object;
  }

  private redactField(key: string, { role, shape }: EventField, value: unknown, status?: number): unknown {
    if (role === 'id' && typeof value === 'string')
      return this.ids.mask(value.replace(CHAT_ID_HASH, this.replaceChatHash), this.countCredential);
    if (role === 'name' && typeof value === 'string') return this.maskName(value);
    if (key === 'token') {
      // Tokens get no numbered placeholders: equal words would get equal numbers, which could reveal the response.
      this.countRemoved('token');
      return TOKEN_PLACEHOLDER;
    }
    const facts = key === 'metadata' && parseTraceFacts(value);
    if (facts) return this.redactTraceMetadata(value as JsonObject, facts);
    if (shape === 'object') return { redacted: this.createPlaceholder(value) };
    if (!shape || !Array.isArray(value)) return this.createPlaceholder(value, status);
    return value.map((each) =>
      shape !== 'texts' && isObject(each) ? this.redactFields(each, shape) : this.createPlaceholder(each),
    );
  }

  /** Keeps the facts, drops the messages and the response, and redacts tool definitions like those of an MCP server. */
  private redactTraceMetadata(metadata: JsonObject, facts: TraceFacts): JsonObject {
    const { flight: _, ...rest } = metadata;
    this.maskNames(facts);
    const listing = { type: 'mcp-tools-listed', tools: parseStoredTools(metadata) };
    const toolsField = getEventPlan(listing.type).fields.tools as EventField;
    const tools = listing.tools && this.redactEventField(listing, 'tools', toolsField);
    return {
      ...buildTraceMetadata({ ...facts, tools }),
      ...(Object.keys(rest).length > 0 && { redacted: this.createPlaceholder(rest) }),
    };
  }

  private maskName(name: string): string {
    return getOrInsert(this.maskedNames, name, () => this.masker.maskText(name, this.countCredential));
  }

  /** A hash of the text could confirm a guess of it. A random id keeps redacted runs distinct. */
  private readonly replaceChatHash = (hash: string): string =>
    getOrInsert(this.chatIds, hash, () => `run-${crypto.randomUUID().slice(-12)}`);

  private readonly countCredential = (): void => this.countRemoved('credential');

  private createPlaceholder(value: unknown, status?: number): string | null {
    if (value === null || value === '') return value;
    // A placeholder from an earlier redaction is only renumbered, so that redaction is idempotent.
    const earlier = parsePlaceholder(value);
    const sort = typeof value === 'string' ? 'text' : 'value';
    if (!earlier) this.countRemoved(sort === 'text' ? 'text' : 'payload');
    const identity = earlier ? `${earlier.sort} ${earlier.number}` : hashJsonValue(value);
    const number = getOrInsert(this.numbers, identity, () => this.numbers.size + 1);
    const placeholder = { sort, status, ...earlier, number } as const;
    if (placeholder.status) this.statusCount++;
    return formatPlaceholder(placeholder);
  }

  private countRemoved(category: string, amount = 1): void {
    if (amount > 0) addCount(this.removed, category, amount);
  }
}
