// Points the clients of this process at a proxy, through `process.env` or through a `fetch`.
import { FlightError } from '../common/errors.js';
import { type Environment, PROVIDERS, type Route } from '../proxy/routes.js';

/** The variables of each running test, oldest first. Concurrent tests may end in any order. */
const activeVariables: Record<string, string>[] = [];
const originalValues = new Map<string, string | undefined>();

/** Returns `process.env` without the variables of any running test. */
export const getOriginalEnvironment = (): Environment => ({ ...process.env, ...Object.fromEntries(originalValues) });

function updateProcessEnvironment(): void {
  for (const [name, value] of originalValues)
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  originalValues.clear();
  const variables = activeVariables.at(-1) ?? {};
  for (const name in variables) originalValues.set(name, process.env[name]);
  Object.assign(process.env, variables);
}

/** Sets `variables` in `process.env`, and returns the function that removes them. */
export function applyVariables(variables: Record<string, string>): () => void {
  activeVariables.push(variables);
  updateProcessEnvironment();
  return () => {
    activeVariables.splice(activeVariables.indexOf(variables), 1);
    updateProcessEnvironment();
  };
}

/** Returns the URL at the proxy `origin` for a provider's `url`, or undefined if `url` is below no known base URL. */
export function redirectUrl(url: string, origin: string, routes: Route[]): string | undefined {
  const candidates = routes.flatMap(({ provider, variable, prefix, upstream }) =>
    // A client may have read a concurrent test's base URL from the environment.
    [origin + prefix, upstream, PROVIDERS[provider].defaultBaseUrl, ...activeVariables.map((each) => each[variable])]
      .map((baseUrl = '') => ({ baseUrl: baseUrl.replace(/\/+$/, ''), prefix }))
      .filter(({ baseUrl }) => url.startsWith(`${baseUrl}/`)),
  );
  const [match] = candidates.sort((a, b) => b.baseUrl.length - a.baseUrl.length);
  return match && origin + match.prefix + url.slice(match.baseUrl.length);
}

export function createRedirectingFetch(origin: string, routes: Route[]): typeof fetch {
  // Captured now, so that the result can itself be installed as the global `fetch`.
  const sendRequest = globalThis.fetch;
  return async (input, init) => {
    const url = new URL(input instanceof Request ? input.url : input);
    const target = redirectUrl(url.href, origin, routes);
    if (target === undefined)
      throw new FlightError(
        `cannot record or replay a request to ${url.origin}; set its base URL in the "upstreams" option`,
      );
    return sendRequest(input instanceof Request ? new Request(target, input) : target, init);
  };
}
