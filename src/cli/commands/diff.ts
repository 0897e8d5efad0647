import type { CompareOptions, Diff } from '../../analysis/diff/diff.js';
import type { Gate } from '../../analysis/diff/options.js';
import { describeErrorCause, FlightError } from '../../common/errors.js';
import { resolveDiffSettings } from '../../config/config.js';
import { findFiles } from '../../io/paths.js';
import { diffPaths } from '../../operations/diff.js';
import { renderDiffGithub, renderDiffMarkdown } from '../../render/diff/ci.js';
import { renderDiffJunit } from '../../render/diff/junit.js';
import { renderDiffText } from '../../render/diff/text.js';
import { formatMarkdownCode } from '../../render/escape.js';
import { formatAnnotation } from '../../render/github.js';
import { renderJunitReport } from '../../render/junit.js';
import type { CommandContext, CommonOptions } from '../command-context.js';
import { raiseExitCode } from '../exit.js';
import { createRepositoryPathResolver } from '../repository.js';

interface DiffCommandOptions extends CommonOptions {
  failOn?: Gate['failOn'];
  ignore?: string[];
  optional?: string[];
  unordered?: boolean;
  budget?: string[];
  requests?: string;
  all?: boolean;
}

type DiffArguments = [before: string, ...after: string[]];

function compareInputs(
  commandContext: CommandContext,
  options: DiffCommandOptions,
  [before, after]: DiffArguments,
  onAligned?: CompareOptions['onAligned'],
): Promise<Diff> {
  const { failOn, ignore, optional, unordered, budget: budgets, showSecrets } = options;
  const requests = options.requests?.split(',').map((each) => each.trim());
  if (requests && (requests.length !== 2 || requests.includes('')))
    throw new FlightError('--requests requires two request references, such as --requests 2,3');
  if (after === undefined && !requests)
    throw new FlightError('expected two files or directories, or one file with --requests A,B');
  if (before === '-' && after === '-') throw new FlightError('only one side can be standard input');
  return diffPaths(before, after ?? before, {
    ...commandContext.loadOptions,
    ...resolveDiffSettings(commandContext.config, { failOn, ignore, optional, unordered, budgets }),
    showSecrets,
    onAligned,
    requests: requests as [string, string] | undefined,
  });
}

/** Reports the error in every format, so that a stale or empty report is not mistaken for a passing one. */
function reportDiffFailure(commandContext: CommandContext, error: string): Promise<void> {
  const { layout: page, format } = commandContext;
  commandContext.reportError(`cannot compare: ${error}`);
  if (format === 'json') return commandContext.printJson({ changed: null, error });
  if (format === 'markdown')
    return commandContext.printLines([
      '### flight diff: could not compare',
      '',
      formatMarkdownCode(page.escapeText(error)),
    ]);
  if (format === 'github')
    return commandContext.printLines([formatAnnotation('error', { title: 'flight diff could not compare' }, error)]);
  if (format === 'junit')
    return commandContext.printLines(renderJunitReport('diff', [{ name: 'could not compare', error }]));
  return commandContext.printLines(
    commandContext.writesToFile ? page.renderParagraph(`Could not compare: ${page.escapeText(error)}`) : [],
  );
}

async function printDiffHtml(
  commandContext: CommandContext,
  options: DiffCommandOptions,
  paths: DiffArguments,
): Promise<void> {
  const [{ printHtmlPage: printPage }, { DiffPageWriter }] = await Promise.all([
    import('../html.js'),
    import('../../html/diff/write.js'),
  ]);
  await printPage(commandContext, 'diff', async (page) => {
    const writer = new DiffPageWriter(page);
    let diff: Diff;
    try {
      diff = await compareInputs(commandContext, options, paths, writer.onAligned);
    } catch (error) {
      commandContext.reportError(`cannot compare: ${describeErrorCause(error)}`);
      await writer.writeError(commandContext.failures.at(-1) as string);
      return false;
    }
    raiseExitCode('failed', !diff.passed);
    return writer.finish(diff);
  });
}

export async function run(
  commandContext: CommandContext,
  options: DiffCommandOptions,
  paths: DiffArguments,
): Promise<void> {
  const { layout: page, format } = commandContext;
  const { all = false } = options;
  commandContext.registerInputs(...(await findFiles(paths)).files);
  if (format === 'html') return printDiffHtml(commandContext, options, paths);
  let diff: Diff;
  try {
    diff = await compareInputs(commandContext, options, paths);
  } catch (error) {
    return reportDiffFailure(commandContext, describeErrorCause(error));
  }
  raiseExitCode('failed', !diff.passed);
  if (format === 'json') return commandContext.printJson(diff);
  if (format === 'github')
    return commandContext.printLines(renderDiffGithub(page, diff, all, createRepositoryPathResolver()));
  if (format === 'junit')
    return commandContext.printLines(renderDiffJunit(page, diff, all, createRepositoryPathResolver()));
  return commandContext.printLines((format === 'markdown' ? renderDiffMarkdown : renderDiffText)(page, diff, all));
}
