// The loopback HTTP server that forwards a command's requests to its providers, or answers them from recordings.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describeErrorCause } from '../common/errors.js';
import { decompressChunks } from './content-encoding.js';
import { buildPlaceholderKeys, buildRedirectVariables, PROXY_HOST } from './environment.js';
import type { ExchangeRequest, ExchangeResponse, ProviderName, Recorder, Replayer } from './exchange.js';
import { Forwarder } from './forwarder.js';
import { readLabel } from './headers.js';
import { sendErrorResponse, sendRecordedResponse } from './responses.js';
import {
  buildExchangePath,
  buildRoutes,
  buildUpstreamUrl,
  matchRoute,
  parseUpstreamUrl,
  type Route,
} from './routes.js';

export interface ProxyOptions {
  /** Holds the upstream base URLs, and is not modified. The default is `process.env`. */
  environment?: Record<string, string | undefined>;
  /** Overrides a provider's base URL variables, and its default address. */
  upstreams?: Partial<Record<ProviderName, string>>;
  /** Gets every forwarded or replayed exchange. The caller closes it after the proxy. */
  recorder?: Recorder;
  replayer?: Replayer;
  /** With `live`, the first request without a match and all later ones are forwarded. The default is `fail`. */
  onMismatch?: 'fail' | 'live';
  /** Called at once for each mismatch, and for each request that cannot reach its provider. */
  onNotice?(message: string): void;
}

export interface ProxyServer {
  origin: string;
  /** The variables to add to the command's environment. A replay that cannot go live includes placeholder keys. */
  env: Record<string, string>;
  baseUrls: Record<ProviderName, string>;
  /** The number of requests to a provider so far. */
  readonly requestCount: number;
  /** The difference of each request that had no match. */
  readonly mismatches: string[];
  /** Aborts open requests and stores them. Rejects with the first error of the recorder or the replayer. */
  close(): Promise<void>;
}

/** Resolves with undefined if the client aborts the upload. */
function readRequestBody(request: IncomingMessage): Promise<Buffer | undefined> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    request.on('data', (chunk: Buffer) => chunks.push(chunk));
    request.on('end', () => resolve(Buffer.concat(chunks)));
    request.on('close', () => resolve(undefined));
  });
}

async function decompressRequestBody(bytes: Buffer, encoding: string | undefined): Promise<Buffer> {
  const chunks = encoding && (await decompressChunks([{ offsetMs: 0, bytes }], encoding));
  return chunks ? Buffer.concat(chunks.map((chunk) => chunk.bytes)) : bytes;
}

class RequestHandler {
  requestCount = 0;
  readonly mismatches: string[] = [];
  readonly forwarder = new Forwarder((message) => this.options.onNotice?.(message));

  constructor(
    private readonly routes: Route[],
    private readonly options: ProxyOptions,
  ) {}

  async handleRequest(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const match = matchRoute(this.routes, incoming.url ?? '');
    if (!match) return sendErrorResponse(response, 404, 'expected a path below the base URL of a provider');
    const [startedAt, startTime] = [Date.now(), performance.now()];
    const body = await readRequestBody(incoming);
    if (!body) return;
    this.requestCount++;
    const request: ExchangeRequest = {
      provider: match.route.provider,
      method: incoming.method as string,
      path: buildExchangePath(match),
      body: await decompressRequestBody(body, incoming.headers['content-encoding']),
      label: readLabel(incoming.headers),
    };
    let result = this.replayRequest(request, response);
    if (!result && response.headersSent) return;
    result ??= await this.forwarder.forwardRequest(buildUpstreamUrl(match), incoming, body, response);
    // A replayed response keeps its recorded offsets.
    const durationMs = Math.max(performance.now() - startTime, result.chunks.at(-1)?.offsetMs ?? 0);
    this.options.recorder?.add({ request, response: result, startedAt, durationMs });
  }

  /** Returns the recorded response that it sent. For a mismatch that must fail, sends an error instead. */
  private replayRequest(request: ExchangeRequest, response: ServerResponse): ExchangeResponse | undefined {
    const { replayer, onMismatch, onNotice } = this.options;
    if (!replayer || (onMismatch === 'live' && this.mismatches.length > 0)) return undefined;
    const result = replayer.findResponse(request);
    if ('response' in result) {
      sendRecordedResponse(response, result.response);
      return result.response;
    }
    this.mismatches.push(result.mismatch);
    const message = `request ${this.requestCount} has no match in the recording: ${result.mismatch}`;
    onNotice?.(onMismatch === 'live' ? `${message}\nThis request and all later ones go to the provider.` : message);
    if (onMismatch !== 'live') sendErrorResponse(response, 400, message);
    return undefined;
  }
}

export async function startProxy(options: ProxyOptions): Promise<ProxyServer> {
  const { environment = process.env } = options;
  const routes = buildRoutes(environment, options.upstreams ?? {});
  const isOffline = options.replayer !== undefined && options.onMismatch !== 'live';
  if (!isOffline) routes.forEach(parseUpstreamUrl);
  const handler = new RequestHandler(routes, options);
  const pendingRequests = new Set<Promise<void>>();
  const errors: unknown[] = [];
  // The clients set the timeouts. A connection that the server closes when idle could fail the next request.
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, (request, response) => {
    const pending = handler
      .handleRequest(request, response)
      .catch((error) => {
        errors.push(error);
        if (!response.headersSent) sendErrorResponse(response, 400, describeErrorCause(error));
      })
      .finally(() => pendingRequests.delete(pending));
    pendingRequests.add(pending);
  });
  await once(server.listen(0, PROXY_HOST), 'listening');
  const origin = `http://${PROXY_HOST}:${(server.address() as AddressInfo).port}`;
  const baseUrls = routes.toReversed().map(({ provider, prefix }) => [provider, origin + prefix]);
  return {
    origin,
    env: {
      ...buildRedirectVariables(origin, routes, environment),
      ...(isOffline && buildPlaceholderKeys(environment)),
    },
    baseUrls: Object.fromEntries(baseUrls),
    get requestCount() {
      return handler.requestCount;
    },
    mismatches: handler.mismatches,
    async close() {
      server.close();
      server.closeAllConnections();
      await Promise.all(pendingRequests);
      await handler.forwarder.close();
      if (errors.length > 0) throw errors[0];
    },
  };
}
