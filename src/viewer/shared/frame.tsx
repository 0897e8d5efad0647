// Components shared by all pages.

import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useLayoutEffect } from 'preact/hooks';
import { toggleTheme } from './theme.js';

export function Header({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  useEffect(() => {
    document.title = `${title} – flight`;
  }, [title]);
  return (
    <header class="header">
      <span class="brand">flight</span>
      <h1>{title}</h1>
      <span class="header-facts">{children}</span>
      <button type="button" class="quiet" onClick={toggleTheme} aria-label="Switch between light and dark">
        ◐
      </button>
    </header>
  );
}

export interface MetricTile {
  label: string;
  value: string;
  note?: string;
  tone?: 'bad' | 'good';
}

export function MetricTiles({ metrics }: { metrics: MetricTile[] }): VNode {
  return (
    <dl class="metrics">
      {metrics.map(({ label, value, note, tone }) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd class={tone}>{value}</dd>
          {note && <dd class="note">{note}</dd>}
        </div>
      ))}
    </dl>
  );
}

/** Calls the handler of a key, unless it is typed into a field or with a modifier. */
export function useKeys(handlers: Record<string, () => void>): void {
  // `useEffect` runs after paint, so a fast key press would use the previous selection.
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const typing = (event.target as Element).matches('input, select, textarea');
      if (typing || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(handlers, event.key)) return;
      event.preventDefault();
      handlers[event.key]?.();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, [handlers]);
}
