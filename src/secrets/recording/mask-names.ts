// Masks all strings in the model, so that consumers of a recording do not need to.
import { memoizeLast } from '../../common/collections.js';
import type { Model, Recording } from '../../model/recording.js';
import type { Step } from '../../model/steps.js';
import { IdMasker } from '../ids.js';
import type { Masker } from '../masker.js';

/** A label, tags and attributes are free text, so they may also repeat a credential from elsewhere in the file. */
export function takeLabels(model: Model): string[] {
  const labels = model.stream?.labels.splice(0) ?? [];
  for (const { session, attributes = {} } of model.runs ?? [model]) {
    for (const value of Object.values(attributes).flat()) labels.push(String(value));
    if (session?.label !== undefined) labels.push(session.label);
    for (const tag of session?.tags ?? []) labels.push(tag);
  }
  return labels;
}

/** Use one instance per file, so that an id gets the same mask in every run. */
export class NameMasker {
  private readonly ids: IdMasker;
  private readonly maskSessionId = memoizeLast((id: string) => this.ids.mask(id));

  /** `labelMasker` masks the label, tags and attributes of each run. */
  constructor(
    private readonly masker: Masker,
    private readonly labelMasker = masker,
  ) {
    this.ids = new IdMasker(masker);
  }

  maskRecording(recording: Recording): Recording {
    const { masker } = this;
    if (!masker.enabled) return recording;
    this.maskRun(recording);
    if (recording.records !== recording.steps) for (const record of recording.records ?? []) this.maskStep(record);
    for (const run of recording.runs ?? []) this.maskRunFields(run);
    const { file, problems, unknownTypes, versions, health } = recording;
    return Object.assign(recording, {
      file: masker.maskText(file),
      problems: problems.map((problem) => masker.maskValue(problem)),
      unknownTypes: unknownTypes.map((type) => this.maskName(type)),
      versions: {
        format: this.maskName(versions.format),
        protocol: this.maskName(versions.protocol),
        recordSchemas: versions.recordSchemas.map((version) => this.maskName(version)),
      },
      health: masker.maskValue(health),
    });
  }

  maskRun(run: Model): void {
    if (!this.masker.enabled) return;
    for (const step of run.steps) this.maskStep(step);
    this.maskRunFields(run);
  }

  private maskRunFields(run: Model): void {
    run.session = this.maskSession(run);
    run.conversationId &&= this.ids.mask(run.conversationId);
    run.attributes &&= this.labelMasker.maskValue(run.attributes);
  }

  private maskSession({ session }: Model): Model['session'] {
    return (
      session && {
        status: session.status,
        startedAt: session.startedAt,
        endedAt: session.endedAt,
        id: session.id && this.maskSessionId(session.id),
        label: session.label && this.labelMasker.maskName(session.label),
        tags: this.labelMasker.maskValue(session.tags),
      }
    );
  }

  private maskStep(step: Step): void {
    if (step.kind === 'request') {
      step.id = this.ids.mask(step.id);
      step.sessionId = this.maskSessionId(step.sessionId);
      step.model = this.maskName(step.model);
      if (step.responseModel) step.responseModel = this.maskName(step.responseModel);
      if (step.serviceTier) step.serviceTier = this.maskName(step.serviceTier);
      step.provider = this.maskName(step.provider);
      step.reason = this.maskName(step.reason);
      step.offeredTools &&= step.offeredTools.map((tool) => this.maskName(tool));
      return;
    }
    step.name = this.maskName(step.name);
    if (step.kind === 'tool') {
      step.server = this.maskName(step.server);
      step.callId &&= this.ids.mask(step.callId);
    } else if ('target' in step) {
      step.target = this.maskName(step.target);
      for (const tool of step.tools ?? []) tool.name = this.maskName(tool.name);
    }
  }

  private maskName<T>(text: T): T {
    return typeof text === 'string' ? (this.masker.maskName(text) as T) : text;
  }
}
