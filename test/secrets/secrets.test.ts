import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { useRecording } from '../../src/io/load.js';
import { PROFILES } from '../../src/model/load-profile.js';
import { streamDocumentText } from '../../src/redact/document-text.js';
import { createSecretRedactor } from '../../src/redact/secrets.js';
import { Masker } from '../../src/secrets/masker.js';
import { RULE_GROUPS } from '../../src/secrets/rules.js';
import { VENDORS } from '../../src/secrets/vendors.js';
import { runCli, saveFile } from '../support/cli.js';
import { CREDENTIALS, OPENAI_KEY } from '../support/credentials.js';
import {
  createCompletionEvent,
  createErrorEvent,
  createPrompt,
  createSessionFile,
  createToken,
  createToolCall,
  createToolResult,
} from '../support/recordings.js';

const masker = Masker.DEFAULT;

test('every rule has an example', () => {
  const unused = RULE_GROUPS.flatMap(({ rules }) => rules).filter(
    ({ kind, pattern }) => !CREDENTIALS.some((each) => each.kind === kind && each.text.search(pattern) !== -1),
  );
  expect(unused).toEqual([]);
});

test('no rule matches where its prefilter is absent', () => {
  const leads = `sk- sk-ant- AIza GOCSPX- ya29. AKIA ASIA ghs_ github_pat_ xoxp- xapp- hooks.slack.com/services/ eyJ
    Bearer%20 ://a ?key &sig &amp;X-Amz-Signature apiKey api-key DB_PASS SECRET pwd token Cookie Authorization
    --password --api-key <password> api_keys passwd passphrase SECRET_KEY_BASE SecretString credentials auth`.split(
    /\s+/,
  );
  const marks = ['', ' ', '=', ':', '": "', "' => '", '**: ', '", "', '\\":\\"', '","value":"'];
  const parts = [
    [...leads, 'mysql -p', 'curl -u a', 'curl --user a'],
    marks,
    ['q7Zr2Xw9Lk'.repeat(4), 'Q7'.repeat(8)],
    ['', '@h'],
  ];
  const texts = parts.reduce((starts, ends) => starts.flatMap((start) => ends.map((end) => start + end)));
  for (const { prefilter, rules } of RULE_GROUPS) {
    const matched = texts.filter((text) => rules.some(({ pattern }) => text.search(pattern) !== -1));
    expect(matched).not.toEqual([]);
    expect(matched.filter((text) => !prefilter.test(text))).toEqual([]);
  }
});

test.each(CREDENTIALS)('masks a $kind (%#)', ({ kind, text, secret }) => {
  for (const holder of [
    text,
    `use ${text} here`,
    `東京${text} 。`,
    `\u001b[1;31m${text} \u001b[0m`,
    JSON.stringify({ note: `line\n${text}` }),
  ]) {
    expect(masker.maskText(holder)).toContain(`[masked:${kind}]`);
    expect(masker.maskText(holder)).not.toContain(secret);
    expect(masker.find(masker.maskText(holder))).toEqual([]);
  }
});

test.each([
  'sk-learn-style-estimator-interface',
  'task-1234567890123456789012345',
  'the bearer of responsibilities',
  'Reset your password: follow the link',
  'max_tokens=4096000',
  'https://example.com:8080/a@b?page=2&keyboard=qwerty123',
  'api_key=process.env.OPENAI_API_KEY',
  '{"apiKey": "<your key>"}',
  'ASIAN MARKETS CLOSED HIGHER',
  'ed7ec8ba-aacb-4242-922d-95a1d8594b29',
  '-----BEGIN PUBLIC KEY-----',
  '/sk-hynix-platinum-p41-2tb-nvme-ssd',
  'password = input("Password: ")\nprint("hello")',
  'log("Invalid password: " + user.name + " at " + now)',
  'function login(password: PasswordType)',
  'const password = hashedPassword;',
  '/browse?key=PROJ-1234',
  'MAX_TOKEN=100000',
  'PWD=/home/app',
  'PWD=/Users/demo/project',
  'SHOP_API_KEY=os.getenv("SHOP_API_KEY")',
  'interface Vault { secret: Promise<string>; }',
  'OPENAI_API_KEY=sk-...',
  'API_KEY=$(cat key.txt)',
  'API_KEY=your-api-key-here',
  'first_pass: 0.93',
  'def load(private_key: ed25519.Ed25519PrivateKey):',
  'password = base64.b16encode(data)',
  'npm_config_fetch_retry_maxtimeout_override=1',
  '{"errors":{"password":"must be at least 8 characters"}}',
  '{"token":null,"run":"4b825dc642cb6eb9a060e54bf8d69288"}',
  'idempotency_key=3f2b8c1e-7a54-4d09-9b6e-0c1d2e3f4a5b',
  'Fix the token refresh in commit 4b825dc642cb6eb9a060e54bf8d69288fbee4904',
  'Add auth\n4b825dc642cb Fix the build',
  'const token = await getOAuth2TokenV2(base64Utf8);',
  '{"required":["password","confirmation"]}',
  '{"nextPageToken":"Cg9a1b2c3d4e5f6g7h8"}',
])('leaves a near miss alone: %s', (text) => {
  expect(masker.maskText(text)).toBe(text);
});

