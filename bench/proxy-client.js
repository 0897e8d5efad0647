// node proxy-client.js <request count> <result file> sends distinct small requests in turn, and writes their latencies.
import { writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { text } from 'node:stream/consumers';

const [requestCount, resultPath] = process.argv.slice(2);
const url = `${process.env.OPENAI_BASE_URL}/chat/completions`;
const options = {
  method: 'POST',
  agent: new Agent({ keepAlive: true }),
  headers: { 'content-type': 'application/json' },
};
const latenciesMs = [];
for (let index = 0; index < Number(requestCount); index++) {
  const messages = [
    { role: 'system', content: 'Look up each order, then refund its total.' },
    { role: 'user', content: `Refund order A-${index}.` },
  ];
  const body = JSON.stringify({ model: 'gpt-4o-mini', messages });
  const start = performance.now();
  const response = await new Promise((resolve, reject) => request(url, options, resolve).on('error', reject).end(body));
  const responseText = await text(response);
  latenciesMs.push(performance.now() - start);
  if (response.statusCode !== 200)
    throw new Error(`request ${index} got status ${response.statusCode}: ${responseText}`);
}
writeFileSync(resultPath, JSON.stringify(latenciesMs));
