// Masks a request's prompt, in both its forms, and removes the prefix that an earlier request has sent.
import { memoizeByObject } from '../common/collections.js';
import { countLines } from '../common/text-format.js';
import type { Content } from '../model/content.js';
import { getFlatMessage } from '../model/flat-prompt.js';
import type { Message, MessagePart } from '../model/message.js';
import type { Request } from '../model/steps.js';
import type { Masker } from '../secrets/masker.js';

/** How many characters before a suffix are masked with it, since a name there may identify a credential in the suffix. */
const MASK_CONTEXT_LENGTH = 512;

const countMessageLines = memoizeByObject((message: Message) => countLines(getFlatMessage(message)));

/** Returns the offset of line `lineIndex`, or the length of `text` if it has fewer lines. */
function findLineStart(text: string, lineIndex: number): number {
  let start = 0;
  for (let index = 0; index < lineIndex; index++) {
    start = text.indexOf('\n', start) + 1;
    if (start === 0) return text.length;
  }
  return start;
}

/** Masks preserve line breaks, so a line has the same index before and after masking. */
function maskFromLine(text: string, lineIndex: number, masker: Masker, contextLength = text.length): string {
  const start = findLineStart(text, lineIndex);
  if (start === text.length) return '';
  const context = text.slice(Math.max(0, start - contextLength), start);
  const masked = masker.maskText(context + text.slice(start));
  return masked.slice(findLineStart(masked, countLines(context) - 1));
}

/** Masks each field separately, so that a tool's name is not taken for the name of a credential. */
export function maskPart(part: MessagePart, masker: Masker): MessagePart {
  const masked: Record<string, unknown> = { ...part };
  for (const field in masked)
    if (field !== 'type' && field !== 'digest') masked[field] = masker.maskValue(masked[field]);
  return masked as unknown as MessagePart;
}

function maskMessage({ role, parts }: Message, masker: Masker): Message {
  return { role: masker.maskName(role), parts: parts.map((part) => maskPart(part, masker)) };
}

/** The whole prompts of a conversation share their message objects, and therefore share the masked copies too. */
const getCachingMessageMasker = memoizeByObject((masker: Masker) =>
  memoizeByObject((message: Message) => maskMessage(message, masker)),
);

/** `flatMasker` is for `prompt`, which may be known to be free of credentials. `repeats` is the prefix to remove. */
export function maskPrompt(
  { prompt = '', messages = [] }: Content,
  repeats: Request['repeats'],
  masker: Masker,
  flatMasker: Masker,
): Pick<Content, 'prompt' | 'messages'> {
  const { lines = 0, whole = false } = repeats ?? {};
  // Finds the first message that is not entirely repeated, and the index of its first line.
  let [messageIndex, lineIndex] = [0, 0];
  for (const message of repeats ? messages : []) {
    const nextLineIndex = lineIndex + countMessageLines(message);
    if (nextLineIndex > lines || (!whole && messageIndex === messages.length - 1)) break;
    [messageIndex, lineIndex] = [messageIndex + 1, nextLineIndex];
  }
  const maskedMessages = messages.slice(messageIndex).map((message, index): Message => {
    if (!repeats) return getCachingMessageMasker(masker)(message);
    if (index > 0 || !whole || lineIndex === lines) return maskMessage(message, masker);
    const role = masker.maskName(message.role);
    const text = maskFromLine(getFlatMessage(message), lines - lineIndex, masker, MASK_CONTEXT_LENGTH);
    return { role, parts: [{ type: 'text', text }], continued: true };
  });
  return {
    prompt: whole
      ? maskFromLine(prompt, lines, flatMasker, MASK_CONTEXT_LENGTH)
      : maskFromLine(prompt, lineIndex, flatMasker),
    messages: maskedMessages,
  };
}
