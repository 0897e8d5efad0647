// The HTTP exchanges that `record` stores and `replay` serves, and the parts that the proxy is assembled from.

/** Selects the upstream base URL. Each has its own path prefix on the proxy. */
export type ProviderName = 'openai' | 'anthropic' | 'gemini';

export interface ExchangeRequest {
  provider: ProviderName;
  method: string;
  /** The path and query below the provider's base URL, without any API key. */
  path: string;
  /** Decompressed. */
  body: Buffer;
  /** The value of the `x-flight-label` header. */
  label?: string;
}

export interface ResponseChunk {
  /** Milliseconds since the request started. */
  offsetMs: number;
  /** Decompressed. */
  bytes: Buffer;
}

export interface ExchangeResponse {
  /** 0 if the connection failed before a response. */
  status: number;
  /** In lower case, without cookies, hop-by-hop headers, `content-encoding` and `content-length`. */
  headers: Record<string, string>;
  chunks: ResponseChunk[];
  /** Set if the body did not end normally: the client aborted, or the provider's connection broke. */
  interruption?: 'aborted' | 'cut';
}

export interface Exchange {
  request: ExchangeRequest;
  response: ExchangeResponse;
  /** Milliseconds since 1970. */
  startedAt: number;
  durationMs: number;
}

/** Writes exchanges to recordings. */
export interface Recorder {
  /** Stores a finished exchange so that it survives a crash. */
  add(exchange: Exchange): void;
  /** Completes the recordings, and returns their paths. */
  close(): Promise<string[]>;
}

/** `mismatch` describes the difference from the closest recorded request, with credentials masked. */
export type ReplayResult = { response: ExchangeResponse } | { mismatch: string };

/** Answers requests from recordings. */
export interface Replayer {
  findResponse(request: ExchangeRequest): ReplayResult;
  /** One message for each recording that was begun and not finished. */
  listUnfinished(): string[];
}
