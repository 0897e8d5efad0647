import { isObject, type JsonObject } from '../../common/collections.js';
import { joinBlockTexts } from '../../model/blocks.js';
import type { Content, ContentSelector } from '../../model/content.js';
import { parseFlatPrompt } from '../../model/flat-prompt.js';
import type { ReasoningPart, TextPart } from '../../model/message.js';
import type { ContentSource } from '../format.js';
import { validateEvent } from './check-event.js';
import { getEventPlan } from './event-table.js';
import { pickContentFields } from './summary.js';
import { parseTraceFacts, removeDefaultedFields } from './trace-facts.js';

type Blocks = Parameters<typeof joinBlockTexts>[0];

/** Lists the token events that form the response, if no completion event has it. */
function listTokenIndexes({ step, part }: ContentSelector): number[] {
  return step.kind === 'request' && !step.hasResponse && (part ?? 'end') === 'end' ? (step.tokens?.indexes ?? []) : [];
}

function listEventIndexes({ step, part }: ContentSelector): number[] {
  if (typeof part === 'number') return [part];
  // An application's error is one event, which is both its start and its end.
  if (step.kind === 'error') return [step.index];
  const indexes = part === 'end' || ('orphan' in step && step.orphan) ? [] : [step.index];
  if (part !== 'start' && step.endIndex !== undefined) indexes.push(step.endIndex);
  return indexes;
}

function extractSessionContent(selector: ContentSelector, getItem: (index: number) => unknown): Content {
  const content: Content = { notes: {} };
  for (const index of listEventIndexes(selector)) {
    const valid = validateEvent(getItem(index));
    if (!valid) continue;
    const event = removeDefaultedFields(valid);
    const plan = getEventPlan(event.type);
    Object.assign(content, pickContentFields(event, plan));
    if (plan.step === 'unknown') content.notes.event = event;
    else
      for (const field of plan.notes)
        if (field in event) content.notes[field] = (event as unknown as JsonObject)[field];
  }
  // The trace facts in `metadata` are already in the model.
  const { metadata } = content.notes;
  if (parseTraceFacts(metadata) && Object.keys(metadata as object).length === 1) delete content.notes.metadata;
  if (selector.step.kind !== 'request') return content;
  if ('systemPrompt' in content) content.systemPrompt = joinBlockTexts(content.systemPrompt as Blocks);
  if (content.prompt !== undefined) content.messages = parseFlatPrompt(content.prompt);
  const blocks = content.response as Blocks;
  if ('response' in content) content.response = joinBlockTexts(content.response as Blocks);
  if ('token' in content) content.token = joinBlockTexts(content.token as Blocks, '');
  const tokens = listTokenIndexes(selector);
  // Tokens are joined before any other processing, because one may hold part of a character or of a credential.
  if (tokens.length > 0)
    content.response = tokens
      .map(
        (index) => joinBlockTexts((validateEvent(getItem(index)) as { token?: Blocks } | undefined)?.token, '') ?? '',
      )
      .join('');
  if (content.response !== undefined)
    content.responseParts = (Array.isArray(blocks) && tokens.length === 0 ? blocks : [content.response])
      .map((block): TextPart | ReasoningPart => ({
        type: isObject(block) && (block.type === 'thinking' || block.type === 'reasoning') ? 'reasoning' : 'text',
        text: joinBlockTexts([block]) ?? '',
      }))
      .filter(({ text }) => text !== '');
  return content;
}

export function createSessionContentSource(list: string): ContentSource {
  return {
    list,
    extractContent: extractSessionContent,
    listItemIndexes: (selector: ContentSelector) => [...listTokenIndexes(selector), ...listEventIndexes(selector)],
  };
}
