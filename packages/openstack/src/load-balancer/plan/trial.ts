import { octaviaWrites, type WireListener } from "../../api/octavia.ts";
import type { Goal } from "../goal.ts";
import { cut } from "../marks.ts";
import type { Tree } from "../observe/tree.ts";
import type { PortShape } from "../port-shape.ts";
import { listenerBody, narrowedRanges } from "./listener-fields.ts";
import { portName, slotOf } from "./members.ts";
import { change, octaviaPart, type Part } from "./step.ts";

/**
 * A disabled listener on a spare port. It shows that Octavia accepts a listener while the old one holds the real port.
 * Its name, description and source ranges record the old one, so that any later run can put that back.
 */
export interface Trial {
  readonly listener: WireListener;
  /** The port that it stands for. */
  readonly slot: string;
  /** The old listener. What is not recorded is as the trial has it. */
  readonly former: WireListener;
}

const HIGHEST_PORT = 65_535;

export function readTrial(listener: WireListener): Trial | undefined {
  const [, slot, port, protocol = "", id = "", poolID, forwards] =
    /^mooring-trial:((\d+)\/\w+):(\w+):([^:]+):([^:]+):(forwarded)?$/.exec(listener.name ?? "") ?? [];
  if (!slot) return undefined;
  const former = {
    ...listener,
    id,
    protocol,
    protocol_port: Number(port),
    default_pool_id: poolID,
    default_tls_container_ref: listener.description || undefined,
    insert_headers: forwards ? { "X-Forwarded-For": "true" } : undefined,
  };
  return { listener, slot, former };
}

/** The trials of ports whose old listener is gone, and whose new one is not there yet. */
export const trialsInBetween = ({ own, trials }: Tree) =>
  trials.filter(({ slot }) => !own.some((listener) => slotOf(listener) === slot));

/** The Service's listeners, with the old one of a port that is between two. */
export const listenersInEffect = (tree: Tree) => [
  ...tree.own,
  ...trialsInBetween(tree).map(({ former }) => former),
];

export function planTrial(tree: Tree, former: WireListener, port: PortShape, goal: Goal): Part {
  const taken = new Set([
    ...tree.listeners.map(({ protocol_port }) => protocol_port),
    ...goal.shape.ports.map(({ port }) => port),
  ]);
  let spare = HIGHEST_PORT;
  while (taken.has(spare)) spare -= 1;
  const forwards = former.insert_headers?.["X-Forwarded-For"] === "true" ? "forwarded" : "";
  const write = octaviaWrites.listener.create({
    ...listenerBody(port, goal),
    loadbalancer_id: tree.balancerID,
    protocol_port: spare,
    admin_state_up: false,
    name: `mooring-trial:${portName(port)}:${former.protocol}:${former.id}:${former.default_pool_id}:${forwards}`,
    description: former.default_tls_container_ref ?? "",
    allowed_cidrs: former.allowed_cidrs ?? undefined,
    ...narrowedRanges(former, port),
  });
  const summary = `${port.listenerProtocol}, disabled and on a spare port`;
  return octaviaPart(tree.balancerID, write, change("create", "trial-listener", portName(port), summary));
}

export const isTrialOf = ({ listener, former }: Trial, present: WireListener, port: PortShape) =>
  former.id === present.id &&
  former.default_pool_id === present.default_pool_id &&
  listener.protocol === port.listenerProtocol &&
  (listener.default_tls_container_ref || undefined) === port.listener.default_tls_container_ref;

export function planTrialRemoval({ balancerID }: Tree, { listener, slot }: Trial): Part {
  const what = change("delete", "trial-listener", slot, `has served its purpose (${listener.id})`);
  return octaviaPart(balancerID, octaviaWrites.listener.delete(listener.id), what);
}

/** Makes the old listener again, with its protocol, certificate, source ranges and pool. */
export function planRollback({ balancerID, pools }: Tree, { former, slot }: Trial): Part {
  const { id, description, provisioning_status, ...fields } = former;
  const write = octaviaWrites.listener.create({
    ...Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null)),
    name: cut(pools.get(former.default_pool_id ?? "")?.name?.replace(/^pool/, "listener") ?? ""),
    loadbalancer_id: balancerID,
  });
  return octaviaPart(balancerID, write, change("create", "listener", slot, `${former.protocol}, as it was`));
}
