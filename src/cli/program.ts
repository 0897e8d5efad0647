import { Command } from 'commander';
import { PACKAGE_VERSION } from '../generated/facts.js';
import { acceptCommand } from './definitions/accept.js';
import { checkCommand } from './definitions/check.js';
import { compatCommand } from './definitions/compat.js';
import { diffCommand } from './definitions/diff.js';
import { exportCommand } from './definitions/export.js';
import { inspectCommand } from './definitions/inspect.js';
import { omissionsCommand } from './definitions/omissions.js';
import { recordCommand } from './definitions/record.js';
import { redactCommand } from './definitions/redact.js';
import { replayCommand } from './definitions/replay.js';
import { searchCommand } from './definitions/search.js';
import { statsCommand } from './definitions/stats.js';
import { timelineCommand } from './definitions/timeline.js';
import { validateCommand } from './definitions/validate.js';
import { viewCommand } from './definitions/view.js';
import { addExamples, installHelpFormatter } from './help.js';

/** In the order of --help. */
const COMMANDS = [
  recordCommand,
  replayCommand,
  inspectCommand,
  viewCommand,
  validateCommand,
  diffCommand,
  acceptCommand,
  checkCommand,
  timelineCommand,
  searchCommand,
  statsCommand,
  compatCommand,
  omissionsCommand,
  redactCommand,
  exportCommand,
];

/** If `name` is a command, registers only that one, to reduce start-up time. */
export function createProgram(name?: string): Command {
  const program = installHelpFormatter(new Command('flight'))
    .description('Inspect, validate and diff recordings of LLM and agent runs.')
    .version(PACKAGE_VERSION)
    .exitOverride()
    .showHelpAfterError('Add --help for the options and some examples.')
    .addHelpText('after', '\nExit codes: 0 success, 1 a check failed, 2 usage or input error.');
  addExamples(program, ['inspect bug-123.flight', 'validate recordings/', 'diff golden.flight current.flight']);
  const named = COMMANDS.filter((command) => command.name === name);
  for (const command of named.length > 0 ? named : COMMANDS) command.addTo(program);
  return program;
}
