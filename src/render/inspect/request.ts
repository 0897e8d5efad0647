import { listMessageBlocks, listResponseBlocks, type MessageBlock } from '../../analysis/message-blocks.js';
import type { CallDetail, RequestContent, RequestDetail } from '../../analysis/request-detail.js';
import { formatCount } from '../../common/text-format.js';
import type { FlightRecord } from '../../generated/types.js';
import { formatPayload } from '../../model/payload-text.js';
import { formatQualifiedName } from '../../model/steps.js';
import { dollars, duration, formatOptionalInteger, formatUtcTime, UNKNOWN } from '../numbers.js';
import { renderOmissionCounters } from '../omissions.js';
import { renderPairs } from '../table.js';
import { joinSections, type TextLayout } from '../text-layout.js';

function renderTitledBlock(layout: TextLayout, title: string, value: unknown, indent = 0): string[] {
  if (value === undefined) return [];
  const text = formatPayload(value, 2);
  return [
    ' '.repeat(indent) + (indent > 0 ? layout.chalk.dim(title) : layout.chalk.bold(title)),
    ...layout.renderBlock(text || '(empty)', indent + 2),
  ];
}

function renderToolCall(
  layout: TextLayout,
  { name, server, answered, success, durationMs, input, output }: CallDetail,
): string[] {
  const status = !answered ? 'no result' : success === false ? 'failed' : success ? 'succeeded' : 'answered';
  const title = `Tool ${layout.flattenText(formatQualifiedName({ server, name }) ?? UNKNOWN)}: ${status}${durationMs === null ? '' : ` in ${duration(durationMs)}`}`;
  const applyStyle = answered && success !== false ? layout.chalk.bold : layout.chalk.red.bold;
  return [
    ...layout.renderParagraph(title).map((line) => applyStyle(line)),
    ...renderTitledBlock(layout, 'arguments', input, 2),
    ...renderTitledBlock(layout, 'result', output, 2),
  ];
}

/** Values are indented below their titles, so recorded text cannot be mistaken for another message. */
function renderMessageBlock(layout: TextLayout, { title, value }: MessageBlock): string[] {
  return [
    ...(title ? layout.renderParagraph(layout.flattenText(title), 2).map((line) => layout.chalk.cyan(line)) : []),
    ...(value === undefined ? [] : layout.renderBlock(formatPayload(value, 2) || '(empty)', title ? 4 : 2)),
  ];
}

function renderPrompt(layout: TextLayout, { messages, repeats }: RequestContent): string[] {
  if (!messages) return [];
  const lines = messages.flatMap(listMessageBlocks).flatMap((block) => renderMessageBlock(layout, block));
  if (!repeats) return [layout.chalk.bold('Prompt'), ...(lines.length > 0 ? lines : ['  (empty)'])];
  const omitted = repeats.messages > 0 ? formatCount(repeats.messages, 'message') : 'starts';
  const note = `… ${omitted} as in #${repeats.request}; --history shows the whole prompt`;
  return [
    layout.chalk.bold('New in the prompt'),
    ...layout.renderParagraph(note, 2).map((line) => layout.chalk.dim(line)),
    ...(lines.length > 0 ? lines : ['  (nothing)']),
  ];
}

function renderResponse(layout: TextLayout, { responseParts, calls, joinedFromTokens }: RequestContent): string[] {
  // Each call that is a step has its own section, with its arguments and result.
  const parts = (responseParts ?? []).filter(({ type }) => type !== 'tool-call' || calls.length === 0);
  if (parts.length === 0 && (calls.length > 0 || !responseParts)) return [];
  const lines = listResponseBlocks(parts).flatMap((block) => renderMessageBlock(layout, block));
  return [
    layout.chalk.bold(joinedFromTokens ? 'Response (joined from tokens)' : 'Response'),
    ...(lines.length > 0 ? lines : ['  (empty)']),
  ];
}

function renderRequestContent(layout: TextLayout, content: RequestContent): string[] {
  const { error } = content;
  const repeatsMessage = error?.message && error.stack?.includes(error.message);
  return joinSections(
    renderTitledBlock(layout, 'System prompt', content.systemPrompt ?? undefined),
    renderPrompt(layout, content),
    renderResponse(layout, content),
    ...content.calls.map((call) => renderToolCall(layout, call)),
    error
      ? [
          layout.chalk.red.bold('Error'),
          ...layout.renderBlock(
            [repeatsMessage ? null : error.message, error.stack].filter(Boolean).join('\n') || '(no message)',
            2,
          ),
        ]
      : [],
    renderTitledBlock(layout, 'Metadata', content.metadata ?? undefined),
  );
}

