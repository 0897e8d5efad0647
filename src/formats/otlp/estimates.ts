// For a streamed OpenAI request, OpenLLMetry ignores the server's usage and counts only the text tokens. No attribute
// marks such a span, so it is detected by a token count below the minimum for its content.
import { isObject, memoizeByObject, memoizeLast, toArray } from '../../common/collections.js';
import { parseIfJson } from '../../json/embedded.js';
import { filterParts, type Message, type MessagePart } from '../../model/message.js';
import { formatPayload } from '../../model/payload-text.js';
import type { StepSpan } from './dialects/index.js';

export const ESTIMATING_SCOPE = '@traceloop/instrumentation-openai';

/** The evidence in one span that it was streamed. Undefined if its usage comes from the server. */
export type StreamingLikelihood = 'certain' | 'possible' | undefined;

/** The minimum number of tokens that the server adds for each message, and for the start of the response. */
const FRAME_TOKENS = 3;

/** OpenAI's tokenizers first split text into these pretokens, each of which is at least one token. */
function countPretokens(value: unknown): number {
  // Not a module constant, because compiling its Unicode classes would slow the start-up of every command.
  const piece = /[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+(?:'\p{L}+)?|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+/gu;
  const text = value == null ? '' : formatPayload(value);
  let pieces = 0;
  while (piece.test(text)) pieces++;
  return pieces;
}

const sumCounts = <T>(items: T[], count: (item: T) => number): number =>
  items.reduce((all, item) => all + count(item), 0);

function computeMinPartTokens(part: MessagePart): number {
  if (part.type === 'tool-call') return countPretokens(part.name) + countPretokens(part.input);
  return countPretokens(part.type === 'text' ? part.text : part.type === 'tool-result' ? part.output : undefined);
}

const computeMinTokens = memoizeByObject(({ parts }: Message) => sumCounts(parts, computeMinPartTokens));

function computeMinToolTokens(definition: unknown): number {
  const tool = isObject(definition) && isObject(definition.function) ? definition.function : definition;
  return isObject(tool) ? countPretokens(tool.name) + countPretokens(tool.description) : 0;
}

/** The definitions usually equal those of the previous request. */
const sumMinToolTokens = memoizeLast((tools: unknown) => sumCounts(toArray(parseIfJson(tools)), computeMinToolTokens));

/** `id` is that of the response, and `answer` its first message. */
export function detectStreaming(
  step: StepSpan,
  id: string | undefined,
  sent: Message[],
  answer: Message | undefined,
): StreamingLikelihood {
  const { span } = step;
  // OpenLLMetry estimates only for models whose tokenizer it has, and never for the Responses API.
  if (span.failed || !id || id.startsWith('resp_') || !/^(?:chatgpt|gpt|o\d)/.test(step.getText('responseModel') ?? ''))
    return undefined;
  const [input, output] = [step.getNumber('inputTokens'), step.getNumber('outputTokens')];
  // A streamed response without text has no usage.
  if (input === null || output === null) return 'certain';
  if (span.getNumber('gen_ai.usage.total_tokens') === undefined) return undefined;
  if (answer && filterParts(answer.parts, 'text').length === 0) return undefined;
  if (answer && filterParts(answer.parts, 'tool-call').length > 0 && output < computeMinTokens(answer))
    return 'certain';
  if (sent.length === 0 || span.getText('gen_ai.operation.name') !== 'chat') return 'possible';
  const messages = sumCounts(sent, (message) => FRAME_TOKENS + computeMinTokens(message));
  const tools = sumMinToolTokens(span.get('gen_ai.tool.definitions'));
  return input < messages + tools + FRAME_TOKENS ? 'certain' : 'possible';
}
