import { FlightError } from '../common/errors.js';
import { formatCount } from '../common/text-format.js';
import type { Problem } from '../problems/catalogue.js';
import type { Recording } from './recording.js';

/** A recording has errors. `problems` lists them, up to 100. */
export class InvalidRecordingError extends FlightError {
  override name = 'InvalidRecordingError';

  constructor(
    message: string,
    readonly problems: Problem[],
  ) {
    super(message);
  }
}

export type CheckedRecording = Pick<Recording, 'file' | 'kind' | 'errors' | 'problems'>;

/** Why a command cannot use this file, or undefined if it can. */
export function describeInvalidity({ file, kind, errors, problems }: CheckedRecording): string | undefined {
  if (errors === 0 && kind !== null) return undefined;
  const first = problems.find(({ severity }) => severity === 'error') ?? problems[0];
  if (!first) return `${file} holds no recording`;
  const more = errors > 1 ? ` (and ${formatCount(errors - 1, 'more error')})` : '';
  return `${file ? `${file}:` : ''}${first.line}:${first.column}: ${first.code}: ${first.message}${more}`;
}

export function requireValid<T extends CheckedRecording>(recording: T): T {
  const invalidity = describeInvalidity(recording);
  if (invalidity) throw new InvalidRecordingError(invalidity, recording.problems);
  return recording;
}
