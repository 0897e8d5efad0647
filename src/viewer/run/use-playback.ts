// Advances the replay time by the time that has elapsed, however few frames the browser draws.
import { useLayoutEffect, useState } from 'preact/hooks';

interface Playback {
  playing: boolean;
  togglePlayback(): void;
  /** Undefined ends the replay. */
  seekTo(replayMs: number | undefined): void;
}

interface PlaybackOptions {
  spanMs: number;
  speed: number;
  replayMs: number | undefined;
  moveTo(replayMs: number | undefined): void;
}

export function usePlayback({ spanMs, speed, replayMs = spanMs, moveTo }: PlaybackOptions): Playback {
  const [playing, setPlaying] = useState(false);
  const [seekCount, setSeekCount] = useState(0);
  useLayoutEffect(() => {
    if (!playing) return;
    const startedAt = performance.now();
    const advanceFrame = (): void => {
      const time = Math.min(spanMs, Math.round(replayMs + (performance.now() - startedAt) * speed));
      moveTo(time);
      if (time < spanMs) frame = requestAnimationFrame(advanceFrame);
      else setPlaying(false);
    };
    let frame = requestAnimationFrame(advanceFrame);
    return () => cancelAnimationFrame(frame);
  }, [playing, speed, seekCount]);
  return {
    playing,
    togglePlayback() {
      if (!playing && replayMs >= spanMs) moveTo(0);
      setPlaying(!playing);
    },
    seekTo(time) {
      moveTo(time);
      setSeekCount(seekCount + 1);
      if (time === undefined) setPlaying(false);
    },
  };
}
