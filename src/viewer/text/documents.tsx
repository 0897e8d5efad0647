// Retrieved chunks and the tools of a server: lists whose items have a name and a text to read.
import type { VNode } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { formatInteger } from '../../common/text-format.js';
import type { McpTool, RetrievedChunk } from '../../generated/types.js';
import { formatPayload } from '../../model/payload-text.js';
import { JsonTree, LongText } from '../shared/json-tree.js';
import { Query } from './marked.js';

const PAGE_ITEMS = 20;

function Item({ item }: { item: McpTool & RetrievedChunk }): VNode {
  const { name, documentId, score, description, content, ...rest } = item;
  return (
    <li class="document">
      <p>
        <strong>
          <LongText text={formatPayload(name ?? documentId ?? 'Unnamed')} />
        </strong>
        {score !== undefined && <span class="muted"> score {formatPayload(score)}</span>}
      </p>
      <LongText text={formatPayload(description ?? content)} />
      {Object.keys(rest).length > 0 && <JsonTree value={rest} folded />}
    </li>
  );
}

export function Documents({ items }: { items: (McpTool & RetrievedChunk)[] }): VNode {
  const [visibleCount, setVisibleCount] = useState(PAGE_ITEMS);
  const query = useContext(Query);
  const matching = query ? items.slice(visibleCount).filter((item) => query.test(formatPayload(item))) : [];
  const shown = [...items.slice(0, visibleCount), ...matching.slice(0, PAGE_ITEMS)];
  return (
    <>
      <ul class="parts">
        {shown.map((item, index) => (
          <Item key={index} item={item} />
        ))}
      </ul>
      {items.length > shown.length && (
        <button type="button" class="quiet" onClick={() => setVisibleCount(visibleCount * 8)}>
          Show more ({formatInteger(items.length - shown.length)} left)
        </button>
      )}
    </>
  );
}
