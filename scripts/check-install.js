// Installs the package outside the checkout, from a tarball and from a git URL, and uses it there.
import { deepEqual, equal, match } from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

const SAMPLE = resolve('fixtures/bug-123.flight');
const NODE_VERSIONS = ['20.18', '22', '24'];
const CONSUMER = `import { diffFiles, FLIGHT_LIMITS, loadFile, type Problem, summarizeFile } from 'dotflight';
import schema from 'dotflight/schemas/record.schema.json' with { type: 'json' };

const path = ${JSON.stringify(SAMPLE)};
const problems: Problem[] = (await loadFile(path)).problems;
const requests: number = (await summarizeFile(path)).totals.requests;
// @ts-expect-error The declarations must not have decayed to any.
const changed: string = (await diffFiles(path, path)).changed;
console.log(problems.length, requests, changed, FLIGHT_LIMITS.tools, schema.type);
`;
const CONSUMER_OUTPUT = '0 4 false 128 object\n';

const scratch = mkdtempSync(join(tmpdir(), 'flight-install-'));
const runProgram = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });

function createDirectory(name) {
  mkdirSync(join(scratch, name));
  return join(scratch, name);
}

/** npm can exit 0 on a broken install, so only running the binary shows that it worked. */
function checkBinary(binary) {
  match(runProgram(scratch, binary, 'inspect', SAMPLE), /3 failures/);
}

/** Records, accepts, replays and gates the installed example against its mock. `flight` is the command's words. */
function checkRecordAndReplay(packageDirectory, flight) {
  const agent = mkdtempSync(join(scratch, 'agent-'));
  cpSync(join(packageDirectory, 'examples/agent'), agent, { recursive: true });
  mkdirSync(join(agent, 'node_modules'));
  symlinkSync(resolve('node_modules/openai'), join(agent, 'node_modules/openai'));
  const runFlight = (...args) => runProgram(agent, process.execPath, 'mock.js', ...flight, ...args);
  const command = ['--', process.execPath, 'agent.js'];
  match(runFlight('record', '-o', 'first/refund.flight', ...command), /^Refunded/);
  runFlight('accept', 'first/', 'golden/');
  match(runFlight('replay', 'golden/', ...command), /^Refunded/);
  runFlight('record', '-o', 'second/refund.flight', ...command);
  runFlight('diff', 'golden/', 'second/', '--fail-on', 'breaking');
}

/** The tarball holds code that this Node compiled, which must do no harm under any other. */
function checkOtherNodeVersions(app) {
  if (spawnSync('micromamba', ['--version']).error) {
    console.log(`Skipped Node ${NODE_VERSIONS.join(', ')}: micromamba is not installed.`);
    return;
  }
  for (const version of NODE_VERSIONS) {
    const prefix = join(scratch, `node-${version}`);
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    runProgram(
      scratch,
      'micromamba',
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      prefix,
      ...channel,
      `nodejs=${version}`,
    );
    const runNode = (...args) => runProgram(app, join(prefix, 'bin/node'), ...args);
    const runCli = (...args) => runNode('node_modules/dotflight/bin/flight.js', ...args);
    match(runCli('inspect', SAMPLE), /3 failures/);
    for (const command of ['validate', 'timeline', 'stats', 'redact']) runCli(command, SAMPLE);
    runCli('diff', SAMPLE, SAMPLE);
    runCli('export', SAMPLE, '--to', 'otlp');
    const installed = join(app, 'node_modules/dotflight');
    checkRecordAndReplay(installed, [join(prefix, 'bin/node'), join(installed, 'bin/flight.js')]);
    equal(runNode('--no-warnings', 'use.js'), CONSUMER_OUTPUT);
    console.log(`The tarball works on Node ${runNode('--version').trim()}.`);
  }
}

function checkTarballInstall() {
  const app = createDirectory('app');
  const tarball = runProgram('.', 'npm', 'pack', '--silent', '--pack-destination', app).trim().split('\n').at(-1);
  writeFileSync(join(app, 'package.json'), '{ "type": "module" }');
  runProgram(app, 'npm', 'install', '--no-audit', `./${tarball}`);
  // Every package is bundled, so the declarations below must compile with none installed.
  deepEqual(
    readdirSync(join(app, 'node_modules')).filter((name) => !name.startsWith('.')),
    ['dotflight'],
  );
  checkBinary(join(app, 'node_modules/.bin/flight'));
  checkRecordAndReplay(join(app, 'node_modules/dotflight'), [join(app, 'node_modules/.bin/flight')]);
  writeFileSync(join(app, 'use.ts'), CONSUMER);
  const options = ['--strict', '--module', 'nodenext', '--resolveJsonModule', '--target', 'es2023'];
  runProgram(app, resolve('node_modules/.bin/tsc'), ...options, 'use.ts');
  equal(runProgram(app, process.execPath, '--no-warnings', 'use.js'), CONSUMER_OUTPUT);
  checkOtherNodeVersions(app);
}

/** From a new repository with this tree's files, so that uncommitted work is checked too. */
function checkGitInstall() {
  const repository = createDirectory('repository');
  const files = runProgram('.', 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0');
  for (const file of files.filter((each) => existsSync(each))) cpSync(file, join(repository, file));
  const runGit = (...args) =>
    runProgram(repository, 'git', '-c', 'user.name=ci', '-c', 'user.email=ci@example.invalid', ...args);
  runGit('init', '--quiet', '--initial-branch=main');
  runGit('add', '.');
  runGit('commit', '--quiet', '--message=Install check');
  const prefix = createDirectory('global');
  runProgram(
    scratch,
    'npm',
    'install',
    '--global',
    '--install-links',
    '--prefix',
    prefix,
    `git+${pathToFileURL(repository)}`,
  );
  checkBinary(join(prefix, 'bin/flight'));
  checkRecordAndReplay(join(prefix, 'lib/node_modules/dotflight'), [join(prefix, 'bin/flight')]);
}

try {
  checkTarballInstall();
  checkGitInstall();
  console.log('The package works from a tarball and from a git URL.');
} finally {
  rmSync(scratch, { recursive: true });
}
