// Declares a command. The compiler checks its options against those that its `run` function takes.
import { type Command, Option } from 'commander';
import { loadConfig } from '../config/config.js';
import { CommandContext, type CommonOptions } from './command-context.js';
import { addExamples } from './help.js';
import { addCommonOptions } from './options.js';

/** `failOn` becomes `fail-on`. */
type KebabCase<Name> = Name extends `${infer First}${infer Rest}`
  ? `${First extends Lowercase<First> ? First : `-${Lowercase<First>}`}${KebabCase<Rest>}`
  : '';

interface OptionParser<Value> {
  parse(text: string, earlier?: Value): Value;
}

/** A boolean flag and a string need no parser. Any other value needs one, or a list of choices. */
type OptionParsing<Value> = [Value] extends [boolean]
  ? unknown
  : string extends Value
    ? Partial<OptionParser<Value>>
    : OptionParser<Value> | { choices: readonly (Value & string)[] };

interface OptionDefinition<Value> {
  /** In commander's syntax, such as `-C, --context <lines>`. */
  flags: string;
  description: string;
  /** The heading that --help lists it under. */
  group?: string;
  default?: Value;
  required?: boolean;
}

type OptionDefinitions<Options> = {
  [Name in Exclude<keyof Options, keyof CommonOptions>]: OptionDefinition<Options[Name]> &
    OptionParsing<NonNullable<Options[Name]>> & {
      flags: `${string}--${KebabCase<Name>}${'' | ` ${string}`}`;
    } & (undefined extends Options[Name] ? unknown : { default: Options[Name] } | { required: true });
};

type AnyOption = OptionDefinition<unknown> & Partial<OptionParser<unknown>> & { choices?: readonly string[] };

interface CommandDefinition<Options, Arguments> {
  name: string;
  description: string;
  /** Imports the command's code, which happens only when it runs, to keep start-up short. */
  load(): Promise<{ run(commandContext: CommandContext, options: Options, args: Arguments): Promise<void> }>;
  /** Descriptions by argument, such as `<file>` or `[paths...]`. */
  arguments: Record<string, string>;
  options: OptionDefinitions<NoInfer<Options>>;
  /** For a command that prints a report: its formats besides text and JSON. */
  formats?: string[];
  /** Whether the command accepts --prices. */
  showsCost?: boolean;
  /** Replaces the generated usage line. */
  usage?: string;
  /** For a command that writes recordings to -o itself and prints no report: the description of -o. */
  recordingOutput?: string;
  /** The arguments of each example, without the command name. */
  examples: string[];
}

function createOption({ flags, description, group, parse, choices, required, default: fallback }: AnyOption): Option {
  const option = new Option(flags, description).default(fallback).makeOptionMandatory(required === true);
  if (group) option.helpGroup(group);
  if (parse) option.argParser(parse);
  if (choices) option.choices(choices);
  return option;
}

export interface DefinedCommand {
  name: string;
  addTo(program: Command): void;
}

export function defineCommand<Options extends object, Arguments extends string[]>(
  definition: CommandDefinition<Options, Arguments>,
): DefinedCommand {
  const { name, description, usage, recordingOutput } = definition;
  const addTo = (program: Command): void => {
    const command = program.command(name).description(description);
    if (usage) command.usage(usage);
    for (const [syntax, help] of Object.entries(definition.arguments)) command.argument(syntax, help);
    for (const option of Object.values<AnyOption>(definition.options)) command.addOption(createOption(option));
    addCommonOptions(command, definition);
    addExamples(
      command,
      definition.examples.map((example) => `${name} ${example}`),
    );
    command.action(async () => {
      const options = command.opts<Options & CommonOptions>();
      const contextOptions = recordingOutput ? { ...options, output: undefined } : options;
      // commander has already checked the number of arguments.
      return new CommandContext(contextOptions, await loadConfig(options.config)).run(async (commandContext) => {
        if (definition.showsCost) commandContext.loadPrices();
        await (await definition.load()).run(commandContext, options, command.args as Arguments);
      });
    });
  };
  return { name, addTo };
}
