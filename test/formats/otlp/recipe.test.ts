import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { BLOCK, runInSampleProject } from '../../../scripts/doc-examples.js';

// Stands in for an instrumented client, and writes its usage last, after more attributes than the SDK keeps by default.
const APP = `
import { trace } from '@opentelemetry/api';
const tracer = trace.getTracer('app');
await tracer.startActiveSpan('handle', async (root) => {
  for (const tokens of [100, 200]) {
    const span = tracer.startSpan('request', { attributes: { 'openinference.span.kind': 'LLM', 'llm.model_name': 'gpt-4o' } });
    for (let index = 0; index < 150; index++) span.setAttribute('llm.input_messages.' + index + '.message.content', 'Hello');
    await new Promise(setImmediate);
    span.setAttributes({ 'llm.token_count.prompt': tokens, 'llm.token_count.completion': 10 }).end();
  }
  root.end();
});`;

test("the manual's recipe writes a file that flight reads, with the real SDK", () => {
  const blocks = [...readFileSync('docs/traces.md', 'utf8').matchAll(BLOCK)];
  const [, , file, code] = blocks.find(([, , name]) => name === 'tracing.mjs');
  const [, , , commands] = blocks.find(([, , , text]) => text.startsWith('node --import'));
  runInSampleProject((shell, directory) => {
    symlinkSync(resolve('node_modules/@opentelemetry'), join(directory, 'node_modules/@opentelemetry'));
    writeFileSync(join(directory, file), code);
    writeFileSync(join(directory, 'app.mjs'), APP);
    expect(shell(`set -e\n${commands}`)).toMatchObject({ status: 0, stdout: expect.stringContaining('gpt-4o') });
    const { totals, sessionIds } = JSON.parse(shell('flight inspect --json run.otlp.jsonl').stdout);
    expect(totals).toMatchObject({ requests: 2, inputTokens: 300, outputTokens: 20 });
    expect(sessionIds).toHaveLength(1);
  });
});
