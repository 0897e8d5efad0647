import type { Acceptance, AcceptedScenario } from '../analysis/diff/scenarios/accept.js';
import { formatCount } from '../common/text-format.js';
import { joinSections, type TextLayout } from './text-layout.js';

const ACTIONS = ['new', 'updated', 'extended', 'pruned', 'unchanged', 'absent'] as const;

export function renderAcceptance(
  layout: TextLayout,
  { dryRun, scenarios, outlines, masked, notes }: Acceptance,
): string[] {
  const renderFiles = ({ written, removed }: Acceptance['outlines']): string[] => [
    ...written.flatMap((path) => layout.renderLine(`  ${dryRun ? 'would write' : 'wrote'} ${layout.escapeText(path)}`)),
    ...removed.flatMap((path) =>
      layout.renderLine(`  ${dryRun ? 'would remove' : 'removed'} ${layout.escapeText(path)}`),
    ),
  ];
  const formatHeading = ({ name, action, baselines: { before, after } }: AcceptedScenario): string => {
    const count = `${before > 0 && before !== after ? `${before} → ` : ''}${formatCount(after, 'baseline')}`;
    return `${layout.chalk.bold(layout.flattenText(name))}: ${action === 'absent' ? 'no current run, kept' : action} (${count})`;
  };
  const counts = ACTIONS.flatMap((action) => {
    const { length } = scenarios.filter((each) => each.action === action);
    return length > 0 ? [`${length} ${action}`] : [];
  });
  const touched = [outlines, ...scenarios].some((each) => renderFiles(each).length > 0);
  const summary = [
    `${formatCount(scenarios.length, 'scenario')}: ${counts.join(', ')}.`,
    masked > 0 && `Masked ${formatCount(masked, 'credential')}.`,
    !dryRun &&
      scenarios.some(({ written }) => written.length > 0) &&
      "Baselines hold the runs' text, apart from credentials; review them before you commit.",
    (dryRun || !touched) && 'Nothing was written.',
    scenarios.some(({ action }) => action === 'absent') &&
      'A scenario with no current run fails flight diff; --prune removes it.',
  ];
  return joinSections(
    scenarios
      .filter(({ action }) => action !== 'unchanged')
      .flatMap((each) => [...layout.renderLine(formatHeading(each)), ...renderFiles(each)]),
    renderFiles(outlines).length > 0 ? [layout.chalk.bold('Outlines'), ...renderFiles(outlines)] : [],
    [
      ...notes.flatMap((note) => layout.renderNote(layout.escapeText(note))),
      ...layout.renderParagraph(summary.filter(Boolean).join(' ')),
    ],
  );
}
