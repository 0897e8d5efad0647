// A run's address is its file's path, `#` and its number in that file, as in `week.otlp.jsonl#42`.
import { existsSync } from 'node:fs';

export interface RunAddress {
  path: string;
  /** Undefined if the address names the whole file. */
  runNumber?: string;
}

/** A file or directory whose own name ends in `#` and a number has precedence. */
export function parseRunAddress(address: string): RunAddress {
  const [, path, runNumber] = /^(.+)#(\d+)$/s.exec(address) ?? [];
  return path !== undefined && !existsSync(address) && existsSync(path) ? { path, runNumber } : { path: address };
}
