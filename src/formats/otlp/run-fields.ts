// Collects the fields of a trace that any of its spans or resources may hold: its label, conversation id and attributes.
import { getOrInsert, isObject, memoizeLast, setOwn } from '../../common/collections.js';
import { isAttributeSelected, parseAttributeValue, parseLabel } from '../../model/attributes.js';
import type { LoadProfile } from '../../model/load-profile.js';
import type { RunAttributes } from '../../model/recording.js';
import { findAncestor, type Heads } from './heads.js';
import { type RawSpan, Span } from './span.js';

export interface RunFields {
  label?: string;
  /** The conversation id on a span that is not a step. */
  conversation?: string;
  attributes?: RunAttributes;
}

/** The fields of one trace by their source. `root` takes precedence over `child`, and `child` over `resource`. */
export interface TraceFields {
  root?: RunFields;
  child?: RunFields;
  resource?: RunFields;
}

const DEFAULT_LABEL_KEY = 'flight.label';
const CONVERSATION_KEYS = [
  'gen_ai.conversation.id',
  'session.id',
  'langfuse.session.id',
  'langsmith.metadata.thread_id',
  'langsmith.metadata.session_id',
];
/** Matches the attributes of a root span that hold messages, payloads or usage, or that flight's own export adds. */
const STEP_DATA_KEY =
  /^(?:(?:input|output)(?:\.value|\.mime_type)?$|llm\.(?:input_messages|output_messages|prompts|tools|token_count|invocation_parameters)|gen_ai\.(?:prompt|completion|input|output|system_instructions|usage|tool)\b|ai\.(?:prompt|response|usage|toolCall)\b|traceloop\.entity\.(?:input|output)|langfuse\.\w+\.(?:input|output)|flight\.(?!label$))/;

function readAttributes(span: Span, keys: string[], profile: LoadProfile): RunAttributes {
  const attributes: RunAttributes = {};
  for (const key of keys) {
    const isSelected = profile.attributes === 'all' ? !STEP_DATA_KEY.test(key) : isAttributeSelected(profile, key);
    const value = isSelected ? parseAttributeValue(span.get(key)) : undefined;
    if (value !== undefined) setOwn(attributes, key, value);
  }
  return attributes;
}

function readRunFields(
  span: Span,
  profile: LoadProfile,
  source: keyof TraceFields,
  isStep = false,
): RunFields | undefined {
  // A trace that flight exported has its label, but not the attribute that it came from.
  const hasDefaultKey = profile.labelFrom === undefined || span.get('flight.source') !== undefined;
  const label = parseLabel(span.get(hasDefaultKey ? DEFAULT_LABEL_KEY : profile.labelFrom));
  // A resource describes a process, which may serve many conversations.
  const conversation = isStep || source === 'resource' ? undefined : span.getText(CONVERSATION_KEYS);
  const keys = profile.attributes && source !== 'child' ? span.raw.attributes?.map(({ key }) => key) : undefined;
  const attributes = keys && readAttributes(span, keys, profile);
  return (label ?? conversation ?? attributes) === undefined ? undefined : { label, conversation, attributes };
}

/** `resourceSpans` may not have passed validation. */
function readResourceFields(resourceSpans: unknown, profile: LoadProfile): RunFields | undefined {
  const list = isObject(resourceSpans) && isObject(resourceSpans.resource) && resourceSpans.resource.attributes;
  if (!Array.isArray(list)) return undefined;
  const attributes = list.filter((each) => isObject(each) && typeof each.key === 'string');
  return readRunFields(new Span({ attributes } as RawSpan), profile, 'resource');
}

/** The values of `first` take precedence. */
export function mergeRunFields(first: RunFields | undefined, second: RunFields | undefined): RunFields | undefined {
  if (!first || !second || first === second) return first ?? second;
  return {
    label: first.label ?? second.label,
    conversation: first.conversation ?? second.conversation,
    attributes:
      first.attributes && second.attributes
        ? { ...second.attributes, ...first.attributes }
        : (first.attributes ?? second.attributes),
  };
}

function addRunFields(
  byTrace: Map<string, TraceFields>,
  traceId: string,
  source: keyof TraceFields,
  added: RunFields | undefined,
): void {
  if (!added) return;
  const fields = getOrInsert(byTrace, traceId, (): TraceFields => ({}));
  fields[source] = mergeRunFields(fields[source], added);
}

/** Collects the fields of one batch. */
export class RunFieldCollector {
  readonly byTrace = new Map<string, TraceFields>();
  private readonly readResource = memoizeLast((resourceSpans: unknown) =>
    readResourceFields(resourceSpans, this.profile),
  );

  constructor(private readonly profile: LoadProfile) {}

  /** `resourceSpans` is the object that contains the span, unless the span was parsed alone. */
  add(traceId: string, raw: RawSpan, isStep: boolean, resourceSpans: unknown): void {
    const source = raw.parentSpanId ? 'child' : 'root';
    addRunFields(this.byTrace, traceId, source, readRunFields(new Span(raw), this.profile, source, isStep));
    if (resourceSpans) addRunFields(this.byTrace, traceId, 'resource', this.readResource(resourceSpans));
  }
}

interface BatchWithFields {
  batch: { runFields: Map<string, TraceFields>; groups: { traceId: string }[] };
  pointer: string;
}

/** Merges the fields of all `batches` by trace id. Spans that were parsed alone have their resource in a head. */
export function mergeTraceFields(
  batches: BatchWithFields[],
  heads: Heads,
  profile: LoadProfile,
): Map<string, RunFields | undefined> {
  const byTrace = new Map<string, TraceFields>();
  const readStreamedResource = memoizeLast((pointer: string) =>
    readResourceFields(findAncestor(heads, pointer, 3), profile),
  );
  for (const { batch, pointer } of batches) {
    for (const [traceId, fields] of batch.runFields)
      for (const source of ['root', 'child', 'resource'] as const)
        addRunFields(byTrace, traceId, source, fields[source]);
    batch.runFields.clear();
    if (pointer.endsWith('/spans'))
      for (const { traceId } of batch.groups) addRunFields(byTrace, traceId, 'resource', readStreamedResource(pointer));
  }
  return new Map(
    Array.from(byTrace, ([traceId, { root, child, resource }]) => [
      traceId,
      [root, child, resource].reduce(mergeRunFields),
    ]),
  );
}
