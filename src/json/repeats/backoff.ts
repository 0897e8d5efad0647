const MAX_SKIPPED_CHUNKS = 32;

/** Spaces out the attempts at a fast path while they fail, so that input without repeats is hardly slowed. */
export class Backoff {
  private skipCount = 0;
  private remainingSkips = 0;

  shouldTry(): boolean {
    if (this.remainingSkips === 0) return true;
    this.remainingSkips--;
    return false;
  }

  recordSuccess(): void {
    this.skipCount = 0;
  }

  /** Skips 0, 3, 9, 21 and then `MAX_SKIPPED_CHUNKS` attempts. */
  recordFailure(): void {
    this.remainingSkips = this.skipCount;
    this.skipCount = Math.min(2 * this.skipCount + 3, MAX_SKIPPED_CHUNKS);
  }
}
