import { z } from "zod";
import type { BalancerOptions } from "../contract/load-balancer.ts";
import { type CloudError, isCloudError } from "../errors/cloud-error.ts";
import { validate } from "../errors/validate.ts";

/** The names of the Nodes on which a Service has a pod that takes traffic, or why the caller cannot tell. */
export type Endpoints =
  | { readonly nodes: ReadonlySet<string>; readonly error?: undefined }
  | { readonly nodes?: undefined; readonly error: CloudError };

const namesSchema = z.array(z.string());

/** Asks the caller. Its failure is an answer too, so that the backends go on following the Nodes. */
export async function askEndpoints(
  endpointNodes: NonNullable<BalancerOptions["endpointNodes"]>,
  signal: AbortSignal | undefined,
): Promise<Endpoints> {
  let answer: unknown;
  try {
    answer = await endpointNodes({ signal });
  } catch (error) {
    signal?.throwIfAborted();
    if (isCloudError(error)) return { error };
    throw error;
  }
  const names = validate(namesSchema, answer, {
    subject: "answer of endpointNodes",
    code: "invalid-argument",
    hint: 'Return the names of Nodes, such as ["worker-1"].',
  });
  return { nodes: new Set(names) };
}
