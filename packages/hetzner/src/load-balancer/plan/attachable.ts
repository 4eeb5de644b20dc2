import {
  addressAt,
  type Backends,
  cidrContains,
  invalidService,
  parseCIDR,
  quote,
  unsupportedService,
} from "@mooring/core/driver";
import type { WireBalancer, WireSubnets } from "../../api/balancers.ts";
import type { HetznerServer } from "../../instances/server.ts";
import { readLedger } from "../ledger.ts";
import { pathOf } from "./paths.ts";
import type { Goal } from "./step.ts";
import { mayLeadTo } from "./targets.ts";
import { ipEntriesOf } from "./wanted-targets.ts";

interface Situation {
  readonly network: WireSubnets;
  /** All of the project's. */
  readonly balancers: readonly WireBalancer[];
  /** Unset if it is yet to be made. */
  readonly balancer: WireBalancer | undefined;
  readonly backends: Backends<HetznerServer>;
}

/** The cloud would refuse these only after the balancer has been made, or has left its old address. */
export function requireAttachable(situation: Situation, goal: Goal): void {
  const { network, balancer } = situation;
  const { privateIP, privateSubnet } = goal.spec;
  const { service } = goal.request;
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
    throw invalidService(service, problem, `It can use these subnets: ${subnets.join(", ") || "none"}.`);
  }
  const holders = holdersOf(fitting, situation, goal);
  const holder = privateIP && holders.get(privateIP);
  if (holder) {
    const problem = `asks for the private address ${privateIP}, which ${holder} has`;
    throw invalidService(service, problem, "Choose an address that is free.");
  }
  const isFull = (subnet: string) =>
    [...holders.keys()].filter((ip) => cidrContains(subnet, ip)).length >= sizeOf(subnet);
  if (fitting.every(isFull)) {
    const problem = `asks for ${asked}, but no address is free in ${fitting.join(", ")}`;
    throw invalidService(
      service,
      problem,
      `Choose another subnet, or add one to the network ${network.name}.`,
    );
  }
  if (balancer) requireRestorableTargets(balancer, situation, goal);
}

function sizeOf(subnet: string): number {
  const range = parseCIDR(subnet);
  return range ? Number(range.last - range.first) + 1 : 0;
}

/** Who has each address that is not free. */
function holdersOf(
  subnets: readonly string[],
  { network, balancers, balancer, backends }: Situation,
  { networkID }: Goal,
): Map<string, string> {
  const edges = subnets.flatMap((subnet) => {
    const range = parseCIDR(subnet);
    return range ? [addressAt(range, 0), addressAt(range, sizeOf(subnet) - 1)] : [];
  });
  const heldBy = (holder: string, ips: readonly string[]) => ips.map((ip) => [ip, holder] as const);
  return new Map([
    ...heldBy("the network itself", [...edges, ...network.subnets.map(({ gateway }) => gateway)]),
    ...backends.servers.flatMap(({ instance, privateIPs }) =>
      heldBy(`the server ${instance.name}`, privateIPs),
    ),
    ...balancers
      .filter(({ id }) => id !== balancer?.id)
      .flatMap(({ name, private_net }) =>
        heldBy(
          `the balancer ${quote(name)}`,
          private_net.flatMap(({ network, ip }) => (network === networkID ? [ip] : [])),
        ),
      ),
  ]);
}

/** Detaching drops the private targets, so they must be able to come back. */
function requireRestorableTargets(
  { targets, labels }: WireBalancer,
  { network, backends: { found, kept } }: Situation,
  { spec, robotEnabled, request: { service } }: Goal,
): void {
  const dropped = targets.filter((target) => pathOf(target) === "private");
  const ledger = readLedger(labels);
  if (dropped.some((target) => !target.server && !ipEntriesOf([target]).some((entry) => ledger.has(entry)))) {
    throw unsupportedService(
      service,
      "needs its balancer detached from the network, which would drop private targets that someone else added",
      "Remove those targets in the Hetzner Console, and add them again afterwards. Or ask for the private address that the balancer has.",
    );
  }
  // A dedicated server's target needs only its Node's address.
  const needLookup = dropped.filter(({ server }) => server || !robotEnabled);
  const doubtful = kept.find((item) => needLookup.some((target) => mayLeadTo(target, item)));
  if (doubtful) {
    throw unsupportedService(
      service,
      `needs its balancer detached from the network, which would drop the target of Node ${doubtful.node.name}, whose server cannot be identified`,
      "See why that Node is skipped, or ask for the private address that the balancer has.",
    );
  }
  const hasVSwitch = network.subnets.some(({ type }) => type === "vswitch");
  const isInside = ({ server }: (typeof found)[number]) =>
    server.kind === "robot" ? hasVSwitch : server.privateIPs.length > 0;
  if (dropped.length > 0 && spec.usePrivateIP && !found.some(isInside)) {
    throw invalidService(
      service,
      `has private targets, but none of its Nodes is in the network ${network.name}, to which its balancer would move`,
      "Attach the servers to that network first, or correct HCLOUD_NETWORK.",
    );
  }
}
