import {
  addressAt,
  type Backend,
  cidrContains,
  invalidService,
  parseCIDR,
  quote,
  unsupportedService,
} from "@mooring/core/driver";
import { type WireBalancer, writes } from "../../api/balancers.ts";
import type { HetznerServer } from "../../instances/server.ts";
import { type HetznerBackends, mayLeadTo, pathOf } from "../desired/targets.ts";
import {
  type Attachment,
  entries,
  ipEntriesOf,
  type Refusals,
  readLedger,
  readMove,
  refusalsOf,
} from "../marks.ts";
import type { ObservedNetwork } from "../observe.ts";
import {
  type CreateInput,
  type EnsureInput,
  type HetznerPlan,
  type HetznerStep,
  isHeld,
  refusedBefore,
  settingStep,
  undoWith,
} from "./step.ts";

/** Where a balancer is to be attached. Without `ip` and `ip_range`, the cloud chooses. */
interface Place {
  readonly network: number;
  readonly ip?: string | undefined;
  readonly ip_range?: string | undefined;
}

export interface NetworkPlan extends HetznerPlan {
  /** The balancer once the steps are done. Detaching drops its private targets. */
  readonly after: WireBalancer;
}

export function placeOf(network: number, ip: string | undefined, subnet: string | undefined): Place {
  return ip ? { network, ip } : { network, ip_range: subnet };
}

export function isAt({ private_net }: WireBalancer, { network, ip, ip_range }: Place): boolean {
  return private_net.some(
    (at) => at.network === network && (ip ?? at.ip) === at.ip && (!ip_range || cidrContains(ip_range, at.ip)),
  );
}

export function describeAttaching({ network, ip, ip_range }: Place): string {
  return `attach to network ${network}${ip ? ` as ${ip}` : ""}${ip_range ? ` in ${ip_range}` : ""}`;
}

/** Attaches the configured network. Another is detached only if we attached it. */
export function planNetwork(input: EnsureInput): NetworkPlan {
  const { balancer, ledger, desired, networkID, request } = input;
  const [attached] = balancer.private_net;
  const isOurs =
    attached && (attached.network === networkID || ledger.has(entries.network(attached.network)));
  const unchanged = { steps: [], after: balancer, made: isOurs ? [entries.network(attached.network)] : [] };
  if (isHeld(input, "network")) return unchanged;
  if (networkID === undefined) {
    // It leaves only once nothing depends on the network.
    const isNeeded =
      !balancer.public_net.enabled || balancer.targets.some((target) => pathOf(target) === "private");
    return isOurs && !isNeeded
      ? { steps: [detaching(balancer, attached.network)], after: detached(balancer) }
      : unchanged;
  }
  const place = placeOf(networkID, desired.privateIP, desired.privateSubnet);
  if (isAt(balancer, place)) return unchanged;
  if (attached && !isOurs) {
    const problem = `has a balancer that someone attached to network ${attached.network}, so it cannot join network ${networkID}`;
    const hint = `A balancer joins one network. If no client uses its address ${attached.ip} there, detach it in the Hetzner Console.`;
    if (desired.path === "private" || desired.privateIP)
      throw unsupportedService(request.service, problem, hint);
    const warning = { code: "foreign-part", message: `Service ${request.service.key} ${problem}.`, hint };
    return { ...unchanged, warnings: [warning] };
  }
  const origin = attached ?? readMove(ledger);
  if (!origin) return planAttachment(balancer, place);
  const refusals = refusalsOf(ledger, describeAttaching(place), input.now);
  if (!refusals.isPaused) return planMove(balancer, origin, place, refusals);
  const staying = attached ? unchanged : planReturn(balancer, origin);
  return {
    ...staying,
    made: [...(staying.made ?? []), ...refusals.entries],
    skipped: [refusedBefore(input, describeAttaching(place))],
  };
}

/** The ledger has the earlier attachment before it is given up, so that whoever comes next can go back to it. */
export function planMove(
  balancer: WireBalancer,
  origin: Attachment,
  place: Place,
  refusals: Refusals,
): NetworkPlan {
  const undo = undoWith(balancer, refusals, planReturn(balancer, origin).steps);
  const { steps, after } = planAttachment(detached(balancer), place);
  return {
    steps: [
      ...balancer.private_net.map(({ network }) => detaching(balancer, network)),
      ...steps.map((step) => ({ ...step, undo })),
    ],
    after,
    made: [
      entries.network(origin.network),
      entries.network(place.network),
      entries.move(origin, describeAttaching(place)),
      ...refusals.entries,
    ],
  };
}

/** Back to an earlier place, or anywhere in its network if that has been taken meanwhile. */
export function planReturn(balancer: WireBalancer, place: Place): NetworkPlan {
  const { network } = place;
  const plan = planAttachment(balancer, place);
  const fallback = writes.action("load_balancers", balancer.id, "attach_to_network", { network });
  return { ...plan, steps: plan.steps.map((step) => ({ ...step, fallback })) };
}

function planAttachment(balancer: WireBalancer, place: Place): NetworkPlan {
  const { network, ip = "" } = place;
  const step = settingStep(balancer, "attach_to_network", { ...place }, describeAttaching(place));
  return {
    steps: [{ ...step, shows: { balancer, network, isAttached: true } }],
    after: { ...balancer, private_net: [{ network, ip }] },
    made: [entries.network(network)],
  };
}

function detaching(balancer: WireBalancer, network: number): HetznerStep {
  const step = settingStep(balancer, "detach_from_network", { network }, `detach from network ${network}`);
  return { ...step, shows: { balancer, network, isAttached: false } };
}

