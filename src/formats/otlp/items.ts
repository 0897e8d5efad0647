// The shapes of the items of a trace file, and the spans in each.
import { isObject } from '../../common/collections.js';
import type { PendingProblem } from '../../problems/log.js';
import { isFatalProblem, listSchemaProblems } from '../../problems/schema.js';
import { normalizeRequest, normalizeResource, normalizeScopeSpans, toSourcePointer } from './envelope.js';
import { convertJaegerTrace, isJaegerTrace, type JaegerTrace } from './jaeger.js';
import type { RawSpan } from './span.js';

/** An item is a whole export request, the spans of one resource, one span, or a Jaeger trace. */
export type ItemShape = 'trace' | 'resource' | 'span' | 'jaeger';

export const JAEGER_LIST = '/data';

/** A collector may write all signals to the same file. */
const SIGNAL_KEYS = ['resourceSpans', 'resourceLogs', 'resourceMetrics', 'resourceProfiles'];

export function isExportRequest(value: unknown): boolean {
  const request = normalizeRequest(value);
  return isObject(request) && SIGNAL_KEYS.some((key) => key in request);
}

/** Encoders omit an empty list, so an export request without spans is {}. */
const isEmptyRequest = (value: unknown): boolean => isObject(value) && Object.keys(value).length === 0;

/** Unknown fields are allowed, so the shape follows from `listPointer`, except in a root array or in JSON Lines. */
export function getItemShape(item: unknown, listPointer: string): ItemShape {
  if (listPointer === '') return isJaegerTrace(item) && !isExportRequest(item) ? 'jaeger' : 'trace';
  if (listPointer === JAEGER_LIST) return 'jaeger';
  return listPointer.endsWith('/spans') ? 'span' : 'resource';
}

/** Validates `item` against the schema of `shape`. The paths of the problems use the item's own keys. */
export function listItemProblems(item: unknown, shape: ItemShape): PendingProblem[] {
  if (shape === 'span' || shape === 'jaeger') return listSchemaProblems(shape, item);
  if (shape === 'trace' && !isExportRequest(item) && !isEmptyRequest(item))
    return [
      { code: 'unknown-document', path: '', message: 'expected an OTLP export request, found JSON of another kind' },
    ];
  return listSchemaProblems(shape, shape === 'trace' ? normalizeRequest(item) : normalizeResource(item)).map(
    (problem) => ({ ...problem, path: toSourcePointer(item, problem.path) }),
  );
}

const getArrayField = (value: unknown, key: string): unknown[] =>
  isObject(value) && Array.isArray(value[key]) ? value[key] : [];

export function getScopeName(scopeSpans: unknown): string | undefined {
  const normalized = normalizeScopeSpans(scopeSpans);
  const name = isObject(normalized) && isObject(normalized.scope) ? normalized.scope.name : undefined;
  return typeof name === 'string' ? name : undefined;
}

/** The content of each step lists the spans of its item again, so a conversion is cached. */
const convertedTraces = new WeakMap<object, unknown>();

/** Returns undefined unless `item` is a valid Jaeger trace. */
function getConvertedJaegerTrace(item: unknown): unknown {
  if (!isObject(item) || !Array.isArray(item.spans)) return undefined;
  if (!convertedTraces.has(item)) {
    const isValid = !listSchemaProblems('jaeger', item).some(isFatalProblem);
    convertedTraces.set(item, isValid ? convertJaegerTrace(item as unknown as JaegerTrace) : undefined);
  }
  return convertedTraces.get(item);
}

interface LocatedSpan {
  span: RawSpan;
  scope: string | undefined;
  /** The `resourceSpans` entry that contains the span. */
  resource?: unknown;
  /** A pointer relative to the normalized item. */
  path: string;
  shape: ItemShape;
}

/** Lists the spans of `item` under each possible shape, so that a span's index does not depend on the item's list. */
export function listItemSpans(item: unknown): LocatedSpan[] {
  const spans: LocatedSpan[] = [{ span: item as RawSpan, scope: undefined, path: '', shape: 'span' }];
  const addResource = (resource: unknown, path: string, shape: ItemShape): void => {
    for (const [group, scopeSpans] of getArrayField(resource, 'scopeSpans').entries()) {
      const scope = getScopeName(scopeSpans);
      for (const [index, span] of getArrayField(scopeSpans, 'spans').entries())
        spans.push({
          span: span as RawSpan,
          scope,
          resource,
          path: `${path}/scopeSpans/${group}/spans/${index}`,
          shape,
        });
    }
  };
  const addRequest = (request: unknown, shape: ItemShape): void => {
    for (const [index, resource] of getArrayField(request, 'resourceSpans').entries())
      addResource(resource, `/resourceSpans/${index}`, shape);
  };
  addResource(normalizeResource(item), '', 'resource');
  addRequest(normalizeRequest(item), 'trace');
  addRequest(getConvertedJaegerTrace(item), 'jaeger');
  return spans;
}
