// The content-free measurements of a prompt and of a tool, from which records are derived.

import { FLIGHT_LIMITS } from '../generated/facts.js';
import type { McpTool } from '../generated/types.js';
import { ROLE_PREFIX } from './flat-prompt.js';
import type { Message } from './message.js';

export interface PromptOutline {
  byRole: Record<string, number>;
}

export interface ToolOutline {
  name: string;
  parameterNodes: number;
  /** Whether `parameterNodes` was capped at the limit. */
  truncated: boolean;
}

/** Counts messages by role. A provider's own role is recorded text, which a record must not hold, so it counts as `other`. */
export function buildPromptOutline(messages: Message[]): PromptOutline {
  const byRole: Record<string, number> = {};
  for (const { role } of messages) {
    const key = ROLE_PREFIX.exec(`${role}:`)?.[1] ?? 'other';
    byRole[key] = (byRole[key] ?? 0) + 1;
  }
  return { byRole: messages.length > 0 ? byRole : { user: 1 } };
}

/** The schema comes from parsed JSON, so it has no cycle, and the limit bounds the walk in any case. */
export function buildToolOutline({ name = 'unknown', inputSchema }: McpTool): ToolOutline {
  const pendingNodes = inputSchema === undefined ? [] : [inputSchema];
  let parameterNodes = 0;
  for (; pendingNodes.length > 0 && parameterNodes < FLIGHT_LIMITS.toolSchemaNodes; parameterNodes++) {
    const node = pendingNodes.pop();
    if (typeof node === 'object' && node !== null) for (const child of Object.values(node)) pendingNodes.push(child);
  }
  return { name, parameterNodes, truncated: pendingNodes.length > 0 };
}
