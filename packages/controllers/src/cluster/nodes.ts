import type { LabelSelector } from "@mooring/core/driver";
import { PROVIDED_IP, REGION_LABELS, UNINITIALIZED_TAINT } from "@mooring/core/internal";
import type { Condition, Node, Taint } from "./objects.ts";

export const SHUTDOWN_TAINT = "node.cloudprovider.kubernetes.io/shutdown";

export const hasTaint = (node: Node, key: string) =>
  node.spec.taints?.some((taint) => taint.key === key) === true;

export const isUninitialized = (node: Node) => hasTaint(node, UNINITIALIZED_TAINT);

/**
 * Whether a change to a Node is a reason to read the cloud anew. Until it is initialised, only its coming and going
 * are: what it gains meanwhile comes from a list of servers.
 */
export const mayFollowCloud = (before: Node | undefined, after: Node | undefined) =>
  !before || !after || !isUninitialized(before);

export const conditionOf = (node: Node, type: string): Condition | undefined =>
  node.status.conditions?.find((condition) => condition.type === type);

export const isReady = (node: Node) => conditionOf(node, "Ready")?.status === "True";

type Selecting = { readonly nodeSelector: LabelSelector };

export const isManaged = (node: Node, { nodeSelector }: Selecting) =>
  nodeSelector(node.metadata.labels ?? {});

export const regionLabelsOf = (node: Node) => REGION_LABELS.map((key) => node.metadata.labels?.[key]);

export const withoutTaint = (node: Node, key: string): { spec: { taints?: Taint[] } } | undefined =>
  hasTaint(node, key)
    ? { spec: { taints: node.spec.taints?.filter((taint) => taint.key !== key) } }
    : undefined;

/** What ties a Node to a server, as text to compare. */
export const identityOf = ({ metadata, spec, status }: Node) =>
  JSON.stringify([
    metadata.uid,
    spec.providerID,
    status.nodeInfo?.systemUUID,
    metadata.annotations?.[PROVIDED_IP],
  ]);

/** Whether a change to a Node matters to a controller that reads only `view` of the Nodes it manages. */
export function differs(
  before: Node | undefined,
  after: Node | undefined,
  view: (node: Node) => unknown,
  settings: Selecting,
): boolean {
  const text = (node: Node | undefined) =>
    node && isManaged(node, settings) ? JSON.stringify(view(node)) : undefined;
  return text(before) !== text(after);
}
