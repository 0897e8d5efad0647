export const DAY_MS = 86_400_000;
const MILLISECONDS_PER_UNIT = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** Parses `250ms`, `1.5s`, `2m` or `1m30s` into milliseconds. A number without a unit is in milliseconds. */
export function parseDuration(text: string): number | undefined {
  const total = sumDurationParts(text);
  return Number.isFinite(total) ? total : undefined;
}

function sumDurationParts(text: string): number | undefined {
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  const parts = [...text.matchAll(/(\d+(?:\.\d+)?)(ms|s|m|h)/gy)];
  if (parts.length === 0 || parts.map(([whole]) => whole).join('') !== text) return undefined;
  return parts.reduce(
    (total, [, amount, unit]) =>
      total + Number(amount) * MILLISECONDS_PER_UNIT[unit as keyof typeof MILLISECONDS_PER_UNIT],
    0,
  );
}
