import { cidrContains } from "@mooring/core/driver";
import type { Endpoints } from "@mooring/core/testing";
import { z } from "zod";
import { type Call, type Cloud, type Scope, where } from "../cloud.ts";
import { ok } from "../service.ts";
import { neutronError, parse } from "./errors.ts";
import { find, NETWORK, ROUTER, revise, SUBNET } from "./kinds.ts";
import { createPort } from "./ports.ts";
import type { FakePort, FakeRouter, FakeSubnet } from "./records.ts";
import { findForWrite } from "./resource.ts";

export const INTERFACE_OWNER = "network:router_interface";

/** What the ports that Neutron makes for itself have in common. */
export const servicePort = (device_owner: string, device_id: string) => ({
  device_owner,
  device_id,
  status: "ACTIVE",
  port_security_enabled: false,
});

export const interfacesOf = ({ state }: Cloud, router: FakeRouter) =>
  where(state.ports, (port) => port.device_id === router.id && port.device_owner === INTERFACE_OWNER);

export const isOn = (port: FakePort, subnetID: string) =>
  port.fixed_ips.some((ip) => ip.subnet_id === subnetID);

export function addInterface(scope: Scope, router: FakeRouter, subnet: FakeSubnet): FakePort {
  const refuse = (reason: string) => neutronError(400, "BadRequest", `Bad router request: ${reason}.`);
  if (!subnet.gateway_ip) throw refuse("Subnet for router interface must have a gateway IP");
  if (interfacesOf(scope.cloud, router).some((port) => isOn(port, subnet.id)))
    throw refuse(`Router already has a port on subnet ${subnet.id}`);
  const wish = { subnet_id: subnet.id, ip_address: subnet.gateway_ip };
  const network = find(scope, NETWORK, subnet.network_id);
  const port = createPort(scope, network, [wish], servicePort(INTERFACE_OWNER, router.id));
  revise(scope.cloud, router);
  return port;
}

function removeInterface({ cloud }: Scope, router: FakeRouter, subnet: FakeSubnet): FakePort {
  const port = interfacesOf(cloud, router).find((candidate) => isOn(candidate, subnet.id));
  if (!port) {
    const message = `Router ${router.id} has no interface on subnet ${subnet.id}`;
    throw neutronError(404, "RouterInterfaceNotFoundForSubnet", message);
  }
  const inUse = (type: string, users: string) =>
    neutronError(
      409,
      `RouterInterfaceInUseBy${type}`,
      `Router interface for subnet ${subnet.id} on router ${router.id} cannot be deleted, as it is required by one or more ${users}.`,
    );
  const floatingIPs = where(cloud.state.floatingIPs, ({ router_id }) => router_id === router.id);
  if (floatingIPs.some((ip) => cidrContains(subnet.cidr, ip.fixed_ip_address ?? "")))
    throw inUse("FloatingIP", "floating IPs");
  if (router.routes.some(({ nexthop }) => cidrContains(subnet.cidr, nexthop))) throw inUse("Route", "routes");
  cloud.state.ports.delete(port.id);
  revise(cloud, router);
  return port;
}

const interfaceBody = z.object({ subnet_id: z.string() });

const changing = (change: typeof addInterface) => (call: Call, id: string) => {
  const router = findForWrite(call, ROUTER, id);
  const { subnet_id } = parse(interfaceBody, call.body);
  const { id: port_id, network_id, tenant_id } = change(call, router, find(call, SUBNET, subnet_id));
  return ok({ id, tenant_id, port_id, network_id, subnet_id, subnet_ids: [subnet_id] });
};

export const interfaceEndpoints: Endpoints<Call> = {
  "PUT /routers/:id/add_router_interface": changing(addInterface),
  "PUT /routers/:id/remove_router_interface": changing(removeInterface),
};
