import type { Skipped } from "@mooring/core";
import { type Backends, canonicalIP, type ServiceFacts } from "@mooring/core/driver";
import type { WireGroup, WireSubnet } from "../../api/neutron.ts";
import type { WireListener } from "../../api/octavia.ts";
import type { LoadBalancerConfig } from "../../config/types.ts";
import type { OpenStackServer } from "../../instances/server.ts";
import type { Features } from "../features.ts";
import type { Tree } from "../observe/tree.ts";
import { canProbeKubeProxy } from "../port-shape.ts";
import type { RefusalLog } from "../refusals.ts";
import { planAttachments, planDetachments } from "./group-ports.ts";
import { isOpenToEveryone, planRulesForBackends } from "./group-rules.ts";
import { type MemberPort, planMembers, portName, portOf } from "./members.ts";
import { attempted, combine, inTurn, NOTHING, noting, type Part, reporting } from "./step.ts";
import { planRollback, trialsInBetween } from "./trial.ts";
import { type Placing, rosterOf, type WantedMember } from "./wanted-members.ts";

/** A port as its balancer serves it. */
export interface ServedPort extends MemberPort {
  readonly poolID: string;
  /** The node port that its members have so far. */
  readonly formerNodePort: number;
  readonly isMonitored: boolean;
}

/** `undefined` if the listener has no pool, or nothing says where its traffic goes. */
export function servedPort(
  { pools, members, record }: Tree,
  listener: WireListener,
  { ports, healthCheckNodePort }: ServiceFacts,
  features: Features,
): ServedPort | undefined {
  const pool = pools.get(listener.default_pool_id ?? "");
  const { port, protocol } = portOf(listener);
  const present = members.get(pool?.id ?? "") ?? [];
  const listed = ports.find((other) => other.port === port && other.protocol === protocol);
  const nodePort = listed?.nodePort ?? present[0]?.protocol_port;
  if (!pool || nodePort === undefined) return undefined;
  const isMonitored = Boolean(pool.healthmonitor_id);
  const usual = record ? record.monitorPort : healthCheckNodePort;
  const shown = present[0]?.monitor_port;
  const expected = isMonitored && canProbeKubeProxy(protocol, features) ? usual : undefined;
  return {
    port,
    protocol,
    nodePort,
    // A restore can bring another health check port, and nothing answers on the old one.
    monitorPort: shown === undefined ? expected : shown === null ? undefined : (healthCheckNodePort ?? shown),
    poolID: pool.id,
    formerNodePort:
      present.find(({ protocol_port }) => protocol_port !== nodePort)?.protocol_port ?? nodePort,
    isMonitored,
  };
}

export interface BackendSituation {
  readonly tree: Tree;
  readonly features: Features;
  readonly group: WireGroup | undefined;
  readonly subnets: ReadonlyMap<string, WireSubnet>;
  readonly backends: Backends<OpenStackServer>;
  readonly placing: Placing;
  readonly refusals: RefusalLog;
}

/** Makes every listener of the Service follow the Nodes. Each step can be refused without stopping the others. */
export function planBackends(
  situation: BackendSituation,
  service: ServiceFacts,
  { serialAPICalls }: LoadBalancerConfig,
): Part {
  const { tree, features, group, subnets, backends, placing, refusals } = situation;
  // An exchange of listeners that was cut off would leave its port closed for as long as `ensure` refuses the Service.
  const closed = trialsInBetween(tree).filter(
    ({ slot, former }) =>
      service.ports.some((port) => portName(port) === slot) && tree.pools.has(former.default_pool_id ?? ""),
  );
  const rollbacks = combine(...closed.map((trial) => planRollback(tree, trial)));
  const reopening = attempted(rollbacks, `rollback on ${tree.balancerID}`, refusals);
  if (reopening.steps.length > 0) return inTurn(reopening);
  const ports = tree.own.flatMap((listener) => servedPort(tree, listener, service, features) ?? []);
  const present = [...tree.members.values()].flat();
  const roster = rosterOf(backends, present, placing);
  // On OVN the group is all that enforces source ranges.
  const isRestricted =
    features.ovn &&
    (service.sourceRanges.length > 0 ||
      (group && !ports.every(({ formerNodePort }) => isOpenToEveryone(group, formerNodePort))));
  const known = new Set(present.map(({ address }) => canonicalIP(address)));
  const unfiltered = roster.members.filter(
    ({ address, port }) => isRestricted && port?.port_security_enabled === false && !known.has(address),
  );
  const members = roster.members.filter((member) => !unfiltered.includes(member));
  const pools = ports.map((port) =>
    planMembers(tree, port.poolID, members, port, { serialAPICalls, refusals, skipsRefused: true }),
  );
  const allPorts = backends.servers.flatMap((server) => server.ports);
  const following = combine(
    reopening,
    group ? planRulesForBackends(group, { ports, members, subnets, features, service }) : NOTHING,
    group ? planAttachments(group, members) : NOTHING,
    ...pools,
    group && !backends.freeze && !pools.some(({ later }) => later)
      ? planDetachments(group, allPorts, members, backends)
      : NOTHING,
    noting({ skipped: [...roster.skipped, ...unfiltered.map(cannotBeFiltered)] }),
  );
  return reporting(following);
}

function cannotBeFiltered({ name }: WantedMember): Skipped {
  return {
    code: "backend-unreachable",
    message: `Node ${name} cannot be a member: its port has port security off, so the source ranges would not hold.`,
    hint: "Switch it on, or leave that Node out with the node-selector annotation.",
    node: name,
    retryable: false,
  };
}
