// One value of a step: a message, a payload, an error.
import type { ComponentChildren, VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { isObject } from '../../common/collections.js';
import { parseJsonWithBigInts } from '../../common/exact-json.js';
import { formatCount } from '../../common/text-format.js';
import type { ReadPart } from '../../html/text/read.js';
import { DOCUMENT_FIELDS } from '../../html/text/stored.js';
import { isFullyRedacted } from '../../model/placeholders.js';
import { JsonTree, LongText } from '../shared/json-tree.js';
import { Documents } from './documents.js';
import { Marked } from './marked.js';
import { MatchExcerpt } from './match-excerpt.js';

const TITLES: Record<string, string> = {
  stream: 'Response, as far as it was streamed',
  message: 'Error',
  code: 'Error code',
  chunks: 'Retrieved chunks',
  tools: 'Tools offered',
  stepIndex: 'Step',
  topK: 'Chunks asked for',
};

function getPartTitle({ field, title }: ReadPart): string {
  const name = title ?? TITLES[field] ?? field.replace(/(?<!^)[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  return name.charAt(0).toUpperCase() + name.slice(1);
}

/** Parses text that is a JSON object or array, so that it is shown as a tree. */
function parsePartValue({ value, json }: ReadPart): unknown {
  if (typeof value !== 'string' || !(json || /^\s*[[{]/.test(value))) return value;
  try {
    return parseJsonWithBigInts(value);
  } catch {
    return value;
  }
}

function PartValue({ part, shown }: { part: ReadPart; shown: unknown }): VNode {
  const { value } = part;
  if (typeof value !== 'string')
    return (
      <div class={part.json ? 'json' : 'part-text'}>
        <LongText text={value.head} />
        <p class="omitted">{formatCount(value.omitted, 'character')} left out here to keep the page small</p>
        <LongText text={value.tail} />
      </div>
    );
  if (value === '') return <span class="muted">No text</span>;
  if (isFullyRedacted(shown)) return <span class="muted">Redacted {/\[\w+ \d+(?:, HTTP \d+)?\]/.exec(value)}</span>;
  if (DOCUMENT_FIELDS.includes(part.field) && Array.isArray(shown) && shown.length > 0 && shown.every(isObject))
    return <Documents items={shown} />;
  if (typeof shown === 'object' || ['input', 'output', 'tool-call', 'tool-result'].includes(part.type ?? part.field))
    return <JsonTree value={shown} />;
  return (
    <div class="part-text">
      <LongText text={value} />
    </div>
  );
}

export function PartBody({ part }: { part: ReadPart }): VNode {
  const parsedValue = useMemo(() => parsePartValue(part), [part]);
  return (
    <>
      <MatchExcerpt part={part} parsedValue={parsedValue} />
      <PartValue part={part} shown={parsedValue} />
    </>
  );
}

export function Parts({ parts }: { parts: ReadPart[] }): ComponentChildren {
  return parts.map((part, index) => (
    <section key={index} class={`part part-${part.field}`}>
      <h3>
        <Marked text={getPartTitle(part)} />
      </h3>
      {(part.type !== 'tool-call' || part.value !== '') && <PartBody part={part} />}
    </section>
  ));
}
