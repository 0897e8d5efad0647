// Serializes values into flat arrays, which use far less memory than objects and are cheap to pass between threads.

export interface PackedValues {
  /** Most values of a span are missing, so each group of values is preceded by a bit mask of those that are present. */
  numbers: Float64Array;
  /** Non-numeric values, which `numbers` references by index. */
  others: unknown[];
  /** The concatenated ids. `numbers` holds their lengths. */
  ids: string;
}

/** The bits of a small integer in V8. */
const SMALL_INTEGER_MASK = 2 ** 30 - 1;

export class ValueWriter {
  private numbers = new Float64Array(1024);
  private length = 0;
  private readonly others: unknown[] = [];
  private readonly names = new Map<unknown, number>();
  private readonly ids: string[] = [];
  private idsLength = 0;
  private bitsAt = 0;
  private bit = 0;

  /** Returns a position at which a `ValueReader` can start. */
  restart(): number {
    this.bit = 0;
    this.ensureCapacity(1)[this.length] = this.idsLength;
    return this.length++;
  }

  /** Each value is read back with `readNumber` or, for a boolean, with `readFlag`. */
  addNumbers(values: (number | boolean | null | undefined)[]): void {
    const numbers = this.ensureCapacity(2 * values.length);
    for (let index = 0; index < values.length; index++) {
      const value = values[index];
      if (this.bit === 0) {
        this.bitsAt = this.length++;
        this.bit = 1;
      }
      if (value != null && value !== false) (numbers[this.bitsAt] as number) += this.bit;
      if (typeof value === 'number') numbers[this.length++] = value;
      this.bit = (this.bit << 1) & SMALL_INTEGER_MASK;
    }
  }

  /** Stores `value`, and returns the number that references it, for `readValue`. */
  addValue(value: unknown): number | undefined {
    return value == null ? undefined : this.others.push(value) - 1;
  }

  /** Like `addValue`, but stores each distinct `text` only once. */
  addInternedString(text: string | null | undefined): number | undefined {
    return text == null ? undefined : (this.names.get(text) ?? this.addName(text));
  }

  /** Like `addValue`, for a string that is seldom repeated. All ids must be read back in order, with `readId`. */
  addId(text: string | undefined): number | undefined {
    if (text === undefined) return undefined;
    this.ids.push(text);
    this.idsLength += text.length;
    return text.length;
  }

  finish(): PackedValues {
    return { numbers: this.numbers.slice(0, this.length), others: this.others, ids: this.ids.join('') };
  }

  private addName(text: string): number {
    this.names.set(text, this.others.length);
    return this.others.push(text) - 1;
  }

  private ensureCapacity(more: number): Float64Array {
    const { numbers, length } = this;
    if (length + more > numbers.length) {
      this.numbers = new Float64Array(4 * (length + more));
      this.numbers.set(numbers);
    }
    return this.numbers;
  }
}

/** Values must be read in the order, and with the types, in which they were written. */
export class ValueReader {
  private readonly numbers: Float64Array;
  private readonly others: unknown[];
  private readonly ids: string;
  private idOffset: number;
  private bits = 0;
  private bit = 0;

  constructor(
    { numbers, others, ids }: PackedValues,
    private position: number,
  ) {
    this.numbers = numbers;
    this.others = others;
    this.ids = ids;
    this.idOffset = (numbers[this.position++] as number) | 0;
  }

  readFlag(): boolean {
    if (this.bit === 0) {
      this.bits = (this.numbers[this.position++] as number) | 0;
      this.bit = 1;
    }
    const isSet = (this.bits & this.bit) !== 0;
    this.bit = (this.bit << 1) & SMALL_INTEGER_MASK;
    return isSet;
  }

  readNumber(): number | undefined {
    return this.readFlag() ? this.numbers[this.position++] : undefined;
  }

  readValue<T>(): T | undefined {
    const index = this.readNumber();
    return index === undefined ? undefined : (this.others[index] as T);
  }

  readId(): string | undefined {
    const length = this.readNumber();
    if (length === undefined) return undefined;
    const start = this.idOffset;
    this.idOffset += length | 0;
    return this.ids.slice(start, this.idOffset);
  }

  readList<T>(read: () => T): T[] | undefined {
    const length = this.readNumber();
    if (length === undefined) return undefined;
    const items: T[] = [];
    while (items.length < length) items.push(read());
    return items;
  }
}
