import type { Notice } from "@mooring/core";
import {
  canonicalIP,
  type Difference,
  type Endpoints,
  familyOf,
  groupBy,
  judgeHolds,
  type ServiceFacts,
  type ServicePort,
} from "@mooring/core/driver";
import { keyOf } from "../annotations.ts";
import type { DesiredBalancer } from "../desired/balancer.ts";
import { type FamilySettings, membersFor } from "../desired/families.ts";
import type { DesiredMember, OpenStackBackends } from "../desired/members.ts";
import { type DesiredPort, wantsMonitors } from "../desired/ports.ts";
import { portName, portNameOf, portOf } from "../marks.ts";
import type { ObservedBalancer, ObservedPool } from "../observe/listeners.ts";
import { isTakeover } from "../ownership/candidate.ts";

// Under `externalTrafficPolicy: Local`, kube-proxy drops what reaches a Node without a pod. A port is *blind* if no
// monitor can tell such a Node from the others. Its pool then holds only the Nodes that the caller names.

interface Probed extends ServicePort {
  readonly monitorPort: number | undefined;
}

interface Settings extends FamilySettings {
  readonly service: ServiceFacts;
  readonly members: readonly DesiredMember[];
}

/** What the caller has said, if it was asked, and what the balancer has so far, if it exists. */
export interface EndpointsInput {
  readonly endpoints: Endpoints | undefined;
  readonly backends: OpenStackBackends;
  readonly observed: ObservedBalancer | undefined;
}

/** The probe of a UDP node port fails only if it is rejected, so silence counts as health. */
export const isBlind = ({ healthCheckNodePort }: ServiceFacts, port: Probed, hasMonitor: boolean) =>
  healthCheckNodePort !== undefined &&
  (!hasMonitor || (port.protocol === "UDP" && port.monitorPort === undefined));

export const blindPortsOf = ({ service, ports }: DesiredBalancer) =>
  ports.filter((port) => isBlind(service, port, port.monitor !== undefined));

/** For `ensure`: narrows the pools of the blind ports, and warns of each one that can still lose flows. */
export function withEndpoints(desired: DesiredBalancer, input: EndpointsInput): DesiredBalancer {
  const blind = blindPortsOf(desired);
  const { narrowed, holds } = narrowPools(desired, blind, input);
  const isWarned =
    input.endpoints !== undefined || (wantsMonitors(desired) && !desired.held.has("health-monitor"));
  return {
    ...desired,
    narrowed: new Map([...desired.narrowed, ...narrowed]),
    held: new Set([...desired.held, ...(holds?.settings ?? [])]),
    heldEntries: [...desired.heldEntries, ...(holds?.entries ?? [])],
    warnings: [
      ...desired.warnings,
      ...(holds?.warnings ?? []),
      ...(isWarned ? blind.flatMap((port) => lossWarning(desired, port, input) ?? []) : []),
    ],
  };
}

/**
 * A pool that serves without its monitor takes no further Node until it has one. If its provider turns out to have no
 * monitors, each new try would otherwise bring back the Nodes without a pod.
 */
export function awaitingMonitors(desired: DesiredBalancer, input: EndpointsInput): DesiredBalancer {
  if (desired.service.healthCheckNodePort === undefined) return desired;
  const narrowed = desired.ports.flatMap((port) => {
    const pool = servingPool(input.observed, port);
    if (!port.monitor || !pool || pool.monitor) return [];
    return [
      [portName(port), chooseMembers(membersFor(desired, port), pool, new Set(), input.backends)] as const,
    ];
  });
  return { ...desired, narrowed: new Map(narrowed) };
}

/** The Nodes that wait for a port's monitor. */
export function membersAwaitingMonitor(desired: DesiredBalancer, port: DesiredPort): number {
  if (!port.monitor || isBlind(desired.service, port, true)) return 0;
  return membersFor({ ...desired, narrowed: new Map() }, port).length - membersFor(desired, port).length;
}

