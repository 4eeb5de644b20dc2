import type { Instance, Notice } from "@mooring/core";
import { REGION_LABELS, UNINITIALIZED_TAINT, whyNotFound } from "@mooring/core/internal";
import { isReady, withoutTaint } from "../cluster/nodes.ts";
import type { Address, Node, Patch } from "../cluster/objects.ts";
import { markPatch } from "../observe/mark.ts";
import { isElsewhere, type ObservedNode } from "../observe/observer.ts";
import { addressesFor } from "./addresses.ts";

const LABELS = [
  ["instanceType", "node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type"],
  ["zone", "topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"],
  ["region", ...REGION_LABELS],
] as const;

const RESERVED_LABEL = /^([^/]+\.)?(kubernetes|k8s)\.io\//;

/** What the node controller does about one Node. It has no patch once the Node is in line with its server. */
export interface NodePlan {
  readonly addressPatch?: Patch | undefined;
  /** One write, made after the addresses, so that nobody sees the taint gone and anything else missing. */
  readonly mainPatch?: Patch | undefined;
  readonly problem?: Notice | undefined;
  /** How the problem is told. Without this, it is no cause for an Event. */
  readonly event?: { readonly level: "normal" | "warn"; readonly reason: string } | undefined;
}

export function planNode({ node, lookup, mark, replacement }: ObservedNode): NodePlan {
  if (lookup.kind !== "found") {
    if (replacement && isReady(node))
      return { problem: replacement, event: { level: "warn", reason: "ServerReplaced" } };
    const problem = whyNotFound(lookup);
    if (lookup.kind === "foreign") return { problem, event: { level: "normal", reason: "NodeSkipped" } };
    // A Node that is well, and that other controllers have marked, is no cause for alarm.
    if (isElsewhere(lookup) && isReady(node)) return { problem };
    return { problem, event: { level: "warn", reason: "NodeSkipped" } };
  }
  const { instance } = lookup;
  const metadata = { ...labelsPatch(node, instance), ...markPatch(node, mark)?.metadata };
  const addresses = addressesFor(node, instance);
  if ("code" in addresses) {
    // An address that the server lacks speaks against the match, and an ID could never be taken back.
    const mainPatch = node.spec.providerID && !isEmpty(metadata) ? { metadata } : undefined;
    return { mainPatch, problem: addresses, event: { level: "warn", reason: "SyncNodeFailed" } };
  }
  const spec = {
    ...(!node.spec.providerID && { providerID: instance.providerID }),
    ...withoutTaint(node, UNINITIALIZED_TAINT)?.spec,
  };
  const hasAddresses = describeAddresses(addresses) === describeAddresses(node.status.addresses ?? []);
  return {
    addressPatch: hasAddresses ? undefined : { status: { addresses } },
    mainPatch: isEmpty(metadata) && isEmpty(spec) ? undefined : { metadata, spec },
  };
}

const isEmpty = (fields: object) => Object.keys(fields).length === 0;

export const describeAddresses = (addresses: readonly Address[]) =>
  addresses.map(({ type, address }) => `${type} ${address}`).join(", ");

function labelsPatch(node: Node, instance: Instance): Patch["metadata"] {
  const observed = node.metadata.labels ?? {};
  const topology = LABELS.flatMap(([field, ...keys]) => {
    const value = instance[field];
    return value ? keys.filter((key) => observed[key] !== value).map((key) => [key, value]) : [];
  });
  const further = Object.entries(instance.labels).filter(
    ([key]) => !Object.hasOwn(observed, key) && !RESERVED_LABEL.test(key),
  );
  const labels = Object.fromEntries([...further, ...topology]);
  return isEmpty(labels) ? undefined : { labels };
}
