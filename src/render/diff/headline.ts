// The sentence under a report's verdict, which names its first cause.
import { describeFirstChange, type Quote } from './messages.js';
import { formatBudgetResult } from './metrics.js';
import type { AnyDiff } from './selection.js';

/** Describes the first failed budget if no change fails the gate, and otherwise the leading change. */
export function describeHeadline(diff: AnyDiff, quote: Quote): string | undefined {
  const budget = diff.budgets.find(({ passed }) => !passed);
  if (!budget || diff.changes.some(({ fails }) => fails)) return describeFirstChange(diff, quote);
  const { file } = budget;
  const label = file && diff.scenarios?.find(({ runs }) => runs.includes(file))?.label;
  const title = `First failed budget${label ? `, in scenario ${quote(label)}` : ''}`;
  return `${title}: ${formatBudgetResult(budget)}${file ? `, in ${quote(file, 'path')}` : ''}`;
}
