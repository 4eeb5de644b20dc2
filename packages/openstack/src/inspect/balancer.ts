import type { BackendHealth, BalancerInspection, Notice } from "@mooring/core";
import { isOwned } from "@mooring/core/driver";
import { isBeingDeleted, isPending, type WireMember } from "../api/octavia.ts";
import type { LoadBalancerConfig } from "../config/types.ts";
import { portOf, readTrial } from "../load-balancer/marks.ts";
import { findBalancers } from "../load-balancer/observe/balancers.ts";
import type { Reader } from "../load-balancer/observe/cloud.ts";
import { checkAnnotations } from "./names.ts";

/** Longer than Octavia takes to boot an amphora. */
const STUCK_MS = 900_000;

export async function inspect(
  reader: Reader,
  config: LoadBalancerConfig,
  now: number,
): Promise<BalancerInspection> {
  const { octavia, claimant, signal } = reader;
  const { key } = claimant.service;
  const warnings = await checkAnnotations(reader, claimant.service, config, signal);
  const { candidates } = await findBalancers(reader, "lenient");
  const balancer = candidates.find(
    (each) => isOwned(each.ownership) && !isBeingDeleted(each.balancer),
  )?.balancer;
  if (!balancer) return { busy: false, warnings };

  const listeners = (await octavia.listeners.of(balancer.id, signal)).filter(
    (listener) => !readTrial(listener),
  );
  const served = await Promise.all(
    listeners.map(async (listener) => ({
      listener,
      members: listener.default_pool_id ? await octavia.listMembers(listener.default_pool_id, signal) : [],
    })),
  );
  const disabled = (what: string, command: string): Notice => ({
    code: "balancer-disabled",
    message: `${what} of Service ${key} is switched off in Octavia.`,
    hint: `Switch it on with: openstack loadbalancer ${command}`,
  });
  if (balancer.admin_state_up === false)
    warnings.push(disabled("The balancer", `set --enable ${balancer.id}`));
  for (const { id, protocol_port } of listeners.filter(({ admin_state_up }) => admin_state_up === false))
    warnings.push(
      disabled(`The listener on port ${protocol_port} of the balancer`, `listener set --enable ${id}`),
    );
  const isAtWork = [balancer, ...listeners, ...served.flatMap(({ members }) => members)].some(isPending);
  // Octavia writes UTC without saying so.
  const since = (balancer.updated_at ?? balancer.created_at ?? "").replace(/Z?$/, "Z");
  const isStuck = isAtWork && now - Date.parse(since) > STUCK_MS;
  if (isStuck && isPending(balancer)) {
    warnings.push({
      code: "balancer-stuck",
      message: `The balancer ${balancer.id} of Service ${key} has been ${balancer.provisioning_status} since ${since}, and takes no change.`,
      hint: "Only the cloud's operator can end that. Ask them to set it to ERROR and fail it over.",
    });
  }
  return {
    ports: served.map(({ listener, members }) => ({ ...portOf(listener), backends: members.map(backendOf) })),
    busy: isAtWork && !isStuck,
    warnings,
  };
}

/** A new member is OFFLINE until its first probe. */
function backendOf({
  name,
  address,
  protocol_port,
  operating_status,
  admin_state_up,
}: WireMember): BackendHealth {
  const isDown = operating_status === "ERROR" || admin_state_up === false;
  const health = isDown ? "unhealthy" : operating_status === "ONLINE" ? "healthy" : "unknown";
  return { name: name || address, nodePort: protocol_port, health };
}
