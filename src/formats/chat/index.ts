// Chat documents: a list of messages or an object with `messages`, alone, one a line or in an array.
import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';
import { isObject } from '../../common/collections.js';
import { listFieldTexts } from '../../model/attributes.js';
import { createFileModel } from '../../model/file-model.js';
import type { LoadProfile } from '../../model/load-profile.js';
import type { Model } from '../../model/recording.js';
import { isFatalProblem, listSchemaProblems } from '../../problems/schema.js';
import type { BatchBuilder, Collector, Format, ProblemReporter } from '../format.js';
import { buildChatRun } from './build.js';
import { createChatContentSource } from './content.js';
import { parseConversation } from './conversation.js';
import { type ConversationSummary, readConversationFields, summarizeConversation } from './summary.js';

const CONVERSATIONS = 'conversations';

const isChatMessage = (value: unknown): boolean =>
  isObject(value) && 'role' in value && ('content' in value || 'tool_calls' in value || 'parts' in value);

function isConversation(value: unknown): boolean {
  if (Array.isArray(value)) return isChatMessage(value[0]);
  const messages = isObject(value) && !('exportedAt' in value) && value.messages;
  return Array.isArray(messages) && (messages.length === 0 || messages.some(isChatMessage));
}

interface ChatBatch {
  /** The deflated JSON of the conversations' summaries, which are kept until the file ends. */
  packedSummaries: Uint8Array | undefined;
  labels: string[];
  hasResponse: boolean;
}

function createChatBatchBuilder(profile: LoadProfile, report: ProblemReporter): BatchBuilder<ChatBatch> {
  const summaryTexts: string[] = [];
  const batch: ChatBatch = { packedSummaries: undefined, labels: [], hasResponse: false };
  return {
    add(item, index) {
      const problems = listSchemaProblems('chat', item);
      for (const problem of problems) report(problem, index);
      if (problems.some(isFatalProblem)) return undefined;
      batch.hasResponse ||= parseConversation(item as object).responseIndexes.length > 0;
      batch.labels.push(...listFieldTexts([readConversationFields(item, profile)]));
      if (profile.steps || profile.conversionSteps)
        summaryTexts.push(JSON.stringify(summarizeConversation(item as object, index, profile)));
      return '';
    },
    finish() {
      // The copy releases the unused part of zlib's output buffer.
      if (summaryTexts.length > 0)
        batch.packedSummaries = new Uint8Array(
          deflateRawSync(summaryTexts.join('\n'), { level: constants.Z_BEST_SPEED }),
        );
      return batch;
    },
  };
}

class ChatCollector implements Collector<ChatBatch> {
  readonly batches: (ChatBatch & { firstIndex: number })[] = [];

  constructor(readonly profile: LoadProfile) {}

  append(batch: ChatBatch, firstIndex: number): void {
    this.batches.push({ ...batch, firstIndex });
  }

  /** Releases each batch at its first run. */
  *iterateRunModels(): Generator<Model> {
    const counter = { next: 0 };
    for (const batch of this.batches) {
      const { packedSummaries, firstIndex } = batch;
      batch.packedSummaries = undefined;
      for (const text of packedSummaries ? inflateRawSync(packedSummaries).toString().split('\n') : []) {
        const summary = JSON.parse(text) as ConversationSummary;
        yield buildChatRun(summary, firstIndex + summary.index, counter);
      }
    }
  }
}

export const chatFormat: Format<ChatBatch, ChatCollector> = {
  name: 'chat',
  description: 'a chat document',
  convertsToSession: true,
  hasContent: true,
  lists: [CONVERSATIONS],
  containers: [],
  marker: 'messages',
  createBatchBuilder: createChatBatchBuilder,
  createCollector: ({ profile }) => new ChatCollector(profile),
  matchesRootItem: isConversation,
  keepsRootArray: isChatMessage,
  startsSequence: isConversation,
  matchesDocument: ({ head }) => isConversation(head) || isChatMessage(head),

  *build(document) {
    const { head, complete, problems } = document;
    const { collector, count, validCount } = document.use(CONVERSATIONS);
    if (!isConversation(head) && isChatMessage(head)) {
      const message = 'expected a list of messages, found a message on its own; put the messages in one JSON array';
      problems.report({ code: 'unknown-document', path: '', message });
    } else if (complete && count === validCount && !collector.batches.some(({ hasResponse }) => hasResponse)) {
      const message = 'expected a message with the role "assistant", found none; save the responses with the prompts';
      problems.report({ code: 'no-model-call', path: '', message });
    }
    const labels = collector.batches.flatMap((batch) => batch.labels);
    const model = createFileModel({ runs: collector.iterateRunModels(), labels, otherSpans: 0 }, collector.profile);
    return { model, content: createChatContentSource(CONVERSATIONS) };
  },
};
