// Detects keys under the config's `scenarios` that apply to no run.
import { FlightError } from '../common/errors.js';
import { computeEditDistance } from '../common/suggestions.js';

const MAX_LISTED_KEYS = 5;

const extractLetters = (label: string): string => label.toLowerCase().replace(/\P{L}/gu, '');
const extractNumbers = (label: string): string => label.match(/\d+/g)?.join() ?? '';

/** Labels that differ in a number, such as `task-1` and `task-2`, name different scenarios. */
function isNearMiss(key: string, label: string): boolean {
  const [keyLetters, labelLetters] = [extractLetters(key), extractLetters(label)];
  return (
    extractNumbers(key) === extractNumbers(label) &&
    Math.abs(keyLetters.length - labelLetters.length) <= 1 &&
    computeEditDistance(keyLetters, labelLetters) <= 1
  );
}

/**
 * Returns a note that lists the keys of `scenarios` missing from `runLabels`, if there are any.
 * Throws if such a key is a near miss of a label without an entry, since that run would lose its rules and budgets.
 */
export function checkScenarioLabels(scenarios: object = {}, runLabels: (string | null | undefined)[]): string[] {
  const labels = new Set(runLabels.filter((label) => label != null));
  const unusedKeys = Object.keys(scenarios).filter((key) => !labels.has(key));
  if (unusedKeys.length === 0) return [];
  const labelsWithoutEntry = [...labels].filter((label) => !Object.hasOwn(scenarios, label));
  for (const key of unusedKeys) {
    const label = labelsWithoutEntry.find((candidate) => isNearMiss(key, candidate));
    if (label !== undefined)
      throw new FlightError(
        `"${key}" under "scenarios" in the config matches no run; did you mean "${label}"? If both exist, add "${label}": {}`,
      );
  }
  const listedKeys = unusedKeys.slice(0, MAX_LISTED_KEYS).map((key) => `"${key}"`);
  const remainder = unusedKeys.length > MAX_LISTED_KEYS ? ` and ${unusedKeys.length - MAX_LISTED_KEYS} more` : '';
  return [`These labels under "scenarios" in the config match no run: ${listedKeys.join(', ')}${remainder}.`];
}
