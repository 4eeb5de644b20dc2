import type { z } from "zod";
import { CloudError, type CloudErrorCode } from "./cloud-error.ts";

const MAX_ISSUES_SHOWN = 5;

/** The problems that zod found, each with its path. Values are left out, since they may be secret. */
export function describeIssues(error: z.ZodError): string {
  const shown = error.issues.slice(0, MAX_ISSUES_SHOWN).map(({ path, message }) => {
    const problem = message.replace(/^Invalid (input|option): /, "");
    return path.length > 0 ? `${path.map(String).join(".")}: ${problem}` : problem;
  });
  const hidden = error.issues.length - shown.length;
  return shown.join("; ") + (hidden > 0 ? `; and ${hidden} more` : "");
}

/** Parses a caller's input, or throws a `CloudError` that lists what is wrong with it. */
export function validate<T>(
  schema: z.ZodType<T>,
  input: unknown,
  { subject, code, hint }: { subject: string; code: CloudErrorCode; hint: string },
): T {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  throw new CloudError(`Invalid ${subject}: ${describeIssues(result.error)}.`, { code, hint });
}
