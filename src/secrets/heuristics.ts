// Heuristics that distinguish a secret from words, code and placeholders.

/** Only this many leading characters of a value are tested, which bounds the cost. */
const MAX_SAMPLE_LENGTH = 200;
const IDENTIFIER =
  /^[A-Za-z][a-z]{0,14}(?:[A-Z][a-z]{1,14}|[._][A-Za-z][a-z]{0,14})*(?:$|[([)\]}>!?.,;:]+(?:\W|$)|[([])/;
/** The start of a call, an index, a generic type or a chain of members. */
const CODE = /^[!&*]?([A-Za-z_][\w.:?]*)(?:[([<]|[.:][A-Za-z_]\w*\W*$)/;
/** An authentication scheme may precede the placeholder. Any other preceding word could be the password itself. */
const PLACEHOLDER_VALUE =
  /^(?:(?:Bearer|Basic|Token|ApiKey|Bot|Digest|OAuth|JWT|Key) )?(?:\[(?:masked|redacted|hidden|filtered|text \d|value \d)|<[^>]*>|\$[{(]|#\{|\{\{|\{[\w.]*\}|%\(?\w+[%)]|%s$|\$[A-Z_]+$|\$[a-z_:]+$|[*x.…•]{3,}$|process\.env|os\.environ)/i;
/** Matches a mask from an earlier pass, with the punctuation or command that precedes it. */
const MASKED_BEFORE = /^\W*(?:\w+ -p\W*)?\[masked:/;
const ELIDED_VALUE = /\.{3}|…|\*{3}|x{6}|X{6}|•|EXAMPLE(?:KEY)?$/;
const TEMPLATE_VALUE =
  /^(?:[a-z]+[-_]){0,3}(?:your|insert|replace|paste|placeholder|dummy|example|redacted|change[-_]?me)(?:[-_ ][-\w ]*)?$|[-_ ]here$/i;
const STATUS_WORD =
  /^\W*(?:true|false|yes|no|none|null|nil|undefined|string|required|optional|pending|approved|denied|redacted|masked|hidden|(?:un|not )?set|missing|invalid|expired|enabled|disabled|todo|n\/a|\d\.\d+|bearer|basic)\W*$/i;
const PATH = /^(?:~|\.\.?)?(?:\/\.?[A-Za-z][\w.-]{0,40})+\/?$|^[A-Z]:\\/;
const MESSAGE_WORD =
  /\b(?:must|should|is|are|was|not|cannot|too|required|invalid|incorrect|enter|please|your|the|characters|password)\b/i;
const WORD_SEGMENTS = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;
/** Names in code that acronyms and numbers would make look random, such as Ed25519PrivateKey or base64.b64encode(. */
const TECHNICAL_NAME = /(?:Private|Public)Key|Cookie|Pass(?:word|phrase)[A-Z][a-z]|^[a-z]{2}\w*\.[a-z]\w*\(/;
const MAX_WORDS_SHARE = 0.7;
const CLASS_TRANSITION = /[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z])/g;
/** Starts with the rarer character class, which makes a failing match several times faster. */
const ANY_CLASS_TRANSITION = /[A-Z\d](?:(?<=[A-Za-z]\d|[a-z][A-Z])|(?<=\d)[A-Za-z])/;
/** With 16 repeated classes, V8 skips ahead in the text, which is three times faster than {16}. */
const LONGER_THAN_WORD = new RegExp('[A-Za-z0-9]'.repeat(16));

function isPronounceable(segment: string): boolean {
  if (segment.length < 3 || segment.length > 24 || !/[aeiouy]/i.test(segment)) return false;
  return !(segment.length < 16 ? /[^aeiouy]{5}|q[^ul]/i : /[^aeiouy]{4}|q[^u]/i).test(segment);
}

/** Whether `text` has at least 3 transitions between lowercase letters, uppercase letters and digits. */
export function hasManyClassTransitions(text: string): boolean {
  CLASS_TRANSITION.lastIndex = 0;
  return (
    ANY_CLASS_TRANSITION.test(text) &&
    CLASS_TRANSITION.test(text) &&
    CLASS_TRANSITION.test(text) &&
    CLASS_TRANSITION.test(text)
  );
}

/**
 * Whether `text` has many class transitions or 16 consecutive alphanumerics. If true, it is true for any text that
 * contains `text`.
 */
export function mayBeRandom(text: string): boolean {
  return hasManyClassTransitions(text) || LONGER_THAN_WORD.test(text);
}

/** Whether `text` passes `mayBeRandom` and does not consist of words. */
export function isRandomLike(text: string): boolean {
  const sample = text.slice(0, MAX_SAMPLE_LENGTH);
  if (!mayBeRandom(sample) || TECHNICAL_NAME.test(sample)) return false;
  let all = 0;
  let inWords = 0;
  for (const segment of sample.match(WORD_SEGMENTS) ?? []) {
    all += segment.length;
    if (isPronounceable(segment)) inWords += segment.length;
  }
  return inWords < all * MAX_WORDS_SHARE && /[A-Za-z]/.test(sample) && !/^\d{4}-\d\d-\d\d/.test(sample);
}

/** Whether `text` is an identifier, such as hashedPassword or config.key, or an expression that starts with one. */
export function isIdentifier(text: string): boolean {
  const sample = text.slice(0, MAX_SAMPLE_LENGTH);
  const name = CODE.exec(sample)?.[1] ?? (IDENTIFIER.test(sample) ? sample : undefined);
  return name !== undefined && (!isRandomLike(name) || TECHNICAL_NAME.test(sample));
}

export function isRealValue(text: string): boolean {
  const sample = text.slice(0, MAX_SAMPLE_LENGTH).trim();
  if (sample === '' || sample === 'Password') return false;
  if (PLACEHOLDER_VALUE.test(sample) || ELIDED_VALUE.test(sample) || STATUS_WORD.test(sample)) return false;
  // The text before a mask must not be classified as a secret because of the mask.
  if (MASKED_BEFORE.test(sample)) return sample.split(/\[masked:[^\]]*\]?/).some(isRandomLike);
  const isMessage = sample.includes(' ') && MESSAGE_WORD.test(sample);
  if (isMessage) return sample.split(' ').some((word) => word.length >= 12 && isRandomLike(word));
  return !(PATH.test(sample) || TEMPLATE_VALUE.test(sample)) || isRandomLike(sample);
}

/** The test for a value under an ambiguous name, such as "token". */
export function isKeyLike(text: string): boolean {
  return (
    /^(?!0x|\w+:\/\/|arn:|sha\d+[-:]|(?:pk|req|msg|call|toolu|chatcmpl|resp|run|user|org|proj|cus|acct)[-_])(?:\w{3,6} )?[\w.~+/=:%-]{12}/.test(
      text,
    ) &&
    !/\.[a-z]{2,5}$/.test(text.slice(-6)) &&
    isRealValue(text) &&
    isRandomLike(text)
  );
}

/** Matches human-chosen passwords such as Summer2024!, which are neither random nor plain words. */
export function isPasswordLike(text: string): boolean {
  if (text.length < 8 || /\s|:\/\/|@[\w-]+\.[a-z]|\.[a-z]{2,5}(?::\d+)*$/.test(text.slice(0, MAX_SAMPLE_LENGTH)))
    return false;
  const mixed = /[a-z]/.test(text) && /\d/.test(text) && /[A-Z!@#$%^&*]/.test(text) && !/[-_/]/.test(text);
  return (isRandomLike(text) || (mixed && !isIdentifier(text))) && isRealValue(text);
}

/** The shortest common line length of Base64. */
const BASE64_LINE = 64;

/** Distinguishes Base64 from a long path or a hexadecimal hash. */
const hasManyCapitals = (text: string): boolean => text.replace(/[^A-Z]/g, '').length > text.length / 5;

const WRAPPED_LINES = /([A-Za-z\d+/]{64,76})\r?\n([A-Za-z\d+/]{64,76})\r?\n/y;

/** Whether the line at `start` is Base64, and has the same length as the preceding Base64 line. */
function isBase64Continuation(text: string, start: number): boolean {
  if (text[start - 1] !== '\n') return false;
  const around = text.slice(Math.max(0, start - 80), start + 80);
  WRAPPED_LINES.lastIndex = around.lastIndexOf('\n', Math.min(start, 80) - 2) + 1;
  const [, before, own] = WRAPPED_LINES.exec(around) ?? [];
  return before !== undefined && before.length === own?.length && hasManyCapitals(before);
}

/**
 * Whether `offset` is inside Base64 data, where short prefixes occur by chance. `countsAhead` includes the text after
 * `offset`; pass false when the key itself may be Base64.
 */
export function isInBase64(text: string, offset: number, countsAhead: boolean): boolean {
  let start = offset;
  while (offset - start < BASE64_LINE && /[A-Za-z\d+/]/.test(text[start - 1] ?? '')) start--;
  if (isBase64Continuation(text, start)) return true;
  const run = /^[A-Za-z\d+/]*/.exec(text.slice(start, countsAhead ? start + BASE64_LINE : offset))?.[0] ?? '';
  return run.length >= BASE64_LINE && hasManyCapitals(run);
}
