import type { Notice } from "../contract/plan.ts";
import { CloudError, isCloudError } from "../errors/cloud-error.ts";
import { checkNow, describeIssues, type Schema } from "../errors/validate.ts";

/** User data is at most 64 KiB on either cloud, and the other files take a few. */
export const MAX_METADATA_BYTES = 4 * 2 ** 20;

/** The files of a metadata service or of a config drive. */
export interface MetadataFiles {
  /** `undefined` if there is no such file. */
  read(path: string): Promise<Buffer | undefined>;
  /** The names in a folder. */
  list(path: string): Promise<string[]>;
  /** The error for a file that is missing or makes no sense. `problem` completes a sentence about it. */
  unusable(path: string, problem: string): CloudError;
}

/** Checks what was read from one of the files. */
export function checkDocument<T>(
  files: MetadataFiles,
  path: string,
  document: unknown,
  schema: Schema<T>,
): T {
  const result = checkNow(schema, document);
  if (!result.issues) return result.value;
  throw files.unusable(path, `is not what this cloud writes (${describeIssues(result)})`);
}

/** One error that says what each source answered. It is retryable if any of them is. */
export function noSourceAnswered(failures: readonly CloudError[]): CloudError {
  const all = failures.flatMap((failure): CloudError[] =>
    failure.cause instanceof AggregateError ? failure.cause.errors : [failure],
  );
  const chief = all.find(({ retryable }) => retryable) ?? all[0];
  if (chief && all.length === 1) return chief;
  const lines = all.map(({ message }) => message);
  return new CloudError(["No source has this machine's metadata:", ...lines].join("\n- "), {
    code: chief?.code ?? "not-found",
    hint: [...new Set(all.map(({ hint }) => hint))].join(" "),
    cause: new AggregateError(all),
  });
}

/** A machine's identity is worth having without the rest, so a part that fails becomes a warning. */
export async function optionalPart<T>(part: Promise<T>, warnings: Notice[]): Promise<T | undefined> {
  try {
    return await part;
  } catch (error) {
    if (!isCloudError(error)) throw error;
    warnings.push({ code: "metadata-incomplete", message: error.message, hint: error.hint });
    return undefined;
  }
}
