import { invalidService, unsupportedService } from "@mooring/core/driver";
import { cidrContains } from "@mooring/core/internal";
import type { WireBalancer } from "../../api/balancers.ts";
import type { WireNetwork } from "../../api/networks.ts";
import type { HetznerServer } from "../../instances/server.ts";
import { entries, type Ledger } from "../ledger.ts";
import { type Goal, type Part, settingStep } from "./step.ts";

/** Attaches the configured network. Another is detached only if we attached it. */
export function planNetwork(
  balancer: WireBalancer,
  ledger: Ledger,
  { spec, networkID, request }: Goal,
): Part {
  const { privateIP, privateSubnet } = spec;
  const isRight = ({ network, ip }: WireBalancer["private_net"][number]) =>
    network === networkID && (privateIP ?? ip) === ip && (!privateSubnet || cidrContains(privateSubnet, ip));
  const wrong = balancer.private_net.filter((attachment) => !isRight(attachment));
  const foreign = wrong.find(({ network }) => network !== networkID && !ledger.has(entries.network(network)));
  const detaching = wrong
    .filter((attachment) => attachment !== foreign)
    .map(({ network }) =>
      settingStep(balancer, "detach_from_network", { network }, `detach from network ${network}`),
    );
  if (networkID === undefined) return { steps: detaching };
  const made = [entries.network(networkID)];
  if (balancer.private_net.some(isRight)) return { steps: detaching, made };

  if (foreign) {
    const problem = `has a balancer that someone attached to network ${foreign.network}, so it cannot join network ${networkID}`;
    const hint = "A balancer joins one network. Detach it from the other in the Hetzner Console.";
    if (spec.usePrivateIP || privateIP) throw unsupportedService(request.service, problem, hint);
    return {
      steps: detaching,
      warnings: [{ code: "foreign-part", message: `Service ${request.service.key} ${problem}.`, hint }],
    };
  }
  const body = { network: networkID, ...(privateIP ? { ip: privateIP } : { ip_range: privateSubnet }) };
  const summary = `attach to network ${networkID}${privateIP ? ` as ${privateIP}` : ""}`;
  return { steps: [...detaching, settingStep(balancer, "attach_to_network", body, summary)], made };
}

/** The cloud would refuse these only after the balancer has been made, or has left its old address. */
export function requireAttachable(
  network: WireNetwork,
  servers: readonly HetznerServer[],
  { spec: { privateIP, privateSubnet }, request: { service } }: Goal,
): void {
  const subnets = network.subnets.flatMap(({ type, ip_range }) => (type !== "vswitch" && ip_range) || []);
  const fits = (subnet: string) => (privateIP ? cidrContains(subnet, privateIP) : subnet === privateSubnet);
  if (!subnets.some(fits)) {
    const problem = `asks for ${privateIP ?? privateSubnet}, for which the network ${network.name} has no subnet`;
    throw invalidService(service, problem, `Its subnets are: ${subnets.join(", ") || "none"}.`);
  }
  const holder = privateIP && servers.find(({ privateIPs }) => privateIPs.includes(privateIP));
  if (!holder) return;
  const problem = `asks for the private address ${privateIP}, which the server ${holder.instance.name} has`;
  throw invalidService(service, problem, "Choose an address that is free.");
}
