// Wraps text that contains a path or a command. Long words are not split, so they can be copied intact.
import { measureWidth } from './width.js';

const HANGING = '  ';
/** Matches a shell word, or an option together with the following word, which is often its value. */
const WRAPPED_WORD = /(?:--[a-z-]+ (?!-))?\S+/g;
const SHELL_WORD = /(?:'[^']*'|"[^"]*"|\\.|\S)+/g;

/** Fills lines with `parts`. The first line starts with `indent`, and the others hang below it. */
export function fitParts(parts: string[], columns: number, gap: string, indent = ''): string[] {
  const lines: string[] = [];
  for (const part of parts) {
    const last = lines.at(-1);
    if (last === undefined) lines.push(indent + part);
    else if (measureWidth(last + gap + part) <= columns) lines[lines.length - 1] = last + gap + part;
    else lines.push(indent + HANGING + part);
  }
  return lines;
}

const getLineIndent = (line: string): string => line.slice(0, line.length - line.trimStart().length);

export function fitLine(line: string, columns: number): string[] {
  if (measureWidth(line) <= columns) return [line];
  const indent = getLineIndent(line);
  const availableWidth = columns - indent.length - HANGING.length;
  const words = (line.match(WRAPPED_WORD) ?? []).flatMap((word) =>
    measureWidth(word) > availableWidth ? word.split(' ') : word,
  );
  return fitParts(words, columns, ' ', indent);
}

/** Lines end in a backslash, so that a command which wraps can still be pasted into a shell. */
export function fitCommand(command: string, columns: number): string[] {
  if (measureWidth(command) <= columns) return [command];
  const lines = fitParts(command.match(SHELL_WORD) ?? [], columns - ' \\'.length, ' ', getLineIndent(command));
  return lines.map((line, index) => (index < lines.length - 1 ? `${line} \\` : line));
}
