import type { Backends } from "@mooring/core/driver";
import type { WireGroup, WirePort } from "../../api/neutron.ts";
import type { OpenStackServer } from "../../instances/server.ts";
import { change, type OpenStackStep, type Part } from "./step.ts";
import type { WantedMember } from "./wanted-members.ts";

export function portStep(port: WirePort, group: WireGroup, attach: boolean, node?: string): OpenStackStep {
  const summary = `${attach ? "add" : "remove"} the security group${node ? `, for Node ${node}` : ""}`;
  return {
    kind: "group-port",
    port,
    groupID: group.id,
    attach,
    node,
    change: change("update", "port", port.id, summary),
  };
}

export const hasGroup = (port: WirePort, group: WireGroup) =>
  port.security_groups?.includes(group.id) === true;

/** The members' ports that can have a group. */
export function filteredPorts(members: readonly WantedMember[]): { port: WirePort; node: string }[] {
  return members.flatMap(({ port, name }) =>
    port && port.port_security_enabled !== false ? [{ port, node: name }] : [],
  );
}

export function planAttachments(group: WireGroup, members: readonly WantedMember[]): Part {
  const lacking = filteredPorts(members).filter(({ port }) => !hasGroup(port, group));
  const distinct = new Map(lacking.map((item) => [item.port.id, item]));
  return { steps: [...distinct.values()].map(({ port, node }) => portStep(port, group, true, node)) };
}

/** A port keeps the group while it holds a member's address, or may belong to a Node in doubt. */
export function planDetachments(
  group: WireGroup,
  ports: readonly WirePort[],
  members: readonly WantedMember[],
  { kept, servers }: Backends<OpenStackServer>,
): Part {
  const suspectPorts = kept.flatMap(({ suspects }) => suspects).flatMap((server) => server.ports);
  const memberPorts = filteredPorts(members).map(({ port }) => port);
  const keptIDs = new Set([...memberPorts, ...suspectPorts].map(({ id }) => id));
  const addresses = new Set(members.map(({ address }) => address));
  const isStale = (port: WirePort) =>
    !keptIDs.has(port.id) && !port.fixed_ips.some(({ ip_address }) => addresses.has(ip_address));
  const stale = ports.filter((port) => hasGroup(port, group) && isStale(port));
  const serverOf = ({ device_id }: WirePort) => servers.find(({ instance }) => instance.id === device_id);
  return { steps: stale.map((port) => portStep(port, group, false, serverOf(port)?.instance.name)) };
}
