import type { Pending } from "../async/poll.ts";
import { isCloudError } from "../errors/cloud-error.ts";
import type { Server } from "../instances/driver.ts";
import type { ServerDriver } from "./driver.ts";
import { keyOf } from "./marks.ts";
import type { Observer } from "./observe.ts";
import type { ServerStep } from "./plan.ts";
import { redactUserData, reworded } from "./user-data.ts";

/** What the jobs of one provider work with. */
export interface ServerContext<S extends Server> {
  readonly driver: ServerDriver<S>;
  readonly observer: Observer<S>;
}

/** Sends one step. The wait for a server is left to the next survey, so that it outlasts a call that fails. */
export async function applyStep<S extends Server>(
  context: ServerContext<S>,
  step: ServerStep<S>,
  signal: AbortSignal | undefined,
): Promise<Pending | undefined> {
  const { driver, observer } = context;
  if (step.kind === "delete-leftover") return step.leftover.delete(signal);
  const { mark } = step.kind === "create" ? step : step.target;
  try {
    if (step.kind === "create") await create(context, step, signal);
    else if (step.kind === "relabel")
      await driver.relabel(step.target.server, { set: step.set, remove: step.remove }, signal);
    else {
      const { server, instance, phase, fault } = step.target;
      if (mark && phase === "failed") observer.failedBuilds.set(keyOf(mark), { mark, fault });
      observer.noteAccepted("delete", instance.id, mark, await driver.delete(server, signal));
    }
    return undefined;
  } finally {
    // A write that failed may have had its effect too.
    observer.noteChanged(mark);
  }
}

async function create<S extends Server>(
  { driver, observer }: ServerContext<S>,
  { spec, mark, request }: Extract<ServerStep<S>, { kind: "create" }>,
  signal: AbortSignal | undefined,
): Promise<void> {
  observer.noteSending(mark);
  try {
    const accepted = await driver.create(request, signal);
    observer.noteAnswered(mark);
    observer.noteAccepted("create", accepted.id, mark, accepted);
  } catch (error) {
    if (!isCloudError(error) || signal?.aborted) {
      observer.noteSending(mark);
      throw error;
    }
    // The lag of the list counts from now, since the request itself may have taken long.
    if (error.mayHaveApplied) observer.noteSending(mark);
    else observer.noteAnswered(mark);
    throw reworded(error, redactUserData(error.message, spec.userData));
  }
}
