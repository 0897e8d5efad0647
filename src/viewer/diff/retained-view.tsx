// A view that keeps its state, scroll position and keyboard focus while another view replaces it.
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

export function RetainedView({ hidden, children }: { hidden: boolean; children: ComponentChildren }): VNode {
  const element = useRef<HTMLDivElement>(null);
  const saved = useRef<{ scrollOffset: number; focused: Element | null } | null>(null);
  // Saved during the render, because hiding the element clamps `scrollY` and drops the focus.
  if (hidden && element.current?.hidden === false)
    saved.current = { scrollOffset: scrollY, focused: document.activeElement };
  useLayoutEffect(() => {
    // The browser would restore its own position before the view has changed.
    history.scrollRestoration = 'manual';
    scrollTo(0, hidden ? 0 : (saved.current?.scrollOffset ?? 0));
    if (!hidden) (saved.current?.focused as HTMLElement | undefined)?.focus({ preventScroll: true });
  }, [hidden]);
  return (
    <div ref={element} hidden={hidden}>
      {children}
    </div>
  );
}
