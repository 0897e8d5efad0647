// The messages of `record` and `replay`.
import { formatCount } from '../common/text-format.js';

const MAX_LISTED_PATHS = 3;

export function formatRecordedSummary(requestCount: number, paths: string[]): string {
  const destination = paths.length > MAX_LISTED_PATHS ? formatCount(paths.length, 'file') : paths.join(', ');
  return `recorded ${requestCount > 0 ? formatCount(requestCount, 'request') : 'a trace'} in ${destination}`;
}

const REDIRECTION_ADVICE = [
  'A client must take its base URL from OPENAI_BASE_URL, ANTHROPIC_BASE_URL or GOOGLE_GEMINI_BASE_URL.',
  '- If the program sets a base URL itself, remove it, and put that URL into the variable before you run flight.',
  '- @ai-sdk/google, @ai-sdk/gateway, @ai-sdk/openai-compatible and @langchain/google-genai read none of them. Pass the value of the variable as their base URL.',
];

export const NOTHING_RECORDED_MESSAGE = [
  'nothing was recorded: the command sent no request through the proxy.',
  ...REDIRECTION_ADVICE,
  "- For a client that cannot be redirected, such as Bedrock's, enable its OpenTelemetry instrumentation and add --otlp.",
].join('\n');

export const NOTHING_REPLAYED_MESSAGE = [
  'nothing was replayed: the command sent no request through the proxy.',
  ...REDIRECTION_ADVICE,
].join('\n');