function detached(balancer: WireBalancer): WireBalancer {
  const targets = balancer.targets.filter((target) => pathOf(target) === "public");
  return { ...balancer, private_net: [], targets };
}

// The cloud would refuse an attachment only after the balancer has been made, or has left its old address.

/** The network to observe first: only if the balancer is about to leave its attachment, or to join at a chosen place. */
export function networkToCheck(input: CreateInput | EnsureInput): number | undefined {
  const { desired, networkID } = input;
  const isChosen = Boolean(desired.privateIP ?? desired.privateSubnet);
  if (!("balancer" in input)) return isChosen ? networkID : undefined;
  const isAtRisk = input.balancer.private_net.length > 0 || (isChosen && !readMove(input.ledger));
  return isAtRisk && planNetwork(input).steps.length > 0 ? networkID : undefined;
}

export function requireAttachable(
  input: CreateInput | EnsureInput,
  backends: HetznerBackends,
  network: ObservedNetwork,
): void {
  const { privateIP, privateSubnet } = input.desired;
  const { service } = input.request;
  const balancer = "balancer" in input ? input.balancer : undefined;
  const zone = balancer?.location.network_zone;
  const subnets = network.subnets.flatMap(({ type, ip_range, network_zone }) =>
    type !== "vswitch" && ip_range && network_zone === (zone ?? network_zone) ? [ip_range] : [],
  );
  const fitting = subnets.filter((subnet) =>
    privateIP ? cidrContains(subnet, privateIP) : subnet === (privateSubnet ?? subnet),
  );
  const asked = privateIP ?? privateSubnet ?? "a private address";
  if (fitting.length === 0) {
    const problem = `asks for ${asked}, for which the network ${network.name} has no subnet${zone ? ` in ${zone}` : ""}`;
    throw invalidService(
      service,
      problem,
      subnets.length > 0
        ? `It can use these subnets: ${subnets.join(", ")}.`
        : "Add a cloud subnet to the network, in the balancer's network zone.",
    );
  }

  const holders = new Map<string, string>();
  for (const ip of [...fitting.flatMap(edgesOf), ...network.subnets.map(({ gateway }) => gateway)])
    holders.set(ip, "the network itself");
  for (const { instance, privateIPs } of backends.servers)
    for (const ip of privateIPs) holders.set(ip, `the server ${instance.name}`);
  for (const { name, private_net } of network.balancers.filter(({ id }) => id !== balancer?.id))
    for (const at of private_net)
      if (at.network === input.networkID) holders.set(at.ip, `the balancer ${quote(name)}`);

  if (privateIP && holders.has(privateIP)) {
    const problem = `asks for the private address ${privateIP}, which ${holders.get(privateIP)} has`;
    throw invalidService(service, problem, "Choose an address that is free.");
  }
  const isFull = (subnet: string) =>
    [...holders.keys()].filter((ip) => cidrContains(subnet, ip)).length >= sizeOf(subnet);
  if (fitting.every(isFull)) {
    const hint = `Choose another subnet, or add one to the network ${network.name}.`;
    throw invalidService(service, `asks for ${asked}, but no address is free in ${fitting.join(", ")}`, hint);
  }
  if ("balancer" in input) requireRestorableTargets(input, backends, network);
}

function sizeOf(subnet: string): number {
  const range = parseCIDR(subnet);
  return range ? Number(range.last - range.first) + 1 : 0;
}

function edgesOf(subnet: string): string[] {
  const range = parseCIDR(subnet);
  return range ? [addressAt(range, 0), addressAt(range, sizeOf(subnet) - 1)] : [];
}

/** Detaching drops the private targets, so they must be able to come back. */
function requireRestorableTargets(
  input: EnsureInput,
  { found, kept }: HetznerBackends,
  network: ObservedNetwork,
) {
  const { balancer, desired, request, robotEnabled } = input;
  const dropped = balancer.targets.filter((target) => pathOf(target) === "private");
  const recorded = readLedger(balancer.labels);
  const dropping = "needs its balancer detached from the network, which would drop";
  if (
    dropped.some((target) => !target.server && !ipEntriesOf([target]).some((entry) => recorded.has(entry)))
  ) {
    const hint =
      "Remove those targets in the Hetzner Console, and add them again afterwards. Or ask for the private address that the balancer has.";
    throw unsupportedService(request.service, `${dropping} private targets that someone else added`, hint);
  }
  // A dedicated server's target needs only its Node's address.
  const needLookup = dropped.filter(({ server }) => server || !robotEnabled);
  const doubtful = kept.find((item) => needLookup.some((target) => mayLeadTo(target, item)));
  if (doubtful) {
    const problem = `${dropping} the target of Node ${doubtful.node.name}, whose server cannot be identified`;
    const hint = "See why that Node is skipped, or ask for the private address that the balancer has.";
    throw unsupportedService(request.service, problem, hint);
  }
  const hasVSwitch = network.subnets.some(({ type }) => type === "vswitch");
  const isInside = ({ server }: Backend<HetznerServer>) =>
    server.kind === "robot" ? hasVSwitch : server.privateIPs.length > 0;
  if (dropped.length > 0 && desired.path === "private" && !found.some(isInside)) {
    const problem = `has private targets, but none of its Nodes is in the network ${network.name}, to which its balancer would move`;
    const hint = "Attach the servers to that network first, or correct HCLOUD_NETWORK.";
    throw invalidService(request.service, problem, hint);
  }
}
