// Classifies the exception of a span that is marked as an error. Some frameworks use exceptions for control flow.

/** The exceptions with which LangGraph and Pydantic AI suspend a run, for example until a person approves a call. */
const INTERRUPT_TYPE = /^(?:[\w.]*\.)?(?:GraphInterrupt|NodeInterrupt|ApprovalRequired|CallDeferred)\b/;
/** LangGraph raises this exception to hand control to a parent graph. The call has completed. */
const HANDOFF_TYPE = /^(?:[\w.]*\.)?ParentCommand\b/;

/** Attributes whose value `error`, in any case, marks a span that may have no error status. */
export const STATUS_KEYS = ['gen_ai.tool.status', 'langfuse.observation.level', 'genkit:state'];

export type SpanError = 'failure' | 'interrupt' | undefined;

export const classifyException = (type: string): SpanError =>
  INTERRUPT_TYPE.test(type) ? 'interrupt' : HANDOFF_TYPE.test(type) ? undefined : 'failure';
