// The aligned steps of two runs, as rows.
import { type ChangeLocation, resolveOccurrence } from '../../analysis/diff/changes.js';
import type { AlignedRuns, Diff } from '../../analysis/diff/diff.js';
import type { Change } from '../../analysis/diff/kinds.js';
import { stripMaskNumbers } from '../../analysis/diff/values/masks.js';
import type { Content } from '../../model/content.js';
import type { OpenRecording } from '../../model/recording.js';
import { formatQualifiedName, hasFailed, hasHitTokenLimit, isUnanswered, type Step } from '../../model/steps.js';
import { isNoise } from '../../render/diff/selection.js';
import type { PageWriter } from '../document.js';
import { formatHtmlValue, formatPayloadPreview, toMarkedChange } from './changes.js';
import {
  type Alignment,
  BLOCK_ROWS,
  type ChangeAnnotation,
  type DiffRow,
  getRowsBlockName,
  type StepCell,
} from './data.js';

const PREVIEW_CHARACTERS = 110;
const MAX_ROW_CHANGES = 40;

const listLocationChanges = ({ found = [] }: ChangeLocation): Change[] => found.map(({ change }) => change);

/** Changes to the run as a whole come first, each in a row of its own. */
export function addRunLevelLocations({ changes }: Diff, locations: ChangeLocation[]): ChangeLocation[] {
  const locatedChanges = new Set(locations.flatMap(listLocationChanges));
  const others = changes.filter((change) => !locatedChanges.has(change));
  return [...others.map((change) => ({ order: 0, request: change.request, found: [{ change }] })), ...locations];
}

/** `annotations` describes each change by its first row. */
export function buildAlignmentOutline({ locations, getAccess }: AlignedRuns): {
  outline: Omit<Alignment, 'texts'>;
  annotations: Map<Change, ChangeAnnotation>;
} {
  const findRowIndexes = (test: (change: Change) => boolean): number[] =>
    locations.flatMap((location, row) => (listLocationChanges(location).some(test) ? row : []));
  const [any, real] = [findRowIndexes(() => true), new Set(findRowIndexes((change) => !isNoise(change)))];
  const changed = real.size > 0 ? [...real] : any;
  const annotations = new Map<Change, ChangeAnnotation>();
  for (const [index, row] of changed.entries()) {
    const location = locations[row] as ChangeLocation;
    const step = location.after ?? location.before;
    const annotation = { number: index + 1, access: step?.kind === 'tool' ? getAccess(step) : undefined };
    for (const change of listLocationChanges(location))
      if (!annotations.has(change)) annotations.set(change, annotation);
  }
  const outline = {
    rows: locations.length,
    changed,
    noisy: any.filter((row) => !real.has(row)),
    first: findRowIndexes(({ severity }) => severity === 'breaking')[0] ?? changed[0] ?? null,
    requests: Object.fromEntries(
      locations.flatMap(({ after }, row) => (after?.kind === 'request' ? [[after.number, row]] : [])),
    ),
  };
  return { outline, annotations };
}

function formatCellTitle(step: Step): string {
  if (step.kind === 'request') return `#${step.number} ${step.model ?? 'request'}`;
  if (step.kind === 'tool') return formatQualifiedName(step) ?? 'tool';
  return [step.kind, step.name, step.kind === 'handoff' && step.target && `→ ${step.target}`].filter(Boolean).join(' ');
}

function formatCellStatus(step: Step): string | undefined {
  if (hasFailed(step)) return 'outcome' in step ? step.outcome : 'failed';
  if (isUnanswered(step)) return 'no result';
  return step.kind === 'request' && hasHitTokenLimit(step) ? 'token limit' : undefined;
}

function formatCellPreview(step: Step, content: Content): string {
  const { response, message, input, goal, query, thought, reason, output, chunks } = content;
  const calls = step.kind === 'request' && step.calls?.slice(0, 8).map(({ name }) => name ?? 'a tool');
  const parts = [
    response || message || (calls ? `calls ${calls.join(', ')}` : (goal ?? query ?? thought ?? reason ?? input)),
    output ?? chunks,
  ];
  return parts
    .filter((part) => part !== undefined && part !== '')
    .map((part) => formatPayloadPreview(stripMaskNumbers(part), PREVIEW_CHARACTERS))
    .join(' → ');
}

/** Gives a function that reads the cells of some of a recording's steps. */
function createCellReader(
  { steps, contents }: OpenRecording,
  getAccess: AlignedRuns['getAccess'],
): (selectedSteps: Step[]) => Promise<Map<Step | undefined, StepCell>> {
  const stepIndexes = new Map(steps.map((step, index) => [step, index]));
  const escapeName = (text: string): string => formatHtmlValue(stripMaskNumbers(text));
  return async (selectedSteps) => {
    const cells = new Map<Step | undefined, StepCell>();
    for await (const batch of contents.streamContents(
      selectedSteps.map((step) => ({ step })),
      { prompt: 'none', notes: false },
    ))
      for (const [{ step }, content] of batch)
        cells.set(step, {
          step: stepIndexes.get(step) ?? -1,
          title: escapeName(formatCellTitle(step)),
          agent:
            step.kind === 'request' || step.kind === 'tool'
              ? step.agent?.name && escapeName(step.agent.name)
              : undefined,
          status: formatCellStatus(step),
          access: step.kind === 'tool' ? getAccess(step) : undefined,
          durationMs: step.durationMs,
          preview: formatCellPreview(step, content),
        });
    return cells;
  };
}

/**
 * Writes blocks with breaking changes first, then those with other changes, in case the page reaches its size limit.
 */
export async function writeRows(
  page: PageWriter,
  id: number,
  { locations, before, after, getAccess }: AlignedRuns,
): Promise<void> {
  const [readBefore, readAfter] = [createCellReader(before, getAccess), createCellReader(after, getAccess)];
  const blocks = Array.from({ length: Math.ceil(locations.length / BLOCK_ROWS) }, (_, index) => {
    const start = index * BLOCK_ROWS;
    const blockLocations = locations.slice(start, start + BLOCK_ROWS);
    const changes = blockLocations.flatMap(listLocationChanges);
    return {
      start,
      own: blockLocations,
      weight: changes.some(({ severity }) => severity === 'breaking') ? 2 : Math.sign(changes.length),
    };
  });
  for (const { start, own: blockLocations } of blocks.sort((a, b) => b.weight - a.weight)) {
    const beforeCells = await readBefore(blockLocations.flatMap((location) => location.before ?? []));
    const afterCells = await readAfter(blockLocations.flatMap((location) => location.after ?? []));
    const getPriority = ({ change }: { change: Change }): number =>
      change.severity === 'breaking' ? 2 : Number(!isNoise(change));
    const rows = blockLocations.map(
      ({ found = [], ...location }): DiffRow => ({
        before: beforeCells.get(location.before),
        after: afterCells.get(location.after),
        changes: found
          .toSorted((a, b) => getPriority(b) - getPriority(a))
          .slice(0, MAX_ROW_CHANGES)
          .map((each) => toMarkedChange(resolveOccurrence(each))),
        omittedCount: Math.max(0, found.length - MAX_ROW_CHANGES),
      }),
    );
    if (!(await page.add(getRowsBlockName(id, start), rows, 0))) return;
  }
}
