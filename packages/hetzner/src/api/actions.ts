import { CloudError } from "@mooring/core";
import { type ApiClient, allEnded, type Pending, urlPath } from "@mooring/core/driver";
import { z } from "zod";

const MAX_DETAIL = 300;

export const actionSchema = z.object({
  id: z.int(),
  command: z.string(),
  status: z.string(),
  resources: z.array(z.object({ id: z.int().optional(), type: z.string() })).optional(),
  error: z.object({ code: z.string(), message: z.string() }).nullish(),
});

export const actionReply = z.object({ action: actionSchema });

export type Action = z.output<typeof actionSchema>;

export async function getAction(client: ApiClient, id: number, signal: AbortSignal | undefined) {
  const path = urlPath`/actions/${id}`;
  return (await client.request({ operation: "get action", path, schema: actionReply, signal })).action;
}

/** Reads an action as it is now. A shared poll may only know that it is still `running`. */
type ReadAction = (id: number, signal: AbortSignal | undefined) => Promise<Action | "running">;

/** `undefined` if the action has succeeded already. Throws if it has failed already. */
export function pendingAction(action: Action, read: ReadAction): Pending | undefined {
  if (hasSucceeded(action)) return undefined;
  return {
    subject: `the Hetzner action ${action.command} (${action.id})`,
    async isDone(signal) {
      const latest = await read(action.id, signal);
      return latest !== "running" && hasSucceeded(latest);
    },
  };
}

export async function inBatches(
  ids: readonly number[],
  size: number,
  read: (id: string[]) => Promise<Action[]>,
) {
  const batch = (i: number) => ids.slice(i * size, (i + 1) * size).map(String);
  return (
    await allEnded(Array.from({ length: Math.ceil(ids.length / size) }, (_, i) => read(batch(i))))
  ).flat();
}

export const isRunning = ({ status }: Action) => status !== "success" && status !== "error";

function hasSucceeded(action: Action): boolean {
  if (action.status === "error") throw failureOf(action);
  return action.status === "success";
}

export function failureOf({ id, command, error }: Action): CloudError {
  const detail = error ? `${error.code}: ${error.message}`.slice(0, MAX_DETAIL) : "no reason is given";
  return new CloudError(`Hetzner Cloud: the action ${command} (${id}) failed: ${detail}`, {
    code: error?.code === "resource_limit_exceeded" ? "quota-exceeded" : "action-failed",
    cloudCode: error?.code,
    hint: "Try again. If it keeps failing, give Hetzner's support the action's ID.",
  });
}
