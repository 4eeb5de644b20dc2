import { doublingDelayMs } from "../async/poll.ts";
import { type CloudError, isCloudError } from "../errors/cloud-error.ts";

const BACKOFF = { firstMs: 500, maxMs: 8_000 };
/** A longer `Retry-After` is handed to the caller, who may have better things to do than wait. */
export const LONGEST_RETRY_AFTER_MS = 60_000;

/** How long to wait before sending a failed request again, or `undefined` if it must not be sent again. */
export function retryDelayMs(error: CloudError, failures: number, repeatable: boolean): number | undefined {
  const transient = isCloudError(error, "rate-limited", "unavailable", "unreachable", "timeout");
  if (!transient || (error.mayHaveApplied && !repeatable)) return undefined;
  const asked = error.retryAfterMs ?? 0;
  if (asked > LONGEST_RETRY_AFTER_MS) return undefined;
  const backoff = doublingDelayMs(BACKOFF, failures);
  // The jitter goes on top, so that clients who were told the same time do not return together.
  return Math.round(Math.max(asked, backoff / 2) + (Math.random() * backoff) / 2);
}
