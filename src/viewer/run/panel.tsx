// The panel of the selected step: metrics, links to related steps, and recorded text.
import type { ComponentChildren, VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { formatCount, formatInteger } from '../../common/text-format.js';
import type { RunData } from '../../html/run/data.js';
import type { TextIndex } from '../../html/text/write.js';
import { dollars, duration, formatOffset, formatOptionalInteger, UNKNOWN } from '../../render/numbers.js';
import { MetricTiles, useKeys } from '../shared/frame.js';
import { updateRoute } from '../shared/route.js';
import { StepText } from '../text/step-text.js';
import { buildStepHref, getAgentLabel, getElapsedMs, getStepRow, NO_STEP } from './run.js';
import type { Navigation } from './use-navigation.js';
import { usePanelFocus } from './use-panel-focus.js';

const MAX_PANEL_LINKS = 12;

interface PanelProps {
  run: RunData;
  step: number;
  text: TextIndex;
  query: string | undefined;
  navigation: Navigation;
  replayMs: number | undefined;
}

/** A retry follows an attempt that used no tokens, so the growth names the request that it is measured from. */
function describeContext({ requests, unit }: RunData, request: number): string {
  const [since, cost, sent] = [requests.grownSince[request], requests.growthCost[request], requests.sent[request] ?? 1];
  const growth = since ? `, ${formatOptionalInteger(requests.growth[request])} of them added since #${since}` : '';
  const resending = `${since ? ' and' : ','} sent in ${formatCount(sent, 'request')}${cost ? ` for ${dollars(cost)}` : ''}`;
  return `${formatOptionalInteger(requests.size[request])} ${unit}${growth}${sent > 1 ? resending : ''}`;
}

export function StepPanel({ run, step, text, query, navigation, replayMs }: PanelProps): VNode {
  const { steps, requests, strings: words, lanes } = run;
  const { type, title, status, failed, start, duration: durationText, request } = getStepRow(run, step);
  const closePanel = (): void => updateRoute(NO_STEP);
  useKeys({ Escape: closePanel });
  const element = usePanelFocus(step);
  const elapsedMs = getElapsedMs(run, step, replayMs);
  const onKeyDown = ({ key, target }: KeyboardEvent): void => {
    if (key === 'Enter' && query && target === element.current) navigation.selectNextMatch(query);
  };
  const children = useMemo(
    () =>
      [...steps.type.keys()].filter(
        (index) => index !== step && index - (steps.caller[index] || (steps.parent[index] as number)) === step,
      ),
    [step],
  );
  const metrics = [
    ['Start', formatOffset(start)],
    ['Time', duration(durationText)],
    ['First chunk', duration(steps.firstChunk[step])],
    ['Tokens in', formatOptionalInteger(requests.inputTokens[request])],
    ['Cache read', formatOptionalInteger(requests.cacheReadTokens[request])],
    ['Cache write', formatOptionalInteger(requests.cacheWriteTokens[request])],
    ['Tokens out', formatOptionalInteger(requests.outputTokens[request])],
    ['Cost', dollars(requests.cost[request])],
    ['Turn', formatOptionalInteger(requests.turn[request])],
  ].flatMap(([label = '', value = UNKNOWN]) => (value === UNKNOWN ? [] : { label, value }));

  const renderLink = (to: number, after = ''): VNode => {
    const row = getStepRow(run, to);
    return (
      <a key={to} href={buildStepHref(run, to)} class={row.failed ? 'bad' : undefined}>
        {(row.failed ? '✕ ' : '') + row.title + after}
      </a>
    );
  };
  const renderLine = (label: string, content: ComponentChildren): VNode => (
    <p>
      <span class="muted">{label}</span> {content}
    </p>
  );
  // `disabled` would drop the focus at the first and the last step.
  const renderMoveButton = (to: number | undefined, label: string, sign: string): VNode => (
    <button type="button" aria-label={label} aria-disabled={to === undefined} onClick={() => navigation.selectStep(to)}>
      {sign}
    </button>
  );
  const [caller = 0, parent = 0, agent = 0] = [steps.caller[step], steps.parent[step], steps.agent[step]];
  const laneLabel = (type !== 'agent' && getAgentLabel(run, step)) || lanes[steps.lane[step] as number];
  const startsAgents = type === 'tool' && children.every((child) => getStepRow(run, child).type === 'agent');
  const sources = requests.sources[request] ?? [];
  const notes = words[requests.notes[request] ?? -1];
  return (
    <aside class="run-panel" aria-label="Selected step" ref={element} tabIndex={-1} onKeyDown={onKeyDown}>
      <header>
        <div>
          <span class={`run-type run-type-${type}`}>{type}</span>{' '}
          {lanes.length > 1 && <bdi class="muted">{laneLabel}</bdi>}
          <h2 class="text">{title}</h2>
          {elapsedMs === undefined ? (
            <span class={failed ? 'bad' : 'muted'}>{failed ? `✕ ${status || 'failed'}` : status}</span>
          ) : (
            <b class="warn">{elapsedMs < 0 ? 'not started' : 'under way'}</b>
          )}
        </div>
        {renderMoveButton(navigation.previousStep, 'Previous step', '↑')}
        {renderMoveButton(navigation.nextStep, 'Next step', '↓')}
        <button type="button" title="Close (Esc)" onClick={closePanel}>
          Close
        </button>
      </header>
      <div class="run-details">
        <MetricTiles metrics={metrics} />
        <div class="run-links">
          {notes && <p class="text muted">{notes}</p>}
          {!!requests.growth[request] && renderLine('Context', describeContext(run, request))}
          {sources.length > 0 &&
            renderLine(
              'Grew by',
              sources.map(([back, amount]) => renderLink(step - back, ` +${formatInteger(amount)}`)),
            )}
          {caller !== 0 && renderLine(type === 'agent' ? 'Started by' : 'Called by', renderLink(step - caller))}
          {agent !== 0 && renderLine(type === 'agent' ? 'Within' : 'Agent', renderLink(step - agent))}
          {parent !== 0 && parent !== caller && parent !== agent && renderLine('Within', renderLink(step - parent))}
          {children.length > 0 &&
            renderLine(type === 'request' ? 'Calls' : startsAgents ? 'Started' : 'Steps', [
              children.slice(0, MAX_PANEL_LINKS).map((child) => renderLink(child)),
              children.length > MAX_PANEL_LINKS && `and ${formatInteger(children.length - MAX_PANEL_LINKS)} more`,
            ])}
        </div>
        <StepText index={text} step={run.textOffset + step} query={query} elapsedMs={elapsedMs} />
      </div>
    </aside>
  );
}
