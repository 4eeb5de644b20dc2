import { rangesOverlap } from "@mooring/core/driver";
import { z } from "zod";
import type { Effect } from "../actions.ts";
import { attachmentTo, rangeOf } from "../addresses.ts";
import type { Project } from "../cloud.ts";
import { ApiError, limitExceeded, mustFind } from "../errors.ts";
import { type ActionHandler, action, setting } from "../kit.ts";
import { attachBody, chooseAddress, detachBody } from "../networks.ts";
import { changePointer, holds, pointerBody, primaryIPsOf } from "../public-ips.ts";
import type { FakeNetwork, ServerRecord } from "../records.ts";

const MAX_NETWORKS = 3;

const aliases = z.array(z.ipv4()).max(5);
const joinBody = attachBody.extend({ alias_ips: aliases.default([]) });
const aliasBody = detachBody.extend({ alias_ips: aliases });

const withNetwork = {
  involves: (_: ServerRecord, { network }: { network: number }) => ({
    related: [{ id: network, type: "network" }],
  }),
};

export const networkActions: Record<string, ActionHandler<ServerRecord>> = {
  attach_to_network: action("attach_to_network", joinBody, attachToNetwork, withNetwork),
  detach_from_network: action("detach_from_network", detachBody, detach, withNetwork),
  change_alias_ips: action("change_alias_ips", aliasBody, changeAliases, withNetwork),
  change_dns_ptr: action("change_dns_ptr", pointerBody, (server: ServerRecord, input, project) =>
    changePointer(
      primaryIPsOf(project, server).find((address) => holds(address, input.ip)),
      input,
    ),
  ),
};

export function attachToNetwork(
  server: ServerRecord,
  input: z.output<typeof joinBody>,
  project: Project,
): Effect {
  const network = mustFind(project.networks, input.network, "network");
  if (attachmentTo(network.id, server)) {
    throw new ApiError("server_already_attached", "the server is already attached to the network");
  }
  if (server.private_net.length >= MAX_NETWORKS) throw limitExceeded("networks_per_server");
  const joined = server.private_net.flatMap((each) => project.networks.get(each.network) ?? []);
  if (joined.some(({ ip_range }) => rangesOverlap(rangeOf(ip_range), rangeOf(network.ip_range)))) {
    throw new ApiError(
      "networks_overlap",
      "the network's range overlaps with another of the server's networks",
    );
  }
  const { alias_ips } = input;
  const ip = chooseAddress(project, network, server.location, input, alias_ips);
  checkAliases(project, network, server, alias_ips);
  return () => server.private_net.push({ network: network.id, ip, alias_ips });
}

function checkAliases(
  project: Project,
  network: FakeNetwork,
  server: ServerRecord,
  added: readonly string[],
): void {
  for (const [i, ip] of added.entries())
    chooseAddress(project, network, server.location, { ip }, added.slice(0, i));
}

function mustBeAttached(server: ServerRecord, network: number) {
  const attachment = server.private_net.find((each) => each.network === network);
  if (!attachment)
    throw new ApiError("server_not_attached_to_network", "the server is not attached to the network");
  return attachment;
}

function detach(server: ServerRecord, { network }: z.output<typeof detachBody>): Effect {
  const attachment = mustBeAttached(server, network);
  return setting(server, { private_net: server.private_net.filter((each) => each !== attachment) });
}

function changeAliases(
  server: ServerRecord,
  { network, alias_ips }: z.output<typeof aliasBody>,
  project: Project,
): Effect {
  const attachment = mustBeAttached(server, network);
  const wanted = [...new Set(alias_ips)];
  const added = wanted.filter((ip) => !attachment.alias_ips.includes(ip));
  checkAliases(project, mustFind(project.networks, network, "network"), server, added);
  return setting(attachment, { alias_ips: wanted });
}
