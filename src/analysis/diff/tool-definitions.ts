import type { McpTool } from '../../generated/types.js';
import { filterByKind, type Request, type Step } from '../../model/steps.js';
import type { ChangeLocation, Difference } from './changes.js';
import type { Comparison } from './comparison.js';
import type { ComparedRun } from './run.js';
import { isTrace, isUncaptured } from './unknowns.js';
import { diffJsonPaths } from './values/paths.js';

type ToolDefinitions = Map<string, { server: string | undefined; tool: McpTool }>;

const getDefinitionKey = (server: string | undefined, name: string | undefined): string =>
  JSON.stringify([server, name]);

const listToolListings = ({ recording }: ComparedRun): (Step & { kind: 'mcp-listed' })[] =>
  filterByKind(recording.steps, 'mcp-listed');

/** The latest description of every tool that any server listed. */
async function readListedTools(run: ComparedRun): Promise<ToolDefinitions> {
  const listings = listToolListings(run);
  await run.content.read(listings);
  const tools = listings.flatMap((step) =>
    (run.content.getContent(step).tools ?? []).map((tool) => ({ server: step.name, tool })),
  );
  return new Map(tools.map((each) => [getDefinitionKey(each.server, each.tool.name), each]));
}

/** Maps the current name of each renamed tool to its baseline name. */
type BaselineNames = Map<string | undefined, string>;

/** Gives each renamed tool its baseline name, unless that name is still offered. */
function applyBaselineNames(tools: ToolDefinitions, baselineNames: BaselineNames): ToolDefinitions {
  return new Map(
    [...tools].map(([key, { server, tool }]) => {
      const name = baselineNames.get(tool.name);
      const baselineKey = getDefinitionKey(server, name);
      return name === undefined || tools.has(baselineKey)
        ? [key, { server, tool }]
        : [baselineKey, { server, tool: { ...tool, name } }];
    }),
  );
}

function diffToolDefinitions(
  beforeTools: ToolDefinitions,
  currentTools: ToolDefinitions,
  baselineNames: BaselineNames,
): Difference[] {
  const afterTools = applyBaselineNames(currentTools, baselineNames);
  return [...new Set([...beforeTools.keys(), ...afterTools.keys()])].flatMap((key): Difference[] => {
    const [a, b] = [beforeTools.get(key), afterTools.get(key)];
    const subject = (a ?? b)?.tool.name;
    return a && b
      ? diffJsonPaths(a.tool, b.tool).map(({ name: _, ...each }) => ({ kind: 'structure', subject, ...each }))
      : [{ kind: a ? 'tool-withdrawn' : 'tool-offered', subject, before: a?.server, after: b?.server }];
  });
}

async function readRequestTools(request: Request, { recording }: ComparedRun): Promise<ToolDefinitions> {
  const contents =
    request.toolsHash === undefined ? undefined : await recording.contents.readContents([request], { part: 'tools' });
  return new Map(
    contents?.get(request)?.tools?.map((tool) => [getDefinitionKey(undefined, tool.name), { server: undefined, tool }]),
  );
}

/** Returns the name of every tool that a server listed or a request offered in any of `runs`. */
export async function readOfferedToolNames(runs: ComparedRun[]): Promise<Set<string | undefined>> {
  const definitions: ToolDefinitions[] = [];
  for (const run of runs) {
    definitions.push(await readListedTools(run));
    const requestsByTools = new Map(run.recording.requests.map((request) => [request.toolsHash, request]));
    for (const request of requestsByTools.values()) definitions.push(await readRequestTools(request, run));
  }
  return new Set(definitions.flatMap((tools) => [...tools.values()].map(({ tool }) => tool.name)));
}

/** A trace has the definitions in each request. */
async function compareDefinitions(
  { matching, changes, unknowns, acrossProducers }: Comparison,
  locations: ChangeLocation[],
  baselineNames: BaselineNames,
): Promise<void> {
  const seen = new Set<string>();
  for (const location of locations) {
    const { before: a, after: b } = location;
    if (a?.kind !== 'request' || b?.kind !== 'request' || a.toolsHash === b.toolsHash) continue;
    const key = `${a.toolsHash} ${b.toolsHash}`;
    if (seen.has(key)) continue;
    seen.add(key);
    if ([a, b].some((each) => each.toolsHash === undefined && (acrossProducers || isUncaptured(each, false)))) {
      unknowns.add('offered tools');
      continue;
    }
    // Each framework writes the same arguments as a slightly different schema.
    for (const difference of diffToolDefinitions(
      await readRequestTools(a, matching.before),
      await readRequestTools(b, matching.after),
      baselineNames,
    ))
      if (acrossProducers && difference.path?.startsWith('inputSchema')) unknowns.add('schemas of tools');
      else changes.add({ ...location, order: location.order - 0.1 }, difference);
  }
}

export async function compareAvailableTools(
  comparison: Comparison,
  locations: ChangeLocation[],
  baselineNames: BaselineNames,
): Promise<void> {
  const { before, after } = comparison.matching;
  await compareDefinitions(comparison, locations, baselineNames);
  const joinListingHashes = (run: ComparedRun): string => String(listToolListings(run).map(({ hash }) => hash));
  if (before.chosen || joinListingHashes(before) === joinListingHashes(after)) return;
  if (isTrace(before) || isTrace(after)) comparison.unknowns.add('offered tools');
  else
    for (const difference of diffToolDefinitions(
      await readListedTools(before),
      await readListedTools(after),
      baselineNames,
    ))
      comparison.changes.add({ order: -1, request: { before: null, after: null } }, difference);
}
