import type { ConfigNotice, Notice, Skipped } from "../contract/plan.ts";

/** Every code, and whether the same call may succeed later with nothing changed by hand. */
export const RETRYABLE_BY_CODE = {
  "invalid-argument": false,
  "invalid-config": false,
  "invalid-provider-id": false,
  "invalid-service": false,
  unsupported: false,
  "not-owned": false,
  "instance-not-found": false,
  "route-refused": false,
  unauthorized: false,
  forbidden: false,
  "not-found": false,
  rejected: false,
  "quota-exceeded": false,
  "no-capacity": true,
  conflict: true,
  busy: true,
  "rate-limited": true,
  unavailable: true,
  unreachable: true,
  timeout: true,
  tls: false,
  "bad-response": true,
  "action-failed": true,
  "not-converging": true,
  closed: false,
} as const;

/** Stable, and listed in docs/codes.md. */
export type CloudErrorCode = keyof typeof RETRYABLE_BY_CODE;

/** What a `CloudError` is made from. Each field becomes the property of that name. */
export interface CloudErrorDetails {
  readonly code: CloudErrorCode;
  readonly hint: string;
  /** Defaults to what is usual for the code. */
  readonly retryable?: boolean | undefined;
  readonly retryAfterMs?: number | undefined;
  readonly status?: number | undefined;
  readonly cloudCode?: string | undefined;
  readonly mayHaveApplied?: boolean | undefined;
  readonly problems?: readonly ConfigNotice[] | undefined;
  readonly cause?: unknown;
}

// A registered symbol is the same in every copy of the package, which a class is not.
const BRAND = Symbol.for("mooring.CloudError");

/** Every failure that Mooring reports. The code is for programs and the hint for people. */
export class CloudError extends Error {
  override readonly name = "CloudError";
  readonly code: CloudErrorCode;
  /** What to do about it. */
  readonly hint: string;
  /** Whether the same call may succeed later, with nothing changed by hand. */
  readonly retryable: boolean;
  /** How long the cloud asked us to wait. */
  declare readonly retryAfterMs?: number;
  /** The HTTP status, if there was an answer. */
  declare readonly status?: number;
  /** The cloud's own word for the failure. Set only if the answer had the cloud's own error body. */
  declare readonly cloudCode?: string;
  /** A write got no usable answer, so it may have taken effect. */
  declare readonly mayHaveApplied?: boolean;
  /** With `invalid-config`: each thing that the message reports, with its place in a file if it has one. */
  declare readonly problems?: readonly ConfigNotice[];

  constructor(message: string, { code, hint, retryable, cause, ...optional }: CloudErrorDetails) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    this.hint = hint;
    this.retryable = retryable ?? RETRYABLE_BY_CODE[code];
    Object.assign(
      this,
      Object.fromEntries(Object.entries(optional).filter(([, value]) => value !== undefined)),
    );
    Object.defineProperty(this, BRAND, { value: true });
  }
}

/** Recognises a `CloudError`, also from another copy of this package, and optionally by its code. */
export function isCloudError(error: unknown, ...codes: CloudErrorCode[]): error is CloudError {
  const branded = typeof error === "object" && error !== null && BRAND in error;
  return branded && (codes.length === 0 || codes.includes((error as unknown as CloudError).code));
}

/** Whether the cloud turned down this one item, as opposed to failing as a whole. */
export function isRefusal(error: unknown): error is CloudError {
  return isCloudError(error, "rejected", "quota-exceeded", "action-failed", "not-found", "conflict");
}

export function noticeOf({ code, message, hint }: Notice): Notice {
  return { code, message, hint };
}

/** Reports a refused item in a result's `skipped`, so that the rest can go on. */
export function skippedBy(error: CloudError, node: string | undefined): Skipped {
  return { ...noticeOf(error), ...(node === undefined ? {} : { node }), retryable: error.retryable };
}

/** Turns the cloud's own "no such thing" into `undefined`. A 404 from anyone else still throws. */
export async function unlessNotFound<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (isCloudError(error, "not-found")) return undefined;
    throw error;
  }
}
