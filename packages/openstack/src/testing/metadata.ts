import { randomBytes } from "node:crypto";
import {
  createRouter,
  type FakeReply,
  type FakeRequest,
  type FakeServer,
  startFakeServer,
} from "@mooring/core/testing";
import { type Cloud, ok, WRONG_PATH, where } from "./cloud.ts";
import type { FakePort } from "./neutron/records.ts";
import { findKeyPair } from "./nova/key-pairs.ts";
import type { FakeNovaServer } from "./nova/records.ts";
import { portsOf } from "./nova/servers.ts";

const VERSIONS = [
  "2012-08-10",
  "2013-04-04",
  "2013-10-17",
  "2015-10-15",
  "2016-06-30",
  "2016-10-06",
  "2017-02-22",
  "2018-08-27",
  "2020-10-14",
  "latest",
];

type MetadataCall = FakeRequest & { readonly cloud: Cloud; readonly server: FakeNovaServer };

const hostnameOf = ({ hostname }: FakeNovaServer) => `${hostname}.novalocal`;
const linkID = (port: FakePort) => `tap${port.id.slice(0, 11)}`;

function keysOf({ cloud, server: { projectID, key_name } }: MetadataCall) {
  const pair = key_name === null ? undefined : findKeyPair({ cloud, projectID }, key_name);
  if (!pair) return undefined;
  const { name, public_key: data } = pair;
  return { public_keys: { [name]: data }, keys: [{ name, type: "ssh", data }] };
}

const metaData = (call: MetadataCall, { server } = call) => ({
  uuid: server.id,
  ...keysOf(call),
  ...(Object.keys(server.metadata).length > 0 && { meta: server.metadata }),
  hostname: hostnameOf(server),
  name: server.name,
  launch_index: 0,
  availability_zone: server.zone,
  random_seed: randomBytes(512).toString("base64"),
  project_id: server.projectID,
  devices: [],
  dedicated_cpus: [],
});

function networkData({ cloud, server }: MetadataCall) {
  const ports = portsOf(cloud, server);
  const links = ports.map((port) => ({
    id: linkID(port),
    vif_id: port.id,
    type: "ovs",
    mtu: cloud.state.networks.get(port.network_id)?.mtu ?? null,
    ethernet_mac_address: port.mac_address,
  }));
  const networks = ports
    .flatMap((port) =>
      port.fixed_ips.map(({ ip_address }) => ({
        type: ip_address.includes(":") ? "ipv6_dhcp" : "ipv4_dhcp",
        link: linkID(port),
        network_id: port.network_id,
      })),
    )
    .map((network, index) => ({ id: `network${index}`, ...network }));
  return { links, networks, services: [] };
}

const document =
  (read: (call: MetadataCall) => unknown) =>
  (call: MetadataCall, version: string): FakeReply =>
    VERSIONS.includes(version) ? ok(read(call)) : WRONG_PATH;

const route = createRouter<MetadataCall>({
  "GET /openstack": () => ok(VERSIONS.join("\n")),
  "GET /openstack/:version": document(() => "meta_data.json\nnetwork_data.json"),
  "GET /openstack/:version/meta_data.json": document(metaData),
  "GET /openstack/:version/user_data": ({ server }) =>
    server.user_data ? ok(Buffer.from(server.user_data, "base64").toString()) : WRONG_PATH,
  // Nova serves this one as plain text.
  "GET /openstack/:version/network_data.json": document((call) => JSON.stringify(networkData(call))),
  "GET /:version/meta-data/instance-type": ({ server }) => ok(server.flavor.name),
  "GET /:version/meta-data/hostname": ({ server }) => ok(hostnameOf(server)),
  "GET /:version/meta-data/placement/availability-zone": ({ server }) => ok(server.zone),
  "GET /:version/meta-data/local-ipv4": ({ cloud, server }) =>
    ok(portsOf(cloud, server)[0]?.fixed_ips[0]?.ip_address ?? ""),
  "GET /:version/meta-data/public-ipv4"({ cloud, server }) {
    const portIDs = new Set<string | null>(portsOf(cloud, server).map(({ id }) => id));
    return ok(where(cloud.state.floatingIPs, (ip) => portIDs.has(ip.port_id))[0]?.floating_ip_address ?? "");
  },
});

/** The real service knows a server by where its request comes from, so each server gets a port of its own. */
export function startMetadataService(cloud: Cloud, serverID: string): Promise<FakeServer> {
  return startFakeServer(
    {
      clock: cloud.clock,
      errorBody: () => "",
      handle(request) {
        cloud.pending.settle();
        const server = cloud.servers.get(serverID);
        return server ? route({ ...request, cloud, server }) : WRONG_PATH;
      },
    },
    { maxLogBytes: 0 },
  );
}
