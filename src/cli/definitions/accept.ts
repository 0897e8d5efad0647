import { defineCommand } from '../define-command.js';

export const acceptCommand = defineCommand({
  name: 'accept',
  description: 'make current runs the baselines, where they changed',
  load: () => import('../commands/accept.js'),
  showsCost: true,
  arguments: {
    '<current>': 'the runs to accept: a file or a directory',
    '<golden>': 'the directory of baselines, which need not exist yet, or one baseline',
  },
  options: {
    add: { flags: '--add', description: 'keep the baselines, and add the runs as more samples' },
    replace: { flags: '--replace', description: "let fewer runs replace a changed scenario's baselines" },
    prune: { flags: '--prune', description: 'remove the scenarios that have no current run' },
    failOn: {
      flags: '--fail-on <level>',
      description: 'the gate that you diff with; under any, new wording is a change too',
      choices: ['any', 'breaking', 'significant'],
    },
    dryRun: { flags: '--dry-run', description: 'say what would change, and write nothing' },
  },
  formats: [],
  examples: ['current/ golden/', 'current/ golden/ --add', 'current/ golden/ --prune --dry-run'],
});
