// A prompt usually extends an earlier one. Comparing only the suffixes compares a repeated history once.
import type { Request, Step } from '../../../model/steps.js';

const findBaseRequest = ({ repeats }: Request): Request | undefined => (repeats?.whole ? repeats.request : undefined);

/** Lists the requests whose suffixes form the prompt of `request`, oldest first, after the first base that `isKnown`. */
function buildRequestChain(
  request: Request,
  isKnown: (earlier: Request) => boolean,
): { chain: Request[]; base: Request | undefined } {
  const chain = [request];
  let base = findBaseRequest(request);
  for (; base && !isKnown(base); base = findBaseRequest(base)) chain.push(base);
  return { chain: chain.reverse(), base };
}

/** Returns each side's chain back to the nearest pair of requests, whose prompts are compared separately. */
export function buildChainPair(before: Request, after: Request, partners: Map<Step, Step>): [Request[], Request[]] {
  const [a, b] = [
    buildRequestChain(before, (each) => partners.has(each)),
    buildRequestChain(after, (each) => partners.has(each)),
  ];
  if ((a.base && partners.get(a.base)) === b.base && !a.base === !b.base) return [a.chain, b.chain];
  // The preceding requests are not paired with each other, so search further back for a pair.
  const earlier = new Set<Step | undefined>(
    buildRequestChain(before, () => false)
      .chain.slice(0, -1)
      .map((each) => partners.get(each)),
  );
  const { chain, base } = buildRequestChain(after, (each) => earlier.has(each));
  return [buildRequestChain(before, (each) => base !== undefined && partners.get(each) === base).chain, chain];
}
