// Separates a recorded model name from the prefixes that say who served it.

/** Bedrock's optional region and its vendor, as in `us.anthropic.`. */
export const BEDROCK_PREFIX =
  /^(?:(?:us|us-gov|eu|apac|au|jp|ca|global)\.)?((?:anthropic|amazon|meta|mistral|cohere|deepseek|openai|qwen|google|moonshot|moonshotai|minimax|nvidia|writer|ai21|zai)\.)/;
const BEDROCK_ARN_PREFIX = /^(?:bedrock\/(?:converse\/|invoke\/)?)?(?:arn:aws[\w-]*:bedrock:[^/]*\/)?/;
const GOOGLE_PREFIX = /^(projects\/[^/]+\/locations\/[^/]+\/)?(publishers\/google\/)?models\//;

export interface ModelName {
  /** In lower case, without an ARN or a Google resource path. */
  name: string;
  isOnBedrock: boolean;
}

export function parseModelName(recordedName: string): ModelName {
  const fullName = recordedName.trim().toLowerCase().replace(GOOGLE_PREFIX, '');
  const name = fullName.replace(BEDROCK_ARN_PREFIX, '');
  return { name, isOnBedrock: name !== fullName || BEDROCK_PREFIX.test(name) };
}

/**
 * A response seldom repeats the host or region of the requested name, which decide the price. Returns `responseModel`
 * with those prefixes of `requestedModel`.
 */
export function qualifyResponseModel(responseModel: string, requestedModel: string): string {
  const [response, requested] = [parseModelName(responseModel), parseModelName(requestedModel)];
  if (response.isOnBedrock) return responseModel;
  if (requested.isOnBedrock) return `bedrock/${BEDROCK_PREFIX.exec(requested.name)?.[0] ?? ''}${response.name}`;
  const route = /^[^/]+\//.exec(requested.name)?.[0] ?? '';
  return response.name.startsWith(route) ? response.name : route + response.name;
}
