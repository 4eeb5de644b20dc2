import { type Cloud, hexID } from "../cloud.ts";
import { addInterface } from "../neutron/interfaces.ts";
import { createNetwork } from "../neutron/networks.ts";
import type { FakeRouter } from "../neutron/records.ts";
import { routers } from "../neutron/routers.ts";
import { defaultGroup } from "../neutron/security-groups.ts";
import { createSubnet } from "../neutron/subnets.ts";
import { DEFAULT_FLAVOR, flavorNamed } from "../nova/servers.ts";
import type { AddedNetwork, NetworkSpec } from "../specs.ts";
import { scopeNamed } from "./lookup.ts";

export function addNetwork(cloud: Cloud, spec: NetworkSpec, router?: FakeRouter): AddedNetwork {
  const { id, name, external = false, shared = false } = spec;
  const scope = external && !spec.project ? { cloud, projectID: hexID() } : scopeNamed(cloud, spec.project);
  const network = createNetwork(scope, { name, shared, "router:external": external, ...(id && { id }) });
  for (const entry of spec.subnets ?? []) {
    const { tags = [], ...fields } = typeof entry === "string" ? { cidr: entry } : entry;
    const ip_version = fields.cidr.includes(":") ? 6 : 4;
    const subnet = createSubnet(scope, {
      name: `${name}-subnet`,
      ...fields,
      network_id: network.id,
      ip_version,
    });
    subnet.tags = [...tags];
    if (spec.routed && router) addInterface(scope, router, subnet);
  }
  return { id: network.id, name, subnetIDs: [...network.subnets] };
}

/** What every fake starts with. Both ranges have room for thousands of addresses. */
export function seed(cloud: Cloud) {
  const scope = scopeNamed(cloud);
  for (const { name } of cloud.identities.users) defaultGroup(scopeNamed(cloud, name));
  flavorNamed(cloud, DEFAULT_FLAVOR);
  const external = addNetwork(cloud, {
    name: "public",
    external: true,
    subnets: ["203.0.113.0/24", "198.18.0.0/16"],
  });
  const router = routers.create(scope, {
    name: "router",
    external_gateway_info: { network_id: external.id },
  });
  const network = addNetwork(cloud, { name: "private", subnets: ["10.0.0.0/16"], routed: true }, router);
  return {
    user: cloud.identities.demo.id,
    project: scope.projectID,
    network: network.id,
    subnet: network.subnetIDs[0] ?? "",
    router: router.id,
    externalNetwork: external.id,
    externalSubnet: external.subnetIDs[0] ?? "",
  };
}
