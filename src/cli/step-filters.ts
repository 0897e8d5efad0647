// The options that select steps, in `timeline` and `search`.
import { ENTRY_TYPES } from '../analysis/timeline/types.js';
import { findEntryType } from './entry-type.js';
import { collectRepeatedOption, createChoiceListParser } from './options.js';

export const STEP_FILTER_OPTIONS = {
  type: {
    flags: '--type <types>',
    description: `any of ${ENTRY_TYPES.join(', ')}`,
    parse: createChoiceListParser(ENTRY_TYPES, findEntryType),
    group: 'Filters:',
  },
  tool: { flags: '--tool <name>', description: 'calls of this tool', parse: collectRepeatedOption, group: 'Filters:' },
  failed: { flags: '--failed', description: 'steps that went wrong', group: 'Filters:' },
} as const;