/** By the name of each `blind` port, the addresses of its members. A takeover holds on to those that it finds. */
export function narrowPools(settings: Settings, blind: readonly ServicePort[], input: EndpointsInput) {
  const { endpoints, backends, observed } = input;
  // A passing failure leaves the members as they are. One that lasts must not tie them to the Nodes of one moment.
  const nodes = endpoints?.error?.retryable ? new Set<string>() : endpoints?.nodes;
  const pools = blind.flatMap((port) => {
    if (!nodes || harmsOthers(observed, port)) return [];
    const [members, pool] = [
      membersFor({ ...settings, narrowed: new Map() }, port),
      servingPool(observed, port),
    ];
    const [chosen, present] = [chooseMembers(members, pool, nodes, backends), addressesIn(pool)];
    const leaving = members.map(({ address }) => address).filter((ip) => present.has(ip) && !chosen.has(ip));
    return { name: portName(port), chosen, leaving };
  });
  const shrinking = pools.filter(({ leaving }) => leaving.length > 0).map(({ name }) => name);
  const holds = observed && shrinking.length > 0 ? judgeRemoval(shrinking, observed) : undefined;
  const keeps = Boolean(backends.freeze) || Boolean(holds?.settings.size);
  const narrowed = new Map(
    pools.map(({ name, chosen, leaving }) => [name, keeps ? new Set([...chosen, ...leaving]) : chosen]),
  );
  return { narrowed, holds };
}

/** In each family: the Nodes with a pod, or else the members that the pool has, or else every Node. */
function chooseMembers(
  members: readonly DesiredMember[],
  pool: ObservedPool | undefined,
  nodes: ReadonlySet<string>,
  backends: OpenStackBackends,
): Set<string> {
  const present = addressesIn(pool);
  const found = new Set(backends.found.map(({ node }) => node.name));
  const chosen = [...groupBy(members, ({ address }) => [familyOf(address)]).values()].flatMap((ofFamily) => {
    const withPod = ofFamily.filter(({ name }) => nodes.has(name));
    const staying = ofFamily.filter(({ address }) => present.has(address));
    // A Node in doubt keeps its member, which could not be made again.
    if (withPod.length > 0) return [...withPod, ...staying.filter(({ name }) => !found.has(name))];
    return staying.some(({ name }) => found.has(name)) ? staying : ofFamily;
  });
  return new Set(chosen.map(({ address }) => address));
}

const addressesIn = (pool: ObservedPool | undefined) =>
  new Set(pool?.members.map(({ address }) => canonicalIP(address)));

/** For a port that is between two listeners, the old one's counts. */
function servingPool(observed: ObservedBalancer | undefined, port: ServicePort): ObservedPool | undefined {
  const listeners = observed ? [...observed.own, ...observed.interrupted.map(({ former }) => former)] : [];
  const listener = listeners.find((other) => portNameOf(other) === portName(port));
  return observed?.pools.get(listener?.default_pool_id ?? "");
}

/** When OVN deletes a member, it drops that address from all of the balancer's monitored pools of that protocol. */
function harmsOthers(observed: ObservedBalancer | undefined, { protocol }: ServicePort): boolean {
  if (observed?.balancer.provider !== "ovn") return false;
  const own = new Set(observed.own.map(({ id }) => id));
  return observed.listeners.some(
    (listener) =>
      !own.has(listener.id) &&
      portOf(listener).protocol === protocol &&
      observed.pools.get(listener.default_pool_id ?? "")?.healthmonitor_id,
  );
}

function judgeRemoval(ports: readonly string[], observed: ObservedBalancer) {
  const difference: Difference = {
    setting: "endpoints",
    asked: null,
    effect: `take the Nodes without a pod out of ${ports.join(", ")}`,
    source: "spec.externalTrafficPolicy",
  };
  const record = { isTakeover: isTakeover(observed), recorded: observed.heldEntries };
  return judgeHolds([difference], record, observed.claimant);
}

function lossWarning(
  { service }: DesiredBalancer,
  port: DesiredPort,
  { endpoints, observed }: EndpointsInput,
): Notice | undefined {
  const because = (reason: string, hint: string) => ({
    code: "flows-at-risk",
    message: `Service ${service.key} has externalTrafficPolicy: Local, but ${portName(port)} can lose the flows that reach a Node without a pod, because no monitor can find such a Node and ${reason}.`,
    hint,
  });
  if (harmsOthers(observed, port))
    return because(
      `OVN would also take it out of another Service's monitored ${port.protocol} port`,
      `Set ${keyOf("enable-health-monitor")} to "false" on the Services that share the balancer, or give this one a balancer of its own.`,
    );
  if (!endpoints)
    return because(
      "the call does not say where the pods are",
      "Pass the option endpointNodes, as the controllers do, or use the policy Cluster.",
    );
  const { error } = endpoints;
  return error && because(`its endpoints cannot be read: ${error.message.replace(/\.$/, "")}`, error.hint);
}
