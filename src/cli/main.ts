import { reportFailure } from './failure.js';
import { createProgram } from './program.js';

async function main(): Promise<void> {
  await createProgram(process.argv[2]).parseAsync();
}

main().catch(reportFailure);
