// Definitions shared by the HTML writer and the viewer.

export type PageKind = 'run' | 'diff' | 'stats';

/** A block is a JSON value, gzipped and in Base64, in an element with this id. The page unpacks it when it needs it. */
export const getBlockElementId = (name: string): string => `block-${name}`;

/** The block that the viewer loads first. */
export const MAIN_BLOCK = 'main';

/** Recorded text is truncated or omitted to keep a page within this size. */
export const MAX_PAGE_BYTES = 20_000_000;
