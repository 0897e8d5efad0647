import { defineCommand } from '../define-command.js';
import { collectRepeatedOption, FILE_HELP } from '../options.js';

export const redactCommand = defineCommand({
  name: 'redact',
  description: 'write a copy that is safe to share',
  load: () => import('../commands/redact.js'),
  arguments: { '<file...>': `${FILE_HELP}; with --check, any number of paths` },
  options: {
    keep: {
      flags: '--keep <what>',
      description:
        'keep a tool:path, or errors, stacks, system-prompt, prompts, responses, tool-inputs, tool-outputs, tool-definitions, retrieval, agents, labels or metadata',
      parse: collectRepeatedOption,
    },
    secretsOnly: { flags: '--secrets-only', description: 'keep the text, and mask only credentials' },
    pattern: {
      flags: '--pattern <regex>',
      description: 'mask this too; write /regex/i to ignore case',
      parse: collectRepeatedOption,
    },
    session: { flags: '--session <id>', description: 'this run of a trace: its number, or the start of its id' },
    check: { flags: '--check', description: 'write nothing; list credentials and exit 1 if there are any' },
  },
  formats: [],
  examples: [
    'bug-123.flight -o shareable.flight',
    'bug-123.flight --keep errors --keep "issue_refund:chargeId"',
    'bug-123.flight --secrets-only --pattern "acct_\\w+"',
    '--check recordings/',
  ],
});
