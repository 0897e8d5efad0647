import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// npm prepares a global install from git without the dev dependencies that the build needs.
if (!existsSync('node_modules/esbuild')) {
  const install = ['ci', '--global=false', '--prefix', process.cwd(), '--include=dev', '--ignore-scripts'];
  execFileSync(process.execPath, [process.env.npm_execpath, ...install], { stdio: 'inherit' });
}
await import('./build.js');
