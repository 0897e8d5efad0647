import { groupBy, sumValues } from '../common/collections.js';
import { formatCount, formatInteger } from '../common/text-format.js';
import { joinWithConjunction } from '../problems/messages.js';
import type { ContentRedactor } from '../redact/content.js';
import type { FileSecrets } from '../redact/secrets.js';
import type { TextLayout } from './text-layout.js';

export function formatMaskingNotice(removed: Map<string, number>): string {
  const kinds = [...removed].map(([kind, count]) => `${formatInteger(count)} ${kind}`).join(', ');
  return `${removed.size > 0 ? `Masked ${formatCount(sumValues(removed.values()), 'credential')} (${kinds})` : 'Found no credential'}.\nAll other text was kept; read it before you share it.`;
}

/** `kept` is how many values each `--keep` matched. */
export function formatRemovalNotice(
  { removed, statusCount: statuses }: ContentRedactor,
  kept: Map<string, number>,
): string {
  const parts = [...removed].map(([what, count]) => formatCount(count, what));
  const keptDescriptions = [...kept].flatMap(([entry, count]) =>
    count > 0 ? `${entry} (${formatCount(count, 'value')})` : [],
  );
  return [
    `${parts.length > 0 ? `Removed ${joinWithConjunction(parts, 'and')}` : 'Found nothing to remove'}.`,
    'Kept ids, times, figures, and the names of models, tools, servers and agents.',
    statuses > 0 && 'Kept the HTTP status of errors.',
    keptDescriptions.length > 0 &&
      `Also kept ${joinWithConjunction(keptDescriptions, 'and')}.\nCredentials are masked; read the rest before you share it.`,
    kept.get('prompts') && 'Prompts repeat the conversation, with its responses and tool results.',
  ]
    .filter(Boolean)
    .join('\n');
}

export function renderSecretCheck(layout: TextLayout, files: FileSecrets[], unchecked: number): string[] {
  const { chalk } = layout;
  const lines = files.flatMap(({ file, secrets, count }) => [
    ...[
      ...groupBy(secrets, ({ line, column, kind, pointer }) => `${line}:${column} ${kind} ${pointer}`).values(),
    ].flatMap((sameKindFindings) => {
      const { line, column, kind, pointer } = sameKindFindings[0] as FileSecrets['secrets'][number];
      const times = sameKindFindings.length > 1 ? ` (${sameKindFindings.length} times)` : '';
      return layout.renderFields(
        `${layout.escapeText(file)}:${line}:${column}`,
        chalk.red(kind),
        chalk.dim(layout.escapeText(pointer)) + times,
      );
    }),
    ...(count > secrets.length
      ? layout.renderLine(`${layout.escapeText(file)}: and ${formatInteger(count - secrets.length)} more`)
      : []),
  ]);
  const total = sumValues(files.map(({ count }) => count));
  const checked = `${formatCount(files.length, 'file')}${unchecked > 0 ? `; ${formatInteger(unchecked)} could not be checked` : ''}`;
  if (total > 0)
    return [
      ...lines,
      ...layout.renderLine(`${formatCount(total, 'credential')} in ${checked}; --secrets-only masks them`, chalk.red),
    ];
  return layout.renderLine(`No credential in ${checked}`, unchecked > 0 ? chalk.red : chalk.green);
}
