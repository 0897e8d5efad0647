// Per-model, per-tool, per-server, per-store and per-agent metrics of a run.
import { addNullable, createKeyInterner, getOrInsert, groupBy, sumValues } from '../common/collections.js';
import type { Model } from '../model/recording.js';
import {
  type AgentRun,
  hasFailed,
  type InstantStep,
  isUnanswered,
  type Request,
  type Retrieval,
  type Step,
  type ToolCall,
} from '../model/steps.js';
import { computePercentiles, type Latency, Tally, type Totals } from './totals.js';

export interface Activity {
  name: string | null;
  count: number;
  failed: number;
  unanswered: number;
  totalMs: number | null;
  medianMs: number | null;
}

export interface Breakdowns {
  models: ({ model: string | null; provider: string | null; latency: Latency } & Totals)[];
  tools: (Activity & { server: string | null })[];
  servers: {
    name: string | null;
    transport: string | null;
    tools: number | null;
    calls: number;
    failed: number;
    connected: boolean | null;
  }[];
  retrieval: (Activity & { chunks: number | null; empty: number })[];
  agents: (Activity & { steps: number | null; handoffs: number | null; lastOutcome: string | null })[];
}

type NonRequestStep = Exclude<Step, Request>;

class ActivityTally {
  private readonly durations: number[] = [];
  count = 0;
  failed = 0;
  private unanswered = 0;

  constructor(private readonly name: string | undefined) {}

  add(step: ToolCall | Retrieval | AgentRun): void {
    if (step.durationMs !== null) this.durations.push(step.durationMs);
    if (!step.orphan) this.count++;
    if (hasFailed(step)) this.failed++;
    if (isUnanswered(step)) this.unanswered++;
  }

  getActivity(): Activity {
    const { name = null, count, failed, unanswered, durations } = this;
    const totalMs = durations.length > 0 ? sumValues(durations) : null;
    return { name, count, failed, unanswered, totalMs, medianMs: computePercentiles(durations).median };
  }
}

/** Accumulates the runs of a file incrementally. Retains only MCP server steps. */
export class BreakdownTally {
  private readonly getCompositeKey = createKeyInterner();
  private readonly models = new Map<object, Pick<Request, 'model' | 'provider'> & { tally: Tally }>();
  private readonly tools = new Map<object, { server: string | null; tally: ActivityTally }>();
  private readonly serverCalls = new Map<string | undefined, ActivityTally>();
  private readonly serverSteps: InstantStep[] = [];
  private readonly stores = new Map<
    string | undefined,
    { tally: ActivityTally; chunks: number | null; empty: number }
  >();
  private readonly agents = new Map<
    string | undefined,
    { tally: ActivityTally; steps: number; handoffs: number; lastOutcome: string | null }
  >();

  add({ steps, requests }: Model): void {
    for (const request of requests) {
      const { provider, model } = request;
      const createEntry = () => ({ model, provider, tally: new Tally() });
      getOrInsert(this.models, this.getCompositeKey(provider, model), createEntry).tally.addRequest(request);
    }
    for (const step of steps) if (step.kind !== 'request') this.addStep(step);
  }

  /** `unsupportedStepKinds` are the step kinds that the file cannot record; their counts are null. */
  getBreakdowns(unsupportedStepKinds: Step['kind'][] = []): Breakdowns {
    return {
      models: [...this.models.values()]
        .map(({ model, provider, tally }) => ({ model, provider, ...tally.totals, latency: tally.computeLatency() }))
        .sort((a, b) => b.requests - a.requests),
      tools: [...this.tools.values()]
        .map(({ server, tally }) => ({ ...tally.getActivity(), server }))
        .sort((a, b) => b.failed + b.unanswered - a.failed - a.unanswered || b.count - a.count),
      servers: this.listServers(),
      retrieval: [...this.stores.values()].map(({ tally, ...metrics }) => ({ ...tally.getActivity(), ...metrics })),
      agents: [...this.agents.values()].map(({ tally, steps, handoffs, lastOutcome }) => ({
        ...tally.getActivity(),
        steps: unsupportedStepKinds.includes('agent-step') ? null : steps,
        handoffs: unsupportedStepKinds.includes('handoff') ? null : handoffs,
        lastOutcome,
      })),
    };
  }

  private addStep(step: NonRequestStep): void {
    const { name } = step;
    if (step.kind === 'tool') {
      const { server } = step;
      const createEntry = () => ({ server: server ?? null, tally: new ActivityTally(name) });
      getOrInsert(this.tools, this.getCompositeKey(server, name), createEntry).tally.add(step);
      if (server !== undefined) getOrInsert(this.serverCalls, server, () => new ActivityTally(server)).add(step);
    } else if (step.kind === 'retrieval') {
      const store = getOrInsert(this.stores, name, () => ({ tally: new ActivityTally(name), chunks: null, empty: 0 }));
      store.tally.add(step);
      store.chunks = addNullable(store.chunks, step.chunks);
      if (step.chunks === 0) store.empty++;
    } else if (step.kind === 'agent' || step.kind === 'agent-step' || step.kind === 'handoff') this.addToAgent(step);
    else if (step.kind.startsWith('mcp-')) this.serverSteps.push(step);
  }

  private addToAgent(step: AgentRun | InstantStep): void {
    const createEntry = () => ({ tally: new ActivityTally(step.name), steps: 0, handoffs: 0, lastOutcome: null });
    const agent = getOrInsert(this.agents, step.name, createEntry);
    if (step.kind === 'agent') {
      agent.tally.add(step);
      agent.lastOutcome = step.outcome ?? null;
    } else agent[step.kind === 'handoff' ? 'handoffs' : 'steps']++;
  }

  private listServers(): Breakdowns['servers'] {
    const instants = groupBy(this.serverSteps, ({ name }) => name);
    return [...new Set([...instants.keys(), ...this.serverCalls.keys()])].map((name) => {
      const serverEvents = instants.get(name) ?? [];
      const { count = 0, failed = 0 } = this.serverCalls.get(name) ?? {};
      const state = serverEvents.findLast(({ kind }) => kind !== 'mcp-listed');
      return {
        name: name ?? null,
        transport: serverEvents.findLast(({ target }) => target)?.target ?? null,
        tools: serverEvents.findLast(({ tools }) => tools)?.tools?.length ?? null,
        calls: count,
        failed,
        connected: state ? state.kind === 'mcp-connected' : null,
      };
    });
  }
}
