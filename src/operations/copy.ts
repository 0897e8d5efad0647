// Produces a copy of a recording for `redact` and `export`. A trace is converted to a session.
import { chooseRun } from '../analysis/runs.js';
import { FlightError } from '../common/errors.js';
import type { OpenFile } from '../deserializer/open-file.js';
import { streamSessionText } from '../export/session-text.js';
import { hasManyRuns } from '../model/recording.js';
import { isFatalProblem, listSchemaProblems } from '../problems/schema.js';
import { ConvertedRedactor } from '../redact/converted.js';
import { type Redactor, streamDocumentText } from '../redact/document-text.js';
import { createSecretRedactor } from '../redact/secrets.js';

/** The redactor that keeps the text and masks the credentials. */
export async function createMaskingRedactor(recording: OpenFile): Promise<Redactor> {
  return recording.convertsToSession
    ? new ConvertedRedactor(await recording.secrets.getMasker())
    : createSecretRedactor(recording);
}

/**
 * With a relaxed rule, a file truncated before its required envelope fields can pass validation, but its copy would be
 * invalid.
 */
function requireCompleteEnvelope({ file, readToEnd, versions, items }: OpenFile): void {
  if (!readToEnd && versions.format !== null && listSchemaProblems('envelope', items.head).some(isFatalProblem))
    throw new FlightError(
      `${file} is truncated or corrupt before a required session field, so its copy would be invalid`,
    );
}

function selectSingleRun(trace: OpenFile, reference: string | undefined): OpenFile {
  if (reference !== undefined) return chooseRun(trace, reference);
  if (hasManyRuns(trace))
    throw new FlightError(
      `${trace.file} holds ${trace.runs?.length} runs, and a session is one; choose it by its address, such as ${trace.file}#1, or with --session`,
    );
  if (!trace.session) throw new FlightError(`${trace.file} contains no run to convert to a session`);
  return trace;
}

/** Returns the text of the copy in chunks. `session` selects a run of a file that converts to a session. */
export function streamCopyText(recording: OpenFile, redactor: Redactor, session?: string): AsyncIterable<string> {
  const { convertsToSession, file, formatDescription } = recording;
  if (!convertsToSession && session !== undefined)
    throw new FlightError(`--session requires a file of runs, such as a trace; ${file} is ${formatDescription}`);
  requireCompleteEnvelope(recording);
  return convertsToSession
    ? streamSessionText(selectSingleRun(recording, session), redactor)
    : streamDocumentText(recording.items, redactor);
}
