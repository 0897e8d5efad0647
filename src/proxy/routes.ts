// Maps the clients' base URL variables to path prefixes of the proxy, and those prefixes to upstream base URLs.
import { FlightError } from '../common/errors.js';
import type { ProviderName } from './exchange.js';
import { removeCredentialParameters } from './mask-exchange.js';

export type Environment = Record<string, string | undefined>;

interface Provider {
  defaultBaseUrl: string;
  /** In order of precedence. */
  variables: string[];
  /** The end of the base URL that the provider's clients expect. */
  basePath: string;
  /** The API version, and the paths that some clients request without it because they expect it in the base URL. */
  version?: { segment: string; unversionedPath: RegExp };
}

export const PROVIDERS: Record<ProviderName, Provider> = {
  openai: {
    defaultBaseUrl: 'https://api.openai.com/v1',
    variables: ['OPENAI_BASE_URL', 'OPENAI_API_BASE'],
    basePath: '/v1',
  },
  anthropic: {
    defaultBaseUrl: 'https://api.anthropic.com',
    variables: ['ANTHROPIC_BASE_URL', 'ANTHROPIC_API_URL', 'ANTHROPIC_API_BASE'],
    basePath: '',
    version: { segment: '/v1', unversionedPath: /^\/(?:messages|models|files|skills)\b/ },
  },
  gemini: {
    defaultBaseUrl: 'https://generativelanguage.googleapis.com',
    variables: ['GOOGLE_GEMINI_BASE_URL', 'GEMINI_API_BASE'],
    basePath: '',
    version: { segment: '/v1beta', unversionedPath: /^\/(?:models|cachedContents)\b/ },
  },
};

export interface Route {
  provider: ProviderName;
  variable: string;
  /** The path of the base URL that the client is given. */
  prefix: string;
  /** As configured. It is parsed only for a forwarded request, so that a replay ignores it. */
  upstream: string;
}

/** Returns one route for each variable. An unset variable has the upstream of the provider's first set variable. */
export function buildRoutes(environment: Environment, upstreams: Partial<Record<ProviderName, string>>): Route[] {
  return (Object.keys(PROVIDERS) as ProviderName[]).flatMap((provider) => {
    const { variables, defaultBaseUrl, basePath } = PROVIDERS[provider];
    const values = variables.map((variable) => upstreams[provider] ?? environment[variable]?.trim());
    const firstUpstream = values.find(Boolean) ?? defaultBaseUrl;
    return variables.map((variable, index) => {
      const upstream = values[index] || firstUpstream;
      const prefix = `/${provider}${upstream === firstUpstream ? '' : `-${index}`}${basePath}`;
      return { provider, variable, prefix, upstream };
    });
  });
}

export function parseUpstreamUrl({ variable, upstream }: Route): URL {
  const url = URL.canParse(upstream) ? new URL(upstream) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw new FlightError(`expected ${variable} to be a URL that starts with http:// or https://`);
}

export interface RouteMatch {
  route: Route;
  /** Below the route's prefix. */
  pathname: string;
  search: string;
}

/** Returns undefined for a target outside every prefix, and for an absolute URL, which only an open proxy would accept. */
export function matchRoute(routes: Route[], target: string): RouteMatch | undefined {
  if (!target.startsWith('/')) return undefined;
  // Parsing resolves `..` segments, so that a path cannot leave the upstream base URL.
  const { pathname, search } = new URL(`http://proxy${target}`);
  const route = routes.find(({ prefix }) => `${pathname}/`.startsWith(`${prefix}/`));
  return route && { route, pathname: pathname.slice(route.prefix.length), search };
}

function addApiVersion({ route, pathname }: RouteMatch): string {
  const { version } = PROVIDERS[route.provider];
  return version?.unversionedPath.test(pathname) ? version.segment + pathname : pathname;
}

/** Returns the path that identifies a request in a recording: with its API version, and without credentials. */
export function buildExchangePath(match: RouteMatch): string {
  return removeCredentialParameters(addApiVersion(match) + match.search);
}

/** The result always has the origin of the route's upstream. */
export function buildUpstreamUrl(match: RouteMatch): URL {
  const url = parseUpstreamUrl(match.route);
  const basePath = url.pathname.replace(/\/+$/, '');
  const segment = PROVIDERS[match.route.provider].version?.segment;
  // A gateway with a path of its own gets the request's path unchanged.
  let pathname = basePath === '' ? addApiVersion(match) : match.pathname;
  if (segment && basePath.endsWith(segment) && pathname.startsWith(`${segment}/`))
    pathname = pathname.slice(segment.length);
  url.pathname = basePath + pathname;
  url.search = [url.search.slice(1), match.search.slice(1)].filter(Boolean).join('&');
  return url;
}
