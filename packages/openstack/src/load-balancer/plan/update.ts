import type { Skipped } from "@mooring/core";
import {
  canonicalIP,
  cidrContains,
  type Endpoints,
  type ServiceFacts,
  type Stage,
  skippedBy,
} from "@mooring/core/driver";
import type { WireGroup } from "../../api/neutron.ts";
import { isBroken, type WireListener } from "../../api/octavia.ts";
import type { LoadBalancerConfig } from "../../config/types.ts";
import { familiesOf } from "../desired/balancer.ts";
import { membersFor, silentFamiliesOf } from "../desired/families.ts";
import type { Features } from "../desired/features.ts";
import { type DesiredMember, withMembers } from "../desired/members.ts";
import { canProbeKubeProxy } from "../desired/ports.ts";
import { portName, portOf } from "../marks.ts";
import type { Subnets } from "../observe/cloud.ts";
import { isForgotten } from "../observe/settling.ts";
import { annotationsOf, observedReach, servedStatusOf } from "../status.ts";
import { isBlind, narrowPools } from "./endpoints.ts";
import { planRollback } from "./exchange.ts";
import { leavingAddresses, type ServedPort } from "./members.ts";
import { planMonitorRemoval, poolOf } from "./pools.ts";
import {
  endedInError,
  planPoolMembers,
  planPoolRelease,
  planPoolRewrite,
  withErrorsNamed,
} from "./repairs.ts";
import { isOpenToEveryone, planRulesForBackends } from "./rules.ts";
import { planAttachments, planDetachments } from "./security-groups.ts";
import {
  attempted,
  combine,
  type EnsureInput,
  forecastAfter,
  inTurn,
  NOTHING,
  type OpenStackPlan,
  type OpenStackStep,
  reporting,
} from "./step.ts";

/** There is no `DesiredBalancer` here, since the Service may be one that `ensure` refuses. */
interface UpdateInput extends Pick<EnsureInput, "backends" | "refusals" | "partFailures" | "observed"> {
  readonly service: ServiceFacts;
  readonly config: LoadBalancerConfig;
  readonly features: Features;
  readonly group: WireGroup | undefined;
  readonly subnets: Subnets;
  readonly endpoints: Endpoints | undefined;
}

type Served = Pick<UpdateInput, "service" | "features" | "observed">;

const servedPorts = (input: Served) =>
  input.observed.own.flatMap((listener) => servedPort(input, listener) ?? []);

/** The ports whose members follow the Service's endpoints. */
export const blindServedPorts = (input: Served) =>
  servedPorts(input).filter((port) => isBlind(input.service, port, Boolean(port.pool.healthmonitor_id)));

/** Makes every listener of the Service follow the Nodes. Each step can be refused without stopping the others. */
export function planUpdate(input: UpdateInput): Stage<OpenStackStep> {
  const { service, config, features, observed, group } = input;
  const reopening = planReopening(input);
  const desired = desiredMembers(input, servedPorts(input));
  const plan =
    reopening.steps.length > 0
      ? inTurn(reopening)
      : reporting(combine(reopening, planBackends(input, desired)));
  const reach = { ...observedReach(observed, features, group), service, members: desired.members };
  const status = servedStatusOf(observed, config, silentFamiliesOf(reach));
  return {
    ...withErrorsNamed(observed, plan),
    ...(status && { status, annotations: annotationsOf(observed) }),
  };
}

/**
 * Of the plans for a Service's balancers, one that has work. The next survey finds the others. One that can only wait
 * or report holds up no other, and the group that they share comes off a port when all their members have followed.
 */
export function oneAtATime(stages: readonly Stage<OpenStackStep>[]): Stage<OpenStackStep> {
  const isDetachment = (step: OpenStackStep) => step.kind === "group-port" && !step.attach;
  const canWait = (step: OpenStackStep) => step.kind === "report" || isDetachment(step);
  const busy =
    stages.find(({ steps, pending }) => !pending && !steps.every(canWait)) ??
    stages.find(({ steps, pending }) => pending || !steps.every(isDetachment)) ??
    stages.find(({ steps }) => steps.length > 0);
  return busy && stages.length > 1 ? { ...busy, later: busy.later ?? [] } : (stages[0] ?? NOTHING);
}

/** An exchange of listeners that was cut off would leave its port closed for as long as `ensure` refuses the Service. */
function planReopening({ service, observed, refusals }: UpdateInput): OpenStackPlan {
  const rollbacks = observed.interrupted
    .filter(
      ({ standsFor, former }) => service.ports.map(portName).includes(standsFor) && poolOf(observed, former),
    )
    .map((trial) => planRollback(observed, trial));
  return attempted(combine(...rollbacks), `rollback on ${observed.balancer.id}`, refusals);
}

