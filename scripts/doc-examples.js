// Runs the examples in a page of the manual. The docs script writes the results, and a test compares them.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';

export const PAGES = [
  'README.md',
  ...readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

/** A fenced block: its language, the file that it stands for if it names one, and its text. */
export const BLOCK = /^```(\w+)(?: (\S+))?\n(.*?)^```$/gms;

/** Calls `use` with a shell in a new project that has the fixtures, and this package installed. */
export function runInSampleProject(use) {
  const directory = mkdtempSync(join(tmpdir(), 'flight-docs-'));
  const bin = join(directory, 'node_modules/.bin');
  const PATH = [bin, dirname(process.execPath), process.env.PATH].join(delimiter);
  const runShell = (command, env) =>
    spawnSync('sh', ['-c', `exec 2>&1; ${command}`], { cwd: directory, encoding: 'utf8', env: { PATH, ...env } });
  try {
    cpSync('fixtures', join(directory, 'fixtures'), { recursive: true });
    mkdirSync(bin, { recursive: true });
    symlinkSync(resolve('.'), join(directory, 'node_modules/dotflight'));
    symlinkSync(resolve('bin/flight.js'), join(bin, 'flight'));
    return use(runShell, directory);
  } finally {
    rmSync(directory, { recursive: true });
  }
}

/** The page, with what each `$` command in its console blocks prints today. */
export function updateExampleOutput(page) {
  return runInSampleProject((runShell, directory) =>
    page.replace(BLOCK, (block, language, file, text) => {
      if (file) writeFileSync(join(directory, file), text);
      if (language !== 'console') return block;
      const commands = text.split('\n').filter((line) => line.startsWith('$ '));
      return `\`\`\`console\n${commands.map((line) => `${line}\n${runShell(line.slice(2)).stdout.replaceAll('\r\n', '\n')}`).join('')}\`\`\``;
    }),
  );
}
