// The general rule: a random-looking value soon after a secret's name is that secret, whatever the syntax.
import { isInBase64, isKeyLike } from './heuristics.js';
import { findSecretPredicate, NAME_STEMS, NON_SECRET_WORD, splitNameIntoWords } from './names.js';
import { NAMED_SECRET_KIND, type Secret } from './secret.js';

const SECRET_NAME_STEM = new RegExp(NAME_STEMS, 'gi');
/** The maximum distance from a name to the start of its value. The bound keeps the search linear. */
const MAX_VALUE_DISTANCE = 120;
const MAX_WORDS_BETWEEN = 8;
const MAX_SECRET_NAME_LENGTH = 48;
/** Escapes and colour codes are matched only to be skipped. */
const CANDIDATE_WORD = /\\+[nrt]|\[[\d;]{1,20}m|([\w+/$!@#%^~][\w.~+/!@#$%^*-]*(?:={1,2}(?![\w"'\\]\w))?)/g;
const REST_OF_VALUE = /[\w.~+/%=-]*(?::[\w.~+/%=-]{8}[\w.~+/%=-]*)?/y;
/** In prose or a log, this is a commit hash unless it is assigned to a name. */
const COMMIT = /^(?:[\da-f]{8,12}|[\da-f]{40})$/;
/** In already masked text, this mask was the name's value, so the text after it is not. */
const EARLIER_MASK = /\[masked:(?!custom)/;
const LINE_BREAK = /\n|\\n/g;
/** A field with one of these names holds the value for the name in a sibling field. */
export const VALUE_FIELD = /^(?:value|val|text|default|defaultValue|content|data|current|new)$/i;

/** Whether the text `between` a name and a value indicates that they are unrelated. */
function hasContextBreak(between: string): boolean {
  const label = /(\w+)\\*["']?\s*[:=][^\w,;]*$/.exec(between)?.[1];
  if (/[}]|[a-z][.?!] /.test(between)) return true;
  const lines = between.split(LINE_BREAK);
  if (label && VALUE_FIELD.test(label)) return lines.length > 4;
  if (splitNameIntoWords(between.replace(/\[ref=\w+]/, '')).some((word) => NON_SECRET_WORD.test(word))) return true;
  if (lines.length === 1) return /[,;&].*[A-Za-z]{2}.*[:=]/.test(between) || /[,;] [a-z]+ /.test(between);
  // A value on a later line must be alone there, except for a line number or code fence, and the name's line must have
  // no value.
  const [first = '', ...later] = lines;
  return (
    later.length > 3 ||
    /[:=]\W*\w.*[^:=(\s]\s*$/.test(first) ||
    /[A-Za-z]/.test(later.join('').replace(/```\w*|<string>/, ''))
  );
}

function findValueAfter(text: string, from: number, isSecret: (value: string) => boolean): Secret | undefined {
  const [window = ''] = text.slice(from, from + MAX_VALUE_DISTANCE * 2).split(EARLIER_MASK, 1);
  CANDIDATE_WORD.lastIndex = 0;
  for (let words = 0; words <= MAX_WORDS_BETWEEN; words++) {
    const match = CANDIDATE_WORD.exec(window);
    if (!match || match.index > MAX_VALUE_DISTANCE) break;
    const word = match[1]?.replace(/[.*]+$/, (end) => (end.length > 2 ? end : ''));
    // An assignment target or a called function is not a value.
    const isName =
      /^(?:\(|=[^=\s])/.test(window.slice(CANDIDATE_WORD.lastIndex)) ||
      text.startsWith('=[masked:', from + CANDIDATE_WORD.lastIndex - 1);
    if (!word || word.length < 8 || isName || !isSecret(word)) continue;
    const between = window.slice(0, match.index);
    if (between.endsWith(':') && word.startsWith('//')) continue;
    if (hasContextBreak(between) || (COMMIT.test(word) && !/[:="'>]|^\s$|\bis /.test(between.replace('\n', '  '))))
      break;
    const start = from + match.index;
    let end = start + word.length;
    if (word === match[1]) {
      REST_OF_VALUE.lastIndex = end;
      REST_OF_VALUE.test(text);
      end = REST_OF_VALUE.lastIndex;
    }
    return { kind: NAMED_SECRET_KIND, start, end };
  }
  return undefined;
}

/** Finds a value that precedes its name, as in {'value': …, 'name': 'API_KEY'}. The name starts at `to`. */
function findValueBefore(text: string, to: number, isSecret: (value: string) => boolean): Secret | undefined {
  const from = Math.max(0, to - MAX_VALUE_DISTANCE * 2);
  const pair = /(value["']?[:=] ?["']?)([^\s"',]+)["']?,?\s+["']?(?:name|key)["']?[:=] ?["']?$/i;
  const match = pair.exec(text.slice(from, to));
  const [, lead = '', value = ''] = match ?? [];
  if (!match || !isSecret(value)) return undefined;
  const start = from + match.index + lead.length;
  return { kind: NAMED_SECRET_KIND, start, end: start + value.length };
}

/** Adds each cookie of the header at `from` to `found`, and returns the header's end offset. */
function addCookies(found: Secret[], text: string, from: number): number {
  const cookie = /(?:[\\"'\]]{0,4} ?[:=,;]| )[ \\"'[]{0,6}[\w.-]{1,64}(?:=([^\s;"'\\]*)|(?=;))/y;
  let end = from;
  cookie.lastIndex = from;
  for (let match = cookie.exec(text); match; match = cookie.exec(text)) {
    end = cookie.lastIndex;
    const [, value = ''] = match;
    if (isKeyLike(value)) found.push({ kind: NAMED_SECRET_KIND, start: end - value.length, end });
  }
  return end;
}

export function addValuesNearNames(found: Secret[], text: string): void {
  let cookiesEnd = 0;
  let furthest = { start: 0, end: 0 };
  for (let stem = SECRET_NAME_STEM.exec(text); stem; stem = SECRET_NAME_STEM.exec(text)) {
    if (isInBase64(text, stem.index, true)) continue;
    // A name before a found value may have its own value, but a stem inside that value is not a name.
    if (stem.index >= furthest.start && stem.index < furthest.end) {
      SECRET_NAME_STEM.lastIndex = furthest.end;
      continue;
    }
    const tail = /^[\w-]*/.exec(text.slice(stem.index, stem.index + MAX_SECRET_NAME_LENGTH))?.[0] ?? '';
    const end = stem.index + tail.length;
    SECRET_NAME_STEM.lastIndex = end;
    if (/cookies?$/i.test(tail)) {
      if (end >= cookiesEnd) cookiesEnd = addCookies(found, text, end);
      if (cookiesEnd > end) continue;
    }
    const before = text
      .slice(Math.max(0, stem.index - MAX_SECRET_NAME_LENGTH), stem.index)
      .replace(/\\[nrt]|\[[\d;]*m(?!asked:)/g, '\n');
    const head = /(?<![\w-])(?:[\w-]+ )?[\w-]*$/.exec(before)?.[0] ?? '';
    // The previous word is part of the name only if it directly precedes the stem, as in "public key".
    const name = (head.endsWith(' ') ? head : head.slice(head.indexOf(' ') + 1)) + tail;
    // In a path such as /auth/…, the next segment is an id.
    if (text[end] === '/' || before.endsWith('[masked:', before.length - head.length)) continue;
    const isSecret = findSecretPredicate(name);
    if (!isSecret) continue;
    const start = end - name.length + name.indexOf(' ') + 1;
    const secret = findValueAfter(text, end, isSecret) ?? findValueBefore(text, start, isSecret);
    if (!secret) continue;
    found.push(secret);
    if (secret.end > furthest.end) furthest = secret;
  }
}
