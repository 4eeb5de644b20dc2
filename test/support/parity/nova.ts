import { randomUUID } from "node:crypto";
import { type Probe, UNKNOWN_ID } from "./probe.ts";

const at = (version: string) => ({ "openstack-api-version": `compute ${version}` });

export async function probeNova(probe: Probe) {
  const { nova, neutron, ids, target, wait } = probe;
  const name = `Node_1.${randomUUID().slice(0, 8)}`;
  // The addresses of a server are keyed by its network's name.
  await neutron("rename network", 200, `PUT /networks/${ids.network}`, { network: { name: "parity" } });
  const { server } = await nova("create server", 202, "POST /servers", {
    server: { name, imageRef: target.imageID, flavorRef: "1", networks: [{ uuid: ids.network }] },
  });
  const path = `/servers/${server.id}`;
  const reach = (status, isSettled = (_server) => true) =>
    wait(`${name} to be ${status}`, async () => {
      const { server: now } = await nova.read(path);
      return now.status === status && now["OS-EXT-STS:task_state"] === null && isSettled(now) && now;
    });
  try {
    await reach("ACTIVE");
    await probeReads(probe, server.id);
    await probeLists(probe, name);
    await probeMetadata(probe, server.id, name);
    await probeActions(probe, path, reach);
  } finally {
    await nova("delete server", 204, `DELETE ${path}`);
    await wait(`${name} to go`, async () => (await nova.ask(`GET ${path}`)).status === 404);
  }
  await neutron("ports of a deleted server", '200 "ports":[]', `GET /ports?device_id=${server.id}`);
}

async function probeReads({ nova, neutron, ids, asStranger, fact }: Probe, id: string) {
  const get = `GET /servers/${id}`;
  const { server } = await nova("server", 200, get);
  for (const version of ["2.46", "2.47", "2.69", "2.93"])
    await nova(`server at ${version}`, 200, get, undefined, at(version));
  await nova("older header", "200 original_name", get, undefined, { "x-openstack-nova-api-version": "2.60" });
  await nova("header without the service", 200, get, undefined, { "openstack-api-version": "2.60" });
  await nova("microversion too high", "406 computeFault", get, undefined, at("2.999"));
  await nova("malformed microversion", 400, get, undefined, at("two"));
  await nova(
    "unknown server",
    `404 Instance ${UNKNOWN_ID} could not be found.`,
    `GET /servers/${UNKNOWN_ID}`,
  );
  await nova("server by name", 404, `GET /servers/${server.name}`);
  await nova("another project's server", "404 itemNotFound", get, undefined, asStranger);
  await nova("project in the path", 200, `GET /${ids.project}/servers/${id}`);
  await nova("another project in the path", 400, `GET /${ids.project}/servers`, undefined, asStranger);
  await nova("interfaces", 200, `${get}/os-interface`);
  await nova("flavors", "200 m1.small", "GET /flavors");
  await nova("flavor", 200, "GET /flavors/1");
  await nova("unknown flavor", 404, "GET /flavors/none");
  const { ports } = await neutron("ports of a server", 200, `GET /ports?device_id=${id}`);
  fact("owner of a server's port", ports[0].device_owner, `compute:${server["OS-EXT-AZ:availability_zone"]}`);
}

async function probeLists({ nova }: Probe, name: string) {
  const list = `GET /servers?name=${name}`;
  await nova("servers in detail", 200, `GET /servers/detail?name=${name}`, undefined, at("2.69"));
  await nova("name is a pattern", `200 ${name}`, `GET /servers?name=ODE.1.${name.slice(-8)}$`);
  await nova("invalid pattern", 400, "GET /servers?name=(");
  await nova("empty pattern", 400, "GET /servers?name=");
  await nova("unknown filter", `200 ${name}`, `${list}&colour=red`);
  await nova("unknown filter at 2.75", 400, `${list}&colour=red`, undefined, at("2.75"));
  await nova("zone filter", `200 ${name}`, `${list}&availability_zone=none`);
  await nova("zone filter at 2.83", "200 []", `${list}&availability_zone=none`, undefined, at("2.83"));
  await nova("tag filter", `200 ${name}`, `${list}&tags=none`);
  await nova("tag filter at 2.26", "200 []", `${list}&tags=none`, undefined, at("2.26"));
  await nova("all tenants", 403, `${list}&all_tenants=1`);
  await nova("deleted servers", 403, `${list}&status=DELETED`);
  await nova("no servers wanted", "200 []", `${list}&limit=0`);
  await nova("unknown server marker", 400, `${list}&marker=${UNKNOWN_ID}`);
  const page = await nova("full last page of servers", `200 name=${name}`, `${list}&limit=1`);
  await nova(
    "page after the last server",
    "200 []",
    `GET /servers${new URL(page.servers_links[0].href).search}`,
  );
}

async function probeMetadata({ target, client, fact }: Probe, id: string, name: string) {
  const { url, headers = {} } = await target.metadata(id);
  const metadata = client(url, { ...headers, accept: "*/*" });
  const document = await metadata("meta_data.json", `200 ${name}`, "GET /openstack/latest/meta_data.json");
  fact("hostname", document.hostname.replace(name.slice(-8), "x"), "node-1-x.novalocal");
  await metadata("network_data.json", 200, "GET /openstack/latest/network_data.json");
  const { headers: sent } = await metadata.ask("GET /openstack/latest/network_data.json");
  fact("type of network_data.json", sent.get("content-type").split(";")[0], "text/plain");
  await metadata("instance type", "200 m1.small", "GET /latest/meta-data/instance-type");
  await metadata("unknown metadata version", 404, "GET /openstack/1999-01-01/meta_data.json");
}

async function probeActions({ nova, fact }: Probe, path: string, reach) {
  const act = (label, expected, action) => nova(label, expected, `POST ${path}/action`, { [action]: null });
  await act("start a running server", "409 conflictingRequest", "os-start");
  await act("stop", 202, "os-stop");
  await reach("SHUTOFF");
  await nova("stopped server", '200 "stopped"', `GET ${path}`);
  await act("stop a stopped server", 409, "os-stop");
  await act("shelve", 202, "shelve");
  // Nova saves the status first, and takes the server off its host afterwards.
  const shelved = await reach("SHELVED_OFFLOADED", ({ hostId }) => hostId === "");
  fact(
    "shelved server",
    [shelved["OS-EXT-AZ:availability_zone"], Object.keys(shelved.addresses)],
    ["", ["parity"]],
  );
}
