import { CloudError } from "@mooring/core";
import { allEnded } from "@mooring/core/driver";
import { withSignals } from "@mooring/core/internal";
import type { Subscription } from "../cluster/informer.ts";

interface Run<Status> {
  until(signal: AbortSignal): Promise<void>;
  status(): Status;
}

/** Gives `run` and `status`. Each run begins anew, since another leader may have acted since the last one. */
export function runnable<Status>(idle: Status, begin: (life: AbortController) => Run<Status>) {
  let current: Run<Status> | undefined;
  return {
    async run(signal: AbortSignal): Promise<void> {
      if (!(signal instanceof AbortSignal) || current) {
        throw new CloudError(current ? "The controllers are running already." : "Expected an AbortSignal.", {
          code: "invalid-argument",
          hint: "Call run(signal) once, and abort the signal to stop them.",
        });
      }
      if (signal.aborted) return;
      await withSignals([signal], async (life) => {
        try {
          current = begin(life);
          await current.until(life.signal);
        } finally {
          life.abort("ended");
          current = undefined;
        }
      });
    },
    status: (): Status => current?.status() ?? structuredClone(idle),
  };
}

/** Starts the work once every cache is full, and waits for it and for the watches to end. */
export async function workWhenListed(
  watches: readonly Subscription[],
  signal: AbortSignal,
  start: () => Promise<void>[],
): Promise<void> {
  await Promise.all(watches.map(({ listed }) => listed));
  await allEnded([...watches.map(({ ended }) => ended), ...(signal.aborted ? [] : start())]);
}
