import type { FlightEvent } from '../../generated/types.js';
import type { PromptOutline, ToolOutline } from '../../model/outline.js';
import type { RunAttributes } from '../../model/recording.js';
import type { StoredRequest } from './stored-messages.js';
import type { TraceFacts } from './trace-facts.js';

/** An event without its content. It is small enough to pass between threads, and is the only input of the model. */
export interface EventSummary {
  type: FlightEvent['type'];
  index: number;
  timestamp: number;
  spanId: string | undefined;
  parentSpanId: string | undefined;
  /** Set only for an event that may start a request. */
  id?: string;
  /** The model, tool, server, store, agent or error code. */
  name?: string;
  server?: string;
  callId?: string;
  /** The finish reason, or the agent's outcome. */
  outcome?: string;
  /** The transport, or the target agent of a handoff. */
  target?: string;
  success?: boolean;
  /** The SDK stringified content blocks in the completion, so only the tokens have the response. */
  garbled?: boolean;
  durationMs?: number | null;
  temperature?: number | null;
  maxTokens?: number | null;
  promptTokens?: number | null;
  completionTokens?: number | null;
  totalTokens?: number | null;
  estimatedCost?: number | null;
  /** The number of retrieved chunks, or the event count that session-ended states. */
  count?: number;
  /** The length of the prompts, of the response, or of a call's arguments or result. */
  characters?: number;
  inputHash?: number;
  inputShape?: number;
  unstampedHash?: number;
  outputHash?: number;
  hash?: number;
  flatHash?: number;
  userMessageCount?: number;
  systemHash?: number;
  systemCharacters?: number;
  prefixHashes?: number[];
  /** An excerpt of a prompt, system prompt or goal, used to assign a request to an agent and then discarded. */
  excerpt?: string;
  systemExcerpt?: string;
  outline?: PromptOutline;
  tools?: ToolOutline[];
  /** Set only for an event that was converted from a trace. */
  facts?: TraceFacts;
  /** The scalars in the metadata of session-started. */
  attributes?: RunAttributes;
  /** The input and the output of `StoredRequestResolver`, for a converted prompt event. */
  stored?: { prompt: string | undefined; messages: unknown; toolsHash: number | undefined; toolsFrom?: string };
  source?: StoredRequest;
}
