// The state that every command uses: text layout, output, progress and input files.
import chalk, { Chalk } from 'chalk';
import { formatCount } from '../common/text-format.js';
import { type Config, resolveLoadSettings } from '../config/config.js';
import { readPrices } from '../config/price-file.js';
import type { LoadOptions } from '../io/load.js';
import { findFiles } from '../io/paths.js';
import type { Recording } from '../model/recording.js';
import { createRunFilter, type RunFilter } from '../model/run-filter.js';
import type { PriceSetting } from '../prices/costs.js';
import type { Rules } from '../problems/catalogue.js';
import { escapeCiCommands, escapeJsonText } from '../render/escape.js';
import { streamJsonChunks } from '../render/long-json.js';
import { TextLayout } from '../render/text-layout.js';
import { Masker } from '../secrets/masker.js';
import { raiseExitCode } from './exit.js';
import {
  assertNotInputFile,
  createStreamOutput,
  findDescriptorForPath,
  type Output,
  openFileOutput,
} from './output.js';
import { getTerminalColumns, Progress, printError, setMessageMasker } from './terminal.js';

export interface CommonOptions {
  /** False with --no-config. */
  config?: string | false;
  format?: string;
  json?: boolean;
  labelFrom?: string;
  output?: string;
  prices?: string;
  rule?: Rules;
  showSecrets?: boolean;
  where?: [key: string, value: string][];
}

const DEFAULT_OUTPUT_WIDTH = 80;

export class CommandContext {
  readonly layout: TextLayout;
  readonly format: string;
  readonly isTerminal: boolean;
  readonly progress = new Progress('Reading');
  /** Paths that could not be read, each with its cause. */
  readonly failures: string[] = [];
  private prices: PriceSetting | undefined;
  private runFilter: RunFilter | undefined;
  /** The inputs in which the keys of `runFilter` have yet to be confirmed. */
  private readonly uncheckedInputs = new Set<string>();
  private outputPath: string | undefined;
  private outputPromise: Promise<Output> | undefined;

  constructor(
    private readonly options: CommonOptions,
    readonly config: Config = {},
  ) {
    setMessageMasker(Masker.from({ patterns: config.secrets?.patterns }));
    this.outputPath = options.output === '-' ? undefined : options.output;
    this.runFilter = createRunFilter(options.where);
    this.format = options.json ? 'json' : (options.format ?? 'text');
    this.isTerminal = this.outputPath === undefined && process.stdout.isTTY === true;
    const { FORCE_COLOR, NO_COLOR } = process.env;
    const useColor = this.format === 'text' && (FORCE_COLOR !== undefined || (this.isTerminal && !NO_COLOR));
    const width = (this.isTerminal && getTerminalColumns(process.stdout)) || DEFAULT_OUTPUT_WIDTH;
    this.layout = new TextLayout(new Chalk({ level: useColor ? chalk.level : 0 }), width, this.isTerminal);
  }

  get loadOptions(): LoadOptions {
    const { rule: rules, showSecrets, labelFrom } = this.options;
    return {
      ...resolveLoadSettings(this.config, { rules, showSecrets, labelFrom }),
      prices: this.prices,
      runFilter: this.runFilter,
      onProgress: this.progress.update,
    };
  }

  get writesToFile(): boolean {
    return this.outputPath !== undefined && findDescriptorForPath(this.outputPath) === undefined;
  }

  /** Loads the attributes `keys` too. Call before reading any input. */
  selectAttributes(keys: string[]): void {
    this.runFilter = createRunFilter(this.options.where, keys);
  }

  /** Throws if no run has an attribute that the options name. It runs before the first output. */
  private async checkAttributeKeys(): Promise<void> {
    const { runFilter, uncheckedInputs } = this;
    if (!runFilter || uncheckedInputs.size === 0) return;
    const paths = [...uncheckedInputs];
    uncheckedInputs.clear();
    await (await import('../io/attribute-keys.js')).requireAttributeKeys(paths, this.loadOptions);
  }

