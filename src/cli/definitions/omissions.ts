import { defineCommand } from '../define-command.js';
import { PATHS_HELP, parseNonNegativeInteger } from '../options.js';

export const omissionsCommand = defineCommand({
  name: 'omissions',
  description: 'show what the limits dropped from each record',
  load: () => import('../commands/omissions.js'),
  arguments: { '<paths...>': PATHS_HELP },
  options: {
    all: { flags: '--all', description: 'list every record' },
    maxTruncated: {
      flags: '--max-truncated <count>',
      description: 'exit 1 if more records than this are truncated',
      parse: parseNonNegativeInteger,
    },
  },
  formats: [],
  examples: ['snapshot.json', '"logs/*.jsonl" --max-truncated 0'],
});
