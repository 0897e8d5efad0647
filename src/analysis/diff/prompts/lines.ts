// Splits messages into the units that are compared: a line of text, a tool call or a media part.
import { countLines } from '../../../common/text-format.js';
import { canonicalizePayload } from '../../../model/canonical.js';
import { filterParts, type MediaPart, type Message, type ToolCallPart } from '../../../model/message.js';
import { formatPayload } from '../../../model/payload-text.js';
import type { Request } from '../../../model/steps.js';
import { visitLeaves } from '../../values/canonical.js';
import type { ComparedRun } from '../run.js';

export interface PromptLine {
  /** As a report shows it. The first line of a message or tool result begins with the role. */
  text: string;
  /** The length of the role prefix in `text`. */
  prefixLength: number;
  /** `tool` for any tool result. Undefined in a plain-text prompt. */
  role: string | undefined;
  /** Undefined for a message without text. */
  part: Message['parts'][number] | undefined;
  /** The request that first sent it. */
  request: Request;
}

/** The message data that is compared in addition to the flat projection. */
export interface ComparedDetails {
  calls: boolean;
  media: boolean;
}

function formatCall({ name = 'unknown', input }: ToolCallPart): string {
  const leaves: string[] = [];
  visitLeaves(canonicalizePayload(input ?? {}), (leaf, keys) =>
    leaves.push(keys.length > 0 ? `${keys.join('.')}: ${formatPayload([leaf]).slice(1, -1)}` : formatPayload(leaf)),
  );
  return `${name}(${leaves.join(', ')})`;
}

export const formatMediaSource = ({ uri, digest }: MediaPart): string | undefined =>
  uri ?? (digest && `digest ${digest}`);

/** Returns the number of lines that `part` has in the flat projection. */
function countFlatLines(part: PromptLine['part']): number {
  const text = part?.type === 'text' ? part.text : part?.type === 'tool-result' ? formatPayload(part.output) : '';
  return countLines(text);
}

/**
 * Lists the lines that the requests of `chain` append. Their text comes from the flat projection, which is identical
 * in every format, and their roles and parts come from the messages.
 */
export function listPromptLines(chain: Request[], run: ComparedRun, details?: ComparedDetails): PromptLine[] {
  const lines: PromptLine[] = [];
  for (const request of chain) {
    const { prompt = '', messages = [] } = run.content.getContent(request);
    const flatLines = prompt.split('\n').values();
    for (const message of messages) {
      const results = filterParts(message.parts, 'tool-result');
      const calls = details?.calls ? filterParts(message.parts, 'tool-call') : [];
      const body: PromptLine['part'][] = message.parts.filter(({ type }) => type === 'text' || type === 'media');
      if (body.length + results.length === 0) body.push(undefined);
      let role = lines.at(-1)?.role;
      for (const [partIndex, part] of [...results, ...body].entries()) {
        const partRole = part?.type === 'tool-result' ? 'tool' : message.role;
        for (let index = 0, lineCount = countFlatLines(part); index < lineCount; index++) {
          let text = flatLines.next().value ?? '';
          const isFirst = index === 0 && partIndex <= results.length && !message.continued;
          const prefix = (isFirst && [`${partRole}:`, `${message.role}:`].find((each) => text.startsWith(each))) || '';
          if (prefix) role = partRole;
          const source = details?.media && part?.type === 'media' && formatMediaSource(part);
          if (source) text = `${prefix && `${prefix} `}[media ${source}]`;
          const isEmpty = !part || (part.type === 'text' && part.text === '');
          if (!isEmpty || calls.length === 0) lines.push({ text, prefixLength: prefix.length, role, part, request });
        }
      }
      const prefix = `${message.role}:`;
      for (const part of calls)
        lines.push({ text: `${prefix} ${formatCall(part)}`, prefixLength: prefix.length, role, part, request });
    }
  }
  return lines;
}
