import { readOptions } from "@mooring/core/driver";
import { kindSchema } from "@mooring/core/internal";
import { z } from "zod";
import { apiError } from "./rules.ts";
import type { ClusterFault, ClusterRequest } from "./types.ts";

const schema = z.strictObject({
  verb: z.enum(["get", "list", "watch", "create", "update", "patch", "delete"]).optional(),
  kind: kindSchema.optional(),
  resource: z.string().optional(),
  subresource: z.enum(["status", "eviction"]).optional(),
  key: z.string().optional(),
  status: z.int().min(400).max(599).default(500),
  message: z.string().optional(),
  skip: z.int().nonnegative().default(0),
  times: z.int().nonnegative().or(z.literal(Infinity)).default(1),
  when: z.enum(["before", "after"]).default("before"),
});

/** The failures that a test has staged. */
export class Faults {
  #staged: z.output<typeof schema>[] = [];

  add(fault: ClusterFault): void {
    const staged = readOptions(schema, fault);
    this.#staged.push({ ...staged, resource: staged.resource ?? staged.kind?.plural });
  }

  clear(): void {
    this.#staged = [];
  }

  /** Performs a request, unless the first fault that is due for it says otherwise. */
  around<T>(request: ClusterRequest, perform: () => T): T {
    const fields = ["verb", "resource", "subresource", "key"] as const;
    const fault = this.#staged.find(
      (one) =>
        one.times > 0 &&
        fields.every((field) => (one[field] ?? request[field]) === request[field]) &&
        one.skip-- <= 0,
    );
    if (!fault) return perform();
    fault.times -= 1;
    if (fault.when === "after") perform();
    throw apiError(fault.status, fault.message ?? `a staged failure to ${request.verb} ${request.resource}`);
  }
}
