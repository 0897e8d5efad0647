// The run overview: metrics, failures and notes on missing data.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatCount, formatInteger } from '../../common/text-format.js';
import { MAX_PAGE_BYTES } from '../../html/blocks.js';
import type { FindingList, Overview, RunPageData } from '../../html/run/data.js';
import { MetricTiles } from '../shared/frame.js';
import { buildRouteHref } from './run.js';

const FIRST_FINDINGS = 4;

function FindingsCard({ list, tone }: { list: FindingList; tone: 'bad' | 'warn' }): VNode | null {
  const { heading, findings, total } = list;
  const [all, setAll] = useState(false);
  if (total === 0) return null;
  const folded = !all && findings.length > FIRST_FINDINGS;
  return (
    <section class={`card run-findings run-${tone}`}>
      <h2 class={tone}>{tone === 'bad' ? `✕ ${heading}` : heading}</h2>
      <ul>
        {findings.slice(0, folded ? FIRST_FINDINGS : undefined).map(({ label, text, route }, index) => (
          <li key={index}>
            <a href={route ? buildRouteHref(route) : undefined}>
              <b>{label}</b> <span class="text">{text}</span>
            </a>
          </li>
        ))}
      </ul>
      {folded && (
        <button type="button" class="quiet" onClick={() => setAll(true)}>
          Show {findings.length - FIRST_FINDINGS} more
        </button>
      )}
      {!folded && total > findings.length && (
        <p class="muted">
          These are the first {findings.length} of {formatInteger(total)}.
        </p>
      )}
    </section>
  );
}

export function Problems({ data: { kind, problems, errors, warnings } }: { data: RunPageData }): VNode {
  const counts = [errors > 0 && formatCount(errors, 'error'), warnings > 0 && formatCount(warnings, 'warning')];
  return (
    <details class="card run-problems" open={errors > 0 || kind === null}>
      <summary class={errors > 0 ? 'bad' : 'warn'}>The file has {counts.filter(Boolean).join(' and ')}</summary>
      <ul>
        {problems.map(({ line, column, severity, code, message }, index) => (
          <li key={index}>
            <code class="muted">
              {line}:{column} {severity} {code}
            </code>{' '}
            <span class="text">{message}</span>
          </li>
        ))}
      </ul>
      {errors + warnings > problems.length && <p class="muted">Only the first {problems.length} are listed.</p>}
    </details>
  );
}

function Note({ lines: [heading, ...details] }: { lines: string[] }): VNode | null {
  if (!heading) return null;
  if (details.length === 0) return <p class="card run-note">{heading}</p>;
  return (
    <details class="card run-note run-findings run-warn" open={details.length <= FIRST_FINDINGS}>
      <summary>{heading}</summary>
      {details.map((line) => (
        <p key={line}>{line}</p>
      ))}
    </details>
  );
}

export function RunSummaryView({ overview, data }: { overview: Overview; data: RunPageData }): VNode {
  const { metrics, failures, insights } = overview;
  const { truncatedStepCount: leftOut } = data.text;
  const verdict = data.errors > 0 ? 'No failures in what could be read' : '✓ No failures';
  return (
    <>
      {data.notices.map((notice) => (
        <p class="notice" key={notice}>
          {notice}
        </p>
      ))}
      {leftOut > 0 && (
        <p class="notice">
          The text of {formatCount(leftOut, 'step')} was shortened or left out, to keep this page fast and under{' '}
          {MAX_PAGE_BYTES / 1e6} MB. Search covers only what is here; <code>flight inspect --request</code> shows any
          request whole.
        </p>
      )}
      {data.problems.length > 0 && <Problems data={data} />}

      <div class="run-metrics">
        <MetricTiles metrics={metrics} />
        {failures.total + insights.total === 0 && (
          <span class={`badge ${data.errors > 0 ? 'warn' : 'good'}`}>{verdict}</span>
        )}
      </div>
      <div class="run-columns">
        <FindingsCard list={failures} tone="bad" />
        <FindingsCard list={insights} tone="warn" />
        <Note lines={data.health} />
        <Note lines={data.omissions} />
      </div>
    </>
  );
}
