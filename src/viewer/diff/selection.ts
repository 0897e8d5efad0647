// Selects a change, and moves the viewport and the keyboard focus to it.
import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { updateRoute } from '../shared/route.js';

export const NO_POSITION = { change: undefined, request: undefined, step: undefined };

export interface ChangeSelector {
  /** The element that contains the rows. */
  list: RefObject<HTMLDivElement | null>;
  /** False until the first call of `selectChange`. */
  hasSelected: boolean;
  /** True for one render after each selection, so that selecting the same change scrolls again. */
  isPending: boolean;
  selectChange(number: number, movesFocus?: boolean): void;
}

export function useChangeSelector(): ChangeSelector {
  const list = useRef<HTMLDivElement>(null);
  const [state, setState] = useState({ hasSelected: false, isPending: false });
  useLayoutEffect(() => {
    if (state.isPending) setState({ hasSelected: true, isPending: false });
  }, [state]);
  const selectChange = (number: number, movesFocus = true): void => {
    updateRoute({ ...NO_POSITION, change: number });
    setState({ hasSelected: true, isPending: true });
    if (movesFocus) list.current?.focus({ preventScroll: true });
    list.current?.parentElement?.scrollIntoView({ block: 'nearest' });
  };
  return { ...state, list, selectChange };
}

/** Calls `handler` for Enter, unless a control has the focus. */
export function useUnhandledEnter(handler: () => void): void {
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (event.key === 'Enter' && !(event.target as Element).closest('a, button, select, summary, input')) {
        // Otherwise the key also activates the row's button, if that receives the focus during this event.
        event.preventDefault();
        handler();
      }
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, [handler]);
}
