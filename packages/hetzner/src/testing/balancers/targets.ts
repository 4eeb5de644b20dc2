import { canonicalIP, cidrContains } from "@mooring/core/driver";
import { z } from "zod";
import type { Effect } from "../actions.ts";
import { attachmentTo, PRIVATE_RANGES } from "../addresses.ts";
import type { Project } from "../cloud.ts";
import { ApiError, invalidInput, limitExceeded } from "../errors.ts";
import { holds, IP_TYPES } from "../public-ips.ts";
import type { FakeLoadBalancer, FakeTarget, ServerRecord } from "../records.ts";
import { idField, ipField, parseSelector } from "../requests.ts";

const use_private_ip = z.boolean().default(false);

export const targetBody = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("server"),
    server: z.strictObject({ id: idField, ip: ipField.optional() }),
    use_private_ip,
  }),
  z.strictObject({
    type: z.literal("label_selector"),
    label_selector: z.strictObject({ selector: z.string().min(1).max(1000) }),
    use_private_ip,
  }),
  z.strictObject({
    type: z.literal("ip"),
    ip: z.strictObject({ ip: ipField }),
    use_private_ip: z.literal(false).optional(),
  }),
]);

type ServerTarget = Extract<FakeTarget, { type: "server" }>;

export function addTarget(balancer: FakeLoadBalancer, target: FakeTarget, project: Project): Effect {
  if (indexOf(balancer, target) >= 0)
    throw new ApiError("target_already_defined", "target is already defined");
  checkInterface(project, balancer, target);
  if (target.type === "server") checkServer(project, balancer, target);
  if (target.type === "ip") checkDedicatedServer(project, balancer, target.ip.ip);
  if (countTargets(project, [...balancer.targets, target]) > balancer.load_balancer_type.max_targets) {
    throw limitExceeded("targets_per_load_balancer");
  }
  return () => balancer.targets.push(target);
}

export function removeTarget(balancer: FakeLoadBalancer, target: FakeTarget): Effect {
  const index = indexOf(balancer, target);
  if (index < 0) throw invalidInput(target.type, "target not found");
  return () => balancer.targets.splice(index, 1);
}

function selectedServers(project: Project, selector: string): ServerRecord[] {
  const selects = parseSelector(selector);
  return [...project.servers.values()].filter((server) => selects(server.labels));
}

/** A selector counts once for each server that it selects. */
export function countTargets(project: Project, targets: readonly FakeTarget[]): number {
  const sizeOf = (target: FakeTarget) =>
    target.type === "label_selector" ? selectedServers(project, target.label_selector.selector).length : 1;
  return targets.reduce((count, target) => count + sizeOf(target), 0);
}

export function usesPrivateIP(target: FakeTarget): boolean {
  if (target.type !== "ip") return target.use_private_ip;
  return PRIVATE_RANGES.some((range) => cidrContains(range, target.ip.ip));
}

/** Hetzner shows an attachment, or its end, only some time after the action. */
export function shownAttachments(
  project: Project,
  balancer: FakeLoadBalancer,
  at = project.cloud.clock.now(),
) {
  const stale = project.staleAttachments.get(balancer.id);
  return stale && at < stale.until ? stale.shown : balancer.private_net;
}

export const notAttached = () =>
  new ApiError("load_balancer_not_attached_to_network", "load balancer is not attached to the network");

function indexOf(balancer: FakeLoadBalancer, target: FakeTarget): number {
  return balancer.targets.findIndex((other) => other.type === target.type && keyOf(other) === keyOf(target));
}

function keyOf(target: FakeTarget): number | string {
  if (target.type === "server") return target.server.id;
  return target.type === "ip" ? canonicalIP(target.ip.ip) : target.label_selector.selector;
}

function checkInterface(project: Project, balancer: FakeLoadBalancer, target: FakeTarget): void {
  if (usesPrivateIP(target)) {
    if (balancer.private_net.length === 0 || shownAttachments(project, balancer).length === 0)
      throw notAttached();
  } else if (!balancer.public_net.enabled) {
    throw new ApiError("load_balancer_public_interface_disabled", "the public interface is disabled");
  }
}

