import type { McpTool } from '../../generated/types.js';
import { parseToolDefinitions } from '../../providers/tool-definitions.js';
import type { StepSpan } from './dialects/index.js';

/** Returns undefined if the span has no tool definitions. */
export const readToolDefinitions = (step: StepSpan): McpTool[] | undefined => parseToolDefinitions(step.get('tools'));
