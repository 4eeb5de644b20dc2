import { isCloudError, type Logger, type Notice } from "@mooring/core";
import { noticeOf } from "@mooring/core/internal";

/** Any thrown value, as something to tell a person. */
export function noticeOfFailure(error: unknown): Notice {
  if (isCloudError(error)) return noticeOf(error);
  return {
    code: "internal-error",
    message: error instanceof Error ? error.message : String(error),
    hint: "This is a bug in Mooring or in the provider. The log has its stack trace.",
  };
}

export function logFailure(logger: Logger, fields: object, error: unknown): void {
  const { message, ...notice } = noticeOfFailure(error);
  const stack = error instanceof Error && !isCloudError(error) ? { stack: error.stack } : {};
  logger.warn({ ...fields, ...notice, ...stack }, message);
}
