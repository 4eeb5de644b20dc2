import type { Skipped } from "@mooring/core";
import type { Backend, Backends, NodeFacts } from "@mooring/core/driver";
import { canonicalIP, count, familyOf, listSome } from "@mooring/core/internal";
import type { WireBalancerType, WireTarget } from "../../api/balancers.ts";
import type { HetznerServer } from "../../instances/server.ts";
import { hetznerID } from "../../provider-id.ts";
import { entries } from "../ledger.ts";
import type { Goal } from "./step.ts";

export interface WantedTarget {
  readonly node: string;
  readonly target: WireTarget;
}

export const keyOf = ({ server, ip }: WireTarget) =>
  server ? `server ${server.id}` : canonicalIP(ip?.ip ?? "");

export const ipEntriesOf = (targets: readonly WireTarget[]) =>
  targets.flatMap(({ ip }) => (ip ? [entries.ipTarget(canonicalIP(ip.ip))] : []));

/** The target for each Node that can have one. Others are skipped here, so that they cannot fail a create. */
export function wantedTargets(backends: Backends<HetznerServer>, goal: Goal, networkZone: string) {
  const { usePrivateIP } = goal.spec;
  const outcomes = backends.found.map((backend) => ({
    backend,
    outcome: targetFor(backend, usePrivateIP, networkZone),
  }));
  // Without Robot's credentials, a dedicated server can still be reached at its vSwitch address.
  const unlisted = backends.kept.flatMap(({ node, id }) => {
    const ip =
      goal.robotEnabled && usePrivateIP && id === undefined && isDedicated(node) && vSwitchAddress(node);
    return ip ? [{ node: node.name, target: { type: "ip", ip: { ip } } }] : [];
  });
  const unusable = outcomes.flatMap(({ backend, outcome }) =>
    typeof outcome === "string" ? [{ ...backend, reason: outcome }] : [],
  );
  const usable = outcomes.flatMap(({ backend, outcome }) =>
    typeof outcome === "string" ? [] : [{ node: backend.node.name, target: outcome }],
  );
  const isServed = ({ node }: Skipped) => unlisted.some((wanted) => wanted.node === node);
  return {
    wanted: [...usable, ...unlisted] satisfies WantedTarget[],
    kept: [
      ...backends.kept.filter(({ node }) => !unlisted.some((wanted) => wanted.node === node.name)),
      ...unusable.map(({ node, server }) => ({ node, id: server.instance.id, suspects: [server] })),
    ],
    skipped: [
      ...backends.skipped.filter((item) => !isServed(item)),
      ...unusable.map(({ node, reason }) => unreachable(node, reason)),
    ],
  };
}

export const isDedicated = (node: NodeFacts) => {
  const parsed = hetznerID.safeParse(node.providerID);
  return parsed.ok && parsed.value.kind === "robot";
};

const vSwitchAddress = (node: NodeFacts) => node.internalIPs.find((ip) => familyOf(ip) === "IPv4");

/** A string says why there is none. */
function targetFor(
  { node, server }: Backend<HetznerServer>,
  usePrivateIP: boolean,
  networkZone: string,
): WireTarget | string {
  if (server.kind === "robot") {
    const ip = (usePrivateIP ? vSwitchAddress(node) : undefined) ?? server.publicIPv4;
    return ip ? { type: "ip", ip: { ip } } : "has no IPv4 address";
  }
  if ((server.networkZone ?? networkZone) !== networkZone)
    return `is in ${server.networkZone}, and the balancer in ${networkZone}`;
  if (usePrivateIP && server.privateIPs.length === 0) return "is not attached to the private network";
  if (!usePrivateIP && !server.publicIPv4) return "has no public IPv4 address";
  return { type: "server", server: { id: server.id }, use_private_ip: usePrivateIP };
}

function unreachable(node: NodeFacts, reason: string): Skipped {
  return {
    code: "backend-unreachable",
    message: `Node ${node.name} cannot be a target: its server ${reason}.`,
    hint: "Attach it to the network and set the use-private-ip annotation, or leave it out with the node-selector annotation.",
    node: node.name,
    retryable: false,
  };
}

/** Fills the room in the order given, and reports the rest. */
export function fitTargets(wanted: readonly WantedTarget[], room: number, type: WireBalancerType) {
  const left = wanted.slice(Math.max(0, room)).map(({ node }) => node);
  const warning = {
    code: "target-limit",
    message: `A balancer of type ${type.name} holds ${count(type.max_targets, "target")}, so these Nodes are left out: ${listSome(left)}.`,
    hint: "Set a larger type with the type annotation, or choose the Nodes with the node-selector annotation.",
  };
  return { fitting: wanted.slice(0, Math.max(0, room)), warnings: left.length > 0 ? [warning] : [] };
}
