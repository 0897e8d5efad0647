import { defineCommand } from '../define-command.js';

export const replayCommand = defineCommand({
  name: 'replay',
  description: 'run a program against recorded responses; its tools really run',
  load: () => import('../commands/replay.js'),
  usage: '<recordings...> [options] -- <command...>',
  recordingOutput: 'also record this run, to a file or a directory/',
  arguments: { '<recordings...>': 'files, directories or quoted globs, followed by -- and the program' },
  options: {
    onMismatch: {
      flags: '--on-mismatch <action>',
      description: 'at a request that is not in the recordings, fail or continue with the provider',
      choices: ['fail', 'live'],
      default: 'fail',
    },
  },
  examples: ['refund.flight -- node agent.js', 'bug-123.flight --on-mismatch live -o fixed.flight -- node agent.js'],
});
