// Normalizes the tool definitions of a request from any provider's shape.
import { isObject, toArray } from '../common/collections.js';
import type { McpTool } from '../generated/types.js';
import { parseIfJson } from '../json/embedded.js';

function parseToolDefinition(given: unknown): McpTool[] {
  const listed = parseIfJson(isObject(given) && isObject(given.tool) ? given.tool.json_schema : given);
  const tool = isObject(listed) ? ([listed.function, listed.custom].find(isObject) ?? listed) : listed;
  if (!isObject(tool) || typeof tool.name !== 'string') return [];
  const schema = parseIfJson(
    tool.inputSchema ??
      tool.input_schema ??
      tool.parameters ??
      tool.parameters_json_schema ??
      tool.parametersJsonSchema,
  );
  const { $schema: _, ...inputSchema } = isObject(schema) ? schema : {};
  return [
    { name: tool.name, ...(typeof tool.description === 'string' && { description: tool.description }), inputSchema },
  ];
}

/** Returns undefined if `value` has no tool definitions. */
export function parseToolDefinitions(value: unknown): McpTool[] | undefined {
  const tools = toArray(parseIfJson(value)).flatMap(parseToolDefinition);
  return tools.length > 0 ? tools : undefined;
}
