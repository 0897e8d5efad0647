// Laminar, which Browser Use is instrumented with. Its requests have the GenAI attributes, but no operation name.
import { isObject } from '../../../common/collections.js';
import { parseIfJson } from '../../../json/embedded.js';
import type { Dialect, SpanRole } from './dialect.js';

const ROLES_BY_SPAN_TYPE = new Map<string | undefined, SpanRole>([
  ['LLM', 'request'],
  ['TOOL', 'tool'],
]);

export const laminar: Dialect = {
  getRole: (span) => ROLES_BY_SPAN_TYPE.get(span.getText('lmnr.span.type')),
  keys: {
    output: ['lmnr.span.output'],
    conversation: ['lmnr.association.properties.session_id'],
  },
  read: {
    // Browser Use records the arguments as { action, params }.
    input(span) {
      const input = parseIfJson(span.get('lmnr.span.input'));
      return isObject(input) && input.action === span.raw.name ? input.params : input;
    },
  },
};
