// The part of a response that had arrived at a moment of a replay.
import type { VNode } from 'preact';
import { computeStreamedFraction } from '../../html/text/progress.js';
import { type LoadedStepText, sliceResponse } from './load-step.js';
import { Marked } from './marked.js';

/** Only the end of a longer text is shown, because it is laid out again in each frame. */
const MAX_VISIBLE_CHARACTERS = 4000;

/** `elapsedMs` is the time since the start of the request, or undefined if the request has ended. */
export function StreamedText({ loaded, elapsedMs }: { loaded: LoadedStepText; elapsedMs: number | undefined }): VNode {
  const fraction = elapsedMs === undefined ? 1 : computeStreamedFraction(loaded.stored.progress, elapsedMs);
  const slices = sliceResponse(loaded.parts, fraction);
  return (
    <div class="streamed-text">
      {slices.length === 0 && <span class="muted">{elapsedMs === undefined ? 'No text' : 'No text yet'}</span>}
      {slices.map(({ field, text }, index) => (
        <div key={index} class={field === 'reasoning' ? 'text muted' : 'text'}>
          <Marked text={text.length > MAX_VISIBLE_CHARACTERS ? `…${text.slice(-MAX_VISIBLE_CHARACTERS)}` : text} />
        </div>
      ))}
    </div>
  );
}