function renderRecordDetail(
  layout: TextLayout,
  { request, promptAssembly: assembly, evidence, omissions }: FlightRecord,
): string[] {
  const formatList = (items: string[]): string => layout.escapeText(items.join(', ')) || 'none';
  const formatCounters = (map: Record<string, number>): string =>
    formatList(Object.entries(map).map(([key, value]) => `${key} ${formatOptionalInteger(value)}`));
  const formatParts = (items: { name: string; characters: number }[]): string =>
    formatList(items.map(({ name, characters }) => `${name} (${formatCount(characters, 'character')})`));
  const dropped = renderOmissionCounters(layout, omissions, 2);
  return joinSections(
    renderPairs(layout, [
      ['Messages', formatOptionalInteger(request.messages.total)],
      ['  by role', formatCounters(request.messages.byRole)],
      ['  by source', formatCounters(request.messages.bySource)],
      ['  by block', formatCounters(request.messages.byBlockType)],
      ['System', formatCount(request.systemCharacters, 'character')],
      [
        'Tools',
        formatList(
          request.tools.map(({ name, parameterNodes }) => `${name || '""'} (${formatCount(parameterNodes, 'node')})`),
        ),
      ],
      ['Assembly', assembly ? 'observed' : 'not observed'],
      !!assembly && ['  sections', formatParts(assembly.sections)],
      !!assembly && ['  contexts', formatParts(assembly.contexts)],
      !!assembly && ['  tools', formatList(assembly.tools)],
      !!assembly && ['  variables', formatList(assembly.variables)],
      ['Evidence', formatList(evidence.map(({ kind, source }) => `${kind} from ${source}`))],
      dropped.length === 0 && ['Omissions', 'none'],
    ]),
    dropped.length > 0 ? [layout.chalk.bold('Omissions'), ...dropped] : [],
  );
}

const COST_SOURCES = { user: 'at your prices', 'built-in': 'at built-in prices', recorded: 'as recorded' };

function formatRequestCost({ cost, costSource, partialCost }: RequestDetail): string {
  return costSource === null
    ? dollars(cost)
    : `${dollars(cost)} ${COST_SOURCES[costSource]}${partialCost ? ', partial' : ''}`;
}

export function renderRequestDetail(layout: TextLayout, detail: RequestDetail): string[] {
  const { number, model, provider, outcome, reason, turn, step, attempt, content, record } = detail;
  const formatKnownValues = (entries: [string, string | number | null | undefined][]): string =>
    layout.flattenText(
      entries
        .filter(([, value]) => value != null && value !== UNKNOWN)
        .map(([label, value]) => label.replace('%', () => String(value)))
        .join(', '),
    ) || UNKNOWN;
  const title = layout.flattenText(
    `Request #${number} · ${model ?? 'unknown model'}${provider ? ` at ${provider}` : ''} · ${outcome}${reason ? ` (${reason})` : ''}`,
  );
  const applyStyle = outcome === 'finished' ? layout.chalk.bold : layout.chalk.red.bold;
  return joinSections(
    [
      ...layout.renderParagraph(title).map((line) => applyStyle(line)),
      ...detail.notable.flatMap((note) => layout.renderParagraph(note, 2).map((line) => layout.chalk.yellow(line))),
    ],
    renderPairs(layout, [
      ['Id', layout.flattenText(detail.id)],
      record !== null && ['Session', layout.flattenText(detail.sessionId)],
      detail.agent !== null && ['Agent', layout.flattenText(detail.agent)],
      ['Position', `turn ${turn}, step ${step}, attempt ${attempt}`],
      ['Started', formatUtcTime(detail.startedAt)],
      [
        'Time',
        formatKnownValues([
          ['% to the first chunk', duration(detail.firstChunkMs)],
          ['% in all', duration(detail.totalMs)],
        ]),
      ],
      [
        'Tokens',
        formatKnownValues([
          ['% in all', formatOptionalInteger(detail.totalTokens)],
          ['% in', formatOptionalInteger(detail.inputTokens)],
          ['% cache read', formatOptionalInteger(detail.cacheReadTokens)],
          ['% cache write', formatOptionalInteger(detail.cacheWriteTokens)],
          ['% out', formatOptionalInteger(detail.outputTokens)],
          ['% of them reasoning', formatOptionalInteger(record?.outcome.usage?.reasoningTokens)],
          ['% unattributed', formatOptionalInteger(detail.unattributedTokens)],
        ]),
      ],
      (record === null || detail.cost !== null) && ['Cost', formatRequestCost(detail)],
      [
        'Settings',
        formatKnownValues([
          ['answered by %', detail.responseModel],
          ['service tier %', detail.serviceTier],
          ['temperature %', detail.temperature],
          ['maxTokens %', detail.maxTokens],
          ['reasoningEffort %', record?.request.reasoningEffort],
          ['stopCount %', record?.request.stopCount],
        ]),
      ],
    ]),
    content ? renderRequestContent(layout, content) : [],
    record ? renderRecordDetail(layout, record) : [],
  );
}