  /** Declares files that the command reads, which -o must then not name. */
  registerInputs(...paths: string[]): void {
    if (this.runFilter) for (const path of paths) this.uncheckedInputs.add(path);
    if (this.outputPath !== undefined) assertNotInputFile(this.outputPath, paths);
  }

  /** Reads the price list that --prices or the config names. Only a command that shows costs needs it. */
  loadPrices(): void {
    const priceSource = this.options.prices ?? this.config.prices;
    if (priceSource !== undefined && priceSource !== 'recorded') this.registerInputs(priceSource);
    this.uncheckedInputs.clear();
    this.prices = readPrices(priceSource);
  }

  /** Expands directories and globs, and reports each path that matches no file. */
  async findInputFiles(paths: string[]): Promise<string[]> {
    const { files, failures, notices } = await findFiles(paths);
    this.registerInputs(...files);
    for (const notice of notices) printError(notice);
    for (const failure of failures) this.reportError(failure);
    return files;
  }

  reportError(message: string): void {
    this.failures.push(Masker.from(this.loadOptions.secrets).maskText(message));
    printError(message);
    raiseExitCode('error');
  }

  /** Warns that the metrics are incomplete when a relaxed rule lets a corrupt file pass. */
  warnAboutSkippedItems({ file, leftOut, readToEnd }: Pick<Recording, 'file' | 'leftOut' | 'readToEnd'>): void {
    if (!readToEnd) printError(`${file}: reading stopped where the file is damaged; anything after that is left out`);
    if (leftOut > 0)
      printError(`${file}: left out ${formatCount(leftOut, 'damaged event or record', 'damaged events or records')}`);
  }

  async write(data: string | Buffer): Promise<void> {
    await this.checkAttributeKeys();
    this.outputPromise ??=
      this.outputPath === undefined ? Promise.resolve(createStreamOutput()) : openFileOutput(this.outputPath);
    await (await this.outputPromise).write(data);
  }

  /** Writes chunks of a JSON document, with the characters that a terminal would interpret escaped. */
  async writeJsonText(chunks: AsyncIterable<string>): Promise<void> {
    if (this.isTerminal) this.progress.stop();
    for await (const chunk of chunks) await this.write(escapeJsonText(chunk));
  }

  async printLines(lines: string[]): Promise<void> {
    if (lines.length === 0) return;
    const text = `${lines.join('\n')}\n`;
    await this.write(this.format === 'github' ? text : escapeCiCommands(text));
  }

  async printJson(report: object): Promise<void> {
    const [error] = this.failures;
    for (const piece of streamJsonChunks(this.layout, error === undefined ? report : { error, ...report }))
      await this.write(piece);
  }

  /** Runs another command with its output in a file. This context then writes to standard output. */
  runWithOutput(
    format: string,
    output: string,
    command: (commandContext: CommandContext) => Promise<void>,
  ): Promise<void> {
    const inner = new CommandContext({ ...this.options, format, output }, this.config);
    inner.prices = this.prices;
    const prices = this.options.prices ?? this.config.prices;
    if (prices !== undefined) inner.registerInputs(prices);
    this.outputPath = undefined;
    return inner.run(command);
  }

  async run(command: (commandContext: CommandContext) => Promise<void>): Promise<void> {
    try {
      if (this.config.file !== undefined) this.registerInputs(this.config.file);
      this.uncheckedInputs.clear();
      await command(this);
      await this.checkAttributeKeys();
      if (this.format === 'json' && this.failures.length > 0 && !this.outputPromise) await this.printJson({});
      // An empty result still creates the file, unless some input could not be read.
      if (this.writesToFile && this.failures.length === 0) await this.write('');
      await (await this.outputPromise)?.commit();
    } finally {
      this.progress.stop();
      (await this.outputPromise?.catch(() => undefined))?.discard();
    }
  }
}
