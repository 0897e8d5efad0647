// Keys whose prefix names their vendor. Most of these prefixes are also listed in gitleaks' rule set.
import { getOrInsert, groupBy } from '../common/collections.js';
import { isInBase64, isRandomLike, isRealValue } from './heuristics.js';
import { type Secret, WORD_START } from './secret.js';

/**
 * Each row has the kind, its prefixes, the minimum length after a prefix, and allowed characters besides letters,
 * digits, _ and -.
 */
export const VENDORS: [kind: string, prefixes: string, shortest: number, marks?: string][] = [
  // Models and their tools
  ['anthropic-key', 'sk-ant-', 20],
  ['openai-key', 'sk-', 20],
  ['openrouter-key', 'sk-or-', 20],
  ['google-key', 'AIza GOCSPX-', 28],
  ['google-key', 'AQ.Ab ya29. 1//0', 28, '.'],
  ['bedrock-key', 'ABSK bedrock-api-key-', 32, '+/='],
  ['groq-key', 'gsk_', 24],
  ['xai-key', 'xai-', 24],
  ['huggingface-token', 'hf_ api_org_', 30],
  ['perplexity-key', 'pplx-', 24],
  ['replicate-token', 'r8_', 30],
  ['cerebras-key', 'csk-', 30],
  ['fireworks-key', 'fw_', 20],
  ['together-key', 'tgp_v1_', 30],
  ['nvidia-key', 'nvapi-', 30],
  ['langsmith-key', 'lsv2_', 24],
  ['llamacloud-key', 'llx-', 30],
  ['tavily-key', 'tvly-', 20],
  ['pinecone-key', 'pcsk_', 30],
  ['jina-key', 'jina_', 30],
  ['voyage-key', 'pa-', 40],
  ['firecrawl-key', 'fc-', 32],
  ['e2b-key', 'e2b_', 30],
  ['apify-token', 'apify_api_', 24],
  ['wandb-key', 'wandb_v1_', 30],
  // Clouds and hosted services
  ['aws-key', 'AKIA ASIA ABIA ACCA', 16],
  ['alibaba-key', 'LTAI', 16],
  ['digitalocean-token', 'dop_v1_ doo_v1_ dor_v1_', 30],
  ['databricks-token', 'dapi', 32],
  ['heroku-key', 'HRKU-', 30],
  ['fly-token', 'fo1_ fm1a_ fm1r_ fm2_', 40, '+/='],
  ['netlify-token', 'nfp_', 30],
  ['vercel-token', 'vcp_ vck_ vercel_blob_rw_', 24],
  ['supabase-key', 'sbp_ sb_secret_', 24],
  ['planetscale-token', 'pscale_tkn_ pscale_pw_ pscale_oauth_', 30, '.='],
  ['vault-token', 'hvs. hvb.', 24],
  ['doppler-token', 'dp.pt. dp.st. dp.sa. dp.ct.', 30, '.'],
  ['1password-token', 'ops_eyJ', 40, '+/='],
  ['age-key', 'AGE-SECRET-KEY-1', 40],
  ['pulumi-token', 'pul-', 40],
  ['tailscale-key', 'tskey-', 24],
  ['grafana-token', 'glc_ glsa_ eyJrIjoi', 30, '+/='],
  ['sentry-token', 'sntrys_ sntryu_', 30, '+/='],
  ['newrelic-key', 'NRAK- NRII-', 24],
  ['posthog-key', 'phx_', 30],
  ['postman-key', 'PMAK-', 30],
  ['adobe-secret', 'p8e-', 32],
  ['defined-networking-key', 'dnkey-', 40, '='],
  ['dynatrace-token', 'dt0c01.', 40, '.'],
  ['infracost-key', 'ico-', 32],
  ['openshift-token', 'sha256~', 43],
  ['prefect-key', 'pnu_', 36],
  ['scalingo-token', 'tk-us-', 48],
  ['settlemint-token', 'sm_aat_ sm_pat_ sm_sat_', 16],
  // Payment and shipping
  ['stripe-key', 'sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_', 16],
  ['webhook-secret', 'whsec_', 24, '+/='],
  ['square-token', 'sq0atp- sq0csp-', 22],
  ['shopify-token', 'shpat_ shpca_ shppa_ shpss_', 30],
  ['flutterwave-key', 'FLWSECK- FLWSECK_TEST-', 12],
  ['shippo-token', 'shippo_live_ shippo_test_', 30],
  ['duffel-token', 'duffel_live_ duffel_test_', 43, '='],
  ['easypost-key', 'EZAK EZTK', 40],
  ['plaid-token', 'access-sandbox- access-development- access-production-', 36],
  // Code and packages
  ['clojars-token', 'CLOJARS_', 40],
  ['sourcegraph-token', 'sgp_', 40],
  ['github-token', 'ghp_ gho_ ghu_ ghs_ ghr_ github_pat_', 30],
  ['gitlab-token', 'glpat- gldt- glrt- glptt- glcbt- gloas- glsoat- glagent- glffct- glft- glimt- GR1348941', 20, '.'],
  ['atlassian-token', 'ATATT3 ATCTT3 ATBB', 24, '='],
  ['npm-token', 'npm_', 30],
  ['pypi-token', 'pypi-', 40],
  ['rubygems-key', 'rubygems_', 40],
  ['docker-token', 'dckr_pat_ dckr_oat_', 24],
  ['artifactory-key', 'AKCp', 40],
  ['artifactory-key', 'cmVmdGtu', 40],
  ['circleci-token', 'CCIPAT_', 30],
  ['sonar-token', 'squ_ sqp_ sqa_', 40],
  // Chat, mail and documents
  ['slack-token', 'xoxa- xoxb- xoxc- xoxd- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-', 16, '/'],
  ['slack-token', 'hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/', 16, '+/'],
  ['webhook-url', 'discord.com/api/webhooks/ discordapp.com/api/webhooks/ hooks.zapier.com/hooks/catch/', 12, '/'],
  ['webhook-url', 'webhook.office.com/webhookb2/', 30, '/@'],
  ['telegram-token', 'api.telegram.org/bot', 30, ':'],
  ['sendgrid-key', 'SG.', 40, '.='],
  ['brevo-key', 'xkeysib- xsmtpsib-', 40],
  ['resend-key', 're_', 30],
  ['linear-key', 'lin_api_ lin_oauth_', 30],
  ['notion-token', 'ntn_ secret_', 40],
  ['frameio-token', 'fio-u-', 40, '='],
  ['readme-key', 'rdme_', 40],
  ['figma-token', 'figd_', 30],
  ['hubspot-token', 'pat-na1- pat-eu1-', 30],
  // Many vendors use this prefix.
  ['api-key', 'sk_', 32],
];

