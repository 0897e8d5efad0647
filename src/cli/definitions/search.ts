import { defineCommand } from '../define-command.js';
import { PATHS_HELP } from '../options.js';
import { STEP_FILTER_OPTIONS } from '../step-filters.js';

export const searchCommand = defineCommand({
  name: 'search',
  description: 'find text in many runs',
  load: () => import('../commands/search.js'),
  arguments: { '<text>': 'the text to find, in any letter case', '<paths...>': PATHS_HELP },
  options: {
    regex: { flags: '-E, --regex', description: 'the text is a JavaScript regular expression' },
    runs: { flags: '-l, --runs', description: 'list only the runs that match' },
    ...STEP_FILTER_OPTIONS,
  },
  formats: [],
  examples: [
    'A-20417 recordings/',
    'timeout week.otlp.jsonl --failed --runs',
    "-E 'refund.*[0-9]{4}' recordings/ --type tool",
  ],
});
