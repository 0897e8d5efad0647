// Writes the blocks of the page of a run, or of a file of several runs.
import { selectSession, sortRunsByPriority, toRunRow } from '../../analysis/runs.js';
import { FlightError } from '../../common/errors.js';
import { formatCount, formatInteger } from '../../common/text-format.js';
import { hasManyRuns, iterateRuns, type OpenRecording } from '../../model/recording.js';
import { computeRequestsDuration, filterByKind, type Request, type Step } from '../../model/steps.js';
import { MAIN_BLOCK } from '../blocks.js';
import type { PageWriter } from '../document.js';
import { type TextIndex, writeText } from '../text/write.js';
import { buildRunColumns } from './columns.js';
import {
  getRunsBlockName,
  type PageRoute,
  RUNS_PER_BLOCK,
  type RunData,
  type RunLine,
  type RunPageData,
} from './data.js';
import { buildFileNotes } from './file-notes.js';
import { buildFileOverview, buildRunOverview, formatRunAddress } from './overview.js';
import { shortenName } from './plain.js';

/** Above these limits, a page would load slowly and have no capacity left for text. */
const MAX_PAGE_STEPS = 200_000;
const MAX_PAGE_RUNS = 2000;
const MAIN_BLOCK_BYTES = 500_000;
const NO_STEP_TEXT: TextIndex = { prefix: 'text', starts: [], hasText: false, truncatedStepCount: 0 };

function selectSessionPart(fileRecording: OpenRecording, session: string | undefined): OpenRecording {
  const part = selectSession(fileRecording, session);
  if (session === undefined || !fileRecording.capabilities.records) return part;
  const [first] = part.requests;
  if (!first) throw new FlightError(`${fileRecording.file} has no session "${session}"`);
  return { ...part, start: first.start, durationMs: computeRequestsDuration(part.requests) };
}

/** Selects the runs and steps within the page limits, oldest first. The run of `request` is always included. */
function selectRunsWithinLimits(runs: OpenRecording[], request: Request | undefined): [OpenRecording, Step[]][] {
  // A filter leaves gaps in the run numbers, so the rows are numbered by index here.
  const rows = runs.map((run, index) => ({ ...toRunRow(run), number: index }));
  const prioritizedIndexes = sortRunsByPriority(rows).map(({ number }) => number);
  const requestedIndex = request ? runs.findIndex(({ requests }) => requests.includes(request)) : -1;
  const kept = new Map<number, Step[]>();
  let remainingSteps = MAX_PAGE_STEPS;
  for (const runIndex of new Set(requestedIndex < 0 ? prioritizedIndexes : [requestedIndex, ...prioritizedIndexes])) {
    const { steps } = runs[runIndex] as OpenRecording;
    if (kept.size === MAX_PAGE_RUNS) break;
    if (kept.size > 0 && steps.length > remainingSteps) continue;
    kept.set(runIndex, steps.slice(0, remainingSteps));
    remainingSteps = Math.max(0, remainingSteps - steps.length);
  }
  return [...kept].sort(([a], [b]) => a - b).map(([runIndex, steps]) => [runs[runIndex] as OpenRecording, steps]);
}

function buildRunLine(run: OpenRecording): RunLine {
  const { number, id, label, agent, startedAt, failures, totals } = toRunRow(run);
  const { durationMs, requests, totalTokens: tokens, cost } = totals;
  return {
    number,
    name: shortenName(label ?? agent ?? id ?? ''),
    startedAt,
    durationMs,
    requests,
    tokens,
    cost,
    failures,
  };
}

/** The page opens at `request`. Returns whether it holds recorded text. */
export async function writeRunPage(
  page: PageWriter,
  fileRecording: OpenRecording,
  { session, request }: { session?: string; request?: Request },
): Promise<boolean> {
  const notes = buildFileNotes(fileRecording);
  if (fileRecording.kind === null) {
    await page.add(MAIN_BLOCK, { ...notes, many: null, initialRoute: null, text: NO_STEP_TEXT } satisfies RunPageData);
    return false;
  }
  const recording = selectSessionPart(fileRecording, session);
  const many = hasManyRuns(recording);
  const runs = [...iterateRuns(recording)];
  if (runs.length === 0)
    throw new FlightError(`--where matches no run of ${recording.file}, so the page would be empty`);
  const kept = selectRunsWithinLimits(runs, request);
  if (kept.length < runs.length)
    notes.notices.push(
      `The list has ${formatInteger(kept.length)} of ${formatCount(runs.length, 'run')}, chosen by failures and cost; the figures cover all. For another run, add --session with its number.`,
    );

  const routes = new Map<Step | undefined, PageRoute>();
  const findRoute = (step: Step | undefined): PageRoute | null => routes.get(step) ?? null;
  let block: RunData[] = [];
  for (const [runIndex, [run, steps]] of kept.entries()) {
    const textOffset = routes.size;
    const number = many ? run.partOf?.number : undefined;
    for (const [stepIndex, step] of steps.entries())
      routes.set(
        step,
        step.kind === 'request' ? { run: number, request: step.number } : { run: number, step: stepIndex + 1 },
      );
    if (steps.length < run.steps.length)
      notes.notices.push(
        `The page has the first ${formatInteger(steps.length)} of ${formatCount(run.steps.length, 'step')}${many ? ` of ${formatRunAddress(run)}` : ''}; the figures cover all. flight timeline shows the rest.`,
      );
    block.push({ ...(await buildRunOverview(run, findRoute)), ...(await buildRunColumns(run, steps)), textOffset });
    if (block.length < RUNS_PER_BLOCK && runIndex < kept.length - 1) continue;
    await page.add(getRunsBlockName(runIndex), block);
    block = [];
  }

  const steps = kept.flatMap(([, each]) => each);
  const shown = { ...recording, steps, requests: filterByKind(steps, 'request') };
  const text = await writeText(page, shown, 'text', MAIN_BLOCK_BYTES);
  const data: RunPageData = {
    ...notes,
    many: many
      ? { ...(await buildFileOverview(recording, findRoute)), runs: kept.map(([run]) => buildRunLine(run)) }
      : null,
    initialRoute: findRoute(request),
    text,
  };
  await page.add(MAIN_BLOCK, data);
  return text.hasText;
}
