import { getOrInsert, groupBy, sumValues } from '../../common/collections.js';
import { formatCount, formatInteger } from '../../common/text-format.js';
import { formatDollars, formatPercent } from '../../common/units.js';
import type { Recording } from '../../model/recording.js';
import { formatQualifiedName, type Request } from '../../model/steps.js';
import { computeContextGrowth, type Growth, type GrowthSource, getInputSize, type InputSizeUnit } from '../context.js';
import { computePercentiles } from '../totals.js';
import type { Finding, Spending } from './finding.js';

const MIN_GROWTH: Record<InputSizeUnit, number> = { tokens: 2000, characters: 8000 };
const CHARACTERS_PER_TOKEN = 4;
const MIN_GROWTH_TO_MEDIAN_RATIO = 3;
const MIN_SEND_COUNT = 3;
const MIN_INPUT_SHARE = 0.25;
/** A tool is named as the source if its results are this much of the growth. */
const MIN_MAIN_SOURCE_SHARE = 0.4;

const estimateGrowthTokens = ({ amount, unit }: Growth): number =>
  unit === 'tokens' ? amount : amount / CHARACTERS_PER_TOKEN;

function findMainSources({ sources, amount }: Growth): GrowthSource[] {
  const sumAmounts = (group: GrowthSource[]): number => sumValues(group.map((source) => source.amount));
  const [main = []] = [...groupBy(sources, ({ step }) => step.name).values()].sort(
    (a, b) => sumAmounts(b) - sumAmounts(a),
  );
  return sumAmounts(main) >= MIN_MAIN_SOURCE_SHARE * amount ? main : [];
}

function formatSourceClause(sources: GrowthSource[]): string {
  const step = sources[0]?.step;
  if (!step) return '';
  const name =
    step.kind === 'tool' ? (formatQualifiedName(step) ?? 'a tool') : `a search${step.name ? ` in ${step.name}` : ''}`;
  return `, from ${sources.length > 1 ? `${formatInteger(sources.length)} results` : 'the result'} of ${name}`;
}

const isLargeRequest = (request: Request): boolean =>
  (request.sentCharacters ?? 0) >= MIN_GROWTH.characters || (getInputSize(request, 'tokens') ?? 0) >= MIN_GROWTH.tokens;

/** Prefilter: requires a preceding request, and a large request that later ones resend. */
export function mayHaveLargeGrowth({ requests }: Recording): boolean {
  return requests.length > MIN_SEND_COUNT && requests.some(isLargeRequest);
}

/** Finds large input increases that later requests resent. Reports one finding per tool, for its largest increase. */
export function detectContextGrowth(recording: Recording, looping: Set<unknown>, spending: Spending): Finding[] {
  if (!mayHaveLargeGrowth(recording)) return [];
  const isLargeGrowth = ({ amount, unit, sent }: Growth): boolean =>
    amount >= MIN_GROWTH[unit] && sent >= MIN_SEND_COUNT;
  const growths = computeContextGrowth(recording, isLargeGrowth).filter(({ from, amount }) => from && amount > 0);
  const medianGrowth = computePercentiles(growths.map(estimateGrowthTokens)).median ?? 0;
  const sumAmounts = (unit: InputSizeUnit): number =>
    sumValues(recording.requests.map((request) => getInputSize(request, unit) ?? 0));
  const totals = new Map<InputSizeUnit, number>();
  const largeGrowths = growths
    .filter(isLargeGrowth)
    .filter((growth) => estimateGrowthTokens(growth) >= MIN_GROWTH_TO_MEDIAN_RATIO * medianGrowth)
    .map((growth) => ({
      growth,
      sources: findMainSources(growth),
      share: Math.min(
        1,
        (growth.amount * growth.sent) / getOrInsert(totals, growth.unit, () => sumAmounts(growth.unit)),
      ),
    }))
    .filter(({ sources }) => !looping.has(sources[0]?.step))
    .sort((a, b) => b.share - a.share);
  return [...groupBy(largeGrowths, ({ sources }) => sources[0]?.step.name).values()].flatMap((group): Finding[] => {
    const [largest] = group;
    const inputShare = sumValues(group.map(({ share }) => share));
    if (!largest || inputShare < MIN_INPUT_SHARE) return [];
    const { request, amount, unit, sent, cost } = largest.growth;
    const priced = cost !== null && spending.cost !== null;
    const price = priced
      ? `${formatDollars(cost)} of ${formatDollars(spending.cost)}`
      : `${formatPercent(largest.share)} of all input`;
    const groupCost = priced ? sumValues(group.map(({ growth }) => growth.cost ?? 0)) : undefined;
    const others = group.length > 1 ? `; ${formatCount(group.length - 1, 'more jump')} like it` : '';
    return [
      {
        kind: 'context-growth',
        tool: largest.sources[0]?.step.name ?? null,
        request: request.number,
        message: `input grew by ${formatInteger(amount)} ${unit} at #${request.number}${formatSourceClause(largest.sources)}, and was sent ${formatInteger(sent)} times: ${price}${others}`,
        share: Math.min(1, groupCost === undefined ? inputShare : groupCost / (spending.cost ?? 1)),
        cost: groupCost,
        show: ['inspect', '--request', String(request.number)],
      },
    ];
  });
}
