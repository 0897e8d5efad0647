// Parsers for option values, and the options that commands share.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../common/duration.js';
import { formatSuggestion } from '../common/suggestions.js';
import { checkRules, type Rules } from '../problems/catalogue.js';

export const FILE_HELP = 'a session, records or a trace, plain or gzipped; - for standard input';
export const PATHS_HELP = 'files, directories or quoted globs; - for standard input';
export const SESSION_OPTION = {
  flags: '--session <id>',
  description: 'one run or session: its number, its conversation id, or the start of its id',
} as const;

export function parseNonNegativeInteger(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Expected a whole number.');
  return Number(text);
}

export function parseDurationOption(text: string): number {
  const ms = parseDuration(text.replace(/^\+/, ''));
  if (ms === undefined) throw new InvalidArgumentError('Expected a time such as 250ms, 1.5s or 2m.');
  return ms;
}

export function collectRepeatedOption(text: string, previous: string[] = []): string[] {
  return [...previous, text];
}

/** Creates the parser of a repeatable option whose value is a comma-separated list. */
export function createChoiceListParser<T extends string>(
  allowed: readonly T[],
  alias?: (word: string) => T | undefined,
): (text: string, previous?: T[]) => T[] {
  const parseChoice = (word: string): T => {
    const found = allowed.find((each) => each === word) ?? alias?.(word);
    if (!found)
      throw new InvalidArgumentError(`Expected one of ${allowed.join(', ')}${formatSuggestion(word, allowed) || '.'}`);
    return found;
  };
  return (text, previous = []) => [
    ...new Set([...previous, ...text.split(',').map((word) => parseChoice(word.trim()))]),
  ];
}

function parseRuleOption(text: string, previous: Rules = {}): Rules {
  const [, code = '', severity] = /^(.*)=(off|warning|error)$/.exec(text) ?? [];
  if (!severity) throw new InvalidArgumentError('Expected CODE=off, CODE=warning or CODE=error.');
  return checkRules({ ...previous, [code]: severity });
}

function parseWhereOption(text: string, previous: [string, string][] = []): [string, string][] {
  const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (key === undefined) throw new InvalidArgumentError('Expected key=value, such as user.id=42.');
  return [...previous, [key, value]];
}

const COMMANDS_WITH_RUN_FILTER = new Set(['search', 'inspect', 'stats', 'export']);
const COMMANDS_WITHOUT_LABELS = new Set(['validate', 'compat', 'omissions', 'timeline', 'record']);

/** Adds the options that every command has. A command that prints a report names its `formats` besides text and JSON. */
export function addCommonOptions(
  command: Command,
  { formats, showsCost, recordingOutput }: { formats?: string[]; showsCost?: boolean; recordingOutput?: string },
): void {
  if (recordingOutput) command.option('-o, --output <path>', recordingOutput);
  command.optionsGroup('Common options:');
  if (formats) {
    command
      .addOption(new Option('--format <format>', 'how to write the report').choices(['text', 'json', ...formats]))
      .addOption(new Option('--json', 'short for --format json').conflicts('format'));
  }
  if (!recordingOutput) command.option('-o, --output <file>', 'write to this file, all or nothing');
  command
    .option('--rule <code=severity>', 'make a problem off, a warning or an error', parseRuleOption)
    .option('--config <file>', 'use this in place of the nearest flight.config.json')
    .option('--no-config', 'use no config');
  if (!COMMANDS_WITHOUT_LABELS.has(command.name()))
    command.option('--label-from <attribute>', "take a run's label from this attribute");
  if (COMMANDS_WITH_RUN_FILTER.has(command.name()))
    command.option('--where <key=value>', 'only runs with this attribute; may be repeated', parseWhereOption);
  if (showsCost) command.option('--prices <file>', 'your own price list, or "recorded" for recorded costs alone');
  if (command.name() !== 'redact' && !recordingOutput) command.option('--show-secrets', 'do not mask credentials');
}
