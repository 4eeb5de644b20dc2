import {
  type Claimant,
  judgeOwnership,
  type Mark,
  markOf,
  type Ownership,
  type ServiceIdentity,
} from "@mooring/core/driver";
import type { Labels, WireBalancer } from "../api/balancers.ts";

/** The Go controller's only mark. It stays beside ours, so that a cluster can move back. */
export const GO_LABEL = "hcloud-ccm/service-uid";

const MARK_LABELS = {
  clusterID: "mooring.cluster",
  namespace: "mooring.namespace",
  name: "mooring.name",
  uid: "mooring.uid",
} as const;

/** On a balancer that a restore took over: the earlier cluster's ID. It wins over any made in the meantime. */
export const RESTORED_LABEL = "mooring.restored-from";

export function defaultName({ uid }: ServiceIdentity): string {
  return `a${uid.replaceAll("-", "")}`.slice(0, 32);
}

export function markLabels(claimant: Claimant): Labels {
  const mark = markOf(claimant);
  const ours = Object.entries(MARK_LABELS).map(([field, label]) => [label, mark[field as keyof Mark]]);
  return { [GO_LABEL]: mark.uid, ...Object.fromEntries(ours) };
}

export function readMark(labels: Labels): Mark | undefined {
  const clusterID = labels[MARK_LABELS.clusterID];
  const read = (field: keyof Mark) => labels[MARK_LABELS[field]] ?? "";
  return clusterID
    ? { clusterID, namespace: read("namespace"), name: read("name"), uid: read("uid") }
    : undefined;
}

export const clusterSelector = (clusterID: string) => `${MARK_LABELS.clusterID}=${clusterID}`;

/** Selects what is marked for a Service of this name, whatever its cluster and UID. */
export function namesakeSelector({ service }: Claimant): string {
  return `${MARK_LABELS.namespace}=${service.namespace},${MARK_LABELS.name}=${service.name}`;
}

export const uidSelector = ({ service }: Claimant) => `${GO_LABEL}=${service.uid}`;

export function ownershipOf(labels: Labels, addresses: readonly string[], claimant: Claimant): Ownership {
  const mark = readMark(labels);
  return judgeOwnership(
    {
      marks: mark ? [mark] : [],
      hasGoMark: GO_LABEL in labels,
      hasServiceUID: labels[GO_LABEL] === claimant.service.uid,
      addresses,
    },
    claimant,
  );
}

/** Private addresses repeat from one network to the next, so they count only where there is no public one. */
export function identifyingAddresses({ public_net, private_net }: WireBalancer): string[] {
  return public_net.enabled
    ? [public_net.ipv4?.ip ?? [], public_net.ipv6?.ip ?? []].flat()
    : private_net.map(({ ip }) => ip);
}
