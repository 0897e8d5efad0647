import type { Insight, InsightKind } from '../../analysis/insights/finding.js';
import { formatInteger } from '../../common/text-format.js';
import { fitCommand } from '../fit.js';
import type { TextLayout } from '../text-layout.js';

const SHOWN_INSIGHTS = 4;

export const INSIGHT_LABELS: Record<InsightKind, string> = {
  loop: 'Loop',
  'context-growth': 'Context growth',
  'repeated-call': 'Repeated call',
  'slow-step': 'Slow step',
  retries: 'Retries',
};

/** With `multiRunFile`, each label has the address of its run in that file. */
export function renderInsights(layout: TextLayout, insights: Insight[], all: boolean, multiRunFile?: string): string[] {
  const { chalk } = layout;
  const shown = all ? insights : insights.slice(0, SHOWN_INSIGHTS);
  const lines = shown.flatMap(({ kind, run, message, command }) => {
    const label = `${INSIGHT_LABELS[kind]}${multiRunFile === undefined ? '' : ` in ${layout.flattenText(multiRunFile)}#${run}`}:`;
    const [first = '', ...rest] = layout.renderParagraph(`${label} ${layout.formatPreview(message)}.`, 2, 2);
    return [
      first.replace(label, chalk.yellow.bold(label)),
      ...rest,
      ...fitCommand(`    ${layout.escapeText(command)}`, layout.width).map((line) => chalk.dim(line)),
    ];
  });
  const hidden = insights.length - shown.length;
  return hidden > 0 ? [...lines, ...layout.renderNote(`… and ${formatInteger(hidden)} more; --all lists them`)] : lines;
}
