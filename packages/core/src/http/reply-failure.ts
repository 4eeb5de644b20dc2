import { CloudError, type CloudErrorCode } from "../errors/cloud-error.ts";
import { truncate } from "../text/format.ts";
import type { RawReply, RawRequest } from "./transport.ts";

/** A cloud's own error body, read. */
export interface ApiFault {
  readonly cloudCode: string;
  readonly message: string;
  /** Where the HTTP status alone would mislead. */
  readonly code?: CloudErrorCode | undefined;
  readonly hint?: string | undefined;
}

export interface FailureContext {
  /** `undefined` if the body is not the cloud's own, as when a proxy answered. */
  readonly fault: ApiFault | undefined;
  readonly requestID: string | undefined;
  readonly secrets: readonly string[];
  readonly now: number;
}

const MAX_DETAIL = 400;

const HINTS: Partial<Record<CloudErrorCode, string>> = {
  unauthorized: "Check the credentials, and that they have not expired or been revoked.",
  forbidden: "Give these credentials the right to do this, or use ones that have it.",
  "not-found":
    "Check the ID in the settings or on the Service, and that the credentials are for its project.",
  conflict:
    "Something else changed or holds this resource. Try again, and look for a second controller if it lasts.",
  busy: "Another change to this resource is under way. Try again shortly.",
  "quota-exceeded": "Free some of this resource, or ask the cloud's operator for a higher limit.",
  "rate-limited": "Wait and try again. Other clients of this project draw on the same limit.",
  unavailable: "The cloud is failing or in maintenance. Try again later.",
  rejected: "Correct the setting or the object that the cloud's message names.",
};

const NOT_THE_API_HINT =
  "This answer is not the API's own. Check the endpoint's URL and any proxy in front of it.";

/** Explains an answer that is not a success. */
export function replyFailure(request: RawRequest, reply: RawReply, context: FailureContext): CloudError {
  const { fault, requestID, secrets, now } = context;
  const code = fault?.code ?? codeOf(reply.status, fault !== undefined);
  // A stranger's body is never shown: an error page may repeat our headers in any encoding.
  const detail = fault
    ? `${fault.cloudCode}: ${fault.message}`
    : `from ${request.url.origin}${request.url.pathname}`;
  const trace = requestID ? ` (request ${requestID})` : "";
  const message = `${request.label}: HTTP ${reply.status} ${tidy(detail, secrets)}${tidy(trace, secrets)}`;
  return new CloudError(message, {
    code,
    hint: fault?.hint ?? HINTS[code] ?? NOT_THE_API_HINT,
    status: reply.status,
    cloudCode: fault && tidy(fault.cloudCode, secrets),
    retryAfterMs: parseRetryAfter(reply.header("retry-after"), now),
    mayHaveApplied: request.method !== "GET" && code === "unavailable",
  });
}

function codeOf(status: number, isOwnBody: boolean): CloudErrorCode {
  if (status === 401) return "unauthorized";
  if (status === 403) return "forbidden";
  if (status === 429) return "rate-limited";
  if (status === 501) return isOwnBody ? "rejected" : "bad-response";
  if (status >= 500 || status === 408) return "unavailable";
  if (!isOwnBody || status < 400) return "bad-response";
  if (status === 404) return "not-found";
  return status === 409 || status === 412 ? "conflict" : "rejected";
}

/** `Retry-After` is a number of seconds or an HTTP date. */
export function parseRetryAfter(header: string | undefined, now: number): number | undefined {
  if (!header) return undefined;
  if (/^\d+(\.\d+)?$/.test(header)) return Number(header) * 1000;
  // `Date.parse` makes a date of almost anything. An HTTP date starts with its weekday.
  const ms = /^[A-Z][a-z]{2}/.test(header) ? Date.parse(header) - now : Number.NaN;
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

export function mask(text: string, secrets: readonly string[]): string {
  return secrets.filter(Boolean).reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text);
}

function tidy(text: string, secrets: readonly string[]): string {
  return truncate(mask(text, secrets).replace(/[\s\p{Cc}]+/gu, " "), MAX_DETAIL);
}
