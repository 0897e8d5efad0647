// Classifies a tool as a read, which has no side effects, or a write.
import { getOwn } from '../../common/collections.js';
import { formatQualifiedName } from '../../model/steps.js';

export type ToolAccess = 'read' | 'write';

interface ToolName {
  name?: string;
  server?: string;
}

const toWordSet = (words: string): Set<string> => new Set(words.trim().split(/\s+/));

const READ_VERBS = toWordSet(`
  analyse analyze browse calc calculate cat check compare compute count describe diff estimate examine explain explore
  fetch find get glob grep inspect list locate look lookup ls peek poll preview query read reason recall reflect
  research retrieve scan search show summarise summarize tail think thinking validate verify view`);

const WRITE_VERBS = toWordSet(`
  accept acknowledge activate add adjust allocate append apply approve assign attach ban cancel change clear confirm
  consume convert create deactivate decrement delete dequeue destroy detach disable dismiss drop duplicate edit enable
  enqueue erase exec execute fix flush generate increment insert invalidate kill make mark migrate modify mutate
  notify overwrite persist pop prune publish purge put reboot refresh register reject remove rename renew replace
  reset restart restore retry revert revoke rm rotate save send set submit subscribe suspend terminate truncate unlock
  unsubscribe update upsert wipe withdraw write`);

/** These are nouns after a read verb, as in `get_order`, and write verbs before one or after a conjunction. */
const WRITE_VERBS_OR_NOUNS = toWordSet(`
  archive block book build buy call cash charge checkout claim clone close comment commit copy credit debit deploy
  deposit email exchange export flag forward grant import index install invite issue launch lock merge move open order
  patch pay pin place post purchase push refund release reply reserve resolve return run schedule share ship sign sort
  start stop store sync tag transfer trash trigger upload void`);

const CONJUNCTIONS = toWordSet('and or then');
/** Read verbs that are seldom nouns, so the preceding word is their object, as in `order_lookup`. */
const LOOKUP_VERBS = toWordSet('find get lookup read search');
/** Words that are more often the object of a following read verb than a verb, as in `issue_list`. */
const COMMON_OBJECTS = toWordSet('comment commit issue order release');

/** Returns the lowercase words of `name` after any server prefix, such as `mcp__files__` or `files.`. */
function splitToolName(name: string): string[] {
  const unprefixed = name.split(/__|[./:]/).findLast((segment) => segment !== '') ?? '';
  return (unprefixed.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((word) => word.toLowerCase());
}

export function inferAccessFromName(name: string): ToolAccess {
  const words = splitToolName(name);
  const readVerbIndex = words.findIndex((word) => READ_VERBS.has(word));
  const isWriteVerb = (word: string, index: number): boolean => {
    const next = words[index + 1] ?? '';
    if (READ_VERBS.has(word)) return word === 'check' && (next === 'in' || next === 'out');
    // The stem of `rebuild` or `unpin`.
    const stem = word.replace(/^(?:re|un)/, '');
    if (WRITE_VERBS.has(word) || WRITE_VERBS.has(stem)) return true;
    const followsConjunction = CONJUNCTIONS.has(words[index - 1] ?? '');
    // In `find_and_zap`, the conjunction joins two verbs.
    if (followsConjunction && index === readVerbIndex + 2) return true;
    if (!WRITE_VERBS_OR_NOUNS.has(word) && !WRITE_VERBS_OR_NOUNS.has(stem)) return false;
    if (index > readVerbIndex) return followsConjunction;
    const isObject = (LOOKUP_VERBS.has(next) && word === stem) || (COMMON_OBJECTS.has(word) && next !== 'check');
    return !isObject || index + 1 !== readVerbIndex;
  };
  return readVerbIndex >= 0 && !words.some(isWriteVerb) ? 'read' : 'write';
}

/**
 * The config's `diff.tools` has precedence, then the MCP `readOnlyHint` of the first of `runs` that has one for the
 * tool, then the tool's name.
 */
export function getToolAccess(
  tool: ToolName,
  configured: Record<string, ToolAccess>,
  runs: { readOnlyHints: ReadonlyMap<string | null, boolean> }[],
): ToolAccess {
  const { name = '' } = tool;
  const qualifiedName = formatQualifiedName(tool) ?? '';
  const access = getOwn(configured, qualifiedName) ?? getOwn(configured, name);
  if (access) return access;
  const hint = runs.map(({ readOnlyHints }) => readOnlyHints.get(qualifiedName)).find((each) => each !== undefined);
  return hint === undefined ? inferAccessFromName(name) : hint ? 'read' : 'write';
}