test('masks values by the name that they are under, and keys', () => {
  const value = { headers: { Authorization: 'plain words' }, apiKey: ['abc'], maxTokens: 4096, [OPENAI_KEY]: 1 };
  expect(masker.maskValue(value)).toEqual({
    headers: { Authorization: '[masked:named-secret]' },
    apiKey: ['[masked:named-secret]'],
    maxTokens: 4096,
    '[masked:openai-key]': 1,
  });
});

test('masks a value that is named by its neighbour, and leaves states alone', () => {
  const key = OPENAI_KEY.slice(8);
  const mask = '[masked:named-secret]';
  expect(
    masker.maskValue([['Authorization', `Basic ${key}`], { name: 'DB_PASSWORD', value: 'abc' }, { botToken: key }]),
  ).toEqual([['Authorization', mask], { name: 'DB_PASSWORD', value: mask }, { botToken: mask }]);
  const plain = { isSecret: 'no', cookie: 'oatmeal', required: ['password', 'confirmation'] };
  expect(masker.maskValue(plain)).toBe(plain);
});

const RANDOM = OPENAI_KEY.slice(8);

test('knows every prefix in the table of vendors', () => {
  for (const [kind, prefixes] of VENDORS)
    for (const prefix of prefixes.split(' ')) {
      const key = prefix + (kind === 'aws-key' ? RANDOM.slice(0, 16).toUpperCase() : RANDOM);
      expect(masker.maskText(`refused ${key}.`)).toBe(`refused [masked:${kind}].`);
    }
});

test.each([
  { value: RANDOM, name: 'DB_PASSWORD' },
  { Value: RANDOM, Key: 'SERVICE_TOKEN' },
  { text: RANDOM, element: 'Password field' },
  { cookies: [{ name: 'sid', value: RANDOM }] },
  { azureOpenAIKey: RANDOM },
  { argv: ['deploy', '--token', RANDOM] },
  { file: `- name: DB_PASSWORD\n  value: ${RANDOM}` },
  { page: `Password:\n${RANDOM}` },
  { page: `textbox "Password" [ref=e5]: ${RANDOM}` },
  { reply: `Your API key for staging is ${RANDOM}.` },
  { code: `os.getenv("MISTRAL_API_KEY", "${RANDOM}")` },
  { log: `Cookie: lang=en; theme=dark; sid=${RANDOM}` },
])('masks JSON, and the same JSON as text (%#)', (value) => {
  const text = JSON.stringify(value);
  for (const holder of [value, text, JSON.stringify({ text })])
    expect(JSON.stringify(masker.maskValue(holder))).not.toContain(RANDOM.slice(0, 8));
  expect(JSON.parse(masker.maskText(text))).toEqual(masker.maskValue(value));
});