/** The length of the shortest prefix. */
const HEAD_LENGTH = 3;

/** Sorted by descending length, so that sk-ant- takes precedence over sk-. */
const PREFIXES = VENDORS.flatMap(([kind, prefixes, shortest, marks = '']) =>
  prefixes.split(' ').map((prefix) => ({ prefix, kind, shortest, marks })),
).sort((a, b) => b.prefix.length - a.prefix.length);
const BY_HEAD = groupBy(PREFIXES, ({ prefix }) => prefix.slice(0, HEAD_LENGTH));

/** Returns the vendor's prefix of `key`, unless `kind` already implies it. */
export function findVariablePrefix(kind: string, key: string): string | undefined {
  const vendor = PREFIXES.find(
    ({ prefix, shortest }) => key.startsWith(prefix) && key.length >= prefix.length + shortest,
  );
  const isImplied = vendor?.kind === kind && PREFIXES.every((other) => other === vendor || other.kind !== kind);
  return isImplied ? undefined : vendor?.prefix;
}

const buildAlternation = (texts: Iterable<string>): string => [...texts].join('|').replaceAll('.', '\\.');

export const buildVendorPrefixPattern = (): string => buildAlternation(PREFIXES.map(({ prefix }) => prefix));

/**
 * Finds candidate key offsets. Compiling a pattern of the full prefixes would take a tenth of a short command's run
 * time.
 */
const HEAD = new RegExp(
  `(?:${buildAlternation(BY_HEAD.keys())})(?=[\\w.+/=:@~-]{12})(?<=(?:${WORD_START})[^]{${HEAD_LENGTH}})`,
  'y',
);

/** Shifts `code` into a hash of the last `HEAD_LENGTH` characters, with 5 bits of shift for each. */
const updateHeadHash = (hash: number, code: number): number => ((hash << 5) ^ code) & 0x7fff;

const HEAD_HASHES = new Uint8Array(0x8000);
for (const head of BY_HEAD.keys()) HEAD_HASHES[Buffer.from(head).reduce(updateHeadHash, 0)] = 1;

/** Returns the first offset from `from` at which `HEAD` matches, or -1. A table lookup is faster than its alternation. */
function findHeadOffset(text: string, from: number): number {
  for (let index = from, hash = 0; index < text.length; index++) {
    hash = updateHeadHash(hash, text.charCodeAt(index));
    if (HEAD_HASHES[hash] === 0) continue;
    const offset = index + 1 - HEAD_LENGTH;
    HEAD.lastIndex = offset;
    if (offset >= from && HEAD.test(text)) return offset;
  }
  return -1;
}

const bodies = new Map<string, RegExp>();

function isKey(kind: string, body: string): boolean {
  if (!isRealValue(body)) return false;
  // Capitals alone can spell a word, such as ASIAPACIFIC, so the length must be exact.
  if (kind === 'aws-key') return /^[A-Z\d]{16}(?![A-Za-z\d])/.test(body);
  return isRandomLike(body) || (kind === 'slack-token' && /\d{6}/.test(body));
}

export function addVendorKeys(found: Secret[], text: string): void {
  let searchStart = 0;
  for (let index = findHeadOffset(text, 0); index !== -1; index = findHeadOffset(text, searchStart)) {
    const head = text.slice(index, index + HEAD_LENGTH);
    const vendor = BY_HEAD.get(head)?.find(({ prefix }) => text.startsWith(prefix, index));
    searchStart = index + (vendor?.prefix.length ?? 1);
    if (!vendor) continue;
    const { kind, shortest, marks } = vendor;
    const body = getOrInsert(bodies, marks, () => new RegExp(`[\\w${marks}-]*`, 'y'));
    const from = searchStart;
    // Only the start is tested, so that text full of false prefixes still takes linear time.
    body.lastIndex = 0;
    const sample = body.exec(text.slice(from, from + 64))?.[0] ?? '';
    if (sample.length < shortest || !isKey(kind, sample) || isInBase64(text, index, false)) continue;
    body.lastIndex = from;
    body.test(text);
    searchStart = body.lastIndex;
    found.push({ kind, start: index, end: body.lastIndex - (text[body.lastIndex - 1] === '.' ? 1 : 0) });
  }
}
