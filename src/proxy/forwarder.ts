// Sends a client's request to its provider, and streams the response back while keeping a copy.
import http, { type Agent, type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import { getProxyForUrl } from 'proxy-from-env';
import { getOrInsert } from '../common/collections.js';
import { describeErrorCause, FlightError, getErrorCode } from '../common/errors.js';
import { decompressChunks, restrictAcceptEncoding } from './content-encoding.js';
import type { ExchangeResponse } from './exchange.js';
import { selectForwardedHeaders, selectStoredHeaders } from './headers.js';

/** An idle connection is closed before a provider would close it, which could fail the next request. */
const AGENT_OPTIONS = { keepAlive: true, timeout: 4000 };

/** Returns an empty string if there is no proxy. As in curl, a proxy without a scheme speaks HTTP. */
function findProxyUrl(origin: string): string {
  const proxyUrl = getProxyForUrl(origin);
  return Object.values(process.env).includes(proxyUrl) ? proxyUrl : proxyUrl.replace(/^https:/, 'http:');
}

/** For HTTPS, tunnels through `HTTPS_PROXY` unless `NO_PROXY` lists the host. */
async function createAgent({ protocol, origin }: URL): Promise<Agent> {
  if (protocol === 'http:') return new http.Agent(AGENT_OPTIONS);
  const proxyUrl = findProxyUrl(origin);
  if (!proxyUrl) return new https.Agent(AGENT_OPTIONS);
  if (!URL.canParse(proxyUrl)) throw new FlightError('expected HTTPS_PROXY to be a URL');
  const { HttpsProxyAgent } = (await import('https-proxy-agent')).default;
  return new HttpsProxyAgent(proxyUrl, { keepAlive: true });
}

export class Forwarder {
  private readonly agents = new Map<string, Promise<Agent>>();

  /** `onError` gets a message for each request that fails before its response starts. */
  constructor(private readonly onError: (message: string) => void) {}

  /** Resolves when the response has ended, was cut by the provider, or was aborted by the client. */
  async forwardRequest(
    url: URL,
    request: IncomingMessage,
    body: Buffer,
    response: ServerResponse,
  ): Promise<ExchangeResponse> {
    const startTime = performance.now();
    const agent = await getOrInsert(this.agents, url.origin, () => createAgent(url));
    const headers = selectForwardedHeaders(request.headers);
    headers['accept-encoding'] = restrictAcceptEncoding(request.headers['accept-encoding']);
    if (body.length > 0) headers['content-length'] = String(body.length);
    const copy: ExchangeResponse = { status: 0, headers: {}, chunks: [] };
    let encoding: string | undefined;
    const interruption = await new Promise<ExchangeResponse['interruption']>((resolve) => {
      if (response.destroyed) return resolve('aborted');
      const outgoing = (url.protocol === 'http:' ? http : https).request(url, {
        method: request.method,
        headers,
        agent,
      });
      const handleCut = (): void => {
        resolve('cut');
        response.socket?.destroySoon();
      };
      response.on('close', () => {
        if (response.writableEnded) return;
        resolve('aborted');
        outgoing.destroy();
      });
      outgoing.on('error', (error) => {
        if (copy.status === 0 && !response.destroyed)
          this.onError(`cannot reach ${url.origin}: ${describeErrorCause(error) || getErrorCode(error)}`);
        handleCut();
      });
      outgoing.on('response', (incoming) => {
        const forwardedHeaders = selectForwardedHeaders(incoming.headers);
        encoding = incoming.headers['content-encoding'];
        copy.status = incoming.statusCode as number;
        copy.headers = selectStoredHeaders(forwardedHeaders);
        response.writeHead(copy.status, forwardedHeaders);
        if (!forwardedHeaders['content-length']) response.flushHeaders();
        incoming.on('data', (bytes: Buffer) => copy.chunks.push({ offsetMs: performance.now() - startTime, bytes }));
        incoming.on('error', handleCut);
        incoming.on('end', () => resolve(undefined));
        incoming.pipe(response);
      });
      outgoing.end(body);
    });
    if (interruption) copy.interruption = interruption;
    if (encoding === undefined || encoding === 'identity') return copy;
    const chunks = await decompressChunks(copy.chunks, encoding);
    // A body that cannot be decompressed is stored as it was sent, with its encoding.
    return chunks ? { ...copy, chunks } : { ...copy, headers: { ...copy.headers, 'content-encoding': encoding } };
  }

  async close(): Promise<void> {
    for (const result of await Promise.allSettled(this.agents.values()))
      if (result.status === 'fulfilled') result.value.destroy();
  }
}
