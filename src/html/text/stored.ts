// Storage format of recorded text, shared by the HTML writer and the viewer.
import type { MessagePart } from '../../model/message.js';
import type { StoredProgress } from './progress.js';

export interface TextIndex {
  prefix: string;
  /** The index of the first step in each block. */
  starts: number[];
  /** False for records, and for a run that was redacted whole. */
  hasText: boolean;
  /** How many steps have text that was shortened or left out. */
  truncatedStepCount: number;
}

/** The two ends of a text, and the number of characters between them. */
export interface Shortened {
  head: string;
  omitted: number;
  tail: string;
}

/** The same text as an earlier part, which is never itself a reference. */
export interface Reference {
  step: number;
  part: number;
}

export interface Part<Value = string | Shortened | Reference> {
  /** `history` is a message from before the point where an edited prompt departs from an earlier one,
   * `prompt` any other message, and `stream` a response joined from tokens. `offeredTools` has a
   * request's tool definitions. Other fields are named as recorded. */
  field: string;
  /** The title and type of a `MessageBlock`, for a part of a message or a response. */
  title?: string;
  type?: MessagePart['type'];
  /** It belongs to the same message as the preceding part. */
  sameMessage?: true;
  /** `value` is the JSON of a non-string value. */
  json?: true;
  value: Value;
}

/** The fields whose value is a list of named items. */
export const DOCUMENT_FIELDS = ['chunks', 'tools', 'offeredTools'];

export interface StoredStep {
  parts: Part[];
  /** The earlier request that its prompt begins with. If `whole`, its messages are stored only there. */
  repeats?: { step: number; number: number; whole: boolean };
  progress?: StoredProgress;
  uncaptured?: { start: boolean; end: boolean };
}

/** Null represents a step whose text was omitted. */
export type TextBlock = (StoredStep | null)[];

export const getTextBlockName = (prefix: string, block: number): string => `${prefix}-text-${block}`;
