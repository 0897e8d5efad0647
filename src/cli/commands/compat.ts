import { type Compatibility, checkCompatibility, SUPPORTED_VERSIONS } from '../../analysis/compat.js';
import { renderCompatibility, renderSupportedVersions } from '../../render/compat.js';
import type { CommandContext } from '../command-context.js';
import { raiseExitCode } from '../exit.js';
import { iterateReadableFiles } from '../valid-files.js';

export async function run(
  commandContext: CommandContext,
  { strict = false }: { strict?: boolean },
  paths: string[],
): Promise<void> {
  const files: Compatibility[] = [];
  const acceptsUnknownTypes = (commandContext.loadOptions.rules?.['unknown-event-type'] ?? 'error') !== 'error';
  for await (const { view } of iterateReadableFiles(commandContext, paths, 'check'))
    files.push(checkCompatibility(view, { strict, acceptsUnknownTypes }));
  const compatible = commandContext.failures.length === 0 && files.every((file) => file.compatible);
  raiseExitCode('failed', !compatible);
  if (commandContext.format === 'json')
    return commandContext.printJson({
      compatible,
      supported: SUPPORTED_VERSIONS,
      files,
      failures: commandContext.failures,
    });
  if (paths.length === 0) return commandContext.printLines(renderSupportedVersions(commandContext.layout));
  if (files.length > 0) return commandContext.printLines(renderCompatibility(commandContext.layout, files));
}
