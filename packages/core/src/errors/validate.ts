import { CloudError, type CloudErrorCode } from "./cloud-error.ts";

const MAX_ISSUES_SHOWN = 5;

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

type Outcome<T> = { readonly value: T; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** The part of a Standard Schema (standardschema.dev) that we use. zod, Valibot and ArkType schemas all fit. */
export interface Schema<T> {
  readonly "~standard": {
    readonly validate: (value: unknown) => Outcome<T> | Promise<Outcome<T>>;
  };
}

/** The problems that a schema found, each with its path. Values are left out, since they may be secret. */
export function describeIssues({ issues }: { readonly issues: readonly Issue[] }): string {
  const shown = issues.slice(0, MAX_ISSUES_SHOWN).map(({ path = [], message }) => {
    const problem = message.replace(/^Invalid (input|option): /, "");
    const keys = Array.from(path, (part) => String(typeof part === "object" ? part.key : part));
    return keys.length > 0 ? `${keys.join(".")}: ${problem}` : problem;
  });
  const hidden = issues.length - shown.length;
  return shown.join("; ") + (hidden > 0 ? `; and ${hidden} more` : "");
}

/** Applies a schema where nothing can be awaited. */
export function checkNow<T>(schema: Schema<T>, input: unknown): Outcome<T> {
  const outcome = schema["~standard"].validate(input);
  if (!(outcome instanceof Promise)) return outcome;
  outcome.catch(() => {});
  throw new CloudError("A schema gave no answer at once: it is asynchronous, or one of its checks threw.", {
    code: "invalid-argument",
    hint: "Use a schema that reports its issues synchronously. Only a reply's schema may be asynchronous.",
  });
}

/** Parses a caller's input, or throws a `CloudError` that lists what is wrong with it. */
export function validate<T>(
  schema: Schema<T>,
  input: unknown,
  { subject, code, hint }: { subject: string; code: CloudErrorCode; hint: string },
): T {
  const outcome = checkNow(schema, input);
  if (!outcome.issues) return outcome.value;
  throw new CloudError(`Invalid ${subject}: ${describeIssues(outcome)}.`, { code, hint });
}
