import { defineCommand } from '../define-command.js';

export const recordCommand = defineCommand({
  name: 'record',
  description: 'run a program, and record its requests to models',
  load: () => import('../commands/record.js'),
  usage: '-o <path> [options] -- <command...>',
  recordingOutput: 'the recording to write, or a directory/ for recordings',
  arguments: { '<command...>': 'the program and its arguments' },
  options: {
    label: { flags: '--label <name>', description: "the name of the run's scenario, by which diff pairs runs" },
    otlp: { flags: '--otlp', description: "also record the program's OpenTelemetry traces, sent over OTLP/HTTP" },
  },
  examples: ['-o refund.flight -- node agent.js', '-o current/ --label refund -- python agent.py'],
});
