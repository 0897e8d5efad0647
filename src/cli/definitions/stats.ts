import { InvalidArgumentError } from 'commander';
import { parseTime } from '../../analysis/stats/calendar.js';
import { DIMENSIONS, type Dimension, findAttributeKey, SORT_KEYS } from '../../analysis/stats/options.js';
import { defineCommand } from '../define-command.js';
import { collectRepeatedOption, createChoiceListParser, PATHS_HELP, parseNonNegativeInteger } from '../options.js';

const createTimeParser =
  (end: 'first' | 'last') =>
  (text: string): number => {
    const span = parseTime(text);
    if (!span)
      throw new InvalidArgumentError('Expected a date such as 2026-10-01, or a time such as 2026-10-01T14:30Z.');
    return span[end];
  };

export const statsCommand = defineCommand({
  name: 'stats',
  description: 'total tokens, cost, time and failures over many runs',
  load: () => import('../commands/stats.js'),
  showsCost: true,
  arguments: { '<paths...>': PATHS_HELP },
  options: {
    by: {
      flags: '--by <dimensions>',
      description: `one or two of ${DIMENSIONS.join(', ')}, attribute:<key> (default: model)`,
      parse: createChoiceListParser<Dimension>(DIMENSIONS, (word) =>
        findAttributeKey(word) ? (word as Dimension) : undefined,
      ),
    },
    sort: { flags: '--sort <figure>', description: 'order the groups by this', choices: SORT_KEYS },
    top: {
      flags: '--top <count>',
      description: 'only this many groups (text shows 30, or every day or week)',
      parse: parseNonNegativeInteger,
    },
    since: {
      flags: '--since <date>',
      description: 'only requests in <paths> from this date or time (UTC)',
      parse: createTimeParser('first'),
    },
    until: {
      flags: '--until <date>',
      description: 'only requests in <paths> up to and including it',
      parse: createTimeParser('last'),
    },
    against: {
      flags: '--against <paths...>',
      description: 'explain the change in cost from these earlier runs',
      parse: collectRepeatedOption,
    },
    againstSince: {
      flags: '--against-since <date>',
      description: 'as --since, for the earlier runs; without --against, they are those in <paths>',
      parse: createTimeParser('first'),
    },
    againstUntil: {
      flags: '--against-until <date>',
      description: 'as --until, for the earlier runs',
      parse: createTimeParser('last'),
    },
  },
  formats: ['csv', 'markdown', 'html'],
  examples: [
    'recordings/',
    'recordings/ --by day,model',
    'recordings/ --by tool --sort failures --top 5',
    'this-week/ --against last-week/',
    'recordings/ --since 2026-10-12 --against-since 2026-10-05',
    'recordings/ --prices prices.json --format csv',
    'recordings/ --format html -o runs.html',
  ],
});
