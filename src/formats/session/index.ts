// The session files of @ai-flight-recorder/sdk: every event of one run, with its content.
import { isObject, type JsonObject, pickFields } from '../../common/collections.js';
import type { RangeReader } from '../../json/locate.js';
import { flattenAttributes, selectRunFields } from '../../model/attributes.js';
import { isPlaceholder } from '../../model/placeholders.js';
import { createEmptyModel, type Model, parseStatedVersion, type SessionFields } from '../../model/recording.js';
import { clearStepTimes, computeElapsedMs } from '../../model/steps.js';
import { checkHead, pickValidFields } from '../../problems/head.js';
import type { ProblemLog } from '../../problems/log.js';
import { checkTimeUnit } from '../../problems/time-unit.js';
import type { CollectedList, Format, ParsedDocument } from '../format.js';
import { createClockRegressionProblem, type EventBatch, EventBatchBuilder } from './batch.js';
import { EventCollector } from './collector.js';
import { createSessionContentSource } from './content.js';
import { addStoredContent } from './stored-requests.js';

/** The pointer to the session's own fields: in an envelope, or bare at the root. Undefined for any other document. */
export function findSessionPointer(root: unknown): '/session' | '' | undefined {
  if (!isObject(root) || ('schemaVersion' in root && 'id' in root)) return undefined;
  if (isObject(root.session) || ('version' in root && ('exportedAt' in root || 'session' in root))) return '/session';
  if ('events' in root && ('startedAt' in root || 'status' in root)) return '';
  // A later format may keep nothing but its version.
  const versionOnly =
    typeof root.version === 'string' && /^\d+$/.test(root.version) && !('records' in root || 'info' in root);
  return versionOnly ? '/session' : undefined;
}

const SESSION_FIELDS: (keyof SessionFields)[] = ['id', 'label', 'tags', 'status', 'startedAt', 'endedAt'];

function checkSessionFields(
  { head, complete, problems }: ParsedDocument<EventCollector>,
  pointer: string,
): SessionFields {
  if (pointer === '') {
    const message = 'expected { version, exportedAt, session }, found a bare session; save it with serializeSession()';
    problems.report({ code: 'missing-envelope', path: '', message });
  }
  const isValid = checkHead(pointer === '' ? 'session' : 'envelope', head, complete, problems);
  const body = pointer === '' ? head : (head as JsonObject).session;
  if (!isObject(body)) return {};
  const session = isValid
    ? pickFields<SessionFields>(body, SESSION_FIELDS)
    : pickValidFields<SessionFields>('session', body, SESSION_FIELDS);
  for (const field of ['startedAt', 'endedAt'] as const) {
    const wrongUnit = checkTimeUnit(session[field] ?? 0, `${pointer}/${field}`);
    // The end of a file that was cut short may have taken digits from a time.
    if (wrongUnit && complete) problems.report(wrongUnit);
  }
  if (session.status === 'recording') {
    const message = 'expected "ended", found "recording"; call endSession() before saving, or the run may be partial';
    problems.report({ code: 'session-not-ended', path: `${pointer}/status`, message });
  }
  return session;
}

/** The first pass keeps too few session ids to say where the wrong ones are, so this reads the events again. */
function* checkSessionIds(
  events: CollectedList<EventCollector>,
  id: string,
  pointer: string,
  problems: ProblemLog,
): RangeReader<void> {
  const { sessionIds } = events.collector;
  const code = 'session-id-mismatch';
  if ([...sessionIds].every((each) => each === id)) return;
  if (sessionIds.size === 1 && events.validCount > 1)
    return problems.report({
      code,
      path: `${pointer}/id`,
      message: "expected the id that all of the session's events name, found another",
    });
  const message = "expected this session's id, found another; were two files merged?";
  yield* events.visitItems((item, index) => {
    if (isObject(item) && typeof item.sessionId === 'string' && item.sessionId !== id)
      events.report({ code, path: '/sessionId', message }, index);
  });
}

export const sessionFormat: Format<EventBatch, EventCollector> = {
  name: 'session',
  description: 'a session file',
  hasContent: true,
  hasTokens: true,
  lists: ['/session/events', '/events'],
  containers: ['/session'],
  marker: 'sessionId',
  repeatedKeys: ['prompt', 'systemPrompt'],
  createBatchBuilder: (profile, report) => new EventBatchBuilder(profile, report),
  createCollector: (options) => new EventCollector(options),
  matchesDocument: ({ head }) => findSessionPointer(head) !== undefined,

  *build(document) {
    const pointer = findSessionPointer(document.head) as string;
    const session = checkSessionFields(document, pointer);
    const events = document.use(`${pointer}/events`);
    const { collector } = events;
    collector.builder.finish(session.id, session.status === 'recording');
    collector.checkTotals(events.count);
    const stepBack = (session.startedAt ?? -Infinity) - (session.endedAt ?? Infinity);
    if (stepBack > 0 && !events.problems.has('time-goes-backwards'))
      events.problems.report(createClockRegressionProblem(stepBack, `${pointer}/endedAt`));
    yield* events.checkIds();
    if (session.id !== undefined) yield* checkSessionIds(events, session.id, pointer, events.problems);

    const start = session.startedAt ?? collector.firstTime ?? null;
    const {
      content = true,
      toolCalls = true,
      lacks,
      durationMs,
      producer,
      structuredMessages,
    } = collector.builder.facts ?? {};
    const model: Model = Object.assign(createEmptyModel(), {
      capabilities: {
        content,
        toolCalls,
        records: false,
        ...(lacks && { unsupportedStepKinds: lacks }),
        ...(producer !== undefined && { producer }),
        ...(structuredMessages && { structuredMessages: !collector.storedRequests.hasFlatPrompts }),
      },
      unknownTypes: [...collector.unknownTypes],
      session,
      start,
      durationMs:
        durationMs !== undefined
          ? durationMs
          : computeElapsedMs(start ?? Infinity, session.endedAt ?? collector.lastTime ?? -Infinity),
      events: events.count,
      errorEvents: collector.errorEvents,
      steps: collector.builder.steps,
      requests: collector.builder.requests,
    });
    // A session requires timestamps, so one that was converted from a run without times has 0 for all of them.
    if (start === 0 && !session.endedAt && !collector.lastTime) {
      model.steps.forEach(clearStepTimes);
      model.start = model.durationMs = null;
      session.startedAt = session.endedAt = undefined;
    }
    const { attributes, profile } = collector.builder;
    const tags = session.tags?.filter((tag) => !isPlaceholder(tag));
    const allAttributes = {
      ...attributes,
      ...flattenAttributes({ label: session.label }),
      ...(tags?.length && { tags }),
    };
    const selected = selectRunFields(session.label, allAttributes, profile);
    if (selected.label !== undefined) session.label = selected.label;
    if (selected.attributes) model.attributes = selected.attributes;
    if (pointer !== '') model.versions.format = parseStatedVersion((document.head as JsonObject).version);
    return { model, content: addStoredContent(createSessionContentSource(events.pointer)) };
  },
};
