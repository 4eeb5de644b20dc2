import { isCloudError, type UnmarkedResource } from "@mooring/core";
import { canonicalIP } from "@mooring/core/driver";
import type { Signal } from "../api/keystone.ts";
import { hasGroup, type WireFloatingIP, type WirePort } from "../api/neutron.ts";
import type { WireBalancer } from "../api/octavia.ts";
import {
  GO_FLOATING_IP_TEXT,
  GO_PREFIX,
  isServiceName,
  readMarks,
  serviceKeyIn,
} from "../load-balancer/marks.ts";
import type { Apis } from "../load-balancer/observe/cloud.ts";
import { DELETE_COMMANDS } from "../load-balancer/observe/marked.ts";
import { addressesOf } from "../load-balancer/ownership/candidate.ts";

const COMMANDS = { ...DELETE_COMMANDS, port: ["port", "delete"] };
/** How amphora and OVN name the ports that hold a balancer's addresses. */
const VIP_PORT = /^(?:octavia-lb|ovn-lb-vip(?:-additional-\d+)?)-([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/;
/** OVN probes from one such port in each subnet. */
const MONITOR_PORT = /^ovn-lb-hm-/;

function unmarked(
  resource: keyof typeof COMMANDS,
  id: string,
  name: string,
  more: Partial<UnmarkedResource>,
): UnmarkedResource {
  const deleteCommand = ["openstack", ...COMMANDS[resource], id];
  return { resource, id, name, madeBy: "go", serviceUIDs: [], serverIDs: [], deleteCommand, ...more };
}

const serversOf = (ports: readonly WirePort[]) => [
  ...new Set(ports.flatMap(({ device_id }) => device_id || [])),
];

/** What Go made under this cluster name, and the ports of balancers that are gone. */
export async function listUnmarked(
  apis: Apis,
  clusterName: string,
  signal: Signal,
): Promise<UnmarkedResource[]> {
  const { octavia, neutron } = apis;
  const query = { project_id: neutron.projectID };
  // Before the balancers, or the port of one that is made in between would seem to have none.
  const ports = await neutron.namedPorts.list(query, signal);
  const [listed, floatingIPs, groups] = await Promise.all([
    octavia.balancers.list(query, signal),
    neutron.floatingIPs.list(query, signal),
    neutron.groups.list(query, signal),
  ]);
  const balancers = listed.filter(({ provisioning_status }) => provisioning_status !== "DELETED");
  const onPort = (id: string | null | undefined) =>
    floatingIPs.filter(({ port_id }) => port_id && port_id === id);
  // Our own mark would follow the cluster's name.
  const isOfGo = (description: string | null | undefined) => description?.endsWith(` cluster ${clusterName}`);

  async function ofBalancer(balancer: WireBalancer) {
    const name = balancer.name ?? "";
    const prefix = `${GO_PREFIX}${clusterName}_`;
    const serviceKeys = [...new Set([name, ...(balancer.tags ?? [])])]
      .flatMap((text) => (text.startsWith(prefix) ? text.slice(prefix.length) : []))
      .flatMap((rest) => (/^[^_]+_[^_]+$/.test(rest) ? rest.replace("_", "/") : []));
    const isLegacy = isServiceName(name) && !name.startsWith(GO_PREFIX);
    const isGoing = balancer.provisioning_status === "PENDING_DELETE";
    if (isGoing || readMarks(balancer).length > 0 || (serviceKeys.length === 0 && !isLegacy)) return [];
    const pool = (await octavia.pools.of(balancer.id, signal)).find(({ members }) => members?.length);
    const members = pool ? await octavia.listMembers(pool.id, signal) : [];
    const places = new Set(
      members.map(
        ({ address, subnet_id }) => `${subnet_id ?? balancer.vip_subnet_id} ${canonicalIP(address)}`,
      ),
    );
    const isMember = ({ fixed_ips }: WirePort) =>
      fixed_ips.some(({ subnet_id, ip_address }) => places.has(`${subnet_id} ${canonicalIP(ip_address)}`));
    return unmarked("load-balancer", balancer.id, name, {
      serviceKeys,
      serviceUIDs: isLegacy ? [name.slice(1).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")] : [],
      addresses: addressesOf({ balancer, floatingIPs: onPort(balancer.vip_port_id) }),
      serverIDs: serversOf(ports.filter(isMember)),
    });
  }

  async function ofPort({ id, name }: (typeof ports)[number]) {
    const balancerID = VIP_PORT.exec(name ?? "")?.[1];
    const isLeft = balancerID
      ? !balancers.some((each) => each.id === balancerID || each.vip_port_id === id) &&
        (await isGone(apis, balancerID, signal))
      : MONITOR_PORT.test(name ?? "") && balancers.length === 0;
    const addresses = onPort(id).map(({ floating_ip_address }) => floating_ip_address);
    return isLeft ? unmarked("port", id, name ?? "", { madeBy: "cloud", addresses }) : [];
  }

  const isSpare = ({ port_id, description }: WireFloatingIP) =>
    !port_id && description?.startsWith(GO_FLOATING_IP_TEXT) && isOfGo(description);
  return [
    ...(await Promise.all([...balancers.map(ofBalancer), ...ports.map(ofPort)])).flat(),
    ...floatingIPs.filter(isSpare).map(({ id, floating_ip_address: address, description }) =>
      unmarked("floating-ip", id, address, {
        addresses: [address],
        serviceKeys: [serviceKeyIn(description) ?? []].flat(),
      }),
    ),
    ...groups.flatMap((group) => {
      const uid = /^lb-sg-([\da-f-]{36})-/.exec(group.name)?.[1];
      if (!uid || !isOfGo(group.description)) return [];
      const serverIDs = serversOf(ports.filter((port) => hasGroup(port, group)));
      return unmarked("security-group", group.id, group.name, { serviceUIDs: [uid], serverIDs });
    }),
  ];
}

/** Octavia answers 403 for the balancer of another project. */
async function isGone({ octavia }: Apis, id: string, signal: Signal): Promise<boolean> {
  try {
    return ((await octavia.balancers.get(id, signal))?.provisioning_status ?? "DELETED") === "DELETED";
  } catch (error) {
    if (isCloudError(error, "forbidden")) return false;
    throw error;
  }
}
