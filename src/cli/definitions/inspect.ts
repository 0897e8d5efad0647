import { defineCommand } from '../define-command.js';
import { PATHS_HELP, parseDurationOption, parseNonNegativeInteger, SESSION_OPTION } from '../options.js';

export const inspectCommand = defineCommand({
  name: 'inspect',
  description: 'show what happened in one run or many, and what went wrong and why',
  load: () => import('../commands/inspect.js'),
  showsCost: true,
  arguments: { '<paths...>': PATHS_HELP },
  options: {
    request: {
      flags: '--request <which>',
      description: 'show one request: a number, the start of an id, or "latest"',
    },
    history: { flags: '--history', description: 'with --request, show the whole prompt and not only what is new' },
    all: { flags: '--all', description: 'list every failure, insight, request, tool and agent' },
    failed: { flags: '--failed', description: 'requests that threw or never finished', group: 'Filters:' },
    slow: {
      flags: '--slow',
      description: 'requests with a first chunk of 1s or a total of 2s, or more',
      group: 'Filters:',
    },
    slowFirstChunk: {
      flags: '--slow-first-chunk <time>',
      description: 'slow from this first chunk on',
      parse: parseDurationOption,
      group: 'Filters:',
    },
    slowTotal: {
      flags: '--slow-total <time>',
      description: 'slow from this total on',
      parse: parseDurationOption,
      group: 'Filters:',
    },
    truncated: {
      flags: '--truncated',
      description: 'answers cut at the token limit, and records with omissions',
      group: 'Filters:',
    },
    model: { flags: '--model <name>', description: 'requests to this model', group: 'Filters:' },
    provider: { flags: '--provider <name>', description: 'requests to this provider', group: 'Filters:' },
    session: { ...SESSION_OPTION, group: 'Filters:' },
    turn: {
      flags: '--turn <number>',
      description: 'requests of this turn',
      parse: parseNonNegativeInteger,
      group: 'Filters:',
    },
    limit: {
      flags: '--limit <count>',
      description: 'only this many of the latest',
      parse: parseNonNegativeInteger,
      group: 'Filters:',
    },
  },
  formats: ['html'],
  examples: [
    'bug-123.flight',
    'bug-123.flight --request 2',
    'runs/',
    'snapshot.json --failed --limit 5',
    'run.flight.gz --slow-total 10s --json',
    'bug-123.flight --format html -o run.html',
  ],
});