function checkServer(project: Project, balancer: FakeLoadBalancer, target: ServerTarget): void {
  const { id, ip } = target.server;
  const server = project.servers.get(id);
  if (!server) throw invalidInput("server", `server with ID '${id}' not found`);
  if (server.location.network_zone !== balancer.location.network_zone) {
    throw invalidInput("server", `server ${id} is in another network zone`);
  }
  if (!target.use_private_ip) checkPublicAddress(server, ip);
  else if (ip) throw invalidInput("server.ip", "is only valid for public targets");
  else if (!attachmentTo(balancer.private_net[0]?.network, server)) {
    throw new ApiError("resolve_cloud_private_targets_error", `server ${id} is not attached to the network`);
  }
}

function checkPublicAddress({ id, ipv4, ipv6 }: ServerRecord, ip: string | undefined): void {
  if (!ip && !ipv4)
    throw new ApiError("resolve_cloud_public_targets_error", `server ${id} has no public IPv4`);
  if (ip && ip !== ipv4 && !(ipv6 && cidrContains(ipv6, ip))) {
    throw new ApiError("ip_not_assigned_to_server", `IP ${ip} is not assigned to server ${id}`);
  }
}

/** A public address must be one of the customer's dedicated servers, and a private one behind a vSwitch. */
function checkDedicatedServer(project: Project, balancer: FakeLoadBalancer, ip: string): void {
  if (!usesPrivateIP({ type: "ip", ip: { ip } })) {
    if (project.cloud.robot.owns(ip)) return;
    if (isCloudAddress(project, ip))
      throw new ApiError("cloud_resource_ip_not_allowed", `IP ${ip} belongs to a Cloud resource`);
    throw new ApiError("ip_not_owned", `IP ${ip} is not owned`);
  }
  const vSwitches = balancer.private_net
    .flatMap(({ network }) => project.networks.get(network)?.subnets ?? [])
    .filter(({ type }) => type === "vswitch");
  if (vSwitches.length === 0)
    throw new ApiError("network_has_no_vswitch_subnet", "network has no vSwitch subnet");
  if (!vSwitches.some(({ ip_range }) => cidrContains(ip_range, ip))) {
    throw new ApiError("ip_not_in_vswitch_subnet", `IP ${ip} is not in the vSwitch subnet`);
  }
}

function isCloudAddress({ cloud }: Project, ip: string): boolean {
  return cloud.projects.some(
    ({ primaryIPs, floatingIPs, loadBalancers }) =>
      [...primaryIPs.values(), ...floatingIPs.values()].some((address) => holds(address, ip)) ||
      [...loadBalancers.values()].some(({ public_net }) =>
        IP_TYPES.some((type) => public_net[type].ip === canonicalIP(ip)),
      ),
  );
}

export function showTarget(project: Project, balancer: FakeLoadBalancer, target: FakeTarget): object {
  if (target.type === "ip") return { ...target, health_status: healthOf(balancer, "unknown") };
  const { use_private_ip } = target;
  if (target.type === "label_selector") {
    const targets = selectedServers(project, target.label_selector.selector).map(({ id }) =>
      showTarget(project, balancer, { type: "server", server: { id }, use_private_ip }),
    );
    return { ...target, targets };
  }
  const server = project.servers.get(target.server.id);
  const privateIP = server && attachmentTo(balancer.private_net[0]?.network, server)?.ip;
  const ip = use_private_ip ? privateIP : (target.server.ip ?? server?.ipv4);
  const health = ip && server?.status === "running" && !server.isUnhealthy ? "healthy" : "unhealthy";
  return {
    ...target,
    server: { id: target.server.id, ip: ip ?? "" },
    health_status: healthOf(balancer, health),
  };
}

function healthOf({ services }: FakeLoadBalancer, status: "healthy" | "unhealthy" | "unknown") {
  return services.map(({ listen_port }) => ({ listen_port, status }));
}
