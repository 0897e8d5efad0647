/** Quotes each of `words` if necessary, so that a recorded name stays one word when the command is pasted into a shell. */
export function formatShellCommand(words: string[]): string {
  return words
    .map((word) => (/^[\w./:@+-]+(?:#\d+)?$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`))
    .join(' ');
}
