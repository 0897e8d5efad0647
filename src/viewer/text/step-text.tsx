// The recorded text of one step. A request reads as a conversation, with what it repeats folded away.
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { compileGrepPattern } from '../../analysis/timeline/matcher.js';
import { formatCount, formatInteger } from '../../common/text-format.js';
import { formatSearchedLine, isReference, type ReadPart, type TextReader } from '../../html/text/read.js';
import type { Part, StoredStep, TextIndex } from '../../html/text/stored.js';
import { useLoaded } from '../shared/blocks.js';
import { type LoadedStepText, listStartParts, useStepText } from './load-step.js';
import { Query } from './marked.js';
import { PartBody, Parts } from './part.js';
import { StreamedText } from './streamed-text.js';
import './step-text.css';

const PAGE_MESSAGES = 30;

/** Renders, and therefore loads, its children only while it is open. */
function CollapsibleSection({
  title,
  found,
  children,
}: {
  title: string;
  found?: boolean;
  children: ComponentChildren;
}): VNode {
  const [userChoice, setOpen] = useState<boolean>();
  const open = userChoice ?? found ?? false;
  return (
    <details
      class="part-fold"
      open={open}
      onToggle={({ currentTarget }) => currentTarget.open !== open && setOpen(!open)}
    >
      <summary>{title}</summary>
      {open && <div class="parts">{children}</div>}
    </details>
  );
}

/** The latest of some messages, and any earlier ones for which `isMatch` holds. */
function Messages<T extends Part>(props: { reader: TextReader; messages: T[]; isMatch?(message: T): boolean }): VNode {
  const { reader, messages, isMatch } = props;
  const [visibleCount, setVisibleCount] = useState(PAGE_MESSAGES);
  const matching = isMatch ? messages.findLastIndex(isMatch) : -1;
  const first = Math.max(0, Math.min(messages.length - visibleCount, matching < 0 ? Infinity : matching));
  const visible = messages.slice(first);
  const resolved = useLoaded(first, () => reader.resolveReferences(visible));
  // Resolved messages render at once, so that their matches exist when `StepText` scrolls to the first.
  const parts = visible.some(({ value }) => isReference(value)) ? resolved : (visible as ReadPart[]);
  return (
    <>
      {first > 0 && (
        <button type="button" class="quiet" onClick={() => setVisibleCount(4 * (messages.length - first))}>
          Show earlier messages ({formatInteger(first)} left)
        </button>
      )}
      {parts && <Parts parts={parts} />}
    </>
  );
}

function History({ reader, request }: { reader: TextReader; request: StoredStep }): VNode {
  const history = useLoaded(request, () => reader.loadHistory(request));
  if (!history) return <p class="muted">Loading…</p>;
  return (
    <>
      {!history.complete && <p class="omitted">The start of this history was left out to keep the page small.</p>}
      <Messages reader={reader} messages={history.messages} />
    </>
  );
}

function formatUncapturedNote({ uncaptured }: StoredStep): string | undefined {
  const missing = [uncaptured?.start && 'input', uncaptured?.end && 'output'].filter(Boolean).join(' or ');
  return missing && `The trace did not capture this step's ${missing}.`;
}

function formatNewMessagesLabel({ repeats }: StoredStep, messages: number): string {
  if (!repeats) return formatCount(messages, 'message');
  if (!repeats.whole) return `the history departs here from that of request #${repeats.number}`;
  return `${formatCount(messages, 'message')} since request #${repeats.number}`;
}

function ConversationView({ reader, stored, parts, pattern }: LoadedStepText & { pattern?: RegExp }): VNode {
  const { repeats } = stored;
  const system = parts.find(({ field }) => field === 'systemPrompt');
  const messages = parts.filter(({ field }) => field === 'prompt');
  const note = formatUncapturedNote(stored);
  const offeredTools = parts.find(({ field }) => field === 'offeredTools');
  const matchesQuery = (part: ReadPart): boolean => pattern?.test(formatSearchedLine(part)) ?? false;
  return (
    <>
      {note && <p class="notice">{note}</p>}
      {!note && !repeats && parts.length === 0 && <p class="muted">No text was recorded for this step.</p>}
      {system && (
        <CollapsibleSection title="System prompt" found={matchesQuery(system)}>
          <PartBody part={system} />
        </CollapsibleSection>
      )}
      {offeredTools && (
        <CollapsibleSection title="Tools offered">
          <PartBody part={offeredTools} />
        </CollapsibleSection>
      )}
      {repeats && (repeats.whole || stored.parts.length > parts.length) && (
        <CollapsibleSection title={`Earlier history, as in request #${repeats.number}`}>
          <History reader={reader} request={stored} />
        </CollapsibleSection>
      )}
      {repeats && messages.length === 0 && <p class="muted">It resends the messages of request #{repeats.number}.</p>}
      {messages.length > 0 && (
        <div class="parts parts-new">
          <p>
            <span class="badge">New</span>{' '}
            <span class="muted">
              {formatNewMessagesLabel(stored, messages.filter(({ sameMessage }) => !sameMessage).length)}
            </span>
          </p>
          <Messages reader={reader} messages={messages} isMatch={matchesQuery} />
        </div>
      )}
      <Parts parts={parts.filter((part) => part !== system && part !== offeredTools && part.field !== 'prompt')} />
    </>
  );
}

interface StepTextProps {
  index: TextIndex;
  /** An index into the recording's steps. */
  step: number;
  /** Its matches are highlighted, and the first is scrolled into view. */
  query?: string;
  /** In a replay, the time since the start of the step. Undefined if the step has ended. */
  elapsedMs?: number;
}

export function StepText({ index, step, query, elapsedMs }: StepTextProps): VNode {
  const element = useRef<HTMLDivElement>(null);
  const loaded = useStepText(index, step);
  const pattern = useMemo(() => (query ? compileGrepPattern(query) : undefined), [query]);
  const hasEnded = elapsedMs === undefined;
  const isStreaming = !hasEnded && !!loaded?.stored.progress;
  // A replay renders this component in each frame.
  const conversation = useMemo(
    () =>
      loaded && (
        <ConversationView
          {...loaded}
          parts={hasEnded ? loaded.parts : listStartParts(loaded.parts)}
          pattern={pattern}
        />
      ),
    [loaded, pattern, hasEnded],
  );
  useLayoutEffect(() => {
    element.current?.querySelector('mark')?.scrollIntoView({ block: 'nearest' });
  }, [loaded, pattern]);
  return (
    <div class="parts step-text" ref={element} aria-busy={loaded === undefined}>
      {loaded === null && (
        <p class="notice">
          This step's text was left out to keep the page small. <code>flight inspect --request</code> shows any request
          whole.
        </p>
      )}
      {loaded && (
        <Query.Provider key={`${index.prefix} ${step}`} value={pattern}>
          {conversation}
          {isStreaming && (
            <section class="part part-stream">
              <h3>Response so far</h3>
              <StreamedText loaded={loaded} elapsedMs={elapsedMs} />
            </section>
          )}
        </Query.Provider>
      )}
    </div>
  );
}
