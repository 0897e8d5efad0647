// Renders a scenario's requirements as text that changes only when the requirements do.

import { addCount, compareText, groupBy, isObject } from '../../../common/collections.js';
import { stringifyWithBigInts } from '../../../common/exact-json.js';
import { hashJsonValue } from '../../../common/hash.js';
import { isVector } from '../../../model/canonical.js';
import { isPlaceholder } from '../../../model/placeholders.js';
import { findOwningRequest } from '../../../model/steps.js';
import type { PathKey } from '../../values/canonical.js';
import { findLeafName } from '../../values/provenance.js';
import type { RunContent } from '../../values/run-content.js';
import { classifyRandomness, isMask } from '../../values/words.js';
import { ChangeCollector } from '../changes.js';
import type { Gate } from '../options.js';
import { getToolAccess } from '../tool-access.js';
import { stripMaskNumbers } from '../values/masks.js';
import type { Action, ActionIndex } from './actions.js';
import type { Expectations, Requirement } from './expectations.js';

const MAX_OUTLINE_TEXT_LENGTH = 60;
const MAX_OUTLINE_ITEMS = 8;
const GENERATED_LABEL = '<generated>';

/** Marks truncated content with its hash, so that a change in it still changes the line. */
const formatTruncationHash = (whole: unknown): string => `…#${hashJsonValue(whole).toString(36).slice(-6)}`;

/** Whether the gate rejects any other value for `word`, although `word` has the form of a time, an id or a mask. */
function isEnforcedLiterally(word: string, isId: boolean, content: RunContent, baselineCount: number): boolean {
  const { baselineValues, provenance } = content;
  if (isMask(word) || baselineValues.isConstant(word)) return true;
  if (provenance.dates.has(word)) return content.getSymbol(word) === word && baselineValues.isInAllBaselines(word);
  if (!isId || baselineCount > 1 || classifyRandomness(word) === 'yes') return false;
  const origin = provenance.occurrences.get(word)?.[0];
  return !(origin?.step.kind === 'tool' && origin.end);
}

function formatRequiredArguments({ members, shape }: Requirement, { run }: ActionIndex): string {
  const { value, step } = members[0] as Action;
  if (step.kind === 'tool' && step.uncaptured?.start) return '(cannot tell with what: arguments were not captured)';
  const formatNode = (node: unknown, keys: PathKey[]): string => {
    const path = keys.join('.');
    if (isVector(node)) return shape.varying.has(path) ? '*' : `[${node.length} numbers]`;
    if (Array.isArray(node)) {
      const items = node.map((item, index) => formatNode(item, [...keys, index]));
      return `[${items.slice(0, MAX_OUTLINE_ITEMS).join(', ')}${items.length > MAX_OUTLINE_ITEMS ? `, ${formatTruncationHash(items)}` : ''}]`;
    }
    if (isObject(node))
      return `{${Object.keys(node)
        .sort()
        .map((key) => `${/^[\w-]+$/.test(key) ? key : JSON.stringify(key)}: ${formatNode(node[key], [...keys, key])}`)
        .join(', ')}}`;
    if (shape.varying.has(path)) return '*';
    if (isPlaceholder(node)) return '<redacted>';
    const general = run.content.provenance.replaceGeneratedValues(node, findLeafName(keys), step, (word, isId) =>
      isEnforcedLiterally(word, isId, run.content, members.length) ? word : GENERATED_LABEL,
    );
    if (general === GENERATED_LABEL && node !== GENERATED_LABEL) return general;
    if (typeof node !== 'string' && general === String(node)) return general;
    const shown = stripMaskNumbers(general);
    if (typeof shown !== 'string' || shown.length <= MAX_OUTLINE_TEXT_LENGTH) return stringifyWithBigInts(shown) ?? '';
    return `${JSON.stringify(shown.slice(0, MAX_OUTLINE_TEXT_LENGTH).toWellFormed())}${formatTruncationHash(shown)}`;
  };
  return formatNode(value, []);
}

const formatActionTitle = ({ subject }: Action): string => {
  const [, kind, name, action, target] = subject.split('\n');
  return [kind === 'tool' ? '' : kind, name, action, target].filter(Boolean).join(' ');
};

/** Returns a heading for each agent, followed by one line for each required action, in order. */
export function renderExpectationOutline(expectations: Expectations, gate: Gate): string[] {
  const { isOptional } = new ChangeCollector(gate);
  const first = expectations.baselines[0] as ActionIndex;
  const getAgentName = ({ step }: Action): string => step.agent?.name ?? '';
  const required = groupBy(
    expectations.requirements.filter(({ members }) => !isOptional((members[0] as Action).step)),
    ({ members }) => getAgentName(members[0] as Action),
  );
  const all = groupBy(
    expectations.baselines.flatMap(({ byStep }) => [...byStep.values()]).filter(({ step }) => !isOptional(step)),
    getAgentName,
  );
  const lines = [...all.keys()].sort(compareText).flatMap((agent) => {
    // Calls of one response, and agents that run side by side, have no order of their own.
    const getTurnKey = ({ members }: Requirement): unknown => {
      const { step } = members[0] as Action;
      return step.kind === 'agent'
        ? (first.run.steps.findLast(
            (each) => each.kind === 'request' && each.agent === step.agent && each.index < step.index,
          ) ?? 0)
        : (findOwningRequest(step) ?? step);
    };
    const lineCounts = new Map<string, number>();
    const requiredLines = [...groupBy(required.get(agent) ?? [], getTurnKey).values()].flatMap((turn) =>
      turn
        .flatMap((requirement) => {
          const { members, shape } = requirement;
          const action = members[0] as Action;
          const line =
            `${formatActionTitle(action)} ${formatRequiredArguments(requirement, first)}${members.every(({ failed }) => failed) ? ' fails' : ''}`.trimEnd();
          addCount(lineCounts, line);
          const count = lineCounts.get(line) as number;
          return count === 1 || count <= expectations.getRequiredCount(shape, action.subject) ? [line] : [];
        })
        .sort(compareText),
    );
    const varying = (all.get(agent) ?? []).filter(
      ({ subject }) => expectations.getCountRange(subject).max > (expectations.bySubject.get(subject)?.length ?? 0),
    );
    const optionalLines = [
      ...new Set(
        varying.map(
          (action) =>
            `${expectations.bySubject.has(action.subject) ? 'sometimes more' : 'sometimes'}: ${formatActionTitle(action)}`,
        ),
      ),
    ].sort(compareText);
    const own = [...requiredLines, ...optionalLines];
    return agent === '' ? own : [`${agent}:`, ...own.map((line) => `  ${line}`)];
  });
  const runs = expectations.baselines.map(({ run }) => run);
  const reads = [...all.values()]
    .flat()
    .filter(({ step }) => step.kind === 'tool' && getToolAccess(step, gate.tools, runs) === 'read');
  if (reads.length > 0) lines.push(`reads: ${[...new Set(reads.map(formatActionTitle))].sort(compareText).join(', ')}`);
  if (expectations.baselines.some(({ run }) => run.recording.capabilities.unsupportedStepKinds?.includes('tool')))
    lines.push('cannot tell which tools are called: the trace did not capture its calls');
  return stripMaskNumbers(lines);
}
