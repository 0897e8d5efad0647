import { existsSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';

/** CI systems expect paths relative to the repository root, regardless of the working directory. */
export function createRepositoryPathResolver(): (file: string) => string {
  let root = process.cwd();
  while (!existsSync(join(root, '.git')) && dirname(root) !== root) root = dirname(root);
  if (!existsSync(join(root, '.git'))) root = process.cwd();
  return (file) => relative(root, resolve(file)).replaceAll(sep, '/');
}
