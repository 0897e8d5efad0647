// The steps that the filters and the replay leave, and movement among them. The list, the keys and the panel share it.
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { RunData } from '../../html/run/data.js';
import type { TextIndex } from '../../html/text/write.js';
import { useKeys } from '../shared/frame.js';
import { type Route, updateRoute } from '../shared/route.js';
import { useFiltered } from './filters.js';
import { buildStepRoute, getStepStart } from './run.js';

export interface Navigation {
  /** The steps that pass the filters, and those of them that had started at the replay time. */
  filteredSteps: number[];
  listedSteps: number[];
  searching: boolean;
  previousStep: number | undefined;
  nextStep: number | undefined;
  selectStep(step: number | undefined): void;
  /** Selects the next match of `query` when its search has ended. The first match follows the last. */
  selectNextMatch(query: string): void;
}

interface NavigationOptions {
  run: RunData;
  text: TextIndex;
  route: Route;
  selected: number;
  replayMs: number | undefined;
}

export function useNavigation({ run, text, route, selected, replayMs }: NavigationOptions): Navigation {
  const { steps: filteredSteps, searching } = useFiltered(run, text, route);
  const listedSteps = useMemo(
    () =>
      replayMs === undefined ? filteredSteps : filteredSteps.filter((step) => getStepStart(run, step) <= replayMs),
    [filteredSteps, replayMs],
  );
  const previousStep = listedSteps.findLast((step) => step < selected);
  const nextStep = listedSteps.find((step) => step > selected);
  const selectStep = (step: number | undefined): void => {
    if (step === undefined) return;
    // Navigation between steps creates one history entry in total.
    updateRoute(buildStepRoute(run, step), selected >= 0);
    document.querySelector('.run-list')?.scrollIntoView({ block: 'nearest' });
  };
  const selectNext = (): void => selectStep(nextStep);
  const selectPrevious = (): void => selectStep(previousStep);
  const selectNextFailure = (): void => {
    const failed = listedSteps.filter((step) => run.steps.failed[step]);
    selectStep(failed.find((step) => step > selected) ?? failed[0]);
  };
  useKeys({ ArrowDown: selectNext, j: selectNext, ArrowUp: selectPrevious, k: selectPrevious, f: selectNextFailure });

  const [submittedQuery, setSubmittedQuery] = useState<string>();
  useLayoutEffect(() => {
    if (submittedQuery !== (route.q ?? '') || searching) return;
    setSubmittedQuery(undefined);
    selectStep(nextStep ?? listedSteps[0]);
  }, [submittedQuery, route.q, searching]);
  const selectNextMatch = (query: string): void => {
    updateRoute({ q: query }, true);
    setSubmittedQuery(query);
  };
  return { filteredSteps, listedSteps, searching, previousStep, nextStep, selectStep, selectNextMatch };
}
