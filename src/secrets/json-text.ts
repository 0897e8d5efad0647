// Finds secrets in JSON text, which tool results often contain. Its keys identify secrets as those of parsed JSON do.
import { HAS_STEM } from './names.js';
import { isSecretField, resolveMemberName } from './rules.js';
import { NAMED_SECRET_KIND, type Secret } from './secret.js';

export const JSON_START = /^\s*[[{]\s*["[{]/;
const FLAT_OBJECT = /\{\s*"[^{}]*\}/g;

function tryParseJsonText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function collectNamedSecrets(root: unknown): Set<string> {
  const values = new Set<string>();
  const pending: [unknown, string][] = [[root, '']];
  for (const [value, name] of pending) {
    if (typeof value === 'string' && isSecretField(name, value)) values.add(value);
    else if (typeof value === 'object' && value !== null)
      for (const [key, item] of Object.entries(value)) pending.push([item, resolveMemberName(value, key, name)]);
  }
  return values;
}

/** `offset` is the position of `json` in the enclosing text. Returns false if `json` is invalid. */
function addSecretsFromJson(found: Secret[], json: string, offset: number, find: (text: string) => Secret[]): boolean {
  const root = tryParseJsonText(json);
  if (root === undefined) return false;
  const named = collectNamedSecrets(root);
  if (named.size === 0 && !json.includes('\\')) return true;
  for (let open = json.indexOf('"'); open !== -1; ) {
    let close = open + 1;
    while (json[close] !== '"') close += json[close] === '\\' ? 2 : 1;
    const value: string = JSON.parse(json.slice(open, close + 1));
    if (named.has(value) && json[close + 1] !== ':')
      found.push({ kind: NAMED_SECRET_KIND, start: offset + open + 1, end: offset + close });
    else if (value.length < close - open - 1) {
      let [written, read] = [open + 1, 0];
      const toSourceOffset = (index: number): number => {
        for (; read < index; read++) written += json[written] !== '\\' ? 1 : json[written + 1] === 'u' ? 6 : 2;
        return offset + written;
      };
      for (const { kind, start, end } of find(value))
        found.push({ kind, start: toSourceOffset(start), end: toSourceOffset(end) });
    }
    open = json.indexOf('"', close + 1);
  }
  return true;
}

/** `find` searches the strings that hold escapes, once they are decoded. */
export function addJsonSecrets(found: Secret[], text: string, find: (text: string) => Secret[]): void {
  if (JSON_START.test(text) && addSecretsFromJson(found, text, 0, find)) return;
  if (!text.includes('{')) return;
  for (const { 0: json, index } of text.matchAll(FLAT_OBJECT))
    if (HAS_STEM.test(json) || json.includes('\\')) addSecretsFromJson(found, json, index, find);
}
