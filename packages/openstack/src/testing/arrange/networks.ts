import type { Cloud, Scope } from "../cloud.ts";
import { hexID } from "../keystone/identities.ts";
import { addInterface } from "../neutron/interfaces.ts";
import { createNetwork, networks } from "../neutron/networks.ts";
import type { FakeNetwork, FakeRouter } from "../neutron/records.ts";
import { routers } from "../neutron/routers.ts";
import { defaultGroup } from "../neutron/security-groups.ts";
import { createSubnet } from "../neutron/subnets.ts";
import { DEFAULT_FLAVOR, flavorNamed } from "../nova/servers.ts";
import type { AddedNetwork, NetworkSpec, SubnetSpec } from "../specs.ts";
import { scopeNamed } from "./lookup.ts";

function addSubnet(scope: Scope, network: FakeNetwork, spec: string | SubnetSpec) {
  const {
    cidr,
    name = `${network.name}-subnet`,
    tags = [],
  } = typeof spec === "string" ? { cidr: spec } : spec;
  const subnet = createSubnet(scope, {
    name,
    cidr,
    network_id: network.id,
    ip_version: cidr.includes(":") ? 6 : 4,
  });
  return Object.assign(subnet, { tags: [...tags] });
}

export function addNetwork(cloud: Cloud, spec: NetworkSpec, router?: FakeRouter): AddedNetwork {
  const { id, name, external = false, shared = false } = spec;
  const scope = external && !spec.project ? { cloud, projectID: hexID() } : scopeNamed(cloud, spec.project);
  const network = createNetwork(scope, { name, shared, "router:external": external, ...(id && { id }) });
  if (external) network.is_default = false;
  try {
    const subnets = (spec.subnets ?? []).map((entry) => addSubnet(scope, network, entry));
    if (spec.routed && router) for (const subnet of subnets) addInterface(scope, router, subnet);
  } catch (error) {
    networks.remove(scope, network);
    throw error;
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
