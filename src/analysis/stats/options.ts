export const DIMENSIONS = ['model', 'tool', 'agent', 'label', 'tag', 'day', 'week', 'file', 'run', 'error'] as const;
export const SORT_KEYS = [
  'cost',
  'tokens',
  'characters',
  'runs',
  'requests',
  'calls',
  'failures',
  'latency',
  'key',
] as const;

export type FixedDimension = (typeof DIMENSIONS)[number];
export type Dimension = FixedDimension | `attribute:${string}`;
export type SortKey = (typeof SORT_KEYS)[number];

/** Returns the key of a dimension such as `attribute:user.id`. */
export const findAttributeKey = (dimension: string): string | undefined => /^attribute:(.+)$/s.exec(dimension)?.[1];

export const isTimeDimension = (dimension: Dimension | undefined): boolean =>
  dimension === 'day' || dimension === 'week';
