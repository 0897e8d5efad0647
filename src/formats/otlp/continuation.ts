// Reads the hashes by which a later request, possibly in another trace, is linked to an earlier one.
import { hashText } from '../../common/hash.js';
import { filterParts, type MessagePart } from '../../model/message.js';
import { extendPromptHash } from '../../model/prefix-hashes.js';
import type { StepSpan } from './dialects/index.js';

export interface ContinuationHashes {
  responseIdHash: number | undefined;
  /** The hash of `previous_response_id`. Such a request sends only its new messages. */
  previousIdHash: number | undefined;
  /** The hash of the prompt with the response appended. Undefined unless the response is text without tool calls. */
  answeredPromptHash: number | undefined;
}

const PREVIOUS_ID_KEYS = ['gen_ai.request.previous_response.id', 'gen_ai.request.previous_response_id'];
/** Attributes that hold the request's parameters as JSON. */
const PARAMETER_KEYS = ['llm.invocation_parameters', 'request_data', 'response'];
/** Quotes inside a JSON string are escaped, so these patterns do not match recorded text. */
const PREVIOUS_ID_FIELD = /"previous_response_id":\s*"([^"]+)"/;
const RESPONSE_ID_FIELD = /^\{\s*"id":\s*"([^"]+)"/;

const hashId = (id: string | undefined): number | undefined => (id === undefined ? undefined : hashText(id));

export function readContinuationHashes(
  step: StepSpan,
  promptHash: number | undefined,
  response: MessagePart[] = [],
): ContinuationHashes {
  const { span } = step;
  const output = span.getText('output.value') ?? '';
  const responseId = step.getText('responseId') ?? RESPONSE_ID_FIELD.exec(output)?.[1];
  // A response of the Responses API repeats the parameter.
  const parameters = [span.getText(PARAMETER_KEYS) ?? '', responseId?.startsWith('resp_') ? output : ''];
  const previousId =
    span.getText(PREVIOUS_ID_KEYS) ?? parameters.map((json) => PREVIOUS_ID_FIELD.exec(json)?.[1]).find(Boolean);
  const historyId = step.getText('historyId');
  const parts = filterParts(response, 'text');
  const isAnswer = promptHash !== undefined && parts.length > 0 && !response.some(({ type }) => type === 'tool-call');
  return {
    responseIdHash: hashId(historyId ?? responseId),
    previousIdHash: hashId(historyId ?? previousId),
    answeredPromptHash: isAnswer ? extendPromptHash(promptHash, { role: 'assistant', parts }) : undefined,
  };
}