test('a value that is found once is masked all over its file', async () => {
  const password = RANDOM.slice(0, 14);
  const said = `I used ${password} on postgres`;
  const path = saveFile(
    createSessionFile([
      createPrompt(said),
      createToken(said.slice(0, 12)),
      createToken([{ type: 'text', text: said.slice(12) }], 1),
      createCompletionEvent(said),
      createToolCall('login', { password, db: { password: 'postgres' } }),
    ]),
  );
  const masked = 'I used [masked:named-secret] on postgres';
  const [asked, first, second] = runCli('redact', path, '--secrets-only').json.session.events;
  expect([asked.prompt, first.token + second.token]).toEqual([masked, masked]);
  expect(runCli('redact', '--check', path, '--json').json.files[0].count).toBe(5);
  const maskWithShownText = (shown) =>
    useRecording(path, {}, async ({ secrets }) => (await secrets.getMasker(shown)).maskText(said));
  expect([
    await maskWithShownText(),
    await maskWithShownText([{ text: `(${password})` }]),
    await maskWithShownText(['plain words']),
  ]).toEqual([masked, masked, said]);
});

test('a private key that was cut short hides nothing after it', () => {
  const { text } = CREDENTIALS.find(({ kind }) => kind === 'private-key');
  expect(masker.maskText(`${text.slice(0, 70)}\nuser: go on`)).toBe('[masked:private-key]\n\nuser: go on');
});

// A pattern that took quadratic time would not finish these.
test.each([
  'sk-',
  'eyJ',
  'eyJa.',
  '://a:',
  '?key',
  '&a',
  'password',
  'password="\\',
  'secret=',
  'bearer ',
  '-----BEGIN ',
  'xoxb-',
  'curl ',
  'token=',
  'key ',
  'cookie=a; ',
  'mysql ',
  '{"key',
  'password=a,',
  `${CREDENTIALS.find(({ kind }) => kind === 'private-key').text.slice(0, 50)} `,
])('gets through a megabyte of %s', (piece) => {
  expect(masker.maskText(`${piece.repeat(1e6 / piece.length)}\n\n${OPENAI_KEY}`)).toMatch(/\[masked:openai-key]$/);
});

test('finds a credential however tokens split it, in interleaved streams too', async () => {
  const cuts = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1 });
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...CREDENTIALS),
      cuts,
      fc.boolean(),
      async ({ text, secret }, lengths, withSpans) => {
        const buildSpanFields = (parentSpanId) => (withSpans ? { parentSpanId } : {});
        const events = [createPrompt('a', buildSpanFields('A')), createPrompt('b', buildSpanFields('B'))];
        const response = `Here: ${text} Done.`;
        for (let at = 0, index = 0; at < response.length; index++) {
          const end = at + lengths[index % lengths.length];
          events.push(
            createToken(response.slice(at, end), index, { ...buildSpanFields('A'), metadata: {} }),
            createToken(' so', index, buildSpanFields('B')),
          );
          at = end;
        }
        const output = await useRecording(
          saveFile(createSessionFile(events), 'split.flight'),
          { profile: PROFILES.secrets },
          async (recording) => {
            let written = '';
            for await (const piece of streamDocumentText(recording.items, await createSecretRedactor(recording)))
              written += piece;
            return JSON.parse(written).session.events;
          },
        );
        const joined = output.map((event) => (event.metadata ? event.token : '')).join('');
        expect(joined).not.toContain(secret.slice(-8));
        expect(joined).toMatch(withSpans ? /^Here: .*\[masked:.* Done\.$/s : /^Here: .*\.$/s);
        expect(output).toHaveLength(events.length);
      },
    ),
  );
});

describe('tokens without span ids', () => {
  const splitIntoTokens = (text) => text.match(/.{1,4}/g).map((piece, index) => createToken(piece, index));
  const [key, other] = [
    splitIntoTokens(`Your key is ${OPENAI_KEY} ok`),
    splitIntoTokens('The weather is mild today, and tomorrow will be sunny. '.repeat(2)),
  ];
  const mergeAlternating = (a, b) => a.flatMap((each, index) => [each, b[index] ?? []].flat());

  test.each([
    [
      'one stream overtakes another',
      [
        createPrompt(),
        createPrompt(),
        ...mergeAlternating(key.slice(0, 5), other),
        ...mergeAlternating(other.slice(5), key.slice(5)),
      ],
    ],
    ['their prompts are in an earlier file', mergeAlternating(other, key)],
    ['an unrelated error comes between', [createPrompt(), ...key.slice(0, 6), createErrorEvent(), ...key.slice(6)]],
  ])('give up their credential when %s', (_, events) => {
    const written = runCli('redact', saveFile(createSessionFile(events)), '--secrets-only').json.session.events;
    const text = written
      .filter((_, index) => key.includes(events[index]))
      .map((each) => each.token)
      .join('');
    expect(text).toBe('Your key is [masked:openai-key] ok');
  });
});

