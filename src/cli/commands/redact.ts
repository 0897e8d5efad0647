import { FlightError } from '../../common/errors.js';
import { type LoadOptions, useRecording } from '../../io/load.js';
import { PROFILES } from '../../model/load-profile.js';
import { requireValid } from '../../model/validity.js';
import { createMaskingRedactor, streamCopyText } from '../../operations/copy.js';
import { ContentRedactor } from '../../redact/content.js';
import { KeepList } from '../../redact/keep.js';
import { KeptValues } from '../../redact/kept-values.js';
import { type FileSecrets, findSecrets } from '../../redact/secrets.js';
import { formatMaskingNotice, formatRemovalNotice, renderSecretCheck } from '../../render/redact.js';
import { parseSecretPattern } from '../../secrets/pattern.js';
import type { CommandContext } from '../command-context.js';
import { raiseExitCode } from '../exit.js';
import { printError, printNotice } from '../terminal.js';

interface RedactCommandOptions {
  secretsOnly?: boolean;
  keep?: string[];
  pattern?: string[];
  check?: boolean;
  session?: string;
}

async function checkForSecrets(
  commandContext: CommandContext,
  paths: string[],
  loadOptions: LoadOptions,
): Promise<void> {
  const files: FileSecrets[] = [];
  for (const file of await commandContext.findInputFiles(paths)) {
    try {
      files.push(
        await useRecording(file, { ...loadOptions, profile: PROFILES.secrets }, (recording) =>
          findSecrets(requireValid(recording)),
        ),
      );
    } catch (error) {
      if (!(error instanceof FlightError)) throw error;
      commandContext.reportError(`cannot check ${error.message}`);
    }
  }
  const found = files.some(({ count }) => count > 0);
  raiseExitCode('failed', found);
  if (commandContext.format === 'json')
    return commandContext.printJson({
      clean: !found && commandContext.failures.length === 0,
      files,
      failures: commandContext.failures,
    });
  return commandContext.printLines(renderSecretCheck(commandContext.layout, files, commandContext.failures.length));
}

export async function run(
  commandContext: CommandContext,
  { secretsOnly = false, pattern = [], keep = [], ...options }: RedactCommandOptions,
  paths: [string, ...string[]],
): Promise<void> {
  const { patterns: configured = [], allow } = commandContext.config.secrets ?? {};
  const patterns = [...configured, ...pattern.map(parseSecretPattern)];
  if (options.check && options.session !== undefined)
    throw new FlightError('--check cannot be combined with --session, because it searches the whole file');
  if (keep.length > 0 && options.check)
    throw new FlightError('--check cannot be combined with --keep, because it writes no copy');
  if (keep.length > 0 && secretsOnly)
    throw new FlightError('--secrets-only cannot be combined with --keep, because it keeps all text');
  const keepList = new KeepList(keep);
  // The allowlist applies only to --check. A copy still masks those values.
  if (options.check)
    return checkForSecrets(commandContext, paths, { ...commandContext.loadOptions, secrets: { patterns, allow } });
  const loadOptions: LoadOptions = { ...commandContext.loadOptions, secrets: { patterns } };
  const [file] = paths;
  if (paths.length > 1) throw new FlightError('redact takes one file, unless --check is given');
  commandContext.registerInputs(file);
  const profile = keepList.hasPaths
    ? PROFILES.copyWithSteps
    : secretsOnly || keep.length > 0
      ? PROFILES.copy
      : PROFILES.redactedCopy;
  return useRecording(file, { ...loadOptions, profile }, async (recording) => {
    requireValid(recording);
    const masker = await recording.secrets.getMasker();
    const kept =
      keep.length > 0 ? new KeptValues(keepList, recording, masker, await createMaskingRedactor(recording)) : undefined;
    const content = new ContentRedactor(masker, loadOptions.rules !== undefined, kept);
    const redactor = secretsOnly ? await createMaskingRedactor(recording) : content;
    await commandContext.writeJsonText(streamCopyText(recording, redactor, options.session));
    commandContext.warnAboutSkippedItems(
      secretsOnly && !recording.convertsToSession ? { ...recording, leftOut: 0 } : recording,
    );
    printNotice(secretsOnly ? formatMaskingNotice(redactor.removed) : formatRemovalNotice(content, keepList.counts));
    for (const [entry, count] of keepList.counts) if (count === 0) printError(`--keep "${entry}" matched nothing`);
    if (secretsOnly && pattern.length > 0 && !redactor.removed.has('custom'))
      printError('--pattern matched nothing beyond the built-in rules');
  });
}
