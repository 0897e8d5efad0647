// Replay controls: the replay time, the steps running at that time, and the text that they had streamed.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatCount, formatInteger } from '../../common/text-format.js';
import type { RunData } from '../../html/run/data.js';
import type { TextIndex } from '../../html/text/write.js';
import { formatOffset } from '../../render/numbers.js';
import { useKeys } from '../shared/frame.js';
import { useStepText } from '../text/load-step.js';
import { StreamedText } from '../text/streamed-text.js';
import {
  buildStepHref,
  getAgentLabel,
  getElapsedMs,
  getStepEnd,
  getStepRow,
  getStepStart,
  getStepType,
} from './run.js';
import { usePlayback } from './use-playback.js';

/** By default, longer runs are sped up to this playback duration. */
const MAX_PLAYBACK_MS = 30_000;
const SPEEDS = [0.25, 1, 4];
const MAX_NAMED_STEPS = 4;
const MAX_LIVE_RESPONSES = 3;

interface ReplayProps {
  run: RunData;
  text: TextIndex;
  replayMs: number | undefined;
  moveTo(replayMs: number | undefined): void;
}

function LiveResponse({ run, text, step, replayMs }: Omit<ReplayProps, 'moveTo'> & { step: number }): VNode {
  const loaded = useStepText(text, run.textOffset + step);
  return (
    <div class="run-live-response">
      <div class="run-name muted">
        {[getStepRow(run, step).title, getAgentLabel(run, step)].filter(Boolean).join(' · ')}
      </div>
      <div class="run-live-text">
        {loaded === null && <span class="muted">The text was left out.</span>}
        {loaded && <StreamedText loaded={loaded} elapsedMs={getElapsedMs(run, step, replayMs)} />}
      </div>
    </div>
  );
}

export function Replay({ run, text, replayMs, moveTo }: ReplayProps): VNode {
  const span = Math.ceil(run.spanMs);
  const defaultSpeed = Math.ceil(span / MAX_PLAYBACK_MS) || 1;
  const [speed, setSpeed] = useState(defaultSpeed);
  const { playing, togglePlayback, seekTo } = usePlayback({ spanMs: span, speed, replayMs, moveTo });
  useKeys({ p: togglePlayback });
  const startedSteps =
    replayMs === undefined ? [] : [...run.steps.type.keys()].filter((step) => getStepStart(run, step) <= replayMs);
  const runningSteps = startedSteps.filter((step) => getStepEnd(run, step) > (replayMs as number));
  const isRequest = (step: number): boolean => getStepType(run, step) === 'request';
  const runningRequests = runningSteps.filter(isRequest).slice(-MAX_LIVE_RESPONSES);
  const liveRequests = runningRequests.length > 0 ? runningRequests : startedSteps.filter(isRequest).slice(-1);
  return (
    <>
      <div class="run-lanes run-replay">
        <button type="button" title="Play or pause (p)" onClick={togglePlayback}>
          {playing ? 'Pause' : 'Replay'}
        </button>
        <input
          type="range"
          aria-label="Position in the run"
          aria-valuetext={formatOffset(replayMs ?? span)}
          max={span}
          step="any"
          value={replayMs ?? span}
          onInput={(event) => seekTo(Math.round(event.currentTarget.valueAsNumber))}
        />
      </div>
      {replayMs !== undefined && (
        <div class="run-moment">
          <span class="run-name">
            <b>At {formatOffset(replayMs)}:</b> {formatCount(startedSteps.length - runningSteps.length, 'step')} done,{' '}
            {runningSteps.length > 0 ? `${formatInteger(runningSteps.length)} under way:` : 'none under way'}
            {runningSteps.slice(-MAX_NAMED_STEPS).map((step) => (
              <a key={step} href={buildStepHref(run, step)}>
                {getStepRow(run, step).title}
              </a>
            ))}
          </span>
          <select
            aria-label="Replay speed"
            value={speed}
            onChange={(event) => setSpeed(Number(event.currentTarget.value))}
          >
            {[...new Set([...SPEEDS, defaultSpeed])]
              .sort((a, b) => a - b)
              .map((choice) => (
                <option key={choice} value={choice}>
                  ×{choice}
                </option>
              ))}
          </select>
          <button type="button" class="quiet" onClick={() => seekTo(undefined)}>
            End replay
          </button>
        </div>
      )}
      {replayMs !== undefined && text.hasText && (
        <div class="run-live">
          {liveRequests.map((step) => (
            <LiveResponse key={step} run={run} text={text} step={step} replayMs={replayMs} />
          ))}
        </div>
      )}
    </>
  );
}
