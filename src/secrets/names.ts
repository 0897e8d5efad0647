// Classifies a value by the name that it is stored under.
import { isKeyLike, isPasswordLike } from './heuristics.js';

/** Every name of a secret contains one of these stems. */
export const NAME_STEMS = 'key|token|secret|pass|pwd|credential|auth|cookie|bearer|pat(?![a-z])';
export const HAS_STEM = new RegExp(NAME_STEMS, 'i');

const SECRET_WORD =
  /^(?:(?:api|access|secret|private|app|license)?keys?|[a-z]*token|[a-z]*secrets?|[a-z]*pass(?:words?|wd|phrase|code)|pass|pwd|credentials?|auth|authorization|cookies?|bearer|pat)$/;
/** Before "key" or "token", these words denote a value that grants no access. */
const NON_SECRET_QUALIFIER =
  /^(?:public|pub|publishable|site|host|idempotency|sort|partition|primary|foreign|unique|range|hash|cache|dedupe?|deduplication|routing|row|object|s3|file|storage|lookup|index|issue|project|item|record|message|group|shard|lock|trace|correlation|kms|gpg|page|pagination|next|continuation|sync|cursor|resume|cancellation|prior|boarding|first|second)$/;
/** These words denote a secret's metadata, or another random-looking value. */
export const NON_SECRET_WORD =
  /^(?:u?u?ids?|names?|paths?|file|dir|ur[il]|endpoint|arn|ref|count|usage|limit|length|size|type|hash|hashed|digest|sha\d*|md5|checksum|fingerprint|thumbprint|etag|commit|revision|version|prefix|request|trace|address|expires|expiry)$/;
const UUID_VALUE = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;

export function splitNameIntoWords(name: string): string[] {
  return (name.match(/[A-Z]?[a-z]+\d*|[A-Z]+\d*(?![a-z])/g) ?? []).map((word) => word.toLowerCase());
}

/** The value of a field named only "key" is often a hash, an id or a path, so those are excluded. */
const isUnambiguousKey = (value: string): boolean =>
  /^(?![a-z]+_)[\w+=-]{20}/.test(value) && /[A-Z]/.test(value) && /[a-z]/.test(value) && isKeyLike(value);
const isNonUuidKey = (value: string): boolean => !UUID_VALUE.test(value) && isKeyLike(value);
const isPasswordOrKey = (value: string): boolean => isPasswordLike(value) || isKeyLike(value);

/** Returns the predicate that identifies a credential under `name`, or undefined if `name` does not denote one. */
export function findSecretPredicate(name: string): ((value: string) => boolean) | undefined {
  // "pat" means a personal access token only as part of a compound name, such as GITHUB_PAT.
  const words = splitNameIntoWords(name.slice(-100).replace(/(?<![\w-])[Pp]at(?![\w-])/g, ''));
  const index = words.findLastIndex((word) => SECRET_WORD.test(word));
  const [before = '', word] = [words[index - 1], words[index]];
  if (!word || words.slice(index + 1).some((each) => NON_SECRET_WORD.test(each))) return undefined;
  if (/pass.|pwd/.test(word)) return /^hash/.test(before) ? undefined : isPasswordOrKey;
  if (NON_SECRET_QUALIFIER.test(before)) return undefined;
  if (!/^keys?$/.test(word) || /^(?:api|access|secret|private|license|subscription)$/.test(before)) return isKeyLike;
  if (/_KEY/.test(name)) return isKeyLike;
  return before === '' || / keys?$/i.test(name) ? isUnambiguousKey : isNonUuidKey;
}
