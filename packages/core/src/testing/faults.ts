import { METHODS } from "node:http";
import { z } from "zod";
import { readInput } from "./input.ts";

/** A failure for a fake to stage, and the requests it applies to. */
export interface Fault {
  /** Only requests with this method. */
  readonly method?: string;
  /** Only requests whose path contains this text, or matches this pattern. */
  readonly path?: string | RegExp;
  /** How many matching requests pass before the first one fails. Default 0. */
  readonly skip?: number;
  /** How many matching requests fail. Default 1; `Infinity` stages an outage until `clearFaults`. */
  readonly times?: number;
  /** `"after"` makes the change first, as when only the answer is lost. Default `"before"`. */
  readonly when?: "before" | "after";
  /** The status to answer with, under the cloud's own error body unless `body` is given. Default 500. */
  readonly status?: number;
  /** A string is sent as it is, anything else as JSON. */
  readonly body?: unknown;
  readonly headers?: Readonly<Record<string, string>>;
  /** Instead of answering, `"drop"` closes the connection and `"hang"` leaves it open. */
  readonly connection?: "drop" | "hang";
  /** Milliseconds before the answer, real or on the provider's manual clock. Alone, it makes the normal answer late. */
  readonly delayMs?: number;
  /** Makes the change and sends the normal answer, but with half of its body. */
  readonly malformed?: boolean;
}

/** How the next server is to fail, after the cloud has accepted it. Every double takes this in `failNextBuild`. */
export interface BuildFailure {
  /** The error that `servers.ensure` then gives. Default `"action-failed"`. */
  readonly code?: "action-failed" | "no-capacity";
  /** The cloud's own words. */
  readonly message?: string;
}

/** A timer that is set for longer fires at once. */
const MAX_DELAY_MS = 2 ** 31 - 1;
const count = z.int().nonnegative();

const faultFields = {
  method: z
    .string()
    .refine((method) => METHODS.includes(method.toUpperCase()), "expected a method such as GET or POST"),
  path: z.union([z.string(), z.instanceof(RegExp)], "expected a string or a RegExp"),
  skip: count,
  times: z.union([count, z.literal(Infinity)], "expected a whole number or Infinity"),
  when: z.enum(["before", "after"]),
  status: z.int().min(200).max(599),
  body: z.unknown(),
  headers: z.record(
    z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/),
    z.string().regex(/^[\t -~\x80-\xff]*$/, "expected one line of Latin-1 text"),
    { error: ({ code }) => (code === "invalid_key" ? "expected the name of a header" : undefined) },
  ),
  connection: z.enum(["drop", "hang"]),
  delayMs: z.number().nonnegative().max(MAX_DELAY_MS),
  malformed: z.boolean(),
} satisfies Record<keyof Fault, z.ZodType>;

const faultSchema = z.strictObject(faultFields).partial();

/** A fault in JSON, which has neither `Infinity` nor regular expressions. */
export const jsonFaultSchema = faultSchema.extend({
  times: z
    .union([faultFields.times, z.literal("Infinity")], 'expected a whole number or the string "Infinity"')
    .transform(Number)
    .optional(),
  path: z
    .union(
      [z.string(), z.strictObject({ pattern: z.string(), flags: z.string().optional() })],
      'expected a string, or an object such as {"pattern": "/servers$"}',
    )
    .transform((path, context) => {
      try {
        return typeof path === "string" ? path : new RegExp(path.pattern, path.flags);
      } catch (error) {
        context.addIssue((error as SyntaxError).message);
        return z.NEVER;
      }
    })
    .optional(),
});

export class FaultQueue {
  #staged: { fault: Fault; skip: number; times: number }[] = [];

  add(given: Fault | z.output<typeof faultSchema>): void {
    const fault = readInput(faultSchema, given, "fault") as Fault;
    this.#staged = this.#staged.filter(({ times }) => times > 0);
    this.#staged.push({ fault, skip: fault.skip ?? 0, times: fault.times ?? 1 });
  }

  clear(): void {
    this.#staged = [];
  }

  /** The first fault that is due for this request, used up by one. */
  take(method: string, path: string): Fault | undefined {
    for (const entry of this.#staged) {
      if (entry.times <= 0 || !appliesTo(entry.fault, method, path) || entry.skip-- > 0) continue;
      entry.times -= 1;
      return entry.fault;
    }
    return undefined;
  }
}

function appliesTo(fault: Fault, method: string, path: string): boolean {
  if (fault.method && fault.method.toUpperCase() !== method) return false;
  return fault.path instanceof RegExp ? path.search(fault.path) >= 0 : path.includes(fault.path ?? "");
}

/** Whether the normal answer is sent, only late. */
export function isOnlyLate({ delayMs, status, body, connection, malformed }: Fault): boolean {
  return delayMs !== undefined && !(status || body || connection || malformed);
}
