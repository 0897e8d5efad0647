// Made up, and put together at run time so that no scanner mistakes this file for a leak.
const generateFiller = (length) => 'q7Zr2Xw9Lk'.repeat(length).slice(0, length);
const encodeBase64Json = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
const formatPemBoundary = (edge) => ['-----', edge, ' RSA PRIVATE', ' KEY-----'].join('');

export const OPENAI_KEY = ['sk', 'proj', generateFiller(48)].join('-');

/** Each is [kind, text that holds it, the part that must not show]. */
export const CREDENTIALS = [
  ['openai-key', OPENAI_KEY],
  ['anthropic-key', ['sk', 'ant', 'api03', generateFiller(80)].join('-')],
  ['google-key', ['AI', 'za', generateFiller(35)].join('')],
  ['aws-key', ['AK', 'IA', generateFiller(16).toUpperCase()].join('')],
  ['github-token', ['gh', 'p_', generateFiller(36)].join('')],
  ['github-token', ['github', 'pat', generateFiller(22), generateFiller(59)].join('_')],
  ['slack-token', ['xo', 'xb-', '1234567890-', generateFiller(24)].join('')],
  ['jwt', [encodeBase64Json({ alg: 'none' }), encodeBase64Json({ sub: 'nobody' }), generateFiller(43)].join('.')],
  ['bearer-token', `Bearer ${generateFiller(30)}`, generateFiller(30)],
  [
    'private-key',
    [formatPemBoundary('BEGIN'), generateFiller(64), generateFiller(40), formatPemBoundary('END')].join('\n'),
    generateFiller(40),
  ],
  ['url-password', ['postgres://app', `${generateFiller(12)}@db.example/orders`].join(':'), generateFiller(12)],
  ['url-key', `https://api.example/v1?key=${generateFiller(14)}&page=2`, generateFiller(14)],
  ['named-secret', `{"password": "${generateFiller(9)}"}`, generateFiller(9)],
  ['url-password', `https://${generateFiller(24)}@git.example/a.git`, generateFiller(24)],
  ['url-password', `curl -s -u admin:${generateFiller(10)} example.com`, generateFiller(10)],
  ['url-key', `/v1?page=2&amp;subscription-key=${generateFiller(14)}`, generateFiller(14)],
  ['named-secret', ['DB_PASSWORD', 'plainwords'].join('='), 'plainwords'],
  ['named-secret', `password=p4ss;${generateFiller(8)}`, generateFiller(8)],
  ['named-secret', `NPM_TOKEN="${generateFiller(20)}"`, generateFiller(20)],
  ['named-secret', `{"token":"${generateFiller(20)}"}`, generateFiller(20)],
  ['named-secret', `Cookie: a=${generateFiller(12)}; session=${generateFiller(20)}`, generateFiller(20)],
  ['named-secret', `Authorization: Basic ${generateFiller(20)}`, generateFiller(20)],
  ['named-secret', `{"name":"x-api-key","value":"${generateFiller(20)}"}`, generateFiller(20)],
  ['telegram-token', ['1234567890', `AA${generateFiller(33)}`].join(':')],
  ['named-secret', `{'value': '${generateFiller(20)}', 'name': 'SHOP_KEY'}`, generateFiller(20)],
  ['groq-key', ['gsk', generateFiller(52)].join('_')],
  ['named-secret', `mysql -u demo -p${generateFiller(14)} shop`, generateFiller(14)],
  ['named-secret', `api_key: Optional[str] = "${generateFiller(32)}"`, generateFiller(32)],
  ['named-secret', `OPENAI_KEY_PROD=${generateFiller(32)}`, generateFiller(32)],
  ['url-password', ['postgres://app', `ab/${generateFiller(12)}@db.example/orders`].join(':'), generateFiller(12)],
  ['named-secret', `API_KEY=${generateFiller(18)}`, generateFiller(18)],
].map(([kind, text, secret = text]) => ({ kind, text, secret }));
