import { once } from 'node:events';
import { createServer, request as sendHttpRequest } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { buildExchangePath, buildRoutes, buildUpstreamUrl, matchRoute } from '../../src/proxy/routes.js';
import { startProxy } from '../../src/proxy/server.js';

afterEach(() => vi.unstubAllEnvs());

async function startMockServer(handleRequest) {
  const server = createServer(handleRequest).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { server, host: `127.0.0.1:${server.address().port}` };
}

/** Starts a proxy whose providers are all the mock server of `handleRequest`. */
async function startTestProxy(handleRequest, { scheme = 'http', ...options } = {}) {
  const { host } = await startMockServer(handleRequest);
  const upstream = `${scheme}://${host}`;
  const [exchanges, notices] = [[], []];
  const proxy = await startProxy({
    upstreams: { openai: `${upstream}/v1`, anthropic: upstream, gemini: upstream },
    recorder: { add: (exchange) => exchanges.push(exchange) },
    onNotice: (message) => notices.push(message),
    ...options,
  });
  onTestFinished(() => proxy.close());
  const post = (init, path = '/chat/completions') =>
    fetch(proxy.baseUrls.openai + path, { method: 'POST', body: '{}', ...init });
  const waitForExchange = () => vi.waitUntil(() => exchanges[0]);
  return { proxy, host, post, notices, waitForExchange };
}

const joinChunks = ({ chunks }) => Buffer.concat(chunks.map(({ bytes }) => bytes)).toString();

describe('routes', () => {
  test.each([
    [
      'OPENAI_BASE_URL',
      'http://gateway.test/ai/v1/?tenant=7',
      '/responses?a=1',
      '/ai/v1/responses?tenant=7&a=1',
      '/responses?a=1',
    ],
    ['ANTHROPIC_BASE_URL', 'http://gateway.test', '/messages', '/v1/messages', '/v1/messages'],
    ['ANTHROPIC_BASE_URL', 'http://gateway.test/v1', '/messages', '/v1/messages', '/v1/messages'],
    ['ANTHROPIC_API_URL', 'http://gateway.test/v1', '/v1/messages', '/v1/messages', '/v1/messages'],
    ['ANTHROPIC_BASE_URL', 'http://gateway.test/ai', '/messages', '/ai/messages', '/v1/messages'],
    [
      'GEMINI_API_BASE',
      'http://gateway.test',
      '/models/m?key=k&alt=sse',
      '/v1beta/models/m?key=k&alt=sse',
      '/v1beta/models/m?alt=sse',
    ],
    ['GOOGLE_GEMINI_BASE_URL', 'http://gateway.test', '//other.test/a', '//other.test/a', '//other.test/a'],
  ])('%s=%s maps %s to %s', (variable, upstream, path, upstreamPath, storedPath) => {
    const routes = buildRoutes({ [variable]: upstream }, {});
    const match = matchRoute(routes, routes.find((route) => route.variable === variable).prefix + path);
    expect(buildUpstreamUrl(match).href).toBe(`http://gateway.test${upstreamPath}`);
    expect(buildExchangePath(match)).toBe(storedPath);
  });

  test('two variables of one provider keep their own upstreams', () => {
    const routes = buildRoutes({ OPENAI_BASE_URL: 'http://a.test', OPENAI_API_BASE: 'http://b.test' }, {});
    const hosts = routes.slice(0, 2).map(({ prefix }) => buildUpstreamUrl(matchRoute(routes, `${prefix}/x`)).host);
    expect(hosts).toEqual(['a.test', 'b.test']);
  });

  test.each(['/other', '/openai/v1/../../other', '/anthropic2', '*'])('%s has no route', (target) => {
    expect(matchRoute(buildRoutes({}, {}), target)).toBeUndefined();
  });
});

