// A live or simulated user rewords the opening message in every run, so it does not identify a conversation's scenario.
import { groupBy } from '../../../common/collections.js';
import { hashJsonValue } from '../../../common/hash.js';
import { filterByKind, formatQualifiedName, hasFailed, type ToolCall } from '../../../model/steps.js';
import { visitLeaves } from '../../values/canonical.js';
import type { ComparedRun } from '../run.js';
import { getToolAccess } from '../tool-access.js';

/** `group` is the run's label. */
interface LabelledRun {
  run: ComparedRun;
  group: string | undefined;
}

/** An argument of four or more words is prose, which a model rewords. */
const PROSE = /\S\s+\S+\s+\S+\s+\S/;

/**
 * Hashes the label, the system prompt and the successful writes without their prose. If no write has another argument,
 * the first successful call identifies the task. Undefined unless the user sends a message after the opening.
 */
function hashConversationTask({ run, group }: LabelledRun): number | undefined {
  const { opening } = run;
  const openingCount = opening?.userMessageCount ?? Infinity;
  const hasLaterMessage = run.recording.requests.some(
    ({ conversation, userMessageCount = 0 }) =>
      conversation === opening?.conversation && userMessageCount > openingCount,
  );
  if (group === undefined || !opening || !hasLaterMessage || !run.hasContent) return undefined;
  const describeCall = (call: ToolCall): { name: string | null; values: number[] } => {
    const values: number[] = [];
    visitLeaves(run.content.getContent(call).input, (leaf, keys) => {
      if (keys.length > 0 && !(typeof leaf === 'string' && PROSE.test(leaf)))
        values.push(hashJsonValue([keys, run.content.normalizeLeaf(leaf, call, keys.at(-1))]));
    });
    return { name: formatQualifiedName(call), values: values.sort() };
  };
  const calls = filterByKind(run.steps, 'tool').filter((call) => !hasFailed(call));
  const writes = calls.filter((call) => getToolAccess(call, {}, [run]) === 'write').map(describeCall);
  const firstCall = writes.some(({ values }) => values.length > 0) ? null : calls[0] && describeCall(calls[0]);
  if (firstCall !== null && !firstCall?.values.length) return undefined;
  return hashJsonValue([group, run.getSystemPromptKey(opening), writes.map(hashJsonValue).sort(), firstCall]);
}

/**
 * `groups` has the samples of each label and opening request. Merges the groups of conversations with the same task,
 * unless several of them have repeated openings, which shows that the openings are scripted.
 */
export function mergeRewordedConversations<T extends LabelledRun>(groups: T[][]): T[][] {
  const groupsByLabel = groupBy(groups, ([sample]) => sample?.group);
  const getTaskKey = (samples: T[]): unknown => {
    const first = samples[0] as T;
    return (groupsByLabel.get(first.group)?.length !== 1 && hashConversationTask(first)) || samples;
  };
  return [...groupBy(groups, getTaskKey).values()].flatMap((sameTask) =>
    sameTask.filter(({ length }) => length > 1).length > 1 ? sameTask : [sameTask.flat()],
  );
}
