// The form in which a session stores raw exchanges, in `metadata.flight.exchanges` of its events.
import { isUtf8 } from 'node:buffer';
import { getOwn, isObject, type JsonObject, setOwn, toArray } from '../common/collections.js';
import { FlightError } from '../common/errors.js';
import { stringifyWithBigInts } from '../common/exact-json.js';
import { combineHashPair, hashJsonValue, hashText } from '../common/hash.js';
import type { OpenFile } from '../deserializer/open-file.js';
import { getStoredContent } from '../formats/session/trace-facts.js';
import { parseIfJson } from '../json/embedded.js';
import { exceedsDepth } from '../json/parse.js';
import type { Masker } from '../secrets/masker.js';
import type { Exchange, ExchangeResponse, ProviderName, ResponseChunk } from './exchange.js';
import { maskBody, maskHeaders, maskPath } from './mask-exchange.js';

/** A field of an earlier exchange's JSON body or, with `count`, the first items of that list. */
interface FieldReference {
  exchange: number;
  count?: number;
}

/** A deeper body is stored as text, since a file has a depth limit. */
const MAX_BODY_DEPTH = 100;
/** A shorter text is smaller than a reference to it. */
const MIN_REFERENCED_LENGTH = 64;

const encodeBytes = (bytes: Buffer): JsonObject =>
  isUtf8(bytes) ? { text: bytes.toString() } : { base64: bytes.toString('base64') };

const decodeBytes = ({ text, base64 }: JsonObject): Buffer =>
  typeof base64 === 'string' ? Buffer.from(base64, 'base64') : Buffer.from(typeof text === 'string' ? text : '');

/** Masking may change the length of `body`, so the last chunk takes whatever remains. */
function splitIntoChunks(body: Buffer, layout: unknown[]): ResponseChunk[] {
  let offset = 0;
  const chunks = layout.map((entry, index) => {
    const [offsetMs, length] = toArray(entry).map((each) => Math.max(0, Number(each) || 0));
    const start = offset;
    offset = index === layout.length - 1 ? body.length : offset + (length ?? 0);
    return { offsetMs: offsetMs ?? 0, bytes: body.subarray(start, offset) };
  });
  return chunks.filter(({ bytes }) => bytes.length > 0);
}

/** Returns `json` with its references resolved, or undefined if one of them is invalid. */
function resolveReferences(
  json: JsonObject,
  references: JsonObject,
  earlierBodies: (JsonObject | undefined)[],
): JsonObject | undefined {
  const body = { ...json };
  for (const [field, reference] of Object.entries(references)) {
    const { exchange, count } = (isObject(reference) ? reference : {}) as Partial<FieldReference>;
    const earlier = typeof exchange === 'number' ? getOwn(earlierBodies[exchange] ?? {}, field) : undefined;
    if (earlier === undefined) return undefined;
    setOwn(body, field, count === undefined ? earlier : toArray(earlier).slice(0, count).concat(toArray(json[field])));
  }
  return body;
}

/** Masks the exchanges of one file, and stores each repeated field and history prefix once. */
export class ExchangeEncoder {
  /** The masked JSON body of each exchange. They share their repeated values. */
  private readonly bodies: (JsonObject | undefined)[] = [];
  /** Maps the hash of a field, or of a prefix of its list, to the first exchange that had it. */
  private readonly exchangesByHash = new Map<number, number>();

  constructor(private readonly masker: Masker) {}

  /** Returns the stored form of `exchange`, and `exchange` with its credentials masked. */
  encode({ request, response, startedAt, durationMs }: Exchange): { stored: JsonObject; masked: Exchange } {
    const { masker } = this;
    const path = maskPath(request.path, masker);
    const [storedBody, body] = this.encodeRequestBody(request.body);
    const layout = response.chunks.map(({ offsetMs, bytes }) => [Math.round(offsetMs * 1000) / 1000, bytes.length]);
    const responseBody = maskBody(Buffer.concat(response.chunks.map(({ bytes }) => bytes)), masker);
    const { status, interruption } = response;
    const headers = maskHeaders(response.headers, masker);
    const label = request.label && masker.maskText(request.label);
    return {
      stored: {
        startedAt,
        durationMs,
        request: { provider: request.provider, method: request.method, path, label, ...storedBody },
        response: { status, headers, interruption, ...encodeBytes(responseBody), chunks: layout },
      },
      masked: {
        startedAt,
        durationMs,
        request: { ...request, path, label, body },
        response: { status, headers, interruption, chunks: splitIntoChunks(responseBody, layout) },
      },
    };
  }

