import { isObject } from '../common/collections.js';

/** The text of each content block. A block without any, such as an image, is written as JSON. */
export function listBlockTexts(blocks: unknown[]): string[] {
  return blocks.flatMap((block) => {
    const text = isObject(block) ? (block.text ?? block.thinking) : block;
    if (Array.isArray(text)) return listBlockTexts(text);
    return typeof text === 'string' ? text : JSON.stringify(block);
  });
}

/** The text of a value that is either a string or content blocks. */
export function joinBlockTexts(value: string | unknown[] | null | undefined, separator = '\n'): string | undefined {
  return Array.isArray(value) ? listBlockTexts(value).join(separator) : (value ?? undefined);
}
