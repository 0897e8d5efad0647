import { compileSearchPattern, formatMatchAddress, type SearchMatch } from '../../analysis/search.js';
import type { EntryType } from '../../analysis/timeline/types.js';
import { formatCount } from '../../common/text-format.js';
import { streamSearchEvents } from '../../io/file-search.js';
import { renderSearchMatch } from '../../render/search.js';
import type { CommandContext } from '../command-context.js';
import { raiseExitCode } from '../exit.js';
import { printNotice } from '../terminal.js';

interface SearchCommandOptions {
  regex?: boolean;
  runs?: boolean;
  type?: EntryType[];
  tool?: string[];
  failed?: boolean;
}

const JSON_OPENING = '{\n  "matches": [';

export async function run(
  commandContext: CommandContext,
  { regex, runs: listsRuns, type: types, tool: tools, failed }: SearchCommandOptions,
  [text, ...paths]: [string, ...string[]],
): Promise<void> {
  const { layout, failures } = commandContext;
  const isJson = commandContext.format === 'json';
  const query = { pattern: compileSearchPattern(text, regex), types, tools, failed };
  const files = await commandContext.findInputFiles(paths);
  const addresses = new Set<string>();
  let matchCount = 0;
  const isFirstOfRun = (match: SearchMatch): boolean => addresses.size < addresses.add(formatMatchAddress(match)).size;
  const formatJsonMatch = (match: SearchMatch, index: number): string =>
    `${matchCount + index > 0 ? ',' : JSON_OPENING}\n    ${layout.formatJson(match, 0)}`;
  const renderMatch = (match: SearchMatch): string[] =>
    listsRuns ? [layout.escapeText(formatMatchAddress(match))] : renderSearchMatch(layout, match);
  for await (const event of streamSearchEvents(files, query, commandContext.loadOptions)) {
    if ('failure' in event) {
      commandContext.reportError(event.failure);
      continue;
    }
    const matches = event.matches.filter((match) => isFirstOfRun(match) || !listsRuns);
    if (commandContext.isTerminal) commandContext.progress.stop();
    if (isJson) await commandContext.write(matches.map(formatJsonMatch).join(''));
    else await commandContext.printLines(matches.flatMap(renderMatch));
    matchCount += matches.length;
  }
  raiseExitCode('failed', matchCount === 0);
  if (isJson) {
    const summary = layout.formatJson({ runCount: addresses.size, error: failures[0] });
    await commandContext.write(`${matchCount > 0 ? '\n  ' : JSON_OPENING}],${summary.slice(1)}\n`);
  } else if (commandContext.isTerminal && !listsRuns && files.length > 0)
    printNotice(
      matchCount > 0
        ? `${formatCount(matchCount, 'match', 'matches')} in ${formatCount(addresses.size, 'run')}`
        : 'No matches.',
    );
}
