import type { VNode } from 'preact';
import { useContext, useMemo, useState } from 'preact/hooks';
import { formatPayload } from '../../model/payload-text.js';
import { Marked, Query } from '../text/marked.js';
import './json-tree.css';

const OPEN_DEPTH = 2;
const PAGE_MEMBERS = 100;
const PAGE_CHARACTERS = 4000;
const JSON_PREVIEW_CHARACTERS = 120;
const MATCH_CONTEXT_LENGTH = 200;
/** A search expands at most this many members of a value, because a common word may match thousands. */
const MAX_EXPANDED_MATCHES = 5;

export function CopyButton({ text }: { text: () => string }): VNode {
  const [label, setLabel] = useState('Copy');
  const copyText = async (): Promise<void> => {
    setLabel(
      await navigator.clipboard.writeText(text()).then(
        () => 'Copied',
        () => 'Not allowed',
      ),
    );
    setTimeout(() => setLabel('Copy'), 1500);
  };
  return (
    <button type="button" class="quiet copy" onClick={copyText}>
      {label}
    </button>
  );
}

/** A long text is shown a part at a time, since laying out megabytes would freeze the page. */
export function LongText({ text }: { text: string }): VNode {
  const [shown, setShown] = useState(PAGE_CHARACTERS);
  const query = useContext(Query);
  const match = query && text.length > shown ? text.slice(shown).search(query) : -1;
  return (
    <span class="text">
      <Marked text={text.slice(0, shown)} />
      {text.length > shown && (
        <button type="button" class="quiet" onClick={() => setShown(shown * 8)}>
          Show more ({(text.length - shown).toLocaleString('en')} characters left)
        </button>
      )}
      {match >= 0 && (
        <span class="later-match">
          <span class="muted">Further on: … </span>
          <Marked text={text.slice(shown + match - MATCH_CONTEXT_LENGTH / 2, shown + match + MATCH_CONTEXT_LENGTH)} /> …
        </span>
      )}
    </span>
  );
}

interface MemberProps {
  name?: string;
  value: unknown;
  depth: number;
  /** True if the value contains a search match. */
  found?: boolean;
}

function Member({ name, value, depth, found = false }: MemberProps): VNode {
  const [userChoice, setOpen] = useState<boolean>();
  const [shown, setShown] = useState(PAGE_MEMBERS);
  const query = useContext(Query);
  const open = userChoice ?? (found || depth < OPEN_DEPTH);
  const label = name !== undefined && (
    <span class="json-key">
      <LongText text={name} />:{' '}
    </span>
  );
  const entries = useMemo(() => (typeof value === 'object' && value !== null ? Object.entries(value) : []), [value]);
  const matching = useMemo(
    () =>
      query && open ? entries.filter((entry) => query.test(formatPayload(entry))).slice(0, MAX_EXPANDED_MATCHES) : [],
    [entries, query, open],
  );
  if (entries.length === 0)
    return (
      <div class="json-leaf">
        {label}
        <span class={`json-${typeof value}`}>
          <LongText text={typeof value === 'string' ? `"${value}"` : formatPayload(value)} />
        </span>
      </div>
    );
  return (
    <details open={open} onToggle={({ currentTarget }) => currentTarget.open !== open && setOpen(!open)}>
      <summary>
        {label}
        <span class="muted">{Array.isArray(value) ? `[${entries.length}]` : `{${entries.length}}`}</span>
        {!open && (
          <span class="json-preview">
            <Marked text={` ${formatPayload(value).slice(0, JSON_PREVIEW_CHARACTERS)}`} />
          </span>
        )}
      </summary>
      {open && (
        <div class="json-members">
          {[...new Set([...entries.slice(0, shown), ...matching])].map((entry) => (
            <Member
              key={entry[0]}
              name={entry[0]}
              value={entry[1]}
              depth={depth + 1}
              found={matching.includes(entry)}
            />
          ))}
          {entries.length > shown && (
            <button type="button" class="quiet" onClick={() => setShown(shown * 8)}>
              Show more ({(entries.length - shown).toLocaleString('en')} left)
            </button>
          )}
        </div>
      )}
    </details>
  );
}

export function JsonTree({ value, folded }: { value: unknown; folded?: boolean }): VNode {
  const query = useContext(Query);
  return (
    <div class="json">
      <CopyButton text={() => formatPayload(value, 2)} />
      {typeof value === 'string' ? (
        <LongText text={value} />
      ) : (
        <Member value={value} depth={folded ? OPEN_DEPTH : 0} found={folded && query?.test(formatPayload(value))} />
      )}
    </div>
  );
}
