import { z } from "zod";
import type { BalancerOptions } from "../contract/load-balancer.ts";
import { validate } from "../errors/validate.ts";

/** Written out, so that the public types do not depend on zod's. */
interface CheckedOptions {
  readonly signal?: AbortSignal | undefined;
  readonly maxAgeMs?: number | undefined;
  readonly wait: boolean | (() => boolean);
  readonly endpointNodes?: BalancerOptions["endpointNodes"];
  readonly urgent: boolean;
  readonly checkTraffic: boolean;
  readonly immutableNodes: boolean;
  readonly allowEmpty: boolean;
  readonly allowUnmarked: boolean;
}

const schema = z
  .object({
    signal: z.instanceof(AbortSignal).optional(),
    maxAgeMs: z.union([z.number().nonnegative(), z.literal(Number.POSITIVE_INFINITY)]).optional(),
    wait: z
      .custom<boolean | (() => boolean)>(
        (value) => ["boolean", "function"].includes(typeof value),
        "expected boolean or function",
      )
      .default(true),
    endpointNodes: z
      .custom<NonNullable<BalancerOptions["endpointNodes"]>>(
        (value) => typeof value === "function",
        "expected a function that gives the names of Nodes",
      )
      .optional(),
    urgent: z.boolean().default(false),
    checkTraffic: z.boolean().default(false),
    immutableNodes: z.boolean().default(false),
    allowEmpty: z.boolean().default(false),
    allowUnmarked: z.boolean().default(false),
  })
  .prefault({});

/** Checks the last argument of a public method. `allowEmpty: "false"` must not count as true. */
export function readCallOptions(options: unknown): CheckedOptions {
  const checked = validate(schema, options, {
    subject: "options",
    code: "invalid-argument",
    hint: "Pass an object such as { signal }, or leave the argument out.",
  });
  checked.signal?.throwIfAborted();
  return checked;
}
