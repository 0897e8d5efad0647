// Reads the text of a step from its conversation.
import { parseIfJson } from '../../json/embedded.js';
import type { Content } from '../../model/content.js';
import { formatFlatPrompt } from '../../model/flat-prompt.js';
import type { ContentLocation, ItemLocation } from '../../model/link/node.js';
import { filterParts, type Message } from '../../model/message.js';
import type { Step } from '../../model/steps.js';
import type { ContentSource } from '../format.js';
import { type Conversation, joinFlatTexts, listResultsBefore, parseConversation } from './conversation.js';

/** A tool call is located at the request that made it. */
const locateRequest = (step: Step): ItemLocation =>
  ((step.kind === 'tool' ? step.request : step)?.source as ContentLocation | undefined)?.own as ItemLocation;

const getResponse = ({ messages, responseIndexes }: Conversation, position: number): Message =>
  messages[responseIndexes[position] as number] as Message;

export function createChatContentSource(list: string): ContentSource {
  return {
    list,
    omitsRepeatedPrefix: true,
    listItemIndexes: ({ step }) => [locateRequest(step).index],
    extractContent({ step, part }, getItem, repeats) {
      const { index, position } = locateRequest(step);
      const conversation = parseConversation(getItem(index) as object);
      const response = getResponse(conversation, position);
      const content: Content = { notes: {} };
      if (step.kind === 'tool') {
        const { requested, result } = step.source as ContentLocation;
        if (requested && part !== 'end')
          content.input = filterParts(response.parts, 'tool-call')[requested.part as number]?.input;
        if (result && part !== 'start')
          content.output = parseIfJson(listResultsBefore(conversation, result.position)[result.part as number]?.output);
        return content;
      }
      if (part === 'tools') return { ...content, tools: conversation.tools };
      if (part !== 'end') {
        if (conversation.systemPrompt !== undefined) content.systemPrompt = conversation.systemPrompt;
        content.messages = conversation.messages.slice(repeats?.messages, conversation.responseIndexes[position]);
        content.prompt = formatFlatPrompt(content.messages);
      }
      if (part !== 'start') {
        content.response = joinFlatTexts([response]);
        content.responseParts = response.parts.filter((each) => each.type !== 'text' || each.text !== '');
      }
      return content;
    },
  };
}
