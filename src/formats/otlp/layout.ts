// Maps attribute keys to their indexes in a span. Spans of one kind have the same keys in the same order, and share a
// layout.
import { getOrInsert } from '../../common/collections.js';

/** The index of one attribute, or a list or object of nested templates. */
export type AttributeTemplate = number | { isList: boolean; members: { key: string; member: AttributeTemplate }[] };

type AttributeTree = Map<string, AttributeTree | number>;

const MAX_KEYS = 16;
/** Limits of the layout cache. */
const MAX_LAYOUTS_PER_LENGTH = 8;
const MAX_CACHED_KEYS = 20_000;

/** Indexes may have gaps, because Python instrumentations continue the numbering across messages. */
function buildAttributeTemplate(tree: AttributeTree): AttributeTemplate {
  const members = [...tree].map(([key, each]) => ({
    key,
    member: typeof each === 'number' ? each : buildAttributeTemplate(each),
  }));
  const isList = members.every(({ key }) => /^\d+$/.test(key));
  return { isList, members: isList ? members.sort((a, b) => Number(a.key) - Number(b.key)) : members };
}

export class AttributeLayout {
  private static readonly recent = new Map<number, AttributeLayout[]>();
  private static keysKept = 0;

  static getForAttributes(attributes: { key: string }[]): AttributeLayout {
    const candidates = AttributeLayout.recent.get(attributes.length) ?? [];
    for (const layout of candidates) if (layout.matchesKeys(attributes)) return layout;
    const layout = new AttributeLayout(attributes.map(({ key }) => key));
    if (AttributeLayout.keysKept > MAX_CACHED_KEYS) {
      AttributeLayout.recent.clear();
      AttributeLayout.keysKept = 0;
    }
    AttributeLayout.keysKept += attributes.length;
    AttributeLayout.recent.set(attributes.length, [layout, ...candidates.slice(0, MAX_LAYOUTS_PER_LENGTH - 1)]);
    return layout;
  }

  readonly positions = new Map<string, number>();
  private readonly templates = new Map<string, AttributeTemplate | null>();

  private constructor(readonly keys: string[]) {
    for (const [position, key] of keys.entries()) this.positions.set(key, position);
  }

  /** Returns the nested structure of attributes such as `prefix.0.a.b`, or null if there are none. */
  getTemplate(prefix: string): AttributeTemplate | null {
    return getOrInsert(this.templates, prefix, () => {
      const tree = this.buildTree(prefix);
      return tree.size > 0 ? buildAttributeTemplate(tree) : null;
    });
  }

  private matchesKeys(attributes: { key: string }[]): boolean {
    const { keys } = this;
    for (let position = keys.length - 1; position >= 0; position--)
      if (keys[position] !== attributes[position]?.key) return false;
    return true;
  }

  private buildTree(prefix: string): AttributeTree {
    const root: AttributeTree = new Map();
    for (const [key, position] of this.positions) {
      if (!key.startsWith(prefix) || key[prefix.length] !== '.') continue;
      const keys = key.slice(prefix.length + 1).split('.', MAX_KEYS);
      const last = keys.pop() as string;
      let node = root;
      for (const each of keys) {
        if (!(node.get(each) instanceof Map)) node.set(each, new Map());
        node = node.get(each) as AttributeTree;
      }
      node.set(last, position);
    }
    return root;
  }
}