describe('through the binary', () => {
  const key = OPENAI_KEY;
  const buildSessionWithSecret = (label, secret) =>
    createSessionFile(
      [
        createPrompt(`user: ${'long '.repeat(9)}${secret}`, { model: `model ${secret}`, systemPrompt: secret }),
        createToken(secret.slice(0, 12)),
        createToken(secret.slice(12), 1),
        createToolCall('login', { key: secret }),
        createErrorEvent(`401 for ${secret}`, { stack: secret }),
        createToolResult('login', secret, { success: false }),
      ],
      { label },
    );
  const saveSessionWithSecret = () => saveFile(buildSessionWithSecret(key, key));
  const pieces = [key.slice(0, 12), key.slice(12, 22)];

  test.each([
    'inspect',
    'inspect --json',
    'inspect --request 1',
    'inspect --request 1 --json',
    'timeline',
    'timeline --full',
    'timeline --tokens',
    'timeline --tokens --json',
    'stats --by model,label',
    'stats --format csv',
    'stats --format markdown',
    'export --to records',
    'export --to otlp --content',
    'export --to csv',
    'export --to ndjson',
    'redact',
    'redact --secrets-only',
    'redact --check',
  ])('%s shows no part of a credential', (command) => {
    const { stdout, stderr } = runCli(...command.split(' '), saveSessionWithSecret());
    expect(stdout).toContain('openai');
    for (const piece of pieces) expect(stdout + stderr).not.toContain(piece);
  });

  test('--show-secrets shows it', () => {
    expect(runCli('inspect', saveSessionWithSecret(), '--request', '1', '--show-secrets').stdout).toContain(key);
  });

  test('--grep cannot be used to guess it', () => {
    expect(runCli('timeline', saveSessionWithSecret(), '--grep', pieces[1], '--json').json.steps).toEqual([]);
  });

  test.each(['text', 'json', 'markdown', 'github'])('a diff as %s notices that a masked value changed', (format) => {
    const { status, stdout } = runCli(
      'diff',
      saveSessionWithSecret(),
      saveFile(buildSessionWithSecret('a', `${key}x`)),
      '--format',
      format,
    );
    expect(status).toBe(1);
    expect(stdout).toContain('masked');
    for (const piece of pieces) expect(stdout).not.toContain(piece);
  });

  test('--check points at each credential, and passes after --secrets-only', () => {
    const path = saveFile(createSessionFile([createPrompt(`a ${key}`), createCompletionEvent('kept text')]));
    const { status, json } = runCli('redact', '--check', path, '--json');
    const [{ line, pointer }] = json.files[0].secrets;
    expect([status, pointer]).toEqual([1, '/session/events/0/prompt']);
    expect(readFileSync(path, 'utf8').split('\n')[line - 1]).toContain(key);
    const masked = runCli('redact', path, '--secrets-only').stdout;
    expect(masked).toContain('kept text');
    expect(runCli('redact', '--check', '-', { input: masked }).status).toBe(0);
  });

  test("--pattern adds the user's own", () => {
    const path = saveFile(
      createSessionFile([
        createPrompt('Acct_991 and more', { maxTokens: 123456789 }),
        createToolCall('t', { account: 123456789 }),
      ]),
    );
    const { json } = runCli('redact', path, '--secrets-only', '--pattern', '/acct_\\d+/i', '--pattern', '\\d{9}');
    expect(json.session.events).toMatchObject([
      { prompt: '[masked:custom] and more', maxTokens: 123456789 },
      { input: { account: '[masked:custom]' } },
    ]);
    expect(runCli('redact', path, '--secrets-only', '--pattern', 'absent').stderr).toContain(
      '--pattern matched nothing',
    );
  });
});
