// The lines that open a report under `--fail-on significant`.

import type { Diff } from '../../analysis/diff/diff.js';
import type { FolderDiff } from '../../analysis/diff/scenarios/directory-diff.js';
import type { Suspect } from '../../analysis/diff/significance/significance.js';
import { formatCount, formatInteger } from '../../common/text-format.js';

const MAX_LISTED_NAMES = 5;

function formatNameList(names: string[]): string {
  const omittedCount = names.length - MAX_LISTED_NAMES;
  return (
    names.slice(0, MAX_LISTED_NAMES).join(', ') + (omittedCount > 0 ? ` and ${formatInteger(omittedCount)} more` : '')
  );
}

export function formatAdditionalRuns({ additionalRuns, additionalBaselines }: Suspect): string {
  return `${formatCount(additionalRuns, 'more run')}${additionalBaselines > 0 ? `, ${additionalBaselines} of them as baselines` : ''}`;
}

/** Empty unless the baselines disagree and the test decided the verdict. `quote` escapes a recorded name. */
export function describeSignificance(
  { significance, suspects = [] }: Diff & Pick<FolderDiff, 'significance' | 'suspects'>,
  quote: (name: string) => string,
): string[] {
  if (!significance?.baselinesDisagree) return [];
  const { significant, pValue, observedDeviations, expectedDeviations, tools, scenarios } = significance;
  const suspectNames = suspects.map((suspect) => `${quote(suspect.scenario)} (${formatAdditionalRuns(suspect)})`);
  return [
    `The change ${significant ? 'exceeds' : 'is within'} the baselines' own variation (p ${pValue < 0.001 ? '< 0.001' : `= ${pValue.toFixed(3)}`}): ${formatCount(observedDeviations, 'run deviates', 'runs deviate')}, where about ${formatInteger(Math.round(expectedDeviations))} would by chance.`,
    tools.length > 0 && `Tools that carry it: ${formatNameList(tools.map(quote))}.`,
    scenarios.length > 0 && `Scenarios that carry it: ${formatNameList(scenarios.map(quote))}.`,
    suspects.length > 0 && `Undecided, for lack of runs: ${formatNameList(suspectNames)}.`,
  ].filter((line) => line !== false);
}
