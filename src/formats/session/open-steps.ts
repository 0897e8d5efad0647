interface OpenStepQueue<T> {
  /** Oldest first. Closed steps are skipped and removed lazily, so that closing in any order is cheap. */
  steps: T[];
  oldest: number;
  open: number;
}

/** The steps that have started and not ended, each indexed by several keys. */
export class OpenSteps<T> {
  private readonly buckets = new Map<string, OpenStepQueue<T>>();
  private readonly keys = new Map<T, string[]>();

  add(step: T, keys: string[]): void {
    this.keys.set(step, keys);
    for (const key of keys) {
      const bucket = this.buckets.get(key);
      if (bucket) {
        bucket.steps.push(step);
        bucket.open++;
      } else this.buckets.set(key, { steps: [step], oldest: 0, open: 1 });
    }
  }

  close(step: T): void {
    const keys = this.keys.size > 0 && this.keys.get(step);
    if (!keys) return;
    for (const key of keys) {
      if (--(this.buckets.get(key) as OpenStepQueue<T>).open === 0) this.buckets.delete(key);
    }
    this.keys.delete(step);
  }

  count(key: string): number {
    return this.buckets.get(key)?.open ?? 0;
  }

  findLatest(key: string): T | undefined {
    const bucket = this.buckets.get(key);
    if (!bucket) return undefined;
    const { steps } = bucket;
    while (steps.length > bucket.open && !this.keys.has(steps.at(-1) as T)) steps.pop();
    return steps[steps.length - 1];
  }

  findOldest(key: string): T | undefined {
    const bucket = this.buckets.get(key);
    while (bucket && !this.keys.has(bucket.steps[bucket.oldest] as T)) bucket.oldest++;
    return bucket?.steps[bucket.oldest];
  }
}

/** Returns whichever of `a` and `b` started later, ignoring an undefined one. */
export function pickLaterStep<T extends { index: number }>(a: T | undefined, b: T | undefined): T | undefined {
  return a && b ? (a.index > b.index ? a : b) : (a ?? b);
}
