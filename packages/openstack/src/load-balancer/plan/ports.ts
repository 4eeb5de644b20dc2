import { CloudError, type Notice } from "@mooring/core";
import { type Claimant, canonicalIP, isOwned, postpone } from "@mooring/core/driver";
import { isBroken, type WireListener, type WireMember, type WirePool } from "../../api/octavia.ts";
import { membersFor } from "../desired/families.ts";
import type { DesiredPort } from "../desired/ports.ts";
import { clusterNameIn, GO_PREFIX, portName, portNameOf } from "../marks.ts";
import type { ObservedPool } from "../observe/listeners.ts";
import { wrongClusterName } from "../ownership/choice.ts";
import { planExchange, planRetreat, planReturn, planTrialRemoval } from "./exchange.ts";
import {
  planListenerCreation,
  planListenerDeletion,
  planListenerRemoval,
  planListenerUpdate,
  planNarrowing,
  planPoolSwitch,
  whyListenerUnfit,
} from "./listeners.ts";
import { withSafePoolRemoval } from "./ovn.ts";
import {
  forecastContents,
  planMonitorRemoval,
  planPool,
  planPoolCreation,
  planPoolNaming,
  planPoolRemoval,
  planStrayPools,
  poolOf,
  standbyPools,
  whyPoolUnfit,
} from "./pools.ts";
import { planListenerRewrite, planPoolRelease, planPoolRewrite } from "./repairs.ts";
import {
  attempted,
  combine,
  type EnsureInput,
  inTurn,
  isOverQuota,
  NOTHING,
  type OpenStackPlan,
  type PortInput,
  subjectOf,
  withFields,
} from "./step.ts";

/** Gives each port of the Service its listener and pool, and removes what no port needs. */
export function planPorts(input: EnsureInput): OpenStackPlan {
  const { request, desired, observed, refusals } = input;
  const own = [...observed.own, ...observed.trials.map(({ listener }) => listener)];
  const others = observed.listeners.filter((listener) => !own.includes(listener));
  const clash = others.find((listener) => desired.ports.map(portName).includes(portNameOf(listener)));
  if (clash) throw portTaken(clash, request);

  const ports = desired.ports.map((port) => portInputOf(input, port));
  // One port is exchanged at a time, so that the quota needs room for only one.
  const [, ...waiting] = ports.filter((port) => needsExchange(port) && !refusals.has(subjectOf(port)));
  const changes = combine(
    ...ports.map((port) => (waiting.includes(port) ? postpone(planPort(port)) : planPort(port))),
  );
  const isRestored = ({ id }: WirePool) =>
    !desired.held.has("health-monitor") && !others.some(({ default_pool_id }) => default_pool_id === id);
  const plan = withSafePoolRemoval(observed, withLeftovers(input, ports, changes), isRestored);
  return combine(plan, { warnings: handMadeWarnings(input, others) });
}

function portInputOf(input: EnsureInput, port: DesiredPort): PortInput {
  const { observed } = input;
  const listener = observed.own.find((other) => portNameOf(other) === portName(port));
  const trial = observed.trials.find(({ standsFor }) => standsFor === portName(port));
  const pool = poolOf(observed, listener ?? trial?.former);
  const draft = { ...input, port, listener, pool, trial, target: undefined };
  const standbys = standbyPools(draft).filter((other) => other !== pool);
  // A standby in ERROR has to be noticed, or it would be made again and again.
  const target = [...(pool ? [pool] : []), ...standbys].find(
    (other) => !whyPoolUnfit(draft, other, other !== pool && isServing(draft)),
  );
  return { ...draft, target };
}

const isServing = ({ listener, pool }: PortInput) => Boolean(listener && pool?.members.length);

/** Whether a listener or a pool that serves has to make way for a new one. */
const needsExchange = (input: PortInput) =>
  isServing(input) && (input.target !== input.pool || whyListenerUnfit(input) !== undefined);

function planPort(input: PortInput): OpenStackPlan {
  const { observed, refusals, listener, pool, target } = input;
  const subject = subjectOf(input);
  const refusal = refusals.get(subject);
  const rewrite = planRewrites(input);
  if (rewrite.steps.length > 0) return rewrite;
  if (listener && needsExchange(input))
    return refusal
      ? planRetreat(input, refusal)
      : attempted(planExchange(input, listener), subject, refusals);
  const trial = input.trial ?? refusal?.trial;
  if (!listener && refusal && trial && poolOf(observed, trial.former))
    return planReturn(input, trial, refusal);
  if (!listener || !pool || pool !== target || whyListenerUnfit(input))
    return attempted(planBuilding(input), subject, refusals);
  return planInPlace(input, listener, pool);
}

/** On amphora a new pool takes over without a pause. On OVN the monitors have to go for that. */
function planRewrites(input: PortInput): OpenStackPlan {
  const { desired, port, listener, pool, trial } = input;
  if (!listener || !pool || trial) return NOTHING;
  return inTurn(
    planPoolRelease(input.observed, pool),
    planListenerRewrite(input, listener),
    desired.features.ovn && isServing(input) && planPoolRewrite(input, pool, portName(port)),
  );
}

