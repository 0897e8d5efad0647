// Standard error: notices, errors and the spinner.
import type { Ora } from 'ora';
import { escapeCiCommands, escapeControlCharacters } from '../render/escape.js';
import { fitLine } from '../render/fit.js';
import { Masker } from '../secrets/masker.js';

const SPINNER_DELAY_MS = 400;
const MIN_COLUMNS = 30;

let spinner: Ora | undefined;
let masker = Masker.DEFAULT;

/** Adds the config's secret patterns to the masking of messages. */
export function setMessageMasker(configuredMasker: Masker): void {
  masker = configuredMasker;
}

export function formatSafeMessage(text: string): string {
  return escapeCiCommands(masker.maskText(text).split('\n').map(escapeControlCharacters).join('\n'));
}

/** Undefined unless the stream is a terminal that knows its width. */
export function getTerminalColumns(stream: NodeJS.WriteStream): number | undefined {
  return stream.isTTY && stream.columns > 0 ? Math.max(MIN_COLUMNS, stream.columns) : undefined;
}

/** Wraps a message in a terminal. Otherwise it stays on one line, so that grep can match it. */
export function wrapForTerminal(text: string, stream: NodeJS.WriteStream): string {
  const columns = getTerminalColumns(stream);
  if (columns === undefined) return text;
  return escapeCiCommands(
    text
      .split('\n')
      .flatMap((line) => fitLine(line, columns))
      .join('\n'),
  );
}

export function writeToStandardError(text: string): void {
  // If standard error is closed, there is nowhere to report that.
  if (process.stderr.listenerCount('error') === 0) process.stderr.on('error', () => {});
  process.stderr.write(wrapForTerminal(text, process.stderr));
}

/** Clears the spinner before other output. Its next frame redraws it. */
export function clearSpinner(): void {
  spinner?.clear();
}

export function printNotice(message: string): void {
  clearSpinner();
  writeToStandardError(`${formatSafeMessage(message)}\n`);
}

export function printError(message: string): void {
  printNotice(`flight: ${message}`);
}

/** Shows a spinner after a delay, and only in a terminal. */
export class Progress {
  private fraction = Number.NaN;
  private stopped = false;
  private readonly timer: NodeJS.Timeout;

  constructor(private readonly label: string) {
    this.timer = setTimeout(() => this.show(), SPINNER_DELAY_MS).unref();
  }

  readonly update = (fraction: number): void => {
    this.fraction = fraction;
    if (spinner && !this.stopped) spinner.text = this.text();
  };

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
    spinner?.stop();
    spinner = undefined;
  }

  private text(): string {
    return Number.isNaN(this.fraction) ? this.label : `${this.label} ${Math.floor(this.fraction * 100)}%`;
  }

  private show(): void {
    // ora enters an infinite loop if the terminal reports 0 columns.
    if (getTerminalColumns(process.stderr) === undefined) return;
    const ora = (require('ora') as typeof import('ora')).default;
    // By default, ora captures stdin, including Ctrl-C.
    const options = {
      text: this.text(),
      discardStdin: false,
      hideCursor: false,
      color: process.env.NO_COLOR ? (false as const) : ('cyan' as const),
    };
    spinner = ora(options).start();
  }
}
