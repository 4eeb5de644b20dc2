import { z } from "zod";
import { type Clock, systemClock } from "../async/clock.ts";
import type { Logger, ProviderOptions } from "../contract/provider.ts";
import { CloudError } from "../errors/cloud-error.ts";
import { type Schema, validate } from "../errors/validate.ts";
import { LABEL_VALUE } from "../kubernetes/labels.ts";
import { parseCIDR } from "../net/ip.ts";
import { quote } from "../text/format.ts";

export const SILENT: Logger = { debug() {}, info() {}, warn() {} };
export const WAIT_TIMEOUT_MS = 600_000;

/** Accepts any object that has these methods, and leaves it as it is. */
export function objectWith<T>(...methods: (keyof T & string)[]) {
  const fits = (value: unknown) => methods.every((name) => typeof Object(value)[name] === "function");
  return z.custom<T>(fits, `expected an object with the methods ${methods.join(", ")}`);
}

export const loggerOption = objectWith<Logger>("debug", "info", "warn").default(SILENT);
export const clockOption = objectWith<Clock>("now", "sleep").default(systemClock);
export const functionOption = <T>() =>
  z.custom<T>((value) => typeof value === "function", "expected a function");

export const cidrSchema = z.string().transform((text, context) => {
  const range = parseCIDR(text.trim());
  if (!range) context.addIssue(`${quote(text)} is not a range such as 10.244.0.0/16`);
  return range ?? z.NEVER;
});

const clusterIDSchema = z
  .string()
  .regex(
    LABEL_VALUE,
    "expected 1 to 63 letters, digits, '-', '_' or '.', starting and ending with a letter or digit",
  );

export const settingsSchema = z.object({
  clusterName: z.string().min(1).default("kubernetes"),
  clusterID: clusterIDSchema.optional(),
  clusterCIDRs: z.array(cidrSchema).default([]),
  matchBy: z
    .array(z.enum(["providerID", "systemUUID", "name", "hostname", "address"]))
    .default(["systemUUID", "name", "hostname"]),
  trustScope: z.boolean().default(false),
  adopt: z.array(z.string().regex(/^[^/\s]+(\/[^/\s]+){1,2}$/, "expected namespace/name")).default([]),
  restoredFrom: clusterIDSchema.optional(),
  applyHeld: z
    .array(z.string().regex(/^(\*|[^/\s]+(\/[^/\s]+){1,2})$/, "expected namespace/name or *"))
    .default([]),
  waitTimeoutMs: z.number().positive().default(WAIT_TIMEOUT_MS),
  logger: loggerOption,
  clock: clockOption,
});

/** `ProviderOptions`, checked and with the defaults filled in. */
export type ProviderSettings = z.output<typeof settingsSchema>;

/** Checks a caller's options against a schema, or throws an `invalid-config` error that names the bad ones. */
export function readOptions<T>(schema: Schema<T>, options: unknown): T {
  return validate(schema, options, {
    subject: "options",
    code: "invalid-config",
    hint: "Correct the named option, or leave it out to get its default.",
  });
}

export function readSettings(options: ProviderOptions): ProviderSettings {
  return readOptions(settingsSchema, options);
}

export function noClusterID(refusal: string): CloudError {
  return new CloudError(`${refusal} without a clusterID.`, {
    code: "invalid-config",
    hint: "Connect with clusterID, which tells this cluster's resources from another's. Use the UID of the kube-system namespace: kubectl get namespace kube-system -o jsonpath='{.metadata.uid}'.",
  });
}
