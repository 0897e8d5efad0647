// Selects the values of an event that match a `KeepList`, and masks their credentials.

import { isObject, type JsonObject, setOwn } from '../common/collections.js';
import { getEventPlan } from '../formats/session/event-table.js';
import { canonicalizePayload } from '../model/canonical.js';
import { isFullyRedacted, isPlaceholder } from '../model/placeholders.js';
import type { Recording } from '../model/recording.js';
import { filterByKind } from '../model/steps.js';
import type { Masker } from '../secrets/masker.js';
import type { ListItemLocation, Redactor } from './document-text.js';
import type { KeepList } from './keep.js';

type RedactValue = (value: unknown) => unknown;
/** Builds a value that contains a kept part. It is lazy because creating a placeholder consumes a number. */
type KeptValueWriter = (redact: RedactValue) => unknown;

export class KeptValues {
  /** A result does not name its tool. It is found by the event's index, or in a converted trace by its span id. */
  private readonly tools = new Map<unknown, string | null | undefined>();
  private readonly isConverted: boolean;

  /** `masking` is the redactor that keeps all text, and knows the credentials that are split across tokens. */
  constructor(
    private readonly list: KeepList,
    recording: Recording,
    private readonly masker: Masker,
    private readonly masking: Redactor,
  ) {
    this.isConverted = recording.convertsToSession;
    if (!this.isConverted)
      for (const { endIndex, name } of filterByKind(recording.steps, 'tool')) this.tools.set(endIndex, name);
  }

  /** Returns the value to write for `field`, or undefined if no part of it is kept. */
  getKeptValue(event: JsonObject, field: string, location: ListItemLocation | undefined, redact: RedactValue): unknown {
    const value = event[field];
    if (value === null || value === '' || isFullyRedacted(value)) return undefined;
    const keepsWholeField = this.list.keepsField(event, field);
    if (keepsWholeField && field === 'token')
      return (this.masking.redactItem({ ...event }, location as ListItemLocation, 'session') as JsonObject).token;
    const isPayload = (field === 'input' || field === 'output') && getEventPlan(String(event.type)).step === 'tool';
    const tool = isPayload && this.list.hasPaths ? this.findToolName(event, location) : undefined;
    if (!keepsWholeField && tool == null) return undefined;
    // Masks before selecting, because sibling keys and values may be what identifies a credential.
    const masked = this.masker.maskValue(value, field);
    const write =
      tool == null
        ? undefined
        : this.selectKeptPaths(this.masker.maskValue(canonicalizePayload(masked), field), tool, []);
    return keepsWholeField ? masked : write?.(redact);
  }

  /** Call with each event before `getKeptValue`. */
  trackToolName({ spanId, toolName }: JsonObject): void {
    if (this.isConverted && typeof toolName === 'string') this.tools.set(spanId, toolName);
  }

  private findToolName(
    { toolName, spanId, type }: JsonObject,
    location: ListItemLocation | undefined,
  ): string | null | undefined {
    if (getEventPlan(String(type)).part === 'start') return toolName as string;
    return this.tools.get(this.isConverted ? spanId : location?.index);
  }

  private selectKeptPaths(value: unknown, tool: string, keys: (string | number)[]): KeptValueWriter | undefined {
    if (isFullyRedacted(value)) return undefined;
    if (this.list.keepsPath(tool, keys.join('.'))) return () => value;
    if (Array.isArray(value)) {
      const writers = value.map((item, index) => this.selectKeptPaths(item, tool, [...keys, index]));
      if (!writers.some(Boolean)) return undefined;
      return (redact) => writers.map((write, index) => (write ? write(redact) : redact(value[index])));
    }
    if (!isObject(value)) return undefined;
    const members = Object.keys(value).map((key) => ({
      key,
      write:
        key === 'redacted' && isPlaceholder(value) ? undefined : this.selectKeptPaths(value[key], tool, [...keys, key]),
    }));
    if (!members.some(({ write }) => write)) return undefined;
    return (redact) => {
      const [kept, rest]: [JsonObject, JsonObject] = [{}, {}];
      for (const { key, write } of members) setOwn(write ? kept : rest, key, write ? write(redact) : value[key]);
      if (Object.keys(rest).length === 0) return kept;
      // The placeholder uses the key `redacted`, so a kept member with that name is dropped.
      const { redacted: _, ...others } = kept;
      return { ...others, redacted: redact(rest) };
    };
  }
}
