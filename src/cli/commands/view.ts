import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { FlightError, wrapFileError } from '../../common/errors.js';
import { tryStat } from '../../io/paths.js';
import { openInBrowser } from '../browser.js';
import type { CommandContext, CommonOptions } from '../command-context.js';
import { EXIT_CODES } from '../exit.js';
import { printNotice } from '../terminal.js';

interface ViewCommandOptions extends CommonOptions {
  session?: string;
}

type ViewArguments = [file: string, after?: string];

async function writeViewPage(
  commandContext: CommandContext,
  { session, showSecrets }: ViewCommandOptions,
  [file, after]: ViewArguments,
): Promise<void> {
  const isDirectoryInput = tryStat(file)?.isDirectory();
  if (session !== undefined && (after !== undefined || isDirectoryInput))
    throw new FlightError('--session requires exactly one input file');
  if (after !== undefined) return (await import('./diff.js')).run(commandContext, { showSecrets }, [file, after]);
  if (isDirectoryInput) return (await import('./stats.js')).run(commandContext, {}, [file]);
  return (await import('./inspect.js')).run(commandContext, { session }, [file]);
}

export async function run(
  commandContext: CommandContext,
  options: ViewCommandOptions,
  paths: [string, ...string[]],
): Promise<void> {
  // `mkdtempSync` creates the directory with mode 0700.
  const tempDirectory = options.output
    ? undefined
    : wrapFileError('write the page', () => mkdtempSync(join(tmpdir(), 'flight-')));
  const path = tempDirectory ? join(tempDirectory, 'page.html') : (options.output as string);
  let written = false;
  try {
    await commandContext.runWithOutput('html', path, (inner) => writeViewPage(inner, options, paths as ViewArguments));
    written = tryStat(path)?.isFile() === true && process.exitCode !== EXIT_CODES.error;
  } finally {
    if (tempDirectory && !written) rmSync(tempDirectory, { recursive: true, force: true });
  }
  if (!written) return;
  // `view` is not a check, so a difference or an invalid file still exits 0.
  process.exitCode = EXIT_CODES.ok;
  if (tempDirectory) chmodSync(path, 0o600);
  if (!(await openInBrowser(resolve(path)))) printNotice('No browser was opened. Open this file in one:');
  await commandContext.printLines([commandContext.layout.escapeText(resolve(path))]);
}
