import { isObject } from '../common/collections.js';
import { stringifyWithBigInts } from '../common/exact-json.js';
import type { ItemReader } from '../deserializer/item-reader.js';
import { appendPointerKey } from '../json/pointer.js';
import type { FormatName } from '../model/recording.js';

/** The JSON pointer of a list, and the index of an item in it. */
export interface ListItemLocation {
  list: string;
  index: number;
}

export interface Redactor {
  redactHead(root: unknown): unknown;
  /** Returns the redacted item, or undefined to omit it. It may mutate `item`. */
  redactItem(item: unknown, location: ListItemLocation, format: FormatName): unknown;
  /** The number of removed values, by category. */
  removed: Map<string, number>;
}

/** Streams the redacted items of `list`. `first` precedes the first item, and `between` separates the items. */
export async function* streamItemsText(
  items: ItemReader,
  list: string,
  redactor: Redactor,
  first: string,
  between: string,
): AsyncGenerator<string> {
  const format = items.lists.get(list)?.name as FormatName;
  let separator = first;
  for await (const texts of items.map<string | undefined>(list, (item, index) =>
    stringifyWithBigInts(redactor.redactItem(item, { list, index }, format)),
  )) {
    if (texts.length === 0) continue;
    yield separator + texts.join(between);
    separator = between;
  }
}

/** Streams the redacted document, with one item per line. */
export async function* streamDocumentText(items: ItemReader, redactor: Redactor): AsyncGenerator<string> {
  const lists = [...items.lists.keys()];
  async function* streamValue(node: unknown, pointer: string, indent: string): AsyncGenerator<string> {
    const inner = `${indent}  `;
    if (Array.isArray(node) && lists.includes(pointer)) {
      yield '[';
      yield* streamItemsText(items, pointer, redactor, `\n${inner}`, `,\n${inner}`);
      yield `\n${indent}]`;
    } else if (isObject(node) && lists.some((list) => list.startsWith(`${pointer}/`))) {
      let separator = '{';
      for (const [key, member] of Object.entries(node)) {
        yield `${separator}\n${inner}${JSON.stringify(key)}: `;
        yield* streamValue(member, appendPointerKey(pointer, key), inner);
        separator = ',';
      }
      yield separator === '{' ? '{}' : `\n${indent}}`;
    } else yield JSON.stringify(node);
  }

  yield* items.isSequence
    ? streamItemsText(items, '', redactor, '', '\n')
    : streamValue(redactor.redactHead(items.head), '', '');
  yield '\n';
}
