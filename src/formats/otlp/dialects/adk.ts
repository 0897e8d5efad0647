// Google's Agent Development Kit. A request's content is on the `call_llm` span, which encloses the model client's span.
import type { Dialect } from './dialect.js';

export const adk: Dialect = {
  getRole: (span) =>
    span.raw.name === 'call_llm' && span.get(['gcp.vertex.agent.llm_request', 'gen_ai.operation.name']) !== undefined
      ? 'request'
      : undefined,
  keys: { conversation: ['gcp.vertex.agent.session_id'] },
};
