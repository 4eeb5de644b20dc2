import { type Cloud, type Scope, where } from "../../cloud.ts";
import { createPort, removePort } from "../../neutron/ports.ts";
import type { FakeLoadBalancer, FakeMember, FakePool } from "../records.ts";
import { resolve } from "../resource.ts";

const OWNER = "ovn-lb-hm:distributed";

export const subnetInOVN = ({ northbound }: Cloud, balancer: FakeLoadBalancer, member: FakeMember) =>
  northbound.subnets.get(member) ?? member.subnet_id ?? balancer.vip_subnet_id;

export function isMonitored({ state, northbound }: Cloud, pool: FakePool): boolean {
  const monitor = state.healthMonitors.get(pool.healthmonitor_id ?? "");
  return monitor !== undefined && northbound.has(monitor);
}

/** OVN can only check a member that is a port of Neutron's. */
export const isCheckable = (cloud: Cloud, balancer: FakeLoadBalancer, member: FakeMember) =>
  cloud.state.ports.isTaken(subnetInOVN(cloud, balancer, member), member.address);

function monitoredSubnets(cloud: Cloud): Set<string> {
  const { state, northbound } = cloud;
  const subnetIDs = where(state.loadBalancers, ({ provider }) => provider === "ovn").flatMap((balancer) =>
    resolve(state.pools, balancer.pools)
      .filter((pool) => isMonitored(cloud, pool))
      .flatMap((pool) => resolve(state.members, pool.members))
      .filter((member) => northbound.has(member) && isCheckable(cloud, balancer, member))
      .map((member) => subnetInOVN(cloud, balancer, member)),
  );
  return new Set(subnetIDs);
}

/** Health checks come from one port in each subnet, which all balancers share and which goes with the last check. */
export function updateMonitorPorts(scope: Scope): void {
  const { cloud } = scope;
  const lacking = monitoredSubnets(cloud);
  for (const port of where(cloud.state.ports, ({ device_owner }) => device_owner === OWNER))
    if (!lacking.delete(port.fixed_ips[0]?.subnet_id ?? "")) removePort(cloud, port.id);
  for (const subnet_id of lacking) {
    const network = cloud.state.networks.get(cloud.state.subnets.get(subnet_id)?.network_id ?? "");
    const name = `ovn-lb-hm-${subnet_id}`;
    const fields = { name, device_id: name, device_owner: OWNER, port_security_enabled: false };
    if (network) createPort(scope, network, [{ subnet_id }], fields);
  }
}
