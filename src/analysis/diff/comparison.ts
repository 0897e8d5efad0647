import type { Step } from '../../model/steps.js';
import { EXCLUDED_FIELDS } from '../values/run-content.js';
import type { Matching } from './align/matching.js';
import type { ChangeCollector } from './changes.js';
import { ChangedContent } from './prompts/echoes.js';
import type { ComparedRun } from './run.js';
import { hasMixedProducers, type Unknowns } from './unknowns.js';
import { classifyValues, type ValueRelation } from './values/generated.js';

export interface ComparisonSide {
  run: ComparedRun;
  changed: ChangedContent;
}

/** Content fields that are not model output, or that are handled separately. */
const NON_RESPONSE_FIELDS = new Set([...EXCLUDED_FIELDS, 'prompt', 'input', 'output', 'chunks']);

/** Shared state of one comparison of two runs. */
export class Comparison {
  readonly sides: [ComparisonSide, ComparisonSide];
  /** False if either run has none of the content that the other has. */
  readonly comparesContent: boolean;
  /** The runs have different producers, so a field present on only one side is not a change. */
  readonly acrossProducers: boolean;

  constructor(
    readonly matching: Matching,
    readonly changes: ChangeCollector,
    readonly unknowns: Unknowns,
  ) {
    const { before, after } = matching;
    this.sides = [
      { run: before, changed: new ChangedContent() },
      { run: after, changed: new ChangedContent() },
    ];
    this.comparesContent =
      before.hasContent === after.hasContent || [before, after].every((run) => run.hasContent || run.partlyKept);
    this.acrossProducers = hasMixedProducers([before, after]);
  }

  /** Classifies two leaf values from the start content of `a` and `b`, or from their end content if `end` is true. */
  classifyLeaves(before: unknown, after: unknown, name: string, a: Step, b: Step, end: boolean): ValueRelation {
    const { matching } = this;
    return classifyValues(
      before,
      after,
      name,
      { step: a, end, content: matching.before.content },
      { step: b, end, content: matching.after.content },
      matching.partners,
    );
  }

  /**
   * Records content of `step` that later prompts may quote: start content if `end` is false, end content if true, both
   * if undefined.
   */
  recordChangedContent(step: Step, side: 0 | 1, end?: boolean): void {
    const { run, changed } = this.sides[side];
    const content = run.content.getContent(step);
    const { input, output, chunks } = content;
    const endIndex = step.endIndex ?? step.index;
    if (end !== true && step.kind === 'tool') changed.addCall(step.index, step.name, input);
    else if (end !== true) changed.add(step.index, input, true);
    if (end !== false) for (const value of [output, ...(chunks ?? [])]) changed.add(endIndex, value, false);
    // Frameworks add a prefix to an error before they pass it to the model.
    if (this.acrossProducers && step.kind === 'tool' && typeof output === 'string' && end !== false)
      changed.add(endIndex, `Error: ${output}`, false);
    for (const field in content)
      if (!NON_RESPONSE_FIELDS.has(field))
        changed.add(step.kind === 'request' ? endIndex : step.index, content[field], step.kind !== 'error');
  }
}
