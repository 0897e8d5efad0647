import { getOrInsert } from '../../../common/collections.js';
import { readFallbackFields } from '../sources/index.js';
import { parseNonNegativeNumber, type Span } from '../span.js';
import { adk } from './adk.js';
import { aiSdk } from './ai-sdk.js';
import { claudeCode } from './claude-code.js';
import { codex } from './codex.js';
import type { Dialect, SpanField, SpanFields, SpanRole } from './dialect.js';
import { genAi } from './genai.js';
import { genkit } from './genkit.js';
import { haystack } from './haystack.js';
import { laminar } from './laminar.js';
import { langfuse } from './langfuse.js';
import { logfireAgents } from './logfire-agents.js';
import { openInference } from './openinference.js';
import { openLlmetry } from './openllmetry.js';

/** The first dialect that matches a span is used. Some dialects add the GenAI attributes to their own. */
const DIALECTS: Dialect[] = [
  aiSdk,
  openInference,
  openLlmetry,
  claudeCode,
  codex,
  genkit,
  haystack,
  laminar,
  langfuse,
  logfireAgents,
  adk,
  genAi,
];

type FieldReaders = Map<string, { read?: (span: Span) => unknown; keys: string[] }>;

/** Builds the list of readers for each field, in order of precedence. */
function buildFieldReaders({ read = {}, keys }: Dialect): FieldReaders {
  const fields = Object.keys({ ...genAi.keys, ...keys, ...read }) as SpanField[];
  return new Map(
    fields.map((field) => [
      field,
      { read: read[field], keys: [...new Set([...(keys[field] ?? []), ...(genAi.keys[field] ?? [])])] },
    ]),
  );
}

const readers = new Map<Dialect, FieldReaders>();

/** A span that is a step of a run, read in its dialect. */
export class StepSpan {
  private fallbacks: SpanFields[] | undefined;

  constructor(
    readonly span: Span,
    readonly role: SpanRole,
    private readonly readers: FieldReaders,
  ) {}

  get(field: SpanField): unknown {
    const { span } = this;
    const reader = this.readers.get(field);
    const value = reader?.read?.(span) ?? span.get(reader?.keys);
    if (value !== undefined) return value;
    this.fallbacks ??= readFallbackFields(span, this.role);
    for (const fields of this.fallbacks) if (fields[field] != null) return fields[field];
    return undefined;
  }

  getText(field: SpanField): string | undefined {
    const value = this.get(field);
    return typeof value === 'string' && value !== '' ? value : undefined;
  }

  getNumber(field: SpanField): number | null {
    return parseNonNegativeNumber(this.get(field)) ?? null;
  }
}

export function parseStepSpan(span: Span): StepSpan | undefined {
  for (const dialect of DIALECTS) {
    const role = dialect.getRole(span);
    if (role !== undefined)
      return role === null
        ? undefined
        : new StepSpan(
            span,
            role,
            getOrInsert(readers, dialect, () => buildFieldReaders(dialect)),
          );
  }
  return undefined;
}
