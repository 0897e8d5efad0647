import type { Request, ToolCall } from '../../model/steps.js';
import type { CheckFailure } from './result.js';

export interface RuleViolation {
  code: CheckFailure['code'];
  text: string;
  /** Undefined if no single step causes the violation. */
  step?: ToolCall | Request;
}

export const createUndecidableViolation = (reason: string, step?: RuleViolation['step']): RuleViolation => ({
  code: 'cannot-tell',
  text: `cannot tell: ${reason}`,
  step,
});