describe('forwarding', () => {
  test('passes headers on, and stores no cookie or query key', async () => {
    const { post, host, waitForExchange } = await startTestProxy(({ headers, url }, response) =>
      response.writeHead(201, { 'set-cookie': 'a=1', 'x-request-id': 'r1' }).end(JSON.stringify({ headers, url })),
    );
    const response = await post({ headers: { authorization: 'Bearer k', 'x-flight-label': 'refund' } }, '/files?key=k');
    const { headers, url } = await response.json();
    expect([response.status, response.headers.get('set-cookie'), url]).toEqual([201, 'a=1', '/v1/files?key=k']);
    expect([headers.host, headers.authorization, headers['x-flight-label']]).toEqual([host, 'Bearer k', undefined]);
    const exchange = await waitForExchange();
    expect(exchange.request).toMatchObject({ path: '/files', label: 'refund' });
    expect(Object.keys(exchange.response.headers).sort()).toEqual(['date', 'x-request-id']);
  });

  test.each([
    ['gzip', gzipSync],
    ['br', brotliCompressSync],
  ])('stores a %s response decompressed', async (encoding, compress) => {
    const { post, waitForExchange } = await startTestProxy((_request, response) =>
      response.writeHead(200, { 'content-encoding': encoding }).end(compress('hello')),
    );
    expect(await (await post()).text()).toBe('hello');
    expect(joinChunks((await waitForExchange()).response)).toBe('hello');
  });

  test('keeps a body that cannot be decompressed, with its encoding', async () => {
    const { proxy, waitForExchange } = await startTestProxy((_request, response) =>
      response.writeHead(200, { 'content-encoding': 'gzip' }).end('not gzip'),
    );
    sendHttpRequest(`${proxy.baseUrls.openai}/models`, (response) => response.resume()).end();
    const { response } = await waitForExchange();
    expect([joinChunks(response), response.headers['content-encoding']]).toEqual(['not gzip', 'gzip']);
  });

  test('sends each chunk at once, and passes an abort to the provider', async () => {
    let upstreamClosed = null;
    const { post, waitForExchange } = await startTestProxy((_request, response) => {
      upstreamClosed = once(response, 'close');
      response.write('first');
    });
    const reader = (await post()).body.getReader();
    expect(Buffer.from((await reader.read()).value).toString()).toBe('first');
    await reader.cancel();
    await upstreamClosed;
    expect((await waitForExchange()).response).toMatchObject({ status: 200, interruption: 'aborted' });
  });

  test('cuts the connection to the client if the provider cuts it', async () => {
    const { post, waitForExchange } = await startTestProxy((_request, response) =>
      response.write('first', () => response.destroy()),
    );
    await expect(post().then((response) => response.text())).rejects.toThrow();
    const { response } = await waitForExchange();
    expect([joinChunks(response), response.interruption]).toEqual(['first', 'cut']);
  });

  test('stops reading from the provider while the client does not read', async () => {
    const [chunk, maxChunkCount] = [Buffer.alloc(2 ** 20), 100];
    let sentCount = 0;
    const { proxy } = await startTestProxy(async (_request, response) => {
      for (; sentCount < maxChunkCount; sentCount++) if (!response.write(chunk)) await once(response, 'drain');
    });
    const [response] = await once(sendHttpRequest(`${proxy.baseUrls.openai}/files`).end(), 'response');
    await sleep(300);
    expect(sentCount).toBeLessThan(maxChunkCount / 2);
    response.destroy();
  });

  test('refuses a request for an absolute URL', async () => {
    const handleRequest = vi.fn();
    const { proxy, host } = await startTestProxy(handleRequest);
    const [response] = await once(
      sendHttpRequest(proxy.origin, { path: `http://${host}/openai/v1/x` }).end(),
      'response',
    );
    expect([response.resume().statusCode, handleRequest.mock.calls]).toEqual([404, []]);
  });

  test.each([
    ['http://', '', 1],
    ['', '', 1],
    ['http://', '127.0.0.1', 0],
  ])('with HTTPS_PROXY=%s… and NO_PROXY=%s, opens %i tunnels', async (scheme, noProxy, tunnelCount) => {
    const tunnel = await startMockServer();
    const targets = [];
    tunnel.server.on('connect', ({ url }, socket) => {
      targets.push(url);
      socket.destroy();
    });
    vi.stubEnv('https_proxy', scheme + tunnel.host);
    for (const name of ['no_proxy', 'NO_PROXY']) vi.stubEnv(name, noProxy);
    const { post, host, notices, waitForExchange } = await startTestProxy(undefined, { scheme: 'https' });
    await expect(post()).rejects.toThrow();
    expect(targets).toEqual(Array(tunnelCount).fill(host));
    expect(notices).toEqual([expect.stringContaining(`cannot reach https://${host}`)]);
    expect((await waitForExchange()).response.status).toBe(0);
  });
});

describe('replay', () => {
  const recorded = { status: 200, headers: {}, chunks: [{ offsetMs: 0, bytes: Buffer.from('recorded') }] };
  const replayer = {
    findResponse: ({ body }) => (String(body) === '{}' ? { response: recorded } : { mismatch: 'differs' }),
  };
  const sendLiveResponse = (_request, response) => response.end('live');

  test('answers a mismatch with an error that clients do not retry, and sets placeholder keys', async () => {
    vi.stubEnv('GROQ_API_KEY', 'real');
    const { proxy, post } = await startTestProxy(sendLiveResponse, { replayer });
    const response = await post({ body: '[]' });
    expect([response.status, response.headers.get('x-should-retry')]).toEqual([400, 'false']);
    expect((await response.json()).error.message).toContain('differs');
    expect(await (await post()).text()).toBe('recorded');
    expect([proxy.env.OPENAI_API_KEY, proxy.env.GROQ_API_KEY]).toEqual(Array(2).fill('flight-replay-placeholder'));
  });

  test('stays live after the first mismatch, and leaves the keys unchanged', async () => {
    const { proxy, post } = await startTestProxy(sendLiveResponse, { replayer, onMismatch: 'live' });
    const texts = [];
    for (const body of ['{}', '[]', '{}']) texts.push(await (await post({ body })).text());
    expect(texts).toEqual(['recorded', 'live', 'live']);
    expect(proxy.env).not.toHaveProperty('OPENAI_API_KEY');
  });

  test('cuts a response that was cut', async () => {
    const findResponse = () => ({ response: { ...recorded, interruption: 'cut' } });
    const { post } = await startTestProxy(sendLiveResponse, { replayer: { findResponse } });
    await expect(post().then((response) => response.text())).rejects.toThrow();
  });
});
