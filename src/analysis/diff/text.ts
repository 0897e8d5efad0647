export interface TextDifference {
  head: string;
  before: string;
  after: string;
  tail: string;
}

const isWordCharacter = (character = ''): boolean => /[\w\u00c0-\u052f]/.test(character);
const isLowSurrogate = (unit: number): boolean => unit >= 0xdc00 && unit <= 0xdfff;

function isInsideWord(text: string, index: number): boolean {
  return isLowSurrogate(text.charCodeAt(index)) || (isWordCharacter(text[index - 1]) && isWordCharacter(text[index]));
}

/** Splits the common prefix and suffix off `before` and `after`, at word boundaries. */
export function splitCommonAffixes(before: string, after: string): TextDifference {
  const shortest = Math.min(before.length, after.length);
  let head = 0;
  while (head < shortest && before.charCodeAt(head) === after.charCodeAt(head)) head++;
  while (head > 0 && (isInsideWord(before, head) || isInsideWord(after, head))) head--;
  let tail = 0;
  while (
    tail < shortest - head &&
    before.charCodeAt(before.length - 1 - tail) === after.charCodeAt(after.length - 1 - tail)
  )
    tail++;
  while (tail > 0 && (isInsideWord(before, before.length - tail) || isInsideWord(after, after.length - tail))) tail--;
  return {
    head: before.slice(0, head),
    before: before.slice(head, before.length - tail),
    after: after.slice(head, after.length - tail),
    tail: before.slice(before.length - tail),
  };
}
