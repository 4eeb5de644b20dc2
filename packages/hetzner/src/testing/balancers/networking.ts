import { canonicalIP } from "@mooring/core/driver";
import type { z } from "zod";
import type { Effect } from "../actions.ts";
import { attachmentTo, reverseName } from "../addresses.ts";
import type { Project } from "../cloud.ts";
import { ApiError, invalidInput } from "../errors.ts";
import { type attachBody, chooseAddress, type detachBody } from "../networks.ts";
import type { pointerBody } from "../public-ips.ts";
import type { FakeLoadBalancer } from "../records.ts";
import { notAttached, shownAttachments, usesPrivateIP } from "./targets.ts";

type Attach = z.output<typeof attachBody>;

export function attach(balancer: FakeLoadBalancer, input: Attach, project: Project): Effect {
  const network = project.networks.get(input.network);
  if (!network) throw invalidInput("network", "does not exist");
  if (balancer.private_net.length > 0) {
    throw new ApiError("load_balancer_already_attached", "load balancer is already attached to a network");
  }
  const ip = chooseAddress(project, network, balancer.location, input);
  return (endedAt) => {
    showLate(balancer, project, endedAt);
    balancer.private_net = [{ network: network.id, ip }];
  };
}

/** Lets reads go on showing the attachments from before an action, for a while after it has ended. */
export function showLate(
  balancer: FakeLoadBalancer,
  project: Project,
  endedAt: number | undefined,
  shown = shownAttachments(project, balancer, endedAt),
): void {
  if (endedAt === undefined) return;
  const until = endedAt + (project.cloud.options.attachmentLagMs ?? 0);
  project.staleAttachments.set(balancer.id, { shown, until });
}

export function detach(
  balancer: FakeLoadBalancer,
  { network }: z.output<typeof detachBody>,
  project: Project,
): Effect {
  if (!attachmentTo(network, balancer)) throw notAttached();
  return (endedAt) => {
    showLate(balancer, project, endedAt);
    balancer.private_net = [];
    balancer.targets = balancer.targets.filter((target) => !usesPrivateIP(target));
  };
}

export function enablePublicInterface(balancer: FakeLoadBalancer): Effect {
  return () => {
    balancer.public_net.enabled = true;
  };
}

export function disablePublicInterface(balancer: FakeLoadBalancer): Effect {
  if (balancer.private_net.length === 0) throw notAttached();
  if (!balancer.targets.every(usesPrivateIP)) {
    throw new ApiError(
      "targets_without_use_private_ip",
      "load balancer has targets that use their public IP",
    );
  }
  return () => {
    balancer.public_net.enabled = false;
  };
}

/** `null` gives an IPv4 address its default name back, and an IPv6 address none. */
export function changePointer({ public_net }: FakeLoadBalancer, input: z.output<typeof pointerBody>): Effect {
  const address = [public_net.ipv4, public_net.ipv6].find(({ ip }) => ip === canonicalIP(input.ip));
  if (!address) throw invalidInput("ip", "is not an address of this load balancer");
  return () => {
    address.dns_ptr = input.dns_ptr ?? (address === public_net.ipv4 ? reverseName(input.ip) : null);
  };
}
