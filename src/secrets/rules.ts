// Rules for credentials that are identified by syntax, even if they do not look random. Every pattern runs in linear
// time: each repetition is bounded, or always matches and so consumes what it scanned.
import { isObject } from '../common/collections.js';
import { isIdentifier, isKeyLike, isRandomLike, isRealValue } from './heuristics.js';
import { findSecretPredicate, HAS_STEM, NAME_STEMS } from './names.js';
import { VALUE_FIELD } from './nearby.js';
import { PAYMENT_NAME_HINT } from './payment.js';
import { compileWordPrefix } from './secret.js';
import { buildVendorPrefixPattern } from './vendors.js';

export interface SecretRule {
  kind: string;
  /**
   * If the pattern has groups, the first matched group is the secret and ends the match. If none matched, there is no
   * secret.
   */
  pattern: RegExp;
  accepts?: (secret: string) => boolean;
}

const compileCaseInsensitive = (source: string): RegExp => new RegExp(source, 'gi');

/** Any value under a name with one of these suffixes is a credential. */
const SECRET_NAMES =
  '(?:api|secret|private|secret[-_ ]?access)[-_ ]?keys?|(?:access|refresh|auth|api|session|security|bearer)[-_]?token|' +
  'authorization(?<!prior[-_ ]?authorization)|pass(?:word|wd|phrase)|(?:db|pg|sql|redis|smtp|mail|ftp|ssh|user|admin|root|auth|proxy)_pass|pwd|secret(?:_key_base|string)?';
/** Under these names, only a key-like value is a credential. */
const AMBIGUOUS_NAMES =
  'token(?<!(?:page|next|continuation|sync)[-_]?token)|(?:access|account|subscription|signing|encryption|master)[-_]?key|' +
  'credentials?|auth|cookie';
/** The suffixes of the names above, for the prefilter. A pattern of the full names would be slow to compile. */
const NAME_ENDS = 'keys?|token|zation|pass|word|wd|phrase|secret|_base|tstring|tials?|auth|cookie|sig|nature';
const URL_PARAMETERS = `key|sig|(?:x-(?:amz|goog)-)?signature|[a-z_-]{0,24}(?:${SECRET_NAMES}|${AMBIGUOUS_NAMES})`;

/** A quote, which is escaped in nested JSON. */
const QUOTE_PATTERN = String.raw`\\{0,3}["']`;
/** Matches from the end of a name to its assignment operator, in JSON, YAML, code, a shell or Markdown. */
const UP_TO_MARK = String.raw`(?:${QUOTE_PATTERN}|\*\*)?[ \t]{0,32}(?:[:=]|, ?${QUOTE_PATTERN}value${QUOTE_PATTERN}:)`;
/**
 * The match ends where the value starts. Matching the operator with a lookbehind is four times faster than matching the
 * names.
 */
const buildAssignmentPattern = (names: string): string =>
  String.raw`[:=](?<=(?:${names})${UP_TO_MARK})(?:(?<==)>)?(?:\*\*)?[ \t]{0,32}(?:\[(?=${QUOTE_PATTERN})|\{${QUOTE_PATTERN}value${QUOTE_PATTERN}: ?)?`;
const SCHEME = '(?:(?:Bearer|Basic|Token|ApiKey|Bot) )?';
/** A closing quote in code, as in input("Password: "), does not start a value. */
const QUOTED = String.raw`(?!${QUOTE_PATTERN}(?:\s|[),;+]{1,4}(?:\s|\\n|$)))(?:"((?:[^"\\\n]|\\.){1,4096})|'([^'\n]{1,4096})|\\{1,3}"([^"\\\n]{1,4096}))`;
/** An unquoted value. It continues past a separator unless another assignment follows. */
const BARE = String.raw`(${SCHEME}[^\s"'\\,;&=<({[][^\s"'\\,;&]{3}[^\s"'\\,;&]*(?:[,;&](?![\w ]{1,40}[=:])[^\s"'\\,;&]+){0,8}|[^\s"'\\,;&=<({[]{1,3}[,;&]\w{4}\w*)`;

const BASE64_LINES = String.raw`(?:(?:\s|\\{1,4}[nr]){0,40}[A-Za-z0-9+/=]{16}[A-Za-z0-9+/=]*){1,2000}`;
/** Lines that are prefixed by line numbers, quotes or diff markers. */
const DECORATED_LINES = `(?:[^]{0,120}?(?<![A-Za-z0-9]|[a-z][-_])[A-Za-z0-9+/]{40}[A-Za-z0-9+/=]*){1,2000}(?:[^]{0,200}?-----END [A-Z ]{1,48}-----)?`;
const UP_TO_END_LINE = String.raw`(?=[\s\\nr]{0,40}(?:[A-Za-z0-9+/]{16}|[A-Z][\w-]{1,20}: ))[^-]{0,65536}(?:-(?!----)[^-]{0,65536}){0,8}-----END [A-Z ]{1,48}-----`;

