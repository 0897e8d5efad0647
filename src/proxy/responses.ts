// Writes the responses that do not come from a provider: recorded ones, and the proxy's own errors.
import type { ServerResponse } from 'node:http';
import type { ExchangeResponse } from './exchange.js';

/** How long a response that the client aborted in the recording stays open, so that the client can abort it again. */
const ABORT_TIMEOUT_MS = 5000;

export function sendRecordedResponse(response: ServerResponse, recorded: ExchangeResponse): void {
  const { status, headers, chunks, interruption } = recorded;
  if (status > 0) {
    response.writeHead(status, headers);
    if (interruption) response.flushHeaders();
    for (const { bytes } of chunks) response.write(bytes);
  }
  const cutConnection = (): void => response.socket?.destroySoon();
  if (interruption === 'aborted') {
    const timer = setTimeout(cutConnection, ABORT_TIMEOUT_MS).unref();
    response.on('close', () => clearTimeout(timer));
  } else if (interruption === 'cut' || status === 0) cutConnection();
  else response.end();
}

/** The clients of all three providers parse this body, and none retries a status of 400 or 404. */
export function sendErrorResponse(response: ServerResponse, status: 400 | 404, message: string): void {
  const error = { type: 'invalid_request_error', code: status, message: `flight: ${message}` };
  response.writeHead(status, { 'content-type': 'application/json', 'x-should-retry': 'false' });
  response.end(JSON.stringify({ type: 'error', error }));
}
