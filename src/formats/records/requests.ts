import { hashJsonValue } from '../../common/hash.js';
import type { FlightRecord } from '../../generated/types.js';
import type { LoadProfile } from '../../model/load-profile.js';
import { buildOmissions, isTruncated } from '../../model/omissions.js';
import { clearStepTimes, createRequestStep, type Request } from '../../model/steps.js';

export function convertRecordToRequest(record: FlightRecord, index: number, profile: LoadProfile): Request {
  const { outcome, omissions } = record;
  const { usage } = outcome;
  // A record requires a start time, so 0 stands for an unknown one.
  const request = createRequestStep(index, record.id, record.sessionId, record.startedAt || null);
  request.provider = record.request.provider;
  request.model = record.request.model;
  request.temperature = record.request.temperature ?? null;
  request.maxTokens = record.request.maxTokens ?? null;
  request.turn = record.turn;
  request.step = record.step;
  request.attempt = record.attempt;
  request.outcome = outcome.kind;
  const reasons = {
    finished: outcome.finish?.kind,
    threw: outcome.error?.kind,
    incomplete: outcome.reason,
    running: null,
  };
  request.reason = reasons[outcome.kind] ?? null;
  request.firstChunkMs = outcome.firstChunkMs ?? null;
  request.durationMs = outcome.totalMs ?? null;
  request.lastTime = request.start && request.start + (outcome.totalMs ?? 0);
  if (request.start === null) clearStepTimes(request);
  if (usage) {
    request.inputTokens = usage.inputTokens;
    request.outputTokens = usage.outputTokens;
    request.reasoningTokens = usage.reasoningTokens ?? null;
    request.cacheReadTokens = usage.cacheReadTokens ?? null;
    request.cacheWriteTokens = usage.cacheWriteTokens ?? null;
    request.totalTokens =
      usage.inputTokens + (usage.cacheReadTokens ?? 0) + (usage.cacheWriteTokens ?? 0) + usage.outputTokens;
  }
  if (isTruncated(omissions)) request.omissions = buildOmissions((counter) => omissions[counter]);
  if (profile.offeredTools) request.offeredTools = record.request.tools.map(({ name }) => name);
  if (profile.hashes) request.hash = hashJsonValue([record.request, record.promptAssembly, omissions]);
  return request;
}
