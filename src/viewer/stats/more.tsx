import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatInteger } from '../../common/text-format.js';

const STEP = 500;

/** Returns the first items of a long list, and a control that shows more. */
export function useCapped<T>(items: T[], first: number): [T[], VNode | false] {
  const [count, setCount] = useState(first);
  const more = items.length > count && (
    <p class="stats-more muted">
      Showing {formatInteger(count)} of {formatInteger(items.length)}.{' '}
      <button type="button" onClick={() => setCount(count + STEP)}>
        Show {formatInteger(Math.min(STEP, items.length - count))} more
      </button>
    </p>
  );
  return [items.slice(0, count), more];
}
