import type { Clock, Logger } from "@mooring/core";
import { systemClock, validate } from "@mooring/core/internal";
import { z } from "zod";
import { LONGEST_TIMER_MS } from "./time.ts";

const SILENT: Logger = { debug() {}, info() {}, warn() {} };

const withMethods = <T>(...methods: string[]) =>
  z.custom<T>(
    (value) => methods.every((name) => typeof Object(value)[name] === "function"),
    `expected an object with the methods ${methods.join(", ")}`,
  );

export const clockOption = withMethods<Clock>("now", "sleep").default(systemClock);
export const loggerOption = withMethods<Logger>("debug", "info", "warn").default(SILENT);
export const durationOption = z.number().positive().max(LONGEST_TIMER_MS);
export const functionOption = <T>() =>
  z.custom<T>((value) => typeof value === "function", "expected a function");

export function readOptions<T>(schema: z.ZodType<T>, options: unknown): T {
  return validate(schema, options, {
    subject: "options",
    code: "invalid-config",
    hint: "Correct the named option, or leave it out to get its default.",
  });
}
