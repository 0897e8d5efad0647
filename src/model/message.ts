// A prompt is a list of messages. Every format and provider converts to these types.

/** Text that a user, a system prompt or the model wrote. */
export interface TextPart {
  type: 'text';
  text: string;
}

/** The model's visible reasoning. `text` is empty if the provider sent only an encrypted form. */
export interface ReasoningPart {
  type: 'reasoning';
  text: string;
}

export interface ToolCallPart {
  type: 'tool-call';
  id?: string;
  name?: string;
  /** Parsed, if the provider sent JSON text. */
  input?: unknown;
}

export interface ToolResultPart {
  type: 'tool-result';
  /** The id of the call that it answers. */
  id?: string;
  /** As the model received it. */
  output?: unknown;
  failed?: boolean;
}

/** An image, audio or a file. The bytes are not kept. */
export interface MediaPart {
  type: 'media';
  /** A MIME type or, if none was recorded, the provider's name for the part, such as `image`. */
  mediaType: string;
  /** The provider's name for the part, such as `image_url`, which the flat projection shows. */
  sourceType?: string;
  /** A URL or file id, for media that was sent by reference. */
  uri?: string;
  /** A hash of inline data, so that two different images compare as different. */
  digest?: string;
}

export type MessagePart = TextPart | ReasoningPart | ToolCallPart | ToolResultPart | MediaPart;

export interface Message {
  /** `system`, `developer`, `user`, `assistant`, `tool`, or a provider's own role. */
  role: string;
  parts: MessagePart[];
  /** Only on the first message of a prompt suffix: `parts` holds the lines appended to the earlier prompt's last message. */
  continued?: true;
}

export function filterParts<T extends MessagePart['type']>(
  parts: MessagePart[],
  type: T,
): Extract<MessagePart, { type: T }>[] {
  return parts.filter((part): part is Extract<MessagePart, { type: T }> => part.type === type);
}

export const joinTextParts = (parts: MessagePart[]): string =>
  filterParts(parts, 'text')
    .map(({ text }) => text)
    .join('\n');
