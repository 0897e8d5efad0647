// Draws only the rows in view, so that a list of any length scrolls smoothly.
import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from '@tanstack/virtual-core';
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useReducer, useRef, useState } from 'preact/hooks';

interface VirtualListProps {
  count: number;
  label: string;
  /** In pixels. With `varying`, it is an estimate and each row is measured. */
  rowHeight: number;
  varying?: boolean;
  /** The row to bring into view whenever this changes. */
  scrollTo?: number;
  align?: 'auto' | 'start' | 'center';
  row(index: number): ComponentChildren;
}

/** The parent element determines the height. */
export function VirtualList({
  count,
  label,
  rowHeight,
  varying,
  scrollTo,
  align = 'auto',
  row,
}: VirtualListProps): VNode {
  const element = useRef<HTMLElement>(null);
  const [, redraw] = useReducer<number, unknown>((times) => times + 1, 0);
  const options = {
    count,
    getScrollElement: () => element.current,
    estimateSize: () => rowHeight,
    overscan: 8,
    observeElementRect,
    observeElementOffset,
    scrollToFn: elementScroll,
    onChange: redraw,
  };
  const [list] = useState(() => new Virtualizer<HTMLElement, HTMLDivElement>(options));
  list.setOptions(options);
  useLayoutEffect(() => list._didMount(), []);
  useLayoutEffect(() => list._willUpdate());
  useLayoutEffect(() => {
    if (scrollTo !== undefined && scrollTo >= 0) list.scrollToIndex(scrollTo, { align });
  }, [scrollTo]);
  return (
    <section class="virtual" ref={element} aria-label={label}>
      <div style={{ height: `${list.getTotalSize()}px` }}>
        {list.getVirtualItems().map(({ index, start }) => (
          <div
            key={index}
            data-index={index}
            ref={varying ? list.measureElement : undefined}
            style={{ top: `${start}px`, height: varying ? undefined : `${rowHeight}px` }}
          >
            {row(index)}
          </div>
        ))}
      </div>
    </section>
  );
}
