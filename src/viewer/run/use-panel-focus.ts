import type { RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

/** Moves the focus into the panel for each `step`, and to that step's row in the list when the panel closes. */
export function usePanelFocus(step: number): RefObject<HTMLElement | null> {
  const panel = useRef<HTMLElement>(null);
  const latestStep = useRef(step);
  useLayoutEffect(() => {
    const element = panel.current as HTMLElement;
    latestStep.current = step;
    element.scrollTop = 0;
    if (!element.contains(document.activeElement)) element.focus({ preventScroll: true });
  }, [step]);
  useLayoutEffect(() => {
    const element = panel.current as HTMLElement;
    return () => {
      if (!element.contains(document.activeElement)) return;
      document.querySelector<HTMLElement>(`[data-step="${latestStep.current}"]`)?.focus({ preventScroll: true });
    };
  }, []);
  return panel;
}
