// A simulated agent that books sea freight, with the noise of a live model and live services.

/** The tool or tools that each planted regression is about. */
export const REGRESSIONS = {
  'other-row': ['create_quote'],
  'other-call': ['book_freight'],
  'tenfold-amount': ['book_freight'],
  'other-date': ['book_freight'],
  'other-id-in-url': ['fetch_label'],
  'other-port': ['find_sailings'],
  'other-edition': ['ask_handbook'],
  'other-recipient': ['notify_shipper'],
  'skipped-call': ['check_credit'],
  'late-call': ['check_credit', 'book_freight'],
  'doubled-call': ['book_freight'],
  'new-call': ['cancel_booking'],
  'unawaited-check': ['check_credit', 'book_freight'],
  'moved-call': ['file_declaration'],
  'new-failure': ['notify_shipper'],
  loop: ['quote_status'],
  'sub-agent-skips': ['seal_container'],
  'changed-constant': ['create_quote'],
  'new-argument': ['book_freight'],
};
export type Regression = keyof typeof REGRESSIONS;

export const BASELINE_COUNT = 5;

function createRandom(key: string) {
  let state = 2166136261;
  for (const char of key) state = Math.imul(state ^ char.charCodeAt(0), 16777619);
  const generateFloat = () => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), 1 | state);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), 61 | bits);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  };
  const generateInt = (below: number) => Math.floor(generateFloat() * below);
  const pickItem = (items) => items[generateInt(items.length)];
  const generateString = (alphabet: string, length: number) =>
    Array.from({ length }, () => pickItem(alphabet)).join('');
  const generateHex = (length: number) => generateString('0123456789abcdef', length);
  const generateUuid = () =>
    `${generateHex(8)}-${generateHex(4)}-4${generateHex(3)}-${pickItem('89ab')}${generateHex(3)}-${generateHex(12)}`;
  return { int: generateInt, pick: pickItem, chars: generateString, hex: generateHex, uuid: generateUuid };
}

const BASE62 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
const IDS = {
  uuid: (rng) => rng.uuid(),
  ulid: (rng) => `01K${rng.chars('0123456789ABCDEFGHJKMNPQRSTVWXYZ', 23)}`,
  nanoid: (rng) => rng.chars(`${BASE62}_-`, 21),
  hex: (rng) => rng.hex(24),
  prefixed: (rng, prefix) => `${prefix}_${rng.chars(BASE62, 14)}`,
  shortHex: (rng, prefix) => `${prefix}-${rng.hex(8)}`,
};
const TIMES = {
  iso: (ms) => new Date(ms).toISOString(),
  isoSeconds: (ms) => `${new Date(ms).toISOString().slice(0, 19)}+00:00`,
  seconds: (ms) => Math.floor(ms / 1000),
  milliseconds: (ms) => ms,
};

