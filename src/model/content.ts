// The recorded text of steps, in fields that are the same for every format.
import type { FlightRecord, McpTool, RetrievedChunk } from '../generated/types.js';
import type { Message, MessagePart } from './message.js';
import type { Step } from './steps.js';

/** Fields that are recorded with a step but are not agent behaviour, and are never compared. */
export interface Notes {
  code?: string;
  stack?: string;
  metadata?: unknown;
  stepIndex?: number;
  /** A record, without the fields that its schema does not know. */
  record?: FlightRecord;
  [field: string]: unknown;
}

/** Credentials in it are already masked, and an integer beyond 2^53 is a bigint. */
export interface Content {
  systemPrompt?: string;
  /** The prompt after the system prompt. It is defined whenever `prompt` is. */
  messages?: Message[];
  /** The flat projection of `messages`. */
  prompt?: string;
  /** The response in order, with its reasoning and, if the format records them there, its tool calls. */
  responseParts?: MessagePart[];
  /** The text of the response. */
  response?: string;
  /** The message of an error. */
  message?: string;
  token?: string;
  input?: unknown;
  output?: unknown;
  goal?: string;
  query?: string;
  chunks?: RetrievedChunk[];
  tools?: McpTool[];
  notes: Notes;
  [field: string]: unknown;
}

export interface ContentSelector {
  step: Step;
  /**
   * Selects the step's start content, its end content, or the token event at this index. `tools` selects the tool
   * definitions of a request that has a `toolsHash`.
   */
  part?: 'start' | 'end' | 'tools' | number;
}

export interface ContentOptions {
  /** Selects a part of `prompt` and `messages`. `new` omits the prefix that the request `repeats`. `appended` omits it
   * only if it is a whole earlier prompt, so that the earlier prompt and the result together form this prompt. */
  prompt?: 'whole' | 'new' | 'appended' | 'none';
  /**
   * If false, omits the notes. A stack trace has many words that resemble credentials, each of which triggers a search
   * of the file.
   */
  notes?: false;
  /** Skips masking, and with it the search of the file for credentials. Only for content that is never shown. */
  unmasked?: boolean;
}

/** The only interface for reading recorded text. */
export interface Contents {
  /** Yields batches in the order of `selectors`, and retains only the items that the current batch needs. */
  streamContents<T extends ContentSelector>(selectors: T[], options?: ContentOptions): AsyncGenerator<[T, Content][]>;
  /** Reads a few `selectors` at once, and searches the file only for credentials among their words. */
  readSelection<T extends ContentSelector>(selectors: T[], options?: ContentOptions): Promise<[T, Content][]>;
  /** As `readSelection`, for the same part of each of `steps`. */
  readContents(steps: Step[], options?: ContentOptions & Pick<ContentSelector, 'part'>): Promise<Map<Step, Content>>;
  /** Returns the hash of each step's output. It exposes no text, so it needs no credential search. */
  readOutputHashes(steps: Step[]): Promise<Map<Step, number>>;
}
