import { type JsonObject, pickFields } from '../common/collections.js';
import type { SchemaName } from '../generated/facts.js';
import type { ProblemLog } from './log.js';
import { isFatalProblem, listSchemaProblems } from './schema.js';

/** Checks the part of a document that is not streamed, and returns whether it is valid. `complete` is false if reading stopped early. */
export function checkHead(schema: SchemaName, head: unknown, complete: boolean, problems: ProblemLog): boolean {
  const found = listSchemaProblems(schema, head);
  for (const problem of found) if (complete || problem.code !== 'missing-field') problems.report(problem);
  return found.length === 0;
}

/** Returns the `fields` of `object` that are valid under `schema`. */
export function pickValidFields<T>(schema: SchemaName, object: JsonObject, fields: (keyof T & string)[]): Partial<T> {
  const errors = listSchemaProblems(schema, object).filter(isFatalProblem);
  return pickFields<T>(
    object,
    fields.filter((field) => !errors.some(({ path }) => `${path}/`.startsWith(`/${field}/`))),
  );
}
