// Splits a step's masked content into the parts that a page shows.
import {
  listMessageBlocks,
  listResponseBlocks,
  listResponseParts,
  type MessageBlock,
  restoreToolCalls,
} from '../../analysis/message-blocks.js';
import { isObject } from '../../common/collections.js';
import type { Content } from '../../model/content.js';
import { formatPayload } from '../../model/payload-text.js';
import { isFullyRedacted } from '../../model/placeholders.js';
import type { Request, Step } from '../../model/steps.js';
import { DOCUMENT_FIELDS, type Part } from './stored.js';

/** Fields with names and metrics, which redaction keeps. */
const NO_TEXT = new Set(['record', 'code', 'stepIndex', 'iterations', 'topK', 'name', 'score']);
/** Titles contain recorded roles and tool names, and the page's size limits apply only to values. */
const MAX_TITLE_LENGTH = 200;

const createPart = (field: string, value: unknown): Part<string> => ({
  field,
  json: typeof value === 'string' || value === undefined ? undefined : true,
  value: formatPayload(value),
});

const createBlockPart = (field: string, { title, type, value }: MessageBlock): Part<string> => ({
  ...createPart(field, value),
  title: title.slice(0, MAX_TITLE_LENGTH) || undefined,
  type,
});

function listRequestParts(request: Request, content: Content): Part<string>[] {
  const { whole = false, messages: repeatedCount = 0 } = request.repeats ?? {};
  const messages = restoreToolCalls(request, content.messages ?? [], whole ? repeatedCount : 0);
  return [
    ...messages.flatMap((message, index) =>
      listMessageBlocks(message).map((block, blockIndex) => ({
        ...createBlockPart(!whole && index < repeatedCount ? 'history' : 'prompt', block),
        sameMessage: blockIndex > 0 || undefined,
      })),
    ),
    ...listResponseBlocks(listResponseParts(request, content)).map((block) =>
      createBlockPart(block.type !== 'text' ? block.type : request.hasResponse ? 'response' : 'stream', block),
    ),
  ];
}

/** `content` must have been read with `prompt: 'appended'`. */
export function splitContentParts(step: Step, content: Content): Part<string>[] {
  const {
    systemPrompt,
    messages: _messages,
    prompt: _prompt,
    responseParts: _parts,
    response: _response,
    notes,
    ...fields
  } = content;
  const listFieldParts = (values: object): Part<string>[] =>
    Object.entries(values).flatMap(([field, value]) => (value === undefined ? [] : createPart(field, value)));
  return [
    ...listFieldParts({ systemPrompt }),
    ...(step.kind === 'request' ? listRequestParts(step, content) : []),
    ...listFieldParts(fields),
    ...listFieldParts(notes),
  ];
}

/** `content` must have been read with `part: 'tools'`. */
export const listOfferedToolsParts = ({ tools }: Content): Part<string>[] =>
  tools?.length ? [createPart('offeredTools', tools)] : [];

function isText(value: unknown): boolean {
  if (value == null || value === '' || isFullyRedacted(value)) return false;
  if (Array.isArray(value)) return value.some(isText);
  return !isObject(value) || Object.entries(value).some(([key, item]) => !NO_TEXT.has(key) && isText(item));
}

/** Whether a part has recorded text other than redaction placeholders. */
export function hasRecordedText({ field, type, json, value }: Part<string>): boolean {
  if (type === 'media' || NO_TEXT.has(field) || !isText(value)) return false;
  if (!json) return true;
  const parsed = JSON.parse(value);
  return DOCUMENT_FIELDS.includes(field) ? isText(parsed) : parsed !== null && !isFullyRedacted(parsed);
}