function planBackends(input: UpdateInput, desired: ReturnType<typeof desiredMembers>): OpenStackPlan {
  const { config, backends, refusals, group } = input;
  const { ports, members, skipped } = desired;
  const options = { serialAPICalls: config.serialAPICalls, refusals, skipsRefused: true };
  const pools = combine(
    ...ports.map((port) =>
      isBroken(port.pool) || isForgotten(input.observed.balancer, port.pool)
        ? planLockedPool(input, port)
        : planPoolMembers(input, port.pool, membersFor(desired, port), port, options),
    ),
    ...ports.map((port) => planDeadProbe(input, port)),
  );
  if (!group) return combine(pools, { skipped });
  const serverPorts = backends.servers.flatMap((server) => server.ports);
  const detachments = planDetachments(group, serverPorts, members, backends);
  const mustWait = leavingAddresses(input.observed, members).length > 0;
  return combine(
    planRulesForBackends(group, { ...input, ...desired }),
    planAttachments(group, members),
    pools,
    mustWait ? forecastAfter(pools, detachments) : !pools.later && detachments,
    { skipped },
  );
}

/** For a pool that takes no change to its members. Only `ensure` replaces it. */
function planLockedPool(input: UpdateInput, port: ServedPort): OpenStackPlan {
  const rewrite = combine(
    planPoolRelease(input.observed, port.pool),
    planPoolRewrite(input, port.pool, portName(port)),
  );
  if (rewrite.steps.length > 0) return rewrite;
  return combine({ skipped: [skippedBy(endedInError(`the pool of ${portName(port)}`), undefined)] });
}

/** kube-proxy closes a health check port that the Service no longer has, and probing it would take every member out. */
function planDeadProbe({ service, observed, refusals }: UpdateInput, port: ServedPort): OpenStackPlan {
  const id = port.pool.healthmonitor_id;
  // Until a balancer is ours, its members may have been given their monitor port by hand.
  const isDead = observed.record && port.monitorPort && port.monitorPort !== service.healthCheckNodePort;
  if (!id || !isDead) return NOTHING;
  const removal = planMonitorRemoval(observed, id, portName(port), "probes a port that is closed");
  return attempted(removal, `monitor ${id}`, refusals);
}

/** `undefined` if the listener has no pool, or nothing says where its traffic goes. */
function servedPort({ service, features, observed }: Served, listener: WireListener): ServedPort | undefined {
  const { ports, healthCheckNodePort } = service;
  const pool = poolOf(observed, listener);
  const { port, protocol } = portOf(listener);
  const listed = ports.find((other) => other.port === port && other.protocol === protocol);
  const nodePort = listed?.nodePort ?? pool?.members[0]?.protocol_port;
  if (!pool || nodePort === undefined) return undefined;
  const usual = observed.record ? observed.record.monitorPort : healthCheckNodePort;
  const shown = pool.members[0]?.monitor_port;
  const expected =
    (observed.record ?? pool.healthmonitor_id) && canProbeKubeProxy(protocol, features) ? usual : undefined;
  return {
    port,
    protocol,
    nodePort,
    // A restore can bring another health check port, and nothing answers on the old one.
    monitorPort: shown === undefined ? expected : shown === null ? undefined : (healthCheckNodePort ?? shown),
    pool,
    formerNodePort:
      pool.members.find(({ protocol_port }) => protocol_port !== nodePort)?.protocol_port ?? nodePort,
  };
}

function desiredMembers(input: UpdateInput, ports: readonly ServedPort[]) {
  const { service, features, backends, observed, group } = input;
  const settings = {
    service,
    features,
    ports,
    families: familiesOf(observed.balancer, service),
    memberSubnetID: memberSubnetInUse(input),
    memberSubnetIsExplicit: false,
  };
  const { members, skipped } = withMembers(settings, backends, observed.members);
  // On OVN the group is all that enforces source ranges.
  const isRestricted =
    features.ovn &&
    (service.sourceRanges.length > 0 ||
      (group && !ports.every(({ formerNodePort }) => isOpenToEveryone(group, formerNodePort))));
  const known = new Set(observed.members.map(({ address }) => canonicalIP(address)));
  const unfiltered = members.filter(
    ({ address, port }) => isRestricted && port?.port_security_enabled === false && !known.has(address),
  );
  const desired = { ...settings, members: members.filter((member) => !unfiltered.includes(member)) };
  return {
    ...desired,
    narrowed: narrowPools(desired, blindServedPorts(input), input).narrowed,
    skipped: [...skipped, ...unfiltered.map(cannotBeFiltered)],
  };
}

/** The one subnet through which all members are reached, or `undefined` if each is reached in its own. */
function memberSubnetInUse({ observed: { record, members }, subnets }: UpdateInput): string | undefined {
  if (record) return record.subnetID;
  const subnet = subnets.get(members[0]?.subnet_id ?? "");
  if (!subnet || members.some(({ subnet_id }) => subnet_id !== subnet.id)) return undefined;
  // If all live in that subnet, both rules fit, and a Node's own subnet is the one that is sure to reach it.
  return members.every(({ address }) => cidrContains(subnet.cidr, address)) ? undefined : subnet.id;
}

function cannotBeFiltered({ name }: DesiredMember): Skipped {
  return {
    code: "backend-unreachable",
    message: `Node ${name} cannot be a member: its port has port security off, so the source ranges would not hold.`,
    hint: "Switch it on, or leave that Node out with the node-selector annotation.",
    node: name,
    retryable: false,
  };
}