/** For a port whose listener and pool both stay. */
function planInPlace(input: PortInput, listener: WireListener, pool: ObservedPool): OpenStackPlan {
  const { observed, refusals, trial } = input;
  const update = attempted(planListenerUpdate(input, listener), subjectOf(input, "listener"), refusals);
  const { settings, contents } = planPool(input, pool);
  // A monitor that has failed can keep all traffic out, so it goes even if no other can be made.
  const isBlocking = refusals.has(subjectOf(input)) && pool.monitor && isBroken(pool.monitor);
  return combine(
    isBlocking && planMonitorRemoval(observed, pool.monitor.id, portName(input.port), "is in ERROR"),
    // The next survey removes the old pool, which was kept for a rollback.
    trial && inTurn(withFields(planTrialRemoval(observed, trial), { makesRoomFor: [subjectOf(input)] })),
    update,
    Boolean(update.refused?.length) && planNarrowing(input),
    attempted(settings, subjectOf(input, "pool"), refusals),
    attempted(contents, subjectOf(input), refusals),
  );
}

/** For a port that serves nobody, and so has nothing to lose. */
function planBuilding(input: PortInput): OpenStackPlan {
  const { desired, observed, port, listener, pool, target } = input;
  const listenerFlaw = whyListenerUnfit(input);
  const poolFlaw = listener && pool && whyPoolUnfit(input, pool);
  const clearing = combine(
    poolFlaw && planPoolRemoval(observed, pool, portName(port), poolFlaw, desired.config.cascadeDelete),
    listenerFlaw && !poolFlaw && planPoolNaming(input, pool),
    listener && listenerFlaw && planListenerDeletion(observed, listener, listenerFlaw),
  );
  const contents = { later: target ? [] : forecastContents(input) };
  if (!listener || listenerFlaw)
    return inTurn(
      combine(clearing, planListenerCreation(input)),
      !target && planPoolCreation(input),
      contents,
    );
  return combine(clearing, (target ? planPoolSwitch : planPoolCreation)(input, listener), contents);
}

/** Adds the removal of what no port needs. A new port may be the replacement of an old one, and then comes first. */
function withLeftovers(
  input: EnsureInput,
  ports: readonly PortInput[],
  changes: OpenStackPlan,
): OpenStackPlan {
  const { desired, observed, refusals } = input;
  const { cascadeDelete } = desired.config;
  const isListed = (name: string) => desired.held.has(name) || desired.ports.map(portName).includes(name);
  const reason = "is no longer a port of the Service";
  const surplus = observed.own.filter((listener) => !isListed(portNameOf(listener)));
  const trials = observed.trials
    .filter(({ standsFor }) => !isListed(standsFor))
    .map((trial) => planTrialRemoval(observed, trial));
  const spared = ports.flatMap(({ pool, target, trial }) => [pool, target, poolOf(observed, trial?.former)]);
  const strays = planStrayPools(observed, cascadeDelete, spared);
  const removals = combine(
    strays,
    ...surplus.map((listener) => planListenerRemoval(observed, listener, reason, cascadeDelete)),
  );
  const incomplete = ports.filter((port) => !isComplete(port));
  const [unfinished] = incomplete;
  if (!unfinished) return combine(...trials, removals, changes);

  // A listener whose node port the Service has given up serves nobody. Its pool still shows whom to keep.
  const isLive = ({ protocol_port }: WireMember) =>
    desired.ports.some(({ nodePort }) => nodePort === protocol_port);
  const dead = surplus
    .filter((listener) => !poolOf(observed, listener)?.members.some(isLive))
    .map((listener) =>
      combine(
        planPoolNaming(unfinished, poolOf(observed, listener)),
        planListenerDeletion(observed, listener, reason),
      ),
    );
  const room = [...dead, strays].find(({ steps }) => steps.length > 0);
  const makesRoomFor = incomplete
    .map((port) => subjectOf(port))
    .filter((subject) => isOverQuota(refusals.get(subject)));
  if (room && makesRoomFor.length > 0)
    return combine(...trials, changes, inTurn(withFields(room, { makesRoomFor })));
  const isUnderWay = removals.steps.length > 0 && changes.steps.length > 0;
  return combine(...trials, changes, isUnderWay && postpone(removals));
}

/** It serves, and has every member that only a pool can show: those of Nodes in doubt. */
function isComplete(input: PortInput): boolean {
  const { listener, pool } = input;
  const members = membersFor(input.desired, input.port);
  if (members.length === 0) return Boolean(listener && pool);
  const addresses = new Set(pool?.members.map(({ address }) => canonicalIP(address)));
  return isServing(input) && members.every(({ port, address }) => port || addresses.has(address));
}

function handMadeWarnings({ request, observed }: EnsureInput, others: readonly WireListener[]): Notice[] {
  if (!observed.isOwner || !isOwned(observed.ownership)) return [];
  return others
    .filter(({ tags }) => !tags?.some((tag) => tag.startsWith(GO_PREFIX)))
    .map((listener) => ({
      code: "foreign-part",
      message: `The balancer also listens on ${portNameOf(listener)}, which was not set up for Service ${request.service.key}.`,
      hint: `It is left alone. Remove it with: openstack loadbalancer listener delete ${listener.id}`,
    }));
}

function portTaken(listener: WireListener, claimant: Claimant): CloudError {
  const [otherName] = listener.tags?.flatMap((tag) => clusterNameIn(tag, claimant.service) ?? []) ?? [];
  if (otherName)
    return wrongClusterName(`The listener on ${portNameOf(listener)} (${listener.id})`, otherName, claimant);
  return new CloudError(
    `Service ${claimant.service.key} wants ${portNameOf(listener)}, but another user of its balancer listens there (${listener.id}).`,
    { code: "not-owned", hint: "Choose another port, or give the Service a balancer of its own." },
  );
}
