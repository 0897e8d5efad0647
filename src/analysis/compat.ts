import {
  EVENT_TYPES,
  FLIGHT_RECORD_SCHEMA_VERSION,
  FLIGHT_RECORDER_PROTOCOL_VERSION,
  FORMAT_VERSION,
  PRICE_LIST_VERSION,
} from '../generated/facts.js';
import type { Recording, Versions } from '../model/recording.js';
import { isKeyword } from '../problems/messages.js';

export const SUPPORTED_VERSIONS = {
  format: FORMAT_VERSION,
  protocol: FLIGHT_RECORDER_PROTOCOL_VERSION,
  recordSchema: FLIGHT_RECORD_SCHEMA_VERSION,
  eventTypes: EVENT_TYPES,
  priceList: { name: '@pydantic/genai-prices', version: PRICE_LIST_VERSION },
};

export interface Compatibility extends Versions {
  file: string;
  compatible: boolean;
  verdict: 'compatible' | 'incompatible' | 'unchecked' | 'unreadable';
  unknownEventTypes: string[];
  /** What is wrong or unchecked, and what to do about it. */
  advice: string[];
}

function listVersionAdvice(name: string, found: string | number | null, supported: string | number): string[] {
  if (found === null || found === supported) return [];
  const written = JSON.stringify(found);
  if (Number(found) > Number(supported)) return [`${name} ${written} is newer than this build reads; upgrade flight.`];
  return [`${name} ${written} is not ${JSON.stringify(supported)}; export the file again with a current recorder.`];
}

export interface CompatOptions {
  /** Records whose protocol cannot be checked are not compatible. */
  strict: boolean;
  acceptsUnknownTypes: boolean;
}

export function checkCompatibility(
  recording: Recording,
  { strict, acceptsUnknownTypes }: CompatOptions,
): Compatibility {
  const { file, versions, recognised, records, readToEnd, problems } = recording;
  const { format, protocol, recordSchemas } = versions;
  const unknownEventTypes = recording.unknownTypes.map((type) => (isKeyword(type) ? type : '(other text)'));
  const advice = [
    ...listVersionAdvice('Format', format, SUPPORTED_VERSIONS.format),
    ...listVersionAdvice('Protocol', protocol, SUPPORTED_VERSIONS.protocol),
    ...recordSchemas.flatMap((schema) => listVersionAdvice('Record schema', schema, SUPPORTED_VERSIONS.recordSchema)),
  ];
  const mismatched = advice.length > 0 || (unknownEventTypes.length > 0 && !acceptsUnknownTypes);
  if (unknownEventTypes.length > 0) {
    advice.push(
      `Unknown event types: ${unknownEventTypes.join(', ')}. Upgrade flight${acceptsUnknownTypes ? ' to read' : ', or pass --rule unknown-event-type=warning to read past'} them.`,
    );
  }
  let verdict: Compatibility['verdict'] = mismatched ? 'incompatible' : 'compatible';
  const hasNoVersions = format === null && protocol === null && recordSchemas.length === 0;
  if (!recognised || (!readToEnd && hasNoVersions)) {
    verdict = 'unreadable';
    advice.push(`No version could be read${problems[0] ? `: ${problems[0].message}` : ''}.`);
  } else if (!readToEnd) {
    advice.push('The file is damaged, and only the part before the damage was checked; run flight validate.');
    // Each record has its own version, and unchecked records may follow the damage unless the file is truncated.
    if (verdict === 'compatible' && records && !problems.some(({ code }) => code === 'truncated-file'))
      verdict = 'unchecked';
  }
  if (verdict === 'compatible' && records && protocol === null) {
    advice.push("The protocol cannot be checked, as only a snapshot states it; save the recorder's snapshot().");
    if (strict) verdict = 'unchecked';
  }
  if (problems.some(({ code }) => code === 'missing-envelope'))
    advice.push('A bare session states no format; save it with serializeSession().');
  if (recording.kind !== null && recording.convertsToSession)
    advice.push(`This is ${recording.formatDescription}, which has none of these versions.`);
  return { file, compatible: verdict === 'compatible', verdict, ...versions, unknownEventTypes, advice };
}
