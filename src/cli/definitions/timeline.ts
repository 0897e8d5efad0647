import { InvalidArgumentError } from 'commander';
import { defineCommand } from '../define-command.js';
import { FILE_HELP, parseDurationOption, parseNonNegativeInteger, SESSION_OPTION } from '../options.js';
import { STEP_FILTER_OPTIONS } from '../step-filters.js';

function parseReplaySpeed(text: string): number {
  const value = Number(text.replace(/x$/, ''));
  if (!(value > 0))
    throw new InvalidArgumentError('Expected a speed such as 2 or 0.5. If that is the file, name it before --replay.');
  return value;
}

export const timelineCommand = defineCommand({
  name: 'timeline',
  description: 'show a run step by step, and search it',
  load: () => import('../commands/timeline.js'),
  arguments: { '<file>': FILE_HELP },
  options: {
    full: { flags: '--full', description: 'show whole texts and payloads' },
    tokens: { flags: '--tokens', description: 'give each token a line' },
    replay: {
      flags: '--replay [speed]',
      description: 'play the run at its recorded pace, or this many times as fast',
      parse: parseReplaySpeed,
    },
    session: { ...SESSION_OPTION, group: 'Filters:' },
    ...STEP_FILTER_OPTIONS,
    since: {
      flags: '--since <offset>',
      description: 'steps from this offset on, such as 1.5s',
      parse: parseDurationOption,
      group: 'Filters:',
    },
    until: {
      flags: '--until <offset>',
      description: 'steps up to this offset',
      parse: parseDurationOption,
      group: 'Filters:',
    },
    grep: {
      flags: '--grep <text>',
      description: 'steps that contain this text, in any letter case',
      group: 'Filters:',
    },
    context: {
      flags: '-C, --context <lines>',
      description: 'also show this many steps around each match',
      parse: parseNonNegativeInteger,
      group: 'Filters:',
    },
  },
  formats: [],
  examples: [
    'bug-123.flight',
    'bug-123.flight --grep refund -C 1',
    'bug-123.flight --type tool --failed --full',
    'bug-123.flight --tokens --replay 2',
  ],
});