  private encodeRequestBody(bytes: Buffer): [stored: JsonObject, masked: Buffer] {
    const parsed = isUtf8(bytes) ? parseIfJson(bytes.toString()) : undefined;
    if (!isObject(parsed) || exceedsDepth(parsed, MAX_BODY_DEPTH)) {
      this.bodies.push(undefined);
      const masked = maskBody(bytes, this.masker);
      return [encodeBytes(masked), masked];
    }
    const references: JsonObject = {};
    for (const [field, value] of Object.entries(parsed)) {
      const reference = this.findReference(field, value);
      if (!reference) continue;
      setOwn(references, field, reference);
      setOwn(parsed, field, Array.isArray(value) ? value.slice(reference.count) : null);
    }
    const json = this.masker.maskValue(parsed);
    const body = resolveReferences(json, references, this.bodies) ?? json;
    this.bodies.push(body);
    const repeats = Object.keys(references).length > 0 ? references : undefined;
    return [{ json, repeats }, Buffer.from(stringifyWithBigInts(body))];
  }

  /** Finds the earlier exchange that has `value`, or its longest prefix, and indexes what is new. */
  private findReference(field: string, value: unknown): FieldReference | undefined {
    const isList = Array.isArray(value);
    const isLarge = typeof value === 'string' ? value.length >= MIN_REFERENCED_LENGTH : isObject(value);
    // A reference names its field, so it must not change under masking.
    if ((!isList && !isLarge) || this.masker.maskName(field) !== field) return undefined;
    let hash = combineHashPair(hashText(field), Number(isList));
    let reference: FieldReference | undefined;
    for (const [index, item] of (isList ? value : [value]).entries()) {
      hash = combineHashPair(hash, hashJsonValue(item));
      const exchange = this.exchangesByHash.get(hash);
      if (exchange === undefined) this.exchangesByHash.set(hash, this.bodies.length);
      else reference = { exchange, count: isList ? index + 1 : undefined };
    }
    return reference;
  }
}

function decodeResponse(response: JsonObject): ExchangeResponse {
  const { status, headers, interruption, chunks } = response;
  return {
    status: status as number,
    headers: Object.fromEntries(
      Object.entries(isObject(headers) ? headers : {}).map(([name, value]) => [name, String(value)]),
    ),
    chunks: splitIntoChunks(decodeBytes(response), Array.isArray(chunks) && chunks.length > 0 ? chunks : [[]]),
    ...((interruption === 'aborted' || interruption === 'cut') && { interruption }),
  };
}

/** Returns the raw exchanges of a session that `flight record` wrote, in order of start. Any other recording has none. */
export async function readExchanges({ items, file }: Pick<OpenFile, 'items' | 'file'>): Promise<Exchange[]> {
  const [list] = [...items.lists].find(([, format]) => format.name === 'session') ?? [];
  if (list === undefined) return [];
  const stored = await items.collect(list, (event) =>
    isObject(event) ? getStoredContent(event.metadata)?.exchanges : undefined,
  );
  const bodies: (JsonObject | undefined)[] = [];
  const exchanges = stored.flat().map((entry, index): Exchange => {
    const { request, response, startedAt, durationMs } = isObject(entry) ? entry : ({} as JsonObject);
    const createError = (cause: string): FlightError =>
      new FlightError(`${file}: stored exchange ${index + 1} ${cause}; record the run again`);
    if (
      !isObject(request) ||
      !isObject(response) ||
      typeof request.path !== 'string' ||
      !Number.isInteger(response.status)
    )
      throw createError('lacks its request path or response status');
    const { json, repeats, provider, method, path, label } = request;
    const body = isObject(json) ? resolveReferences(json, isObject(repeats) ? repeats : {}, bodies) : undefined;
    if (isObject(json) && !body) throw createError('refers to an exchange that is missing');
    bodies.push(body);
    return {
      request: {
        provider: String(provider) as ProviderName,
        method: String(method),
        path,
        ...(typeof label === 'string' && { label }),
        // Serialized on each access, so that memory holds a repeated history once.
        get body() {
          return body ? Buffer.from(stringifyWithBigInts(body)) : decodeBytes(request);
        },
      },
      response: decodeResponse(response),
      startedAt: Number(startedAt) || 0,
      durationMs: Number(durationMs) || 0,
    };
  });
  return exchanges.sort((a, b) => a.startedAt - b.startedAt);
}
