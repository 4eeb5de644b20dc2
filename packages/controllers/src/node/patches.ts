import type { Instance, Notice } from "@mooring/core";
import { REGION_LABELS } from "@mooring/core/internal";
import type { Address, Node } from "../cluster/objects.ts";
import { addressesFor } from "./addresses.ts";
import { isUninitialized, UNINITIALIZED_TAINT, withoutTaint } from "./facts.ts";
import { markPatch } from "./mark.ts";

const LABELS = [
  ["instanceType", "node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type"],
  ["zone", "topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"],
  ["region", ...REGION_LABELS],
] as const;

const RESERVED_LABEL = /^([^/]+\.)?(kubernetes|k8s)\.io\//;

/** What a Node lacks. Everything is unset or empty once it is in line with its server. */
export interface NodeChanges {
  readonly addresses?: readonly Address[] | undefined;
  readonly providerID?: string | undefined;
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>> | undefined;
  readonly untaint?: boolean;
  readonly problem?: Notice;
}

export function changesFor(node: Node, instance: Instance, mark: string | undefined): NodeChanges {
  const annotations = markPatch(node, mark)?.metadata.annotations;
  const labels = missingLabels(node, instance);
  const addresses = addressesFor(node, instance);
  if ("code" in addresses) {
    // An address that the server lacks speaks against the match, and an ID could never be taken back.
    return { ...(node.spec.providerID ? { labels, annotations } : { labels: {} }), problem: addresses };
  }
  return {
    addresses: textOf(addresses) === textOf(node.status.addresses ?? []) ? undefined : addresses,
    providerID: node.spec.providerID ? undefined : instance.providerID,
    labels,
    annotations,
    untaint: isUninitialized(node),
  };
}

export function statusPatch({ addresses }: NodeChanges) {
  return addresses && { status: { addresses } };
}

/** One write, made after the addresses, so that nobody sees the taint gone and anything else missing. */
export function mainPatch(node: Node, { providerID, labels, annotations, untaint, addresses }: NodeChanges) {
  if (addresses || (!providerID && !untaint && !annotations && Object.keys(labels).length === 0))
    return undefined;
  const taints = untaint ? withoutTaint(node, UNINITIALIZED_TAINT)?.spec : undefined;
  return { metadata: { labels, ...(annotations && { annotations }) }, spec: { providerID, ...taints } };
}

export const textOf = (addresses: readonly Address[]) =>
  addresses.map(({ type, address }) => `${type} ${address}`).join(", ");

function missingLabels(node: Node, instance: Instance): Record<string, string> {
  const present = node.metadata.labels ?? {};
  const topology = LABELS.flatMap(([field, ...keys]) => {
    const value = instance[field];
    return value ? keys.filter((key) => present[key] !== value).map((key) => [key, value]) : [];
  });
  const further = Object.entries(instance.labels).filter(
    ([key]) => !Object.hasOwn(present, key) && !RESERVED_LABEL.test(key),
  );
  return Object.fromEntries([...further, ...topology]);
}
