// Finds the provider in the built-in price list that a recorded label names.
import { loadPriceList } from '../generated/price-list.js';

export interface PriceProvider {
  id: string;
  pattern?: string;
  /** Matches the names of the provider's own models. */
  modelPattern?: string;
  /** The providers whose models it sells at their prices. */
  fallbacks: string[];
  /** ListedModel[], as JSON. */
  models(): string;
}

/** Hosts whose labels may also name the model's maker, as `azure.ai.openai` does. */
const HOST_ALIASES: [RegExp, string][] = [
  [/azure|^az\./, 'azure'],
  [/bedrock/, 'aws'],
  [/vertex|^gcp\b/, 'google'],
];
/** Hosts with prices of their own that the list lacks, and servers that users run themselves. */
export const UNLISTED_HOST =
  /ollama|lm.?studio|vllm|llama.?cpp|local|deepinfra|^nebius|^sambanova|^hyperbolic|replicate|watsonx|^ibm|^oci\b|oracle|snowflake|nvidia|sagemaker|dashscope|alibaba|siliconflow|^hugging.?face$/;

let providers: PriceProvider[] | undefined;

export function getPriceProviders(): PriceProvider[] {
  providers ??= loadPriceList();
  return providers;
}

export const matchesNamePattern = (pattern: string | undefined, name: string): boolean =>
  pattern !== undefined && new RegExp(`^(?:${pattern})`).test(name);

/** Makes `togetherai`, `together_ai` and `together` equal. */
const normalizeLabel = (label: string): string => label.replace(/[^a-z\d]/g, '').replace(/ai$/, '');

/** `label` must be in lower case. That of an agent framework, such as `gcp.vertex.agent`, names no provider. */
export function findPriceProvider(label: string): PriceProvider | undefined {
  if (label.includes('agent')) return undefined;
  const name = normalizeLabel(HOST_ALIASES.find(([pattern]) => pattern.test(label))?.[1] ?? label);
  return (
    getPriceProviders().find(({ id }) => normalizeLabel(id) === name) ??
    getPriceProviders().find(({ pattern }) => matchesNamePattern(pattern, label))
  );
}
