import type { FileMetrics } from '../../analysis/stats/file-metrics.js';
import { type Dimension, findAttributeKey, isTimeDimension, type SortKey } from '../../analysis/stats/options.js';
import type { Period } from '../../analysis/stats/period.js';
import { computeStatistics, type Selection } from '../../analysis/stats/stats.js';
import { FlightError } from '../../common/errors.js';
import { STDIN } from '../../io/input-file.js';
import { renderCausesCsv, renderStatsCsv } from '../../render/stats/csv.js';
import { renderStatsMarkdown } from '../../render/stats/markdown.js';
import { formatStatsFiles, listTotalsNotes } from '../../render/stats/parts.js';
import { renderStatsText } from '../../render/stats/text.js';
import { Masker } from '../../secrets/masker.js';
import type { CommandContext } from '../command-context.js';
import { printNotice } from '../terminal.js';
import { iterateValidViews } from '../valid-files.js';

interface StatsCommandOptions {
  by?: Dimension[];
  sort?: SortKey;
  top?: number;
  since?: number;
  until?: number;
  against?: string[];
  againstSince?: number;
  againstUntil?: number;
}

const DEFAULT_TEXT_GROUP_LIMIT = 30;

function createPeriod(prefix: string, since?: number, until?: number): Period {
  if (since !== undefined && until !== undefined && since > until)
    throw new FlightError(`${prefix}since is later than ${prefix}until, so no request could match`);
  return { since, until };
}

/** Without `againstUntil`, the baseline period ends just before `since`, so that no request is in both periods. */
function resolveBaselinePeriod({ since, againstSince, againstUntil }: StatsCommandOptions): Period {
  if (againstUntil !== undefined || since === undefined) return createPeriod('--against-', againstSince, againstUntil);
  if (againstSince !== undefined && againstSince >= since)
    throw new FlightError('--against-since is not earlier than --since; give --against-until as well');
  return { since: againstSince, until: since - 1 };
}

async function readFileMetrics(
  commandContext: CommandContext,
  paths: string[],
  view: 'metrics' | 'metricsWithResults' | 'metricsWithFailures',
): Promise<Omit<Selection, 'period'>> {
  const files: FileMetrics[] = [];
  const invalidFiles: string[] = [];
  for await (const runs of iterateValidViews(commandContext, paths, view, invalidFiles))
    for (const metrics of runs) files.push(metrics);
  return { files, invalidFiles };
}

export async function run(
  commandContext: CommandContext,
  options: StatsCommandOptions,
  paths: string[],
): Promise<void> {
  const { layout: page, format } = commandContext;
  const { by = ['model'], sort, top, against } = options;
  if (by.length > 2) throw new FlightError('--by takes one or two dimensions; for more, use flight export --to csv');
  if (sort === 'characters' && (!by.includes('tool') || by.includes('error')))
    throw new FlightError('--sort characters needs --by tool');
  const prices = commandContext.loadOptions.prices === 'recorded' ? undefined : commandContext.loadOptions.prices;
  const isComparison = (against ?? options.againstSince ?? options.againstUntil) !== undefined;
  const period = createPeriod('--', options.since, options.until);
  const earlier = isComparison ? resolveBaselinePeriod(options) : undefined;
  if (earlier && !against && period.since === undefined) {
    if (earlier.until === undefined)
      throw new FlightError('--against-since requires --since, which sets the start of the later period');
    period.since = earlier.until + 1;
  }
  if (against?.includes(STDIN) && paths.includes(STDIN))
    throw new FlightError('standard input can be only one of the two sides');
  commandContext.selectAttributes(by.flatMap((dimension) => findAttributeKey(dimension) ?? []));
  const current = await readFileMetrics(
    commandContext,
    paths,
    isComparison || by.includes('error') || format === 'html'
      ? 'metricsWithFailures'
      : by.includes('tool')
        ? 'metricsWithResults'
        : 'metrics',
  );
  const baseline = against ? await readFileMetrics(commandContext, against, 'metricsWithFailures') : current;
  // A side with no files has already been reported as an error; it must not be shown as zero runs.
  const hasEmptySide = [current, baseline].some(({ files, invalidFiles }) => files.length + invalidFiles.length === 0);
  if (hasEmptySide && commandContext.failures.length > 0) return;
  const selection = { ...current, period };
  const settings = {
    by,
    sort,
    prices,
    failures: commandContext.failures,
    against: earlier && { ...baseline, period: earlier },
  };
  if (format === 'html') {
    const [{ printHtmlPage: printPage }, { addStats }] = await Promise.all([
      import('../html.js'),
      import('../../html/stats/page.js'),
    ]);
    const masker = Masker.from(commandContext.loadOptions.secrets);
    const sidePaths = masker.maskValue({ earlier: against ?? paths, later: paths });
    return printPage(commandContext, 'stats', (writer) => addStats(writer, selection, { ...settings, top }, sidePaths));
  }
  const stats = computeStatistics(selection, {
    ...settings,
    top: top ?? (format === 'text' && !isTimeDimension(by[0]) ? DEFAULT_TEXT_GROUP_LIMIT : undefined),
  });
  if (format === 'json') return commandContext.printJson(stats);
  if (format !== 'csv')
    return commandContext.printLines(format === 'markdown' ? renderStatsMarkdown(stats) : renderStatsText(page, stats));
  await commandContext.write(stats.causes && !options.by ? renderCausesCsv(stats) : renderStatsCsv(stats));
  for (const note of listTotalsNotes(stats, (model) => page.flattenText(model))) printNotice(note);
  printNotice(formatStatsFiles(stats));
}
