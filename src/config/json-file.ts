// A small hand-written JSON file. Errors include the line and column.
import { readFileSync } from 'node:fs';
import { FlightError, wrapFileError } from '../common/errors.js';
import { getByteOrderMarkLength, OPEN_BRACE, OPEN_BRACKET, type ReadError, skipSpace } from '../json/bytes.js';
import { createUnexpectedByteError, detectUtf16Error, findSyntaxError } from '../json/diagnose.js';
import { computePositions, findValueOffset, type Position } from '../json/locate.js';
import { parseJson } from '../json/parse.js';
import { findNextValue, findValueEnd } from '../json/scanner.js';

export class JsonFile {
  private readonly bytes: Buffer;
  private readonly start: number;

  constructor(
    private readonly file: string,
    description: string,
  ) {
    this.bytes = wrapFileError(`read ${description} ${file}`, () => readFileSync(file));
    this.start = skipSpace(this.bytes, getByteOrderMarkLength(this.bytes));
  }

  parse(): unknown {
    let value: unknown;
    try {
      value = parseJson(this.bytes.subarray(this.start));
    } catch {
      const syntaxError = this.findSyntaxError();
      throw this.createErrorAtOffset(syntaxError.offset, syntaxError.message);
    }
    this.rejectDuplicateKeys(this.start);
    return value;
  }

  private findSyntaxError(): ReadError {
    const { bytes, start } = this;
    const json = bytes.subarray(start);
    const length = findValueEnd(json, 0);
    const after = skipSpace(bytes, start + length);
    return (
      detectUtf16Error(bytes) ??
      findSyntaxError(json, length, start, 0) ??
      createUnexpectedByteError('the end of the file', bytes[after], after)
    );
  }

  /** JSON.parse keeps only the last of two equal keys, which would silently drop a rule or a price. */
  private rejectDuplicateKeys(start: number): void {
    const { bytes } = this;
    if (bytes[start] !== OPEN_BRACE && bytes[start] !== OPEN_BRACKET) return;
    const seen = new Set<unknown>();
    const end = findValueEnd(bytes, start) - 1;
    for (
      let index = skipSpace(bytes, start + 1);
      index < end;
      index = findNextValue(bytes, findValueEnd(bytes, index))
    ) {
      if (bytes[start] === OPEN_BRACE) {
        const keyEnd = findValueEnd(bytes, index);
        const key = parseJson(bytes.subarray(index, keyEnd));
        if (seen.has(key)) throw this.createErrorAtOffset(index, `${JSON.stringify(key)} is set twice; merge the two`);
        seen.add(key);
        index = skipSpace(bytes, skipSpace(bytes, keyEnd) + 1);
      }
      this.rejectDuplicateKeys(index);
    }
  }

  createError(keys: string[], message: string): FlightError {
    return this.createErrorAtOffset(findValueOffset(this.bytes, this.start, keys), message);
  }

  /** Runs `check` for the value at `keys`, and adds its line and column to any FlightError. */
  validateAt<T>(keys: string[], check: () => T): T {
    try {
      return check();
    } catch (error) {
      throw error instanceof FlightError ? this.createError(keys, error.message) : error;
    }
  }

  private createErrorAtOffset(offset: number, message: string): FlightError {
    const counting = computePositions([offset]);
    let step = counting.next();
    while (!step.done) step = counting.next(this.bytes.subarray(step.value.start, step.value.end));
    const { line, column } = step.value[0] as Position;
    return new FlightError(`${this.file}:${line}:${column}: ${message}`);
  }
}
