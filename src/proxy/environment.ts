// The environment variables that point a command's clients at the proxy.
import type { Environment, Route } from './routes.js';

export const PROXY_HOST = '127.0.0.1';
export const PLACEHOLDER_KEY = 'flight-replay-placeholder';

/** Clients refuse to start without one of these. */
const REQUIRED_KEY_VARIABLES = [
  'OPENAI_API_KEY',
  'ANTHROPIC_API_KEY',
  'GEMINI_API_KEY',
  'GOOGLE_GENERATIVE_AI_API_KEY',
];
/** The credentials of other clients that could reach a model without the proxy. */
const OTHER_KEY_VARIABLE =
  /^(?:(?:GOOGLE|AZURE|AZURE_OPENAI|AI_GATEWAY|OPENROUTER|MISTRAL|GROQ|XAI|DEEPSEEK|TOGETHER(?:_?AI)?|FIREWORKS|CEREBRAS|PERPLEXITY|COHERE|CO)_API_KEY|ANTHROPIC_AUTH_TOKEN|AWS_BEARER_TOKEN_BEDROCK)$/;

export function buildRedirectVariables(
  origin: string,
  routes: Route[],
  environment: Environment,
): Record<string, string> {
  const variables = Object.fromEntries(routes.map(({ variable, prefix }) => [variable, origin + prefix]));
  const excludedHosts = environment.no_proxy || environment.NO_PROXY;
  // A client that uses the user's HTTP proxy must still reach this one directly.
  const noProxy = excludedHosts === '*' ? '*' : [excludedHosts, PROXY_HOST].filter(Boolean).join(',');
  return { ...variables, NO_PROXY: noProxy, no_proxy: noProxy };
}

export function buildPlaceholderKeys(environment: Environment): Record<string, string> {
  const otherVariables = Object.keys(environment).filter((name) => OTHER_KEY_VARIABLE.test(name));
  return Object.fromEntries([...REQUIRED_KEY_VARIABLES, ...otherVariables].map((name) => [name, PLACEHOLDER_KEY]));
}
