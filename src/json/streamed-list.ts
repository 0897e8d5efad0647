/** An array whose items are streamed and not kept. */
export interface StreamedList {
  /** Arrays at different pointers that share a name are read as one list. */
  name: string;
  pointer: string;
  /** The number of brackets around each item. */
  depth: number;
  /** The index of its first item. Defaults to 0. */
  first?: number;
  /** A key that every item has. */
  marker: string;
  /** The keys whose strings may begin with those of earlier items. */
  repeatedKeys?: readonly string[] | undefined;
}
