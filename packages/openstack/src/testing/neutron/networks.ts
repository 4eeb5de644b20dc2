import { z } from "zod";
import { type Scope, store, where } from "../cloud.ts";
import { textField } from "../fields.ts";
import { neutronError, parse } from "./errors.ts";
import { NETWORK, newRecord } from "./kinds.ts";
import type { FakeNetwork } from "./records.ts";
import type { Resource } from "./resource.ts";

const networkFields = z
  .strictObject({
    name: textField,
    description: textField,
    admin_state_up: z.boolean(),
    port_security_enabled: z.boolean(),
  })
  .partial();

export function createNetwork(scope: Scope, fields: Partial<FakeNetwork>): FakeNetwork {
  return store(scope.cloud.state.networks, {
    ...newRecord(scope),
    name: "",
    admin_state_up: true,
    mtu: 1450,
    status: "ACTIVE",
    subnets: [],
    shared: false,
    port_security_enabled: true,
    "router:external": false,
    availability_zone_hints: [],
    availability_zones: [],
    ipv4_address_scope: null,
    ipv6_address_scope: null,
    ...fields,
  });
}

export const networks: Resource<FakeNetwork> = {
  kind: NETWORK,
  filters: ["name", "status", "shared", "admin_state_up", "mtu", "router:external"],
  create: (scope, fields) => createNetwork(scope, parse(networkFields, fields)),
  changes: (_scope, _network, fields) => parse(networkFields, fields),
  remove({ cloud: { state } }, { id, subnets }) {
    if (where(state.ports, (port) => port.network_id === id).length > 0) {
      const message = `Unable to complete operation on network ${id}. There are one or more ports still in use on the network.`;
      throw neutronError(409, "NetworkInUse", message);
    }
    for (const subnetID of subnets) state.subnets.delete(subnetID);
    state.networks.delete(id);
  },
};
