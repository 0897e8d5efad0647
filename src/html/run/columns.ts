// A run's steps and requests as columns of numbers.
import { computeContextGrowth, getInputSize } from '../../analysis/context.js';
import { listFailedSteps } from '../../analysis/failures.js';
import { listRequestNotes } from '../../analysis/request-detail.js';
import { formatOutcomeWithReason } from '../../analysis/timeline/entries.js';
import { findStartingCalls } from '../../analysis/timeline/starting-calls.js';
import { ENTRY_TYPE_BY_STEP_KIND } from '../../analysis/timeline/types.js';
import { getOrInsert } from '../../common/collections.js';
import { formatCount } from '../../common/text-format.js';
import type { OpenRecording } from '../../model/recording.js';
import {
  computeElapsedMs,
  filterByKind,
  formatQualifiedName,
  isUnanswered,
  type Request,
  type Step,
} from '../../model/steps.js';
import { type Overview, type RunData, STEP_TYPES, type StepType } from './data.js';
import { listOmissionSentences } from './file-notes.js';
import { assignLanes, labelAgents } from './lanes.js';
import { shortenName } from './plain.js';

const MAX_GROWTH_SOURCES = 3;

function formatColumnStepName(step: Step): string {
  if (step.kind === 'request') return step.model ?? 'unknown model';
  return formatQualifiedName(step) ?? (step.kind === 'error' ? 'application error' : 'unnamed');
}

function formatColumnStepStatus(step: Step): string {
  if (isUnanswered(step)) return step.kind === 'agent' ? 'never ended' : 'no result';
  switch (step.kind) {
    case 'request':
      return formatOutcomeWithReason(step) + (step.omissions ? ', with omissions' : '');
    case 'tool':
      return step.success === false ? 'failed' : '';
    case 'retrieval':
      return `${step.chunks ?? '?'} found`;
    case 'agent':
      return step.outcome ?? '';
    case 'handoff':
      return `hands off to ${step.target ?? '?'}`;
    case 'mcp-listed':
      return step.tools ? `listed ${formatCount(step.tools.length, 'tool')}` : 'listed';
    case 'error':
    case 'unknown':
      return '';
    default:
      return step.kind.replace(/^\w+-/, '');
  }
}

/** Rounds to 9 significant digits. More are never displayed and only increase the page size. */
const roundSignificant = (value: number | null | undefined): number | null =>
  value == null ? null : +value.toPrecision(9);

const formatRequestNotes = (request: Request): string =>
  [...listRequestNotes(request, null), ...(request.omissions ? listOmissionSentences(request.omissions) : [])].join(
    '\n',
  );

/** `steps` is the prefix of the run's steps that fits in the page. */
export async function buildRunColumns(
  run: OpenRecording,
  steps: Step[],
): Promise<Omit<RunData, keyof Overview | 'textOffset'>> {
  const stepIndexes = new Map(steps.map((step, index) => [step, index]));
  const getBackwardOffset = (from: Step, to: Step | undefined): number =>
    to && stepIndexes.has(to) ? (stepIndexes.get(from) as number) - (stepIndexes.get(to) as number) : 0;
  const strings: string[] = [];
  const stringIndexes = new Map<string, number>();
  const getStringIndex = (text: string, shown = shortenName): number =>
    getOrInsert(stringIndexes, text, () => strings.push(shown(text)) - 1);

  const origin = run.start ?? steps[0]?.start ?? 0;
  const spanMs = steps.reduce(
    (max, { start, durationMs }) => Math.max(max, (start ?? origin) - origin + (durationMs ?? 0)),
    steps.length === run.steps.length ? (run.durationMs ?? 0) : 0,
  );
  const computeObservedDuration = (step: Step): number => {
    const isStillRunning = step.kind === 'request' ? step.outcome === 'running' : isUnanswered(step);
    return (
      computeElapsedMs(step.start, isStillRunning ? origin + spanMs : step.kind === 'request' ? step.lastTime : null) ??
      0
    );
  };
  const failed = new Set(listFailedSteps(run));
  const agentLabels = labelAgents(steps);
  const { lanes, lane } = assignLanes(run, steps, agentLabels);
  const startingCalls = await findStartingCalls(run, steps);

  const requests = filterByKind(steps, 'request');
  const all = computeContextGrowth(run);
  const unit = 2 * all.filter((growth) => growth.unit === 'tokens').length >= all.length ? 'tokens' : 'characters';
  const byRequest = new Map(all.filter((growth) => growth.unit === unit).map((growth) => [growth.request, growth]));
  const growths = requests.map((request) => byRequest.get(request));
  const getColumn = <K extends keyof Request>(field: K): Request[K][] => requests.map((request) => request[field]);
  return {
    spanMs,
    lanes,
    strings,
    unit,
    steps: {
      type: steps.map(({ kind }) =>
        STEP_TYPES.indexOf(kind === 'request' ? kind : (ENTRY_TYPE_BY_STEP_KIND[kind] as StepType)),
      ),
      name: steps.map((step) =>
        step.kind === 'agent'
          ? getStringIndex(agentLabels.get(step) as string, String)
          : getStringIndex(formatColumnStepName(step)),
      ),
      status: steps.map((step) => getStringIndex(formatColumnStepStatus(step))),
      failed: steps.map((step) => Number(failed.has(step))),
      lane,
      start: steps.map(({ start }) => (start === null ? null : Math.round((start - origin) * 1000) / 1000)),
      duration: steps.map(({ durationMs }) => roundSignificant(durationMs)),
      observedDuration: steps.map((step) =>
        step.durationMs === null ? roundSignificant(computeObservedDuration(step)) : null,
      ),
      firstChunk: steps.map((step) => (step.kind === 'request' ? roundSignificant(step.firstChunkMs) : null)),
      parent: steps.map((step) => getBackwardOffset(step, step.parent ?? step.agent)),
      caller: steps.map((step) =>
        getBackwardOffset(step, step.kind === 'tool' ? step.request : startingCalls.get(step)),
      ),
      agent: steps.map((step) => getBackwardOffset(step, step.agent)),
    },
    requests: {
      step: requests.map((request) => stepIndexes.get(request) as number),
      number: getColumn('number'),
      notes: requests.map((request) => getStringIndex(formatRequestNotes(request), String)),
      turn: getColumn('turn'),
      inputTokens: getColumn('inputTokens'),
      cacheReadTokens: getColumn('cacheReadTokens'),
      cacheWriteTokens: getColumn('cacheWriteTokens'),
      outputTokens: getColumn('outputTokens'),
      totalTokens: getColumn('totalTokens'),
      cost: getColumn('cost').map(roundSignificant),
      size: requests.map((request) => getInputSize(request, unit)),
      growth: growths.map((growth) => growth?.amount ?? null),
      grownSince: growths.map((growth) => growth?.from?.number ?? null),
      sent: growths.map((growth) => growth?.sent ?? null),
      growthCost: growths.map((growth) => roundSignificant(growth?.cost)),
      sources: growths.map(
        (growth) =>
          growth?.sources
            .filter(({ step }) => stepIndexes.has(step))
            .slice(0, MAX_GROWTH_SOURCES)
            .map(({ step, amount }) => [getBackwardOffset(growth.request, step), Math.round(amount)]) ?? [],
      ),
    },
  };
}
