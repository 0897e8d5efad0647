const MIN_LONG_WORD_LENGTH = 16;
/** The characters that occur in API keys. */
const KEY_CHARACTER_TABLE = Uint8Array.from({ length: 128 }, (_, code) =>
  Number(/[\w.+/=:-]/.test(String.fromCharCode(code))),
);

/**
 * Whether `text` has 16 consecutive key characters. It scans backwards from each possible end, which skips most prose
 * and is several times faster than a regular expression.
 */
export function hasLongWord(text: string): boolean {
  for (let start = 0; start + MIN_LONG_WORD_LENGTH <= text.length; ) {
    let index = start + MIN_LONG_WORD_LENGTH - 1;
    while (index >= start && isKeyCharacter(text.charCodeAt(index))) index--;
    if (index < start) return true;
    start = index + 1;
  }
  return false;
}

const isKeyCharacter = (code: number): boolean => code < KEY_CHARACTER_TABLE.length && KEY_CHARACTER_TABLE[code] === 1;
