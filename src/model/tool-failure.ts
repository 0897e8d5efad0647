// Detects a tool result that reports a failure, although the call itself returned normally.
import { isObject } from '../common/collections.js';

const FAILURE_KEY = /"(?:error|isError|is_error|success|ok)"/;

const isEmptyValue = (value: unknown): boolean =>
  !value || (typeof value === 'object' && Object.keys(value).length === 0);

/** `output` is the result, or its JSON text. */
export function isFailureResult(output: unknown): boolean {
  if (typeof output === 'string') {
    if (!/^\s*\{/.test(output) || !FAILURE_KEY.test(output)) return false;
    try {
      return isFailureResult(JSON.parse(output));
    } catch {
      return false;
    }
  }
  if (!isObject(output)) return false;
  const { isError, is_error, error, success, ok } = output;
  return isError === true || is_error === true || success === false || ok === false || !isEmptyValue(error);
}
