import { defineCommand } from '../define-command.js';
import { SESSION_OPTION } from '../options.js';

export const viewCommand = defineCommand({
  name: 'view',
  description: 'open a run, a diff or a directory of runs as a page in the browser',
  load: () => import('../commands/view.js'),
  showsCost: true,
  arguments: {
    '<file>': 'a session, records or a trace, or a directory of them; - for standard input',
    '[after]': 'a run or a directory to compare with it',
  },
  options: {
    session: SESSION_OPTION,
  },
  examples: ['bug-123.flight', 'golden.flight current.flight', 'recordings/', 'bug-123.flight -o bug-123.html'],
});
