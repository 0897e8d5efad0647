// Finds the baseline that is most like a run, without going through the steps of each.
import { getOrInsert, groupBy } from '../../../common/collections.js';
import type { Sample } from './scenarios.js';

/** The samples that have a feature or, if most have it, the fewer that lack it. */
interface Posting {
  indexes: number[];
  sign: 1 | -1;
}

/** An inverted index. The distance is the number of features that only one of two samples has. */
export class SampleIndex {
  private readonly postings = new Map<number, Posting>();
  private readonly distances: Int32Array;

  constructor(private readonly samples: Sample[]) {
    this.distances = new Int32Array(samples.length);
    for (const [index, { features }] of samples.entries())
      for (const feature of features)
        getOrInsert(this.postings, feature, (): Posting => ({ indexes: [], sign: 1 })).indexes.push(index);
    for (const [feature, { indexes }] of this.postings) {
      if (indexes.length * 2 <= samples.length) continue;
      const having = new Set(indexes);
      this.postings.set(feature, { indexes: [...samples.keys()].filter((index) => !having.has(index)), sign: -1 });
    }
  }

  /** Ties go to the first sample with the same step order, or else to the first sample. */
  findClosest({ features, sequence }: Sample): Sample {
    const { samples, distances } = this;
    // Distances are doubled so that step order can break ties, and omit a term that is constant across samples.
    for (let index = 0; index < samples.length; index++) {
      const sample = samples[index] as Sample;
      distances[index] = 2 * sample.features.length + Number(sample.sequence !== sequence);
    }
    for (const feature of features) {
      const { indexes = [], sign = 1 } = this.postings.get(feature) ?? {};
      for (const index of indexes) (distances[index] as number) -= 4 * sign;
    }
    let best = 0;
    for (let index = 1; index < samples.length; index++)
      if ((distances[index] as number) < (distances[best] as number)) best = index;
    return samples[best] as Sample;
  }
}

/** Baselines that a run may be compared with. */
export class BaselineCandidates {
  private readonly byWhole: Map<number, Sample[]>;
  private readonly byPrompt: Map<number, Sample[]>;
  private readonly indexes = new Map<Sample[], SampleIndex>();

  constructor(private readonly samples: Sample[]) {
    this.byWhole = groupBy(samples, ({ opening }) => opening.whole);
    this.byPrompt = groupBy(samples, ({ opening }) => opening.prompt);
  }

  /** The closest with the same opening request if any has it, or at least the same prompt. */
  chooseBaseline(run: Sample): Sample {
    const best = this.byWhole.get(run.opening.whole) ?? this.byPrompt.get(run.opening.prompt) ?? this.samples;
    if (best.length === 1) return best[0] as Sample;
    return getOrInsert(this.indexes, best, () => new SampleIndex(best)).findClosest(run);
  }
}

export function groupCandidates<K>(
  samples: Iterable<Sample>,
  getKey: (sample: Sample) => K,
): Map<K, BaselineCandidates> {
  return new Map([...groupBy(samples, getKey)].map(([key, group]) => [key, new BaselineCandidates(group)]));
}
