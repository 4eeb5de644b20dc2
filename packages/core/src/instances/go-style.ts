import type { Instance, Lookup, NodeAddress, ReadOptions } from "../contract/instances.ts";
import type { NodeLike } from "../contract/kubernetes.ts";
import type { Notice } from "../contract/plan.ts";
import type { CloudProvider } from "../contract/provider.ts";
import { CloudError } from "../errors/cloud-error.ts";
import { isTransient, whyNotFound } from "./missing.ts";

type HasInstances = Pick<CloudProvider, "instances">;

/** The fields of Go's `InstanceMetadata`. */
export interface InstanceMetadata {
  providerID: string;
  instanceType?: string;
  nodeAddresses: NodeAddress[];
  zone?: string;
  region?: string;
  additionalLabels: Record<string, string>;
}

/** False only if the server is `gone`. In doubt it throws, because callers delete Nodes on a false. */
export async function instanceExists(
  provider: HasInstances,
  node: NodeLike,
  options?: ReadOptions,
): Promise<boolean> {
  const lookup = await lookUp(provider, node, options);
  if (lookup.kind === "found" || lookup.kind === "gone") return lookup.kind === "found";
  throw notFound(lookup);
}

/** Whether the server is switched off. Throws unless it is `found`. */
export async function instanceShutdown(
  provider: HasInstances,
  node: NodeLike,
  options?: ReadOptions,
): Promise<boolean> {
  return requireFound(await lookUp(provider, node, options)).state === "stopped";
}

/** What initialises a Node. A providerID that it already has is kept as spelled. Throws unless it is `found`. */
export async function instanceMetadata(
  provider: HasInstances,
  node: NodeLike,
  options?: ReadOptions,
): Promise<InstanceMetadata> {
  const instance = requireFound(await lookUp(provider, node, options));
  const { instanceType, addresses, zone, region, labels } = instance;
  const providerID = node.spec?.providerID || instance.providerID;
  return { providerID, instanceType, nodeAddresses: addresses, zone, region, additionalLabels: labels };
}

function lookUp(provider: HasInstances, node: NodeLike, options: ReadOptions | undefined): Promise<Lookup> {
  if (typeof provider?.instances?.lookup === "function") return provider.instances.lookup(node, options);
  throw new CloudError("The first argument is not a CloudProvider.", {
    code: "invalid-argument",
    hint: "Pass the provider first and the Node second, and await the call that connects.",
  });
}

function requireFound(lookup: Lookup): Instance {
  if (lookup.kind === "found") return lookup.instance;
  throw notFound(whyNotFound(lookup));
}

function notFound(reason: Notice): CloudError {
  const { message, hint } = reason;
  return new CloudError(message, {
    code: "instance-not-found",
    hint,
    retryable: isTransient(reason),
    cause: reason,
  });
}
