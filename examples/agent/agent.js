// A support agent that looks orders up and refunds them. It has no code for recording.
import { randomUUID } from 'node:crypto';
import OpenAI from 'openai';

const MAX_STEPS = 10;
const TOTALS = { 'A-1': 42.5, 'A-2': 18 };
const ORDER = { order: { type: 'string' } };
const TOOLS = {
  lookup_order: { properties: ORDER, run: ({ order }) => ({ order, total: TOTALS[order] }) },
  issue_refund: { properties: { ...ORDER, amount: { type: 'number' } }, run: () => ({ refundId: randomUUID() }) },
};

async function runAgent(goal) {
  const openai = new OpenAI();
  const tools = Object.entries(TOOLS).map(([name, { properties }]) => ({
    type: 'function',
    function: { name, parameters: { type: 'object', properties, required: Object.keys(properties) } },
  }));
  const messages = [
    { role: 'system', content: `Look up each order, then refund its total. It is ${new Date().toISOString()}.` },
    { role: 'user', content: goal },
  ];
  for (let step = 0; step < MAX_STEPS; step++) {
    const { choices } = await openai.chat.completions.create({ model: 'gpt-4o-mini', messages, tools });
    const { message } = choices[0];
    if (!message.tool_calls?.length) return message.content;
    messages.push(message);
    for (const { id, function: call } of message.tool_calls) {
      const output = TOOLS[call.name].run(JSON.parse(call.arguments));
      messages.push({ role: 'tool', tool_call_id: id, content: JSON.stringify(output) });
    }
  }
  throw new Error(`no answer after ${MAX_STEPS} steps`);
}

console.log(await runAgent('Refund orders A-1 and A-2.'));
