/** Lists the proper prefixes of a dotted path, starting with the empty root path. */
const listAncestors = (path: string): string[] =>
  path === '' ? [] : ['', ...Array.from(path.matchAll(/\./g), ({ index }) => path.slice(0, index))];

/** A set of dotted paths. The cost of a query depends on the depth of its argument, not on the size of the set. */
export class PathSet {
  private readonly paths = new Set<string>();
  /** Maps each ancestor of a member to one such member. */
  private readonly ancestors = new Map<string, string>();

  constructor(paths: Iterable<string> = []) {
    for (const path of paths) this.add(path);
  }

  add(path: string): void {
    if (this.paths.has(path)) return;
    this.paths.add(path);
    for (const ancestor of listAncestors(path)) this.ancestors.set(ancestor, path);
  }

  /** Returns a member that is `path`, one of its ancestors or one of its descendants. */
  findOverlap(path: string): string | undefined {
    return [path, ...listAncestors(path)].find((each) => this.paths.has(each)) ?? this.ancestors.get(path);
  }

  overlaps(path: string): boolean {
    return this.findOverlap(path) !== undefined;
  }
}
