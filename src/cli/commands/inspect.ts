import { summarizeFiles } from '../../analysis/files-summary.js';
import { readRequestDetail } from '../../analysis/request-detail.js';
import { filterRequests, findRequest, hasRequestCriteria, type RequestFilter } from '../../analysis/requests.js';
import { applySessionFilter } from '../../analysis/runs.js';
import { summarizeRecording } from '../../analysis/summary.js';
import { FlightError } from '../../common/errors.js';
import { useRecording } from '../../io/load.js';
import { tryStat } from '../../io/paths.js';
import { PROFILES } from '../../model/load-profile.js';
import { createRunLookup, hasManyRuns, type OpenRecording } from '../../model/recording.js';
import type { Request } from '../../model/steps.js';
import { SHOWN_FAILURES } from '../../render/inspect/failures.js';
import { renderFilesSummary } from '../../render/inspect/files.js';
import { renderRequestDetail } from '../../render/inspect/request.js';
import { SHOWN_RUNS } from '../../render/inspect/runs.js';
import { renderSummary } from '../../render/inspect/summary.js';
import type { CommandContext } from '../command-context.js';
import { reportRecordingErrors } from '../partial.js';
import { iterateValidViews } from '../valid-files.js';

interface InspectCommandOptions extends RequestFilter {
  request?: string;
  history?: boolean;
  all?: boolean;
}

/** Returns the selected request and the run that contains it. */
function chooseRequest(recording: OpenRecording, filter: RequestFilter, reference: string): [Request, OpenRecording] {
  const [chosen, rest] = applySessionFilter(recording, filter);
  const matching = filterRequests(chosen.requests, rest);
  const where = matching.length < chosen.requests.length ? `what the filters leave of ${chosen.file}` : chosen.file;
  const request = findRequest(matching, reference, where);
  return [request, createRunLookup(chosen)(request)];
}

/** Prints the HTML page for the whole run. `reference` selects the request that is open initially. */
async function printRunHtml(
  commandContext: CommandContext,
  file: string,
  filter: RequestFilter,
  reference?: string,
): Promise<void> {
  if (reference === undefined && hasRequestCriteria(filter))
    throw new FlightError(
      '--format html includes the whole run, so it accepts no filter other than --session and --request',
    );
  const [{ printHtmlPage: printPage }, { writeRunPage }] = await Promise.all([
    import('../html.js'),
    import('../../html/run/write.js'),
  ]);
  return printPage(commandContext, 'run', (page) =>
    useRecording(file, { ...commandContext.loadOptions, profile: PROFILES.runPage }, async (recording) => {
      await reportRecordingErrors(commandContext, recording);
      const request = reference === undefined ? undefined : chooseRequest(recording, filter, reference)[0];
      return writeRunPage(page, recording, { session: filter.session, request });
    }),
  );
}

/** Whether `path` is a directory or a glob. */
function mayNameSeveralFiles(path: string): boolean {
  return tryStat(path)?.isDirectory() ?? (/[*?[{]/.test(path) && !/#\d+$/.test(path));
}

async function printFilesSummary(commandContext: CommandContext, paths: string[], all: boolean): Promise<void> {
  const json = commandContext.format === 'json';
  const invalidFiles: string[] = [];
  const digests = iterateValidViews(commandContext, paths, 'digests', invalidFiles);
  const summary = await summarizeFiles(digests, invalidFiles, json || all ? Infinity : SHOWN_RUNS);
  // A path without files has already been reported as an error.
  if (summary.fileCount + invalidFiles.length === 0) return;
  return json
    ? commandContext.printJson(summary)
    : commandContext.printLines(renderFilesSummary(commandContext.layout, summary, all));
}

export function run(
  commandContext: CommandContext,
  { request, history = false, all = false, ...filter }: InspectCommandOptions,
  paths: string[],
): Promise<void> {
  if (history && request === undefined) throw new FlightError('--history needs --request, such as --request latest');
  const [file = ''] = paths;
  if (paths.length > 1 || mayNameSeveralFiles(file)) {
    if ((request ?? filter.session) !== undefined || hasRequestCriteria(filter) || commandContext.format === 'html')
      throw new FlightError(
        '--request, --session, request filters and --format html need one file, not a directory or several paths',
      );
    return printFilesSummary(commandContext, paths, all);
  }
  commandContext.registerInputs(file);
  if (commandContext.format === 'html') return printRunHtml(commandContext, file, filter, request);
  const { layout: page } = commandContext;
  const json = commandContext.format === 'json';
  const requestProfile = filter.session === undefined ? PROFILES.request : PROFILES.requestOfRun;
  return useRecording(
    file,
    { ...commandContext.loadOptions, profile: request === undefined ? PROFILES.summary : requestProfile },
    async (recording) => {
      if (!(await reportRecordingErrors(commandContext, recording))) return;
      if (request !== undefined) {
        const detail = await readRequestDetail(...chooseRequest(recording, filter, request), history || json);
        return json
          ? commandContext.printJson({
              file: recording.file,
              kind: recording.kind,
              request: detail,
              problems: recording.problems,
            })
          : commandContext.printLines(renderRequestDetail(page, detail));
      }
      const summary = await summarizeRecording(recording, {
        filter,
        detailedFailures: json || all || hasManyRuns(recording) ? Infinity : SHOWN_FAILURES,
        shownRuns: json ? undefined : all ? Infinity : SHOWN_RUNS,
      });
      return json ? commandContext.printJson(summary) : commandContext.printLines(renderSummary(page, summary, all));
    },
  );
}