export const SHAPE_HINT = /-----BEGIN|eyJ|:AA/;
export const SHAPE_RULES: SecretRule[] = [
  { kind: 'telegram-token', pattern: /\d{8,10}:AA[\w-]{30}[\w-]*/g },
  {
    kind: 'private-key',
    pattern: new RegExp(
      `-----BEGIN [A-Z ]{0,24}PRIVATE KEY(?: BLOCK)?-----(?:${UP_TO_END_LINE}|${DECORATED_LINES}|${BASE64_LINES})`,
      'g',
    ),
  },
  {
    kind: 'jwt',
    pattern: compileWordPrefix('eyJ', String.raw`[\w-]{8}[\w-]*(?:\.[\w-]*){0,4}`),
    accepts: (text) => text.split('.').length > 2,
  },
];

const BEARER_RULES: SecretRule[] = [
  {
    kind: 'bearer-token',
    pattern: /bearer(?:[ \t]{1,4}|%20)([\w.~+/=-]{12}[\w.~+/=-]*)/gi,
    accepts: (text) => isRealValue(text) && (/\d/.test(text) ? !/^\d{4}-\d\d-\d\d/.test(text) : isRandomLike(text)),
  },
];

const URL_USERINFO_RULES: SecretRule[] = [
  {
    kind: 'url-password',
    pattern: /:\/\/[^\s/:?#"'\\[]{0,256}:(?!\d{1,5}[/?#])((?:[^\s/?#"\\]{1,512}|[^\s@"\\]{1,128}))(?=@)/g,
    accepts: isRealValue,
  },
  { kind: 'url-password', pattern: /:\/\/([\w-]{20,256})(?=@)/g, accepts: isRandomLike },
];

const IN_LINE = String.raw`[^\n|;&]{0,200}?`;
/**
 * For mysql, every -p is a password. For the other commands only the first is, since a later one may be an ssh port.
 */
const PASSWORD_OPTIONS = [
  ` -p(?<=(?:mysql|mariadb)${IN_LINE} -p)`,
  // An earlier mask may have covered the option's letter along with its value.
  String.raw`(?:sshpass|(?:docker|podman|az) login|mongo(?:sh|dump|restore))${IN_LINE} -(?:p ?|(?=\[masked:))`,
  `redis-cli${IN_LINE} -a `,
];

const COMMAND_LINE_RULES: SecretRule[] = [
  {
    kind: 'named-secret',
    pattern: new RegExp(String.raw`(?:${PASSWORD_OPTIONS.join('|')})(?:\\?["'])?([^\s"'\\-][^\s"'\\]*)`, 'g'),
    accepts: (text) => !/^[{[(]$/.test(text) && isRealValue(text),
  },
];

const NAME_RULES: SecretRule[] = [
  {
    kind: 'url-password',
    pattern: /curl [^\n]{0,200}?(?:-u|--user) \\?["']?[^\s:]{1,64}:(?<!\[masked:)([^\s"'\\]+)/g,
    accepts: isRealValue,
  },
  {
    kind: 'url-key',
    pattern: compileCaseInsensitive(String.raw`(?:[?&]|&amp;)(?:${URL_PARAMETERS})=([^\s&#"'<>\\]{6}[^\s&#"'<>\\]*)`),
    // "key" alone may name a ticket, or a file in a bucket.
    accepts: (text) => isRealValue(text) && !/^[A-Z]{2,10}-\d+$|\.[a-z]{2,4}$/.test(text),
  },
  {
    kind: 'named-secret',
    pattern: compileCaseInsensitive(buildAssignmentPattern(SECRET_NAMES) + QUOTED),
    accepts: isRealValue,
  },
  {
    kind: 'named-secret',
    pattern: compileCaseInsensitive(buildAssignmentPattern(SECRET_NAMES) + BARE),
    // A constant's name may end a statement, but in code it is never followed by @.
    accepts: (text) => isRealValue(text) && !isIdentifier(text) && !/^[A-Z_]+[^\w@]*$/.test(text),
  },
  // In a variable, an option or an element, even a plain word is a value and not code.
  {
    kind: 'named-secret',
    pattern:
      /(?:(?:PASS(?:WORD|WD)|DB_PASS|SECRET|API_KEY)=|--(?:password|api-key)[ =](?=\S{0,40}\d)|<password>)([^\s"'\\<]{4}[^\s"'\\<]*)/g,
    accepts: (text) => isRealValue(text) && !(/[.([]/.test(text) && isIdentifier(text)),
  },
];

const STEM = new RegExp(NAME_STEMS, 'gi');
/** Each alternative starts with a stem, and is tried only at the offset of a stem. */
const PLAIN_VALUE_WORD =
  /pass(?!ed|ing|age|enger)|pwd|secret|bearer|cookie|authorization|token(?<=(?:access|refresh|auth|api|session|security)[-_]?token)|key(?<=(?:api|private)[-_ ]?key)/iy;
const PLAIN_VALUE_MARKS =
  /[-=@\\](?:(?<=(?:key|sig|nature|token|tials?|auth)[=\\])(?:(?<==)|u003d)|(?<= -)[pa]|(?<=-)(?:u |-user)|(?<=\/[^ \n"]{1,800}@))/i;

/**
 * `hasStem` is true if `text` contains the stem of a secret's name. `takesPlainValue` is true if it has a name or
 * syntax under which a non-random value is a credential: those of `RULE_GROUPS`, of `isSecretField` and of passwords.
 * `text` may be unparsed JSON.
 */
export function detectSecretNames(text: string): { hasStem: boolean; takesPlainValue: boolean } {
  let hasStem = false;
  STEM.lastIndex = 0;
  for (let stem = STEM.exec(text); stem; stem = STEM.exec(text)) {
    hasStem = true;
    PLAIN_VALUE_WORD.lastIndex = stem.index;
    if (PLAIN_VALUE_WORD.test(text)) return { hasStem, takesPlainValue: true };
  }
  return { hasStem, takesPlainValue: PLAIN_VALUE_MARKS.test(text) };
}

/** A group's rules run only on text that matches its prefilter, so most text needs just these quick searches. */
export const RULE_GROUPS: { prefilter: RegExp; rules: SecretRule[] }[] = [
  { prefilter: /bearer/i, rules: BEARER_RULES },
  { prefilter: / -[pa]/, rules: COMMAND_LINE_RULES },
  { prefilter: /@/, rules: URL_USERINFO_RULES },
  {
    prefilter: new RegExp(
      `[-:=,>](?<=-(?=u |user |pass|api)|(?:${NAME_ENDS})(?:>|${QUOTE_PATTERN},|${UP_TO_MARK}))`,
      'i',
    ),
    rules: NAME_RULES,
  },
];

/** Excludes counts such as "totalTokens", email addresses, and the "key" field that holds an attribute's name. */
const NAME_HINTS = String.raw`key(?!(?<="key)": ?"[a-z_]{1,16}\.[\w.]{1,80}",\s*"value")|secret|pass|pwd|credential|auth|cookie|bearer|pat(?![a-z])|sig(?:nature)?=|@(?<=\/[^ \n"]{1,800}@)| -[pau]|--user|token(?!s|usage|_count)`;
const NAME_PREFILTER = new RegExp(NAME_HINTS, 'i');
/** Also excludes the type of a token event, and its "token" field if that is too short to be a key. */
const EVENTS_PREFILTER = new RegExp(
  String.raw`${NAME_HINTS}(?<!"type": ?"token)(?!(?<="token)": ?"[^"\\]{0,11}["\\])`,
  'i',
);
let shapePrefilter: RegExp | undefined;

/** A fast prefilter on unparsed JSON. */
export function mayContainSecret(json: string, hasTokenEvents = false): boolean {
  shapePrefilter ??= new RegExp(`eyJ|:AA|(?:${buildVendorPrefixPattern()})[\\w.+/\\\\-]{12}`);
  return (hasTokenEvents ? EVENTS_PREFILTER : NAME_PREFILTER).test(json) || shapePrefilter.test(json);
}

const SECRET_FIELD = new RegExp(`(?:${SECRET_NAMES})$`, 'i');

/** Whether `name` alone identifies `value` as a credential. */
export function isSecretField(name: string, value: string): boolean {
  if (!HAS_STEM.test(name)) return false;
  if (SECRET_FIELD.test(name)) return isRealValue(value);
  if (/cookies?$/i.test(name) && /^[\w.-]+=(?:\S{4}|[^;]*; ?[\w.-]+=\S{4})/.test(value)) return true;
  return /^(?:\w{3,6} )?\S{8}\S*$/.test(value) && findSecretPredicate(name)?.(value) === true;
}

/** OTLP wraps an attribute's value in an object that names its type, and a list's items in `values`. */
const OTLP_WRAPPER_KEYS = new Set(['stringValue', 'intValue', 'arrayValue', 'values']);
const LABEL_FIELDS = 'name Name key Key header label element field selector placeholder type id'.split(' ');

/**
 * Returns the name that describes a member's value. Headers, variables and form fields often store it in a sibling
 * field.
 */
export function resolveMemberName(parent: object, key: string | number, parentName: string): string {
  if (Array.isArray(parent)) {
    const isHeader = parent.length === 2 && Number(key) === 1 && typeof parent[0] === 'string';
    return isHeader && typeof parent[1] === 'string' && isKeyLike(parent[1]) ? parent[0] : parentName;
  }
  if (typeof key !== 'string' || OTLP_WRAPPER_KEYS.has(key)) return parentName;
  if (!VALUE_FIELD.test(key) || !isObject(parent)) return key;
  const labels = LABEL_FIELDS.map((field) => parent[field]).filter((label) => typeof label === 'string');
  const label = labels.find((each) => HAS_STEM.test(each)) ?? labels.find((each) => PAYMENT_NAME_HINT.test(each));
  // A label is weaker evidence for a field other than "value", so that field must also look like a secret.
  if (!/^value$/i.test(key)) return label ? `${label} field` : key;
  return label ?? (labels.length === 0 || /cookies$/i.test(parentName) ? parentName : key);
}
