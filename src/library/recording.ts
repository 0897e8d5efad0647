// The public interface of `withRecording`. The proxy loads on the first call.
import { FlightError } from '../common/errors.js';
import { RECORDING_OPTIONS, validateOptions } from './options.js';
import type { BaseUrls, RecordingContext, RecordingOptions } from './recording-types.js';

export type { BaseUrls, RecordingContext, RecordingOptions };

/**
 * Runs `runTest` with its model requests answered from the recording at `path`, or recorded to it, and returns its
 * result. Throws a FlightError if a request has no match, or if part of the recording was not requested.
 */
export async function withRecording<T>(
  path: string,
  runTest: (context: RecordingContext) => T | Promise<T>,
  options: RecordingOptions = {},
): Promise<T> {
  if (typeof path !== 'string' || !/\.flight$/.test(path))
    throw new FlightError('expected "path" to be the path of a .flight file');
  if (typeof runTest !== 'function')
    throw new FlightError('expected the second argument of withRecording to be a function');
  validateOptions(options, RECORDING_OPTIONS);
  return (await import('./recorded-test.js')).runRecordedTest(path, runTest, options);
}
