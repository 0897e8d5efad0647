import { FAIL_ON_LEVELS } from '../../generated/facts.js';
import { defineCommand } from '../define-command.js';
import { collectRepeatedOption } from '../options.js';

export const diffCommand = defineCommand({
  name: 'diff',
  description: 'show what an agent did differently',
  load: () => import('../commands/diff.js'),
  showsCost: true,
  arguments: {
    '<before>': 'the baseline: a file or a directory',
    '[after]': 'the run to compare with it; optional with --requests',
  },
  options: {
    failOn: {
      flags: '--fail-on <level>',
      description: 'which changes exit 1, by default any; a failed budget always does',
      choices: FAIL_ON_LEVELS,
    },
    ignore: {
      flags: '--ignore <what>',
      description: 'a kind of change, or tool:path with * wildcards',
      parse: collectRepeatedOption,
    },
    optional: {
      flags: '--optional <tool>',
      description: 'let the calls of this tool differ, unless they newly fail',
      parse: collectRepeatedOption,
    },
    unordered: { flags: '--unordered', description: 'accept tool calls in any order' },
    budget: {
      flags: '--budget <metric=limit>',
      description: "cap each run's cost, tokens, duration or requests, by a rise in percent or a ceiling",
      parse: collectRepeatedOption,
    },
    requests: { flags: '--requests <a,b>', description: 'compare only these two requests' },
    all: { flags: '--all', description: 'list every change, with whole values' },
  },
  formats: ['markdown', 'github', 'junit', 'html'],
  examples: [
    'golden.flight current.flight',
    'golden/ current/ --fail-on breaking --budget cost=20%',
    'a.flight b.flight --ignore response --ignore "*:requestId"',
    'snapshot.json --requests 2,3',
  ],
});
