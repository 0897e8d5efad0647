import { groupBy, memoizeLast } from '../../../common/collections.js';
import { replaceIndexesWithWildcard } from '../../values/canonical.js';
import { PathSet } from '../../values/path-set.js';

/** The hash of each leaf of a value, by its dotted path. */
export type LeafHashes = Map<string, number>;

/** If a field varies in this many rows of a long list, its other rows agree only by chance. */
const VARYING_COLUMN = { minRows: 20, minRatio: 0.25 };

/** What several values have in common, path by path. */
export class ValueShape {
  readonly stable: LeafHashes = new Map();
  readonly varying = new Set<string>();
  /** Fields of rows that some of the values lack, so that a list with yet more rows fits too. */
  private readonly optionalRows = new Set<string>();
  private varyingPaths: PathSet | undefined;

  constructor(values: LeafHashes[]) {
    const counts = new Map<string, number>();
    for (const leaves of values) {
      for (const [path, hash] of leaves) {
        counts.set(path, (counts.get(path) ?? 0) + 1);
        if ((this.stable.get(path) ?? hash) !== hash) this.varying.add(path);
        this.stable.set(path, hash);
      }
    }
    for (const [path, count] of counts) {
      if (count < values.length) {
        this.varying.add(path);
        this.optionalRows.add(replaceIndexesWithWildcard(path));
      }
    }
    for (const cells of groupBy([...counts.keys()], replaceIndexesWithWildcard).values()) {
      const varyingCount = cells.filter((path) => this.varying.has(path)).length;
      if (cells.length >= VARYING_COLUMN.minRows && varyingCount >= VARYING_COLUMN.minRatio * cells.length)
        for (const path of cells) this.varying.add(path);
    }
    for (const path of this.varying) this.stable.delete(path);
  }

  /** Lists the paths at which `leaves` violates the shape. Memoized, because each changed path of a call repeats the query. */
  readonly listViolations = memoizeLast((leaves: LeafHashes): string[] => {
    const changed = [...this.stable].filter(([path, hash]) => leaves.get(path) !== hash).map(([path]) => path);
    const isNew = (path: string): boolean =>
      !this.stable.has(path) && !this.varying.has(path) && !this.optionalRows.has(replaceIndexesWithWildcard(path));
    return [...changed, ...[...leaves.keys()].filter(isNew)];
  });

  /** Whether `leaves` violates the shape at `path`. Rows are aligned for the report, so its indexes may be another row's. */
  isViolatedAt(leaves: LeafHashes, path: string): boolean {
    const { paths, columns } = this.indexViolations(leaves);
    if (paths.overlaps(path)) return true;
    if (!columns.overlaps(replaceIndexesWithWildcard(path))) return false;
    this.varyingPaths ??= new PathSet(this.varying);
    return !this.varyingPaths.overlaps(path);
  }

  private readonly indexViolations = memoizeLast((leaves: LeafHashes) => {
    const violations = this.listViolations(leaves);
    return { paths: new PathSet(violations), columns: new PathSet(violations.map(replaceIndexesWithWildcard)) };
  });
}
