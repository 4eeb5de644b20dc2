import { z } from "zod";
import { CloudError } from "../errors/cloud-error.ts";
import { describeIssues } from "../errors/validate.ts";
import { quote } from "../text/format.ts";
import { nearMatches } from "../text/similar.ts";

/** A zod schema, by its shape, so that the public types do not depend on zod's. */
export interface InputSchema<T> {
  safeParse(
    input: unknown,
    options?: object,
  ): { success: true; data: T } | { success: false; error: Parameters<typeof describeIssues>[0] };
}

/** Checks what a test gives a fake. A misspelt field would quietly stage something else, so it is named. */
export function readInput<T>(schema: InputSchema<T>, input: unknown, subject: string): T {
  const outcome = schema.safeParse(input, { error: describeUnknownFields });
  if (outcome.success) return outcome.data;
  throw new CloudError(`Invalid ${subject}: ${describeIssues(outcome.error)}.`, {
    code: "invalid-argument",
    hint: "Correct the named field.",
  });
}

function describeUnknownFields(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== "unrecognized_keys" || !(issue.inst instanceof z.ZodObject)) return undefined;
  const known = Object.keys(issue.inst.shape);
  const [unknown = ""] = issue.keys;
  const [near] = nearMatches(unknown, known, 1);
  const advice = near ? `did you mean "${near}"?` : `known fields: ${known.join(", ") || "none"}`;
  return `unknown field ${quote(unknown)} (${advice})`;
}
