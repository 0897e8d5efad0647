import type { JsonObject } from '../../common/collections.js';
import { hasBigInteger } from '../../common/exact-json.js';
import { hashJsonValue } from '../../common/hash.js';
import type { FlightEvent, PromptEvent } from '../../generated/types.js';
import { flattenAttributes } from '../../model/attributes.js';
import { joinBlockTexts } from '../../model/blocks.js';
import { parseFlatPrompt } from '../../model/flat-prompt.js';
import type { LoadProfile } from '../../model/load-profile.js';
import { buildPromptOutline, buildToolOutline } from '../../model/outline.js';
import { computeArgumentHashes, estimateJsonLength, hashShortResult } from '../../model/payload-metrics.js';
import { containsPlaceholder, isPlaceholder } from '../../model/placeholders.js';
import { EXCERPT_LENGTH, hashSystemPrompt, measureFlatPrompt } from '../../model/prefix-hashes.js';
import { isFailureResult } from '../../model/tool-failure.js';
import type { EventSummary } from './event-summary.js';
import { type EventPlan, getEventPlan } from './event-table.js';
import { getStoredContent, parseStoredTools, parseTraceFacts, removeDefaultedFields } from './trace-facts.js';

const GOAL_LENGTH = 200;

/** The fields of an event that say what the agent did. For a figure, null only means that it was not given. */
export function pickContentFields(event: FlightEvent, { content, fields }: EventPlan): JsonObject {
  const values: JsonObject = {};
  for (const field of content) {
    const value = (event as unknown as JsonObject)[field];
    if (value !== undefined && (value !== null || fields[field]?.role !== 'figure')) values[field] = value;
  }
  return values;
}

function measurePromptEvent(summary: EventSummary, event: PromptEvent, profile: LoadProfile): void {
  const { prompt, systemPrompt = null } = event;
  const system = joinBlockTexts(systemPrompt) ?? '';
  summary.systemHash = hashSystemPrompt(systemPrompt);
  summary.systemCharacters = joinBlockTexts(systemPrompt, '')?.length;
  summary.systemExcerpt = system.slice(0, EXCERPT_LENGTH);
  if (profile.outlines) summary.outline = buildPromptOutline(parseFlatPrompt(prompt ?? ''));
  if (prompt === undefined) return;
  const { prefixHashes, flatHash, userMessageCount, excerpt } = measureFlatPrompt(prompt);
  summary.prefixHashes = prefixHashes;
  summary.hash = prefixHashes.at(-1);
  summary.flatHash = flatHash;
  summary.excerpt = excerpt;
  // A placeholder says nothing of the text that it replaced. Counting lines first avoids reading a long history.
  if (prefixHashes.length === 1 && isPlaceholder(prompt)) return;
  summary.characters = system.length + prompt.length;
  summary.userMessageCount = userMessageCount;
}

/** What cannot simply be copied from a field. */
function measureEvent(summary: EventSummary, event: FlightEvent, profile: LoadProfile): void {
  if (event.type === 'prompt') measurePromptEvent(summary, event, profile);
  else if (event.type === 'completion') {
    const response = joinBlockTexts(event.response);
    summary.characters = response?.length;
    summary.garbled = response?.includes('[object Object]');
  } else if (event.type === 'tool-call' || event.type === 'mcp-tool-call') {
    summary.characters = JSON.stringify(event.input)?.length;
    if (!profile.withoutInsights) Object.assign(summary, computeArgumentHashes(event.input, event.timestamp));
  } else if (event.type === 'tool-result' || event.type === 'mcp-tool-result') {
    if (isFailureResult(event.output)) summary.success = false;
    if (event.output !== undefined && !containsPlaceholder(event.output))
      summary.characters = estimateJsonLength(event.output);
    if (!profile.withoutInsights) summary.outputHash = hashShortResult(event.output, summary.characters);
  } else if (event.type === 'mcp-tools-listed') summary.tools = event.tools?.map(buildToolOutline);
  else if (event.type === 'retrieval-result') {
    summary.count = event.chunks?.length;
    if (event.chunks && !isPlaceholder(event.chunks[0]?.content)) summary.characters = estimateJsonLength(event.chunks);
  } else if (event.type === 'agent-run-started') {
    const goal = event.goal ?? event.input;
    if (typeof goal === 'string')
      summary.excerpt = goal.length > GOAL_LENGTH ? goal.slice(0, goal.lastIndexOf(' ', GOAL_LENGTH) + 1) : goal;
  }
}

/** A rounded integer may hide a difference, so content with one gets a hash that matches no other, and is read to compare. */
function hashEventContent(content: JsonObject): number {
  return hashJsonValue(hasBigInteger(content) ? Math.random() : content);
}

function summarizeStoredContent(summary: EventSummary, event: FlightEvent): void {
  const { messages, response } = getStoredContent(event.metadata) ?? {};
  if (event.type === 'prompt') {
    const tools = parseStoredTools(event.metadata);
    const toolsHash = tools && hashJsonValue(tools);
    summary.stored = { prompt: event.prompt, messages, toolsHash, toolsFrom: summary.facts?.toolsFrom };
  } else if (event.type === 'error' && typeof response === 'string') {
    summary.characters = response.length;
    summary.hash &&= hashJsonValue([summary.hash, response]);
  }
}

export function summarizeEvent(given: FlightEvent, index: number, profile: LoadProfile): EventSummary {
  const facts = parseTraceFacts(given.metadata);
  const event = facts ? removeDefaultedFields(given, facts) : given;
  const { type, timestamp, spanId, parentSpanId } = event;
  const summary: EventSummary = { type, index, timestamp, spanId, parentSpanId };
  const plan = getEventPlan(type);
  for (const [field, to] of plan.copied)
    (summary as unknown as JsonObject)[to] = (event as unknown as JsonObject)[field];
  if (plan.step === 'request') summary.id = event.id;
  if (profile.steps) measureEvent(summary, event, profile);
  if (facts) summary.facts = facts;
  if (type === 'session-started')
    summary.attributes = flattenAttributes(facts ? { ...event.metadata, flight: undefined } : event.metadata);
  if (profile.hashes && type !== 'prompt' && type !== 'token' && plan.content.length > 0)
    summary.hash = hashEventContent(pickContentFields(event, plan));
  if (facts && profile.steps) summarizeStoredContent(summary, event);
  return summary;
}
