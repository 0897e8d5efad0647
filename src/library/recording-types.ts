// The options of `withRecording`, and the context that it passes to a test.

export interface BaseUrls {
  /** Ends in `/v1`, as OpenAI's clients expect. */
  openai: string;
  anthropic: string;
  gemini: string;
}

export interface RecordingOptions {
  /** True records, and false replays. By default, it records if FLIGHT_RECORD is set, or outside CI if there is no file. */
  record?: boolean;
  /** The label of a new recording. The default is the file's name. */
  label?: string;
  /** The providers' base URLs. The defaults are the base URL variables, else the providers' own addresses. */
  upstreams?: Partial<BaseUrls>;
  /** The path of a config, or false for none. The default is the nearest flight.config.json. */
  config?: string | false;
}

export interface RecordingContext {
  mode: 'record' | 'replay';
  baseUrls: BaseUrls;
  /** Sends a request for a provider to this call's proxy, and rejects any other. */
  fetch: typeof fetch;
  /** The variables that are set in `process.env` while the test runs. */
  env: Record<string, string>;
}
