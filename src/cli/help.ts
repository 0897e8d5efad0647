// Wraps commander's help and error messages to the terminal width.
import { type Command, Help } from 'commander';
import { fitCommand } from '../render/fit.js';
import { reportFailure } from './failure.js';
import { createStreamOutput } from './output.js';
import { formatSafeMessage, getTerminalColumns, wrapForTerminal, writeToStandardError } from './terminal.js';

const DEFAULT_HELP_WIDTH = 80;
/** If fewer columns remain beside an option, its description starts on the next line. */
const MIN_DESCRIPTION_COLUMNS = 40;
const DESCRIPTION_INDENT = '      ';

function formatItem(term: string, termWidth: number, description: string, help: Help): string {
  const width = help.helpWidth ?? DEFAULT_HELP_WIDTH;
  if (!description || width - termWidth - 4 >= MIN_DESCRIPTION_COLUMNS)
    return Help.prototype.formatItem.call(help, term, termWidth, description, help);
  return `  ${term}\n${help.boxWrap(description, width - DESCRIPTION_INDENT.length).replace(/^/gm, DESCRIPTION_INDENT)}`;
}

/** Call before adding commands, which inherit these settings. */
export function installHelpFormatter(program: Command): Command {
  return program.configureHelp({ minWidthToWrap: 0, formatItem }).configureOutput({
    getOutHelpWidth: () => getTerminalColumns(process.stdout) ?? DEFAULT_HELP_WIDTH,
    getErrHelpWidth: () => getTerminalColumns(process.stderr) ?? DEFAULT_HELP_WIDTH,
    writeOut: (text) => void createStreamOutput().write(wrapForTerminal(text, process.stdout)).catch(reportFailure),
    writeErr: writeToStandardError,
    outputError: (text, write) => write(formatSafeMessage(text.replace(/^error: /, 'flight: '))),
  });
}

/** Each example is the argument string after `flight`. */
export function addExamples(command: Command, examples: string[]): void {
  command.addHelpText('after', ({ error }) => {
    const columns = getTerminalColumns(error ? process.stderr : process.stdout) ?? Infinity;
    const lines = examples.flatMap((example) => fitCommand(`  flight ${example}`.trimEnd(), columns));
    return `\nExamples:\n${lines.join('\n')}`;
  });
}
