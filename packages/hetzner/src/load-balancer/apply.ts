import { CloudError, isCloudError } from "@mooring/core";
import type { Pending } from "@mooring/core/driver";
import type { BalancersApi } from "../api/balancers.ts";
import type { Signal } from "../api/client.ts";
import type { HetznerStep } from "./plan/step.ts";

/** Sends one step, and gives its action if that has to be awaited. */
export async function applyStep(
  api: BalancersApi,
  { change, write, fallback, unawaited }: HetznerStep,
  signal: Signal,
): Promise<Pending | undefined> {
  try {
    const pending = await api.send(write, signal);
    return unawaited ? undefined : pending;
  } catch (error) {
    if (!isCloudError(error, "rejected")) throw error;
    if (error.cloudCode === "target_already_defined") return undefined;
    if (fallback) return api.send(fallback, signal);
    if (change.action !== "delete") throw error;
    // A target vanishes with its server, often just as its Node goes. A conflict makes the caller look again.
    const { message, hint, status, cloudCode } = error;
    throw new CloudError(message, { code: "conflict", hint, status, cloudCode, cause: error });
  }
}
