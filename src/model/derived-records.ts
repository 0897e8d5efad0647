// A session as content-free records. Every field is built by name, so nothing recorded can pass by accident.
import { addCount, sumValues } from '../common/collections.js';
import { FLIGHT_LIMITS, FLIGHT_RECORD_SCHEMA_VERSION, FLIGHT_RECORDER_PROTOCOL_VERSION } from '../generated/facts.js';
import type {
  FlightRecord,
  Omissions,
  RecorderHealth,
  RecordOutcome,
  Snapshot,
  ToolSummary,
} from '../generated/types.js';
import { buildOmissions, isTruncated } from './omissions.js';
import type { ToolOutline } from './outline.js';
import { computeElapsedMs, getFinishKind, type Request, type Step } from './steps.js';

interface ToolList {
  tools: ToolSummary[];
  dropped: Partial<Omissions>;
}

const isNameWithinLimit = ({ name }: ToolOutline): boolean => name.length <= FLIGHT_LIMITS.nameCharacters;

function appendToolsWithinLimits(offered: ToolOutline[], existing: ToolList): ToolList {
  if (offered.length === 0) return existing;
  const fitting = offered.filter(isNameWithinLimit);
  const kept = fitting.slice(0, FLIGHT_LIMITS.tools - existing.tools.length);
  const { requestTools = 0, oversizedNames = 0, truncatedToolSchemas = 0 } = existing.dropped;
  return {
    tools: [...existing.tools, ...kept.map(({ name, parameterNodes }) => ({ name, parameterNodes }))],
    dropped: {
      requestTools: requestTools + offered.length - kept.length,
      oversizedNames: oversizedNames + offered.length - fitting.length,
      truncatedToolSchemas: truncatedToolSchemas + kept.filter(({ truncated }) => truncated).length,
    },
  };
}

/** What the connected MCP servers have listed, worked out once for all the requests that see it. */
class McpToolRegistry {
  private readonly byServer = new Map<string | undefined, ToolOutline[]>();
  /** The same, without the tools whose names are too long and the servers that then have none. */
  private readonly fittingByServer = new Map<string | undefined, ToolOutline[]>();
  private readonly names = new Map<string, number>();
  private total = 0;
  private oversized = 0;
  private current: ToolList | undefined;

  set(server: string | undefined, tools: ToolOutline[] = []): void {
    this.count(this.byServer.get(server) ?? [], -1);
    this.count(tools, 1);
    this.byServer.set(server, tools);
    const fitting = tools.filter(isNameWithinLimit);
    if (fitting.length > 0) this.fittingByServer.set(server, fitting);
    else this.fittingByServer.delete(server);
    this.current = undefined;
  }

  private count(tools: ToolOutline[], sign: 1 | -1): void {
    for (const tool of tools) {
      addCount(this.names, tool.name, sign);
      this.total += sign;
      if (!isNameWithinLimit(tool)) this.oversized += sign;
    }
  }

  /** Visits only the servers whose tools are within the limit. The rest are known by their counts. */
  private buildToolList(): ToolList {
    const first: ToolOutline[] = [];
    for (const tools of this.fittingByServer.values()) {
      if (first.push(...tools.slice(0, FLIGHT_LIMITS.tools - first.length)) === FLIGHT_LIMITS.tools) break;
    }
    const dropped = { requestTools: this.total - first.length, oversizedNames: this.oversized };
    return appendToolsWithinLimits(first, { tools: [], dropped });
  }

  listRequestTools({ calls = [] }: Request): ToolList {
    this.current ??= this.buildToolList();
    const others = [...new Set(calls.map(({ name = 'unknown' }) => name))].filter((name) => !this.names.get(name));
    return appendToolsWithinLimits(
      others.map((name) => ({ name, parameterNodes: 0, truncated: false })),
      this.current,
    );
  }
}

function deriveRecordOutcome(request: Request): RecordOutcome {
  const { outcome: kind, firstChunkMs, inputTokens, outputTokens } = request;
  if (kind === 'running') return { kind };
  const outcome: RecordOutcome = { kind };
  if (kind === 'finished') outcome.finish = { kind: getFinishKind(request) };
  else if (kind === 'threw') outcome.error = { kind: 'error' };
  else outcome.reason = 'stream-ended-without-finish';
  if (request.streamed && !request.orphan) outcome.firstChunkMs = firstChunkMs ?? 0;
  outcome.totalMs = Math.min(computeElapsedMs(request.start, request.lastTime) ?? 0, Number.MAX_SAFE_INTEGER);
  if (inputTokens === null || outputTokens === null) return outcome;
  outcome.usage = { inputTokens, outputTokens };
  for (const part of ['cacheReadTokens', 'cacheWriteTokens', 'reasoningTokens'] as const)
    if (request[part] !== null) outcome.usage[part] = request[part];
  return outcome;
}

function deriveRecord(request: Request, { tools, dropped }: ToolList): FlightRecord {
  const { id, sessionId, turn, step, attempt, start, provider, model, temperature, maxTokens } = request;
  const { outline: { byRole } = { byRole: {} }, systemCharacters = 0 } = request;
  return {
    schemaVersion: FLIGHT_RECORD_SCHEMA_VERSION,
    id,
    sessionId,
    turn,
    step,
    attempt,
    startedAt: start ?? 0,
    request: {
      provider: provider ?? 'unknown',
      model: model ?? 'unknown',
      ...(temperature !== null && { temperature }),
      ...(maxTokens !== null && { maxTokens }),
      messages: { total: sumValues(Object.values(byRole)), byRole, bySource: {}, byBlockType: {} },
      systemCharacters,
      tools,
    },
    outcome: deriveRecordOutcome(request),
    evidence: [
      { kind: 'derived', source: 'llm/stream' },
      { kind: 'inferred', source: 'agent/request' },
    ],
    omissions: buildOmissions((counter) => dropped[counter] ?? 0),
  };
}

/** One record for each request, oldest first. The recording must have been loaded with RECORDS_DETAIL. */
export function* iterateDerivedRecords({ steps }: { steps: Step[] }): Generator<FlightRecord> {
  const registry = new McpToolRegistry();
  for (const step of steps) {
    if (step.kind === 'mcp-listed') registry.set(step.name, step.tools);
    else if (step.kind === 'mcp-disconnected') registry.set(step.name, undefined);
    else if (step.kind === 'request') yield deriveRecord(step, registry.listRequestTools(step));
  }
}

/** The fields of a snapshot that holds all of these records and never held others. */
export function buildSnapshotFields(
  records: Iterable<Pick<FlightRecord, 'outcome' | 'omissions'>>,
): Omit<Snapshot, 'records'> {
  const health: RecorderHealth = {
    captured: 0,
    completed: 0,
    active: 0,
    retained: 0,
    evicted: 0,
    truncatedRecords: 0,
    correlationMisses: 0,
    correlationMissesByReason: {
      'missing-signal': 0,
      'missing-pending': 0,
      'agent-mismatch': 0,
      'session-mismatch': 0,
    },
    projectionFailures: 0,
    subscriberFailures: 0,
  };
  for (const { outcome, omissions } of records) {
    health.retained = ++health.captured;
    health[outcome.kind === 'running' ? 'active' : 'completed']++;
    if (isTruncated(omissions)) health.truncatedRecords++;
  }
  const info: Snapshot['info'] = {
    protocolVersion: FLIGHT_RECORDER_PROTOCOL_VERSION,
    recordSchemaVersion: FLIGHT_RECORD_SCHEMA_VERSION,
    capabilities: ['health', 'snapshot'],
  };
  return { info, revision: health.captured + health.completed, health };
}
