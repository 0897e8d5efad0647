// Imported only when an assertion fails, since it needs the packages that lay out text.
import { Chalk } from 'chalk';
import { renderDiffText } from '../render/diff/text.js';
import { escapeCiCommands } from '../render/escape.js';
import { TextLayout } from '../render/text-layout.js';

const REPORT_WIDTH = 100;

export function formatRegressionReport(diff: Parameters<typeof renderDiffText>[1]): string {
  return escapeCiCommands(
    renderDiffText(new TextLayout(new Chalk({ level: 0 }), REPORT_WIDTH), diff, false).join('\n'),
  );
}