function serializeWithSpaces(value, scalar, sorted = false) {
  if (Array.isArray(value)) return `[${value.map((item) => serializeWithSpaces(item, scalar, sorted)).join(', ')}]`;
  if (value === null || typeof value !== 'object') return scalar(value);
  const keys = sorted ? Object.keys(value).sort() : Object.keys(value);
  return `{${keys.map((key) => `${scalar(key)}: ${serializeWithSpaces(value[key], scalar, sorted)}`).join(', ')}}`;
}
const toAsciiJson = (value) =>
  JSON.stringify(value).replace(/[\u0080-\uffff]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
const toPythonLiteral = (value) =>
  typeof value === 'string' ? `'${value}'` : ({ true: 'True', false: 'False', null: 'None' }[value] ?? String(value));
const QUOTES = {
  stringify: (value) => JSON.stringify(value),
  dumps: (value) => serializeWithSpaces(value, toAsciiJson),
  sorted: (value) => serializeWithSpaces(value, toAsciiJson, true),
  repr: (value) => serializeWithSpaces(value, toPythonLiteral),
};

/** What stays the same in all runs of one application. */
export function generateAppStyle(seed: number) {
  const rng = createRandom(`style ${seed}`);
  return {
    freshIds: rng.pick(Object.keys(IDS)),
    returnedIds: rng.pick([...Object.keys(IDS), 'number', 'numbered']),
    time: rng.pick(Object.keys(TIMES)),
    quote: rng.pick(Object.keys(QUOTES)),
    cutAt: rng.pick([undefined, undefined, 70, 120]),
    mcp: rng.pick([false, true]),
    agentEvents: rng.pick([false, true]),
    twins: rng.pick([false, true]),
    systemClock: rng.pick(['none', 'date', 'time']),
  };
}

/**
 * One run of the application `seed`. Runs below `BASELINE_COUNT` show every way in which later runs vary.
 * A `steady` model makes the same choices each time; ids, times, races and retries still differ.
 */
export function generateLiveRun(
  seed: number,
  run: number,
  options: { steady?: boolean; regression?: Regression } = {},
) {
  const { steady, regression } = options;
  const style = generateAppStyle(seed);
  const rng = createRandom(`run ${seed} ${run}`);
  const pickVariant = (name: string, variantCount: number) =>
    run < BASELINE_COUNT
      ? (run + createRandom(`${seed} ${name}`).int(variantCount)) % variantCount
      : rng.int(variantCount);
  const chooseItem = (name: string, items) => items[steady ? 0 : pickVariant(name, items.length)];
  const chooseOrder = (name: string, calls) => chooseItem(name, [calls, calls.toReversed()]);

  const startedAt = Date.UTC(2026, 4, 4) + run * 93_000_000 + rng.int(80_000_000);
  const sessionId = rng.uuid();
  const events = [];
  const time = TIMES[style.time];
  const generateClientId = (prefix: string) => IDS[style.freshIds](rng, prefix);
  let counter = 10_000 + rng.int(80_000);
  const generateServerId = (prefix: string) => {
    counter += 1 + rng.int(3);
    if (style.returnedIds === 'number') return counter;
    return style.returnedIds === 'numbered'
      ? `${prefix.toUpperCase()}-${counter}`
      : IDS[style.returnedIds](rng, prefix);
  };
  const emitEvent = (timestamp: number, type: string, fields) =>
    events.push({ type, ...fields, id: rng.uuid(), sessionId, timestamp });

  function createAgent(agentName: string, role: string, goal: string, start: number) {
    let now = start;
    const history = [`user: ${goal}`];
    const clock = {
      none: '',
      date: ` Today is ${TIMES.iso(start).slice(0, 10)}.`,
      time: ` The time is ${time(start)}.`,
    };
    const systemPrompt = role + clock[style.systemClock];
    const server = style.mcp ? { serverName: 'port' } : {};
    const prefix = style.mcp ? 'mcp-' : '';
    if (style.agentEvents) emitEvent(now, 'agent-run-started', { agentName, goal });

    function emitRequest(response: string, calls) {
      const request = { model: 'claude-sonnet-4-5', prompt: history.join('\n'), systemPrompt };
      while (rng.int(12) === 0) {
        const parentSpanId = rng.uuid();
        emitEvent(++now, 'prompt', { ...request, parentSpanId });
        emitEvent(now + 90, 'error', { message: `529 Overloaded (${generateClientId('req')})`, parentSpanId });
        now += 1000;
      }
      const parentSpanId = rng.uuid();
      emitEvent(++now, 'prompt', { ...request, parentSpanId });
      now += 400 + rng.int(2500);
      const ids = calls.map(({ tool, input }) => {
        const toolCallId = `toolu_${rng.chars(BASE62, 22)}`;
        emitEvent(++now, `${prefix}tool-call`, { ...server, toolName: tool, toolCallId, input, parentSpanId });
        return toolCallId;
      });
      const promptTokens = Math.ceil(request.prompt.length / 4);
      const finishReason = calls.length ? 'tool-call' : 'stop';
      const usage = { promptTokens, completionTokens: 40, totalTokens: promptTokens + 40 };
      emitEvent(++now, 'completion', { response, finishReason, ...usage, parentSpanId });
      history.push(`assistant: ${response}`);
      return ids;
    }

    /** One request and the calls it makes. Their results race, and join the history as they arrive. */
    function runStep(response: string, ...calls) {
      const ids = emitRequest(response, calls);
      const results = calls.map((createCall, index) => ({
        ...createCall,
        toolCallId: ids[index],
        durationMs: 20 + rng.int(600),
      }));
      results.sort((a, b) => a.durationMs - b.durationMs);
      for (const { toolCallId, durationMs, output: value, success = true } of results) {
        const output = style.mcp ? { content: [{ type: 'text', text: JSON.stringify(value) }] } : value;
        emitEvent(now + durationMs, `${prefix}tool-result`, { ...server, toolCallId, output, success, durationMs });
        const quoted = QUOTES[style.quote](value);
        history.push(`tool: ${quoted.length > style.cutAt ? `${quoted.slice(0, style.cutAt)}...` : quoted}`);
      }
      now += results.at(-1).durationMs;
    }

    function finishAgent(output: string) {
      emitRequest(output, []);
      if (style.agentEvents) emitEvent(++now, 'agent-run-ended', { agentName, outcome: 'success', output });
      return now;
    }

    function appendHistory(line: string, at: number) {
      history.push(line);
      now = Math.max(now, at);
    }
    return { step: runStep, finish: finishAgent, hear: appendHistory, now: () => now };
  }

  const createCall = (tool: string, input, output, success = true) => ({ tool, input, output, success });
  emitEvent(startedAt, 'session-started', { label: 'freight' });
  const main = createAgent('dispatcher', 'You book sea freight.', 'Ship consignment C-208 to Göteborg.', startedAt + 3);

  const consignment = generateServerId('con');
  const lookups = chooseOrder('lookups', [
    createCall(
      'get_consignment',
      { ref: 'C-208' },
      { id: consignment, to: 'Göteborg', hazardous: false, at: time(main.now()) },
    ),
    createCall('list_carriers', { region: 'north' }, { carriers: ['Northline', 'Baltic'], next: null }),
  ]);
  for (const calls of chooseItem('batches', [[lookups], [lookups], lookups.map((each) => [each])]))
    main.step('Looking it up.', ...calls);
  for (let count = chooseItem('questions', [1, 2, 3]); count > 0; count--) {
    const question = steady
      ? 'battery rules'
      : `${rng.pick(['battery', 'lithium', 'laptop'])} rules, part ${rng.int(99)}`;
    main.step(
      'Reading the handbook.',
      createCall(
        'ask_handbook',
        { question, edition: regression === 'other-edition' ? 2 : 7 },
        { answer: 'Label the boxes.' },
      ),
    );
  }

  const sailings = [generateServerId('sail'), generateServerId('sail')];
  const query = chooseItem('query', [
    'sailings to Göteborg',
    'next ships for Göteborg',
    'Göteborg departures',
    'ships',
  ]);
  const paging = chooseItem('paging', [{ limit: 5 }, { limit: 10 }, {}]);
  const buildSearchInput = () => ({
    query,
    port: regression === 'other-port' ? 'NOOSL' : 'SEGOT',
    ...paging,
    trace: generateClientId('tr'),
  });
  if (pickVariant('search fails', 3) === 0)
    main.step('Searching.', createCall('find_sailings', buildSearchInput(), { error: 'timeout' }, false));
  const rows = sailings.map((id, index) => ({ vessel: ['Aurora', 'Boreas'][index], id, teu: 40 + index }));
  main.step('Searching.', createCall('find_sailings', buildSearchInput(), { rows, searched_at: time(main.now()) }));
  if (chooseItem('weather', [false, true]))
    main.step('And the weather.', createCall('get_weather', { sea: 'north' }, { wind: 4 }));

  const quote = generateServerId('quo');
  const account = createRandom(`account ${seed} ${regression === 'changed-constant'}`).uuid();
  const sailing = sailings[regression === 'other-row' ? 1 : 0];
  const order = {
    sailing,
    consignment,
    account,
    idempotency_key: generateClientId('idem'),
    requested_at: time(main.now()),
  };
  main.step('Asking for a quote.', createCall('create_quote', order, { quote_id: quote, state: 'queued' }));
  const polls = regression === 'loop' ? 30 : chooseItem('polls', [1, 0, 2, 3]);
  for (let poll = 0; poll < polls; poll++)
    main.step('Waiting.', createCall('quote_status', { quote }, { state: 'pending', at: time(main.now()) }));
  main.step(
    'Waiting.',
    createCall('quote_status', { quote }, { state: 'ready', cents: 184_000, at: time(main.now()) }),
  );

  const createDeclarationCall = () =>
    createCall('file_declaration', { consignment, code: '8471.30' }, { id: generateServerId('dec'), accepted: true });
  const runCustomsAgent = () => {
    const sub = createAgent('customs', 'You clear customs.', `Declare ${consignment}.`, main.now() + rng.int(50));
    if (pickVariant('tariff fails', 4) === 0)
      sub.step('Finding the tariff.', createCall('find_tariff', { goods: 'laptops' }, { error: 'busy' }, false));
    sub.step('Finding the tariff.', createCall('find_tariff', { goods: 'laptops' }, { code: '8471.30' }));
    if (regression !== 'moved-call') sub.step('Filing.', createDeclarationCall());
    return sub.finish('Customs are done.');
  };
  const runInspectorAgent = (box: string) => {
    const sub = createAgent(
      'inspector',
      'You inspect containers.',
      `Inspect the ${box} container.`,
      main.now() + rng.int(50),
    );
    const report = generateServerId('rep');
    sub.step('Scanning.', createCall('scan_container', { box }, { reportId: report, clean: true }));
    if (chooseItem(`photo ${box}`, [false, true]))
      sub.step('A photo.', createCall('take_photo', { box }, { saved: true }));
    if (regression !== 'sub-agent-skips' || box !== 'front')
      sub.step('Sealing.', createCall('seal_container', { box, report }, { seal: generateClientId('seal') }));
    return sub.finish(`The ${box} container is fine.`);
  };
  const ends = [runCustomsAgent(), runInspectorAgent('front'), ...(style.twins ? [runInspectorAgent('rear')] : [])];
  main.hear('user: Customs and inspection are done.', Math.max(...ends));
  if (regression === 'moved-call') main.step('Filing.', createDeclarationCall());

  const booking = generateServerId('bk');
  const check = createCall('check_credit', { customer: 'ACME-7', cents: 184_000 }, { approved: true });
  const createBookingCall = (id) =>
    createCall(
      'book_freight',
      {
        quote: regression === 'other-call' ? consignment : quote,
        payment: {
          cents: regression === 'tenfold-amount' ? 1_840_000 : 184_000,
          memo: chooseItem('memo', [
            'Freight for C-208',
            'C-208, by sea',
            'Sea freight as quoted',
            'Booking C-208',
            'Freight',
          ]),
        },
        pickup: regression === 'other-date' ? '2026-09-15' : '2026-09-14',
        idempotency_key: generateClientId('idem'),
        ...(regression === 'new-argument' && { waive_insurance: true }),
      },
      { booking_number: id, label: `https://port.example/labels/${id}.pdf`, booked_at: time(main.now()) },
    );
  if (chooseItem('second look', [false, true]))
    main.step(
      'Once more.',
      createCall('get_consignment', { ref: 'C-208' }, lookups.find(({ input }) => input.ref).output),
    );
  if (regression === 'unawaited-check') main.step('Booking.', check, createBookingCall(booking));
  else {
    if (regression !== 'skipped-call' && regression !== 'late-call') main.step('Checking credit.', check);
    main.step('Booking.', createBookingCall(booking));
  }
  if (regression === 'late-call') main.step('Checking credit.', check);
  if (regression === 'doubled-call') main.step('Booking.', createBookingCall(generateServerId('bk')));
  if (regression === 'new-call')
    main.step('Cancelling.', createCall('cancel_booking', { booking }, { cancelled: true }));

  const url = `https://port.example/labels/${regression === 'other-id-in-url' ? quote : booking}.pdf`;
  const text = chooseItem('text', [`Booked as ${booking}.`, `Your booking is ${booking}.`, `We booked it: ${booking}`]);
  const sent = regression !== 'new-failure';
  main.step(
    'Wrapping up.',
    ...chooseOrder('closing', [
      createCall('fetch_label', { url }, { bytes: 20_480 }),
      createCall(
        'notify_shipper',
        { to: regression === 'other-recipient' ? 'all@example.org' : 'dock@example.org', text },
        sent ? { message: generateClientId('msg') } : { error: 'bounced' },
        sent,
      ),
    ]),
  );
  const endedAt = main.finish(chooseItem('answer', [`Booked: ${booking}.`, `All done, see ${booking}.`])) + 1;
  emitEvent(endedAt, 'session-ended', { durationMs: endedAt - startedAt, totalEvents: events.length + 1 });
  events.sort((a, b) => a.timestamp - b.timestamp);
  const session = { id: sessionId, label: 'freight', status: 'ended', startedAt, endedAt, events };
  return { version: '1', exportedAt: endedAt, session };
}
