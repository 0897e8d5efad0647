// Narrows the steps by type, agent, failure and text.
import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { compileGrepPattern } from '../../analysis/timeline/matcher.js';
import { type RunData, STEP_TYPES } from '../../html/run/data.js';
import type { TextIndex } from '../../html/text/write.js';
import { useKeys } from '../shared/frame.js';
import { type Route, updateRoute } from '../shared/route.js';
import { searchText } from '../text/search.js';
import { getStepType } from './run.js';
import { useAddressPart } from './use-address.js';

/** The steps found so far whose text contains `query`. */
function useSearch(text: TextIndex, query: string): { found?: Set<number>; searching: boolean } {
  const [state, setState] = useState<{ query: string; found: Set<number>; searching: boolean }>();
  useEffect(() => {
    if (!query) return;
    const search = new AbortController();
    const found = new Set<number>();
    (async () => {
      for await (const steps of searchText(text, query, search.signal)) {
        if (search.signal.aborted) return;
        for (const step of steps) found.add(step);
        if (steps.length > 0) setState({ query, found, searching: true });
      }
      if (!search.signal.aborted) setState({ query, found, searching: false });
    })();
    return () => search.abort();
  }, [query]);
  return state?.query === query ? state : { searching: query !== '' };
}

export function useFiltered(run: RunData, text: TextIndex, route: Route): { steps: number[]; searching: boolean } {
  const { type, agent, failed, q = '' } = route;
  const { found, searching } = useSearch(text, q);
  const steps = useMemo(() => {
    const { steps: columns, strings: words, lanes, textOffset } = run;
    const pattern = compileGrepPattern(q);
    const named = words.map((word) => pattern.test(word));
    return [...columns.type.keys()].filter(
      (step) =>
        (!type || getStepType(run, step) === type) &&
        (!agent || lanes[columns.lane[step] as number] === agent) &&
        (!failed || columns.failed[step]) &&
        (named[columns.name[step] as number] || named[columns.status[step] as number] || found?.has(textOffset + step)),
    );
  }, [type, agent, failed, q, found, found?.size]);
  return { steps, searching };
}

function Choice(props: { name: string; choices: string[]; route: Route }): VNode | null {
  const { name, choices, route } = props;
  if (choices.length < 2 && !route[name]) return null;
  return (
    <select
      aria-label={`Filter by ${name}`}
      value={route[name] ?? ''}
      onChange={(event) => updateRoute({ [name]: event.currentTarget.value })}
    >
      <option value="">All {name}s</option>
      {choices.map((choice) => (
        <option key={choice} value={choice}>
          {choice}
        </option>
      ))}
    </select>
  );
}

interface FiltersProps {
  run: RunData;
  route: Route;
  countLabel: string;
  onSubmit(query: string): void;
}

export function Filters({ run, route, countLabel, onSubmit }: FiltersProps): VNode {
  const [query, setQuery] = useAddressPart(route, 'q');
  const box = useRef<HTMLInputElement>(null);
  const types = useMemo(() => STEP_TYPES.filter((_, type) => run.steps.type.includes(type)), [run]);
  useKeys({ '/': () => box.current?.focus() });
  return (
    <div class="run-bar run-filters">
      <input
        type="search"
        ref={box}
        aria-label="Search"
        placeholder="Search  ( / )"
        value={query}
        onInput={(event) => setQuery(event.currentTarget.value)}
        onKeyDown={({ key, isComposing, currentTarget }) => {
          if (isComposing) return;
          if (key === 'Enter') onSubmit(currentTarget.value);
          if (key === 'ArrowDown') currentTarget.blur();
        }}
      />
      <Choice name="type" choices={types} route={route} />
      <Choice name="agent" choices={run.lanes} route={route} />
      <button
        type="button"
        aria-pressed={!!route.failed}
        onClick={() => updateRoute({ failed: route.failed ? '' : 1 })}
      >
        Failed
      </button>
      <output class="muted">{countLabel}</output>
    </div>
  );
}
