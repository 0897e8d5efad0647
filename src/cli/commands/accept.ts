import { resolveDiffSettings } from '../../config/config.js';
import { findFiles } from '../../io/paths.js';
import { prepareAcceptance } from '../../operations/accept/accept.js';
import { Transaction } from '../../operations/accept/transaction.js';
import { renderAcceptance } from '../../render/accept.js';
import { escapeControlCharacters } from '../../render/escape.js';
import type { CommandContext } from '../command-context.js';
import { registerSignalCleanup } from '../output.js';

interface AcceptCommandOptions {
  add?: boolean;
  replace?: boolean;
  prune?: boolean;
  failOn?: 'any' | 'breaking' | 'significant';
  dryRun?: boolean;
}

export async function run(
  commandContext: CommandContext,
  { add, replace, prune, failOn, dryRun }: AcceptCommandOptions,
  paths: [string, string],
): Promise<void> {
  commandContext.registerInputs(...(await findFiles(paths)).files);
  const settings = {
    ...commandContext.loadOptions,
    ...resolveDiffSettings(commandContext.config, { failOn }),
    add,
    replace,
    prune,
    dryRun,
  };
  const transaction = new Transaction();
  const close = registerSignalCleanup(() => transaction.close());
  try {
    const acceptance = await prepareAcceptance(...paths, { ...settings, safe: escapeControlCharacters }, transaction);
    // A report that cannot be written must stop the command before the baselines change.
    if (commandContext.writesToFile) await commandContext.write('');
    transaction.commit();
    await (commandContext.format === 'json'
      ? commandContext.printJson(acceptance)
      : commandContext.printLines(renderAcceptance(commandContext.layout, acceptance)));
  } finally {
    close();
  }
}
