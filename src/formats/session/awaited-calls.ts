import { getFinishKind, type Request } from '../../model/steps.js';
import type { EventSummary } from './event-summary.js';
import { OpenRequests } from './request-pairing.js';

/**
 * Tracks the requests that finished with tool calls which have not been recorded yet, until the next request starts.
 * Adapters write a response's tool calls before its completion, but manual instrumentation often writes them after.
 */
export class AwaitedCalls {
  private callers: OpenRequests | undefined;

  onRequestStarted(): void {
    this.callers = undefined;
  }

  onRequestCompleted(request: Request, completion: EventSummary): void {
    if (request.calls || getFinishKind(request) !== 'tool-calls') return;
    this.callers ??= new OpenRequests();
    this.callers.open(request, completion);
  }

  findCaller(call: EventSummary): Request | undefined {
    const { callers } = this;
    return callers?.findMatch(call) ?? (callers?.all.size === 1 ? [...callers.all][0] : undefined);
  }
}
