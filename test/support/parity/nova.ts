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
    await probeServerMetadata(probe, path);
    await probeReboots(probe, path, reach);
    await probeActions(probe, path, reach);
  } finally {
    await nova("delete server", 204, `DELETE ${path}`);
    await wait(`${name} to go`, async () => (await nova.ask(`GET ${path}`)).status === 404);
  }
  await neutron("ports of a deleted server", '200 "ports":[]', `GET /ports?device_id=${server.id}`);
  await probeCreation(probe);
}

const PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g";

async function probeCreation({ nova, neutron, client, ids, target, wait, fact }: Probe) {
  await nova("zones", "200 az-b", "GET /os-availability-zone");
  await nova("flavors in detail", "200 m1.small", "GET /flavors/detail");
  await nova("create key pair", 200, "POST /os-keypairs", {
    keypair: { name: "key", public_key: PUBLIC_KEY },
  });
  const { keypairs } = await nova("key pairs", 200, "GET /os-keypairs");
  fact("fingerprint", keypairs[0].keypair.fingerprint, "05:6d:11:6f:aa:82:7f:17:e4:a2:92:09:ca:cf:9d:42");
  const { server_group: group } = await nova("create server group", 200, "POST /os-server-groups", {
    server_group: { name: "apart", policies: ["anti-affinity"] },
  });
  await nova("server groups", "200 apart", "GET /os-server-groups");
  await nova("server groups after the last", "200 []", "GET /os-server-groups?offset=1");
  const { security_group } = await neutron
    .ask("POST /security-groups", { security_group: { name: "nodes" } })
    .then(({ body }) => body);

  const plain = { name: "made", imageRef: target.imageID, flavorRef: "1", networks: [{ uuid: ids.network }] };
  const create = (label, expected, fields, hints = {}, version = "2.69") =>
    nova(
      label,
      expected,
      "POST /servers",
      { server: { ...plain, ...fields }, "os:scheduler_hints": hints },
      at(version),
    );
  await create("unknown field", 400, { colour: "red" });
  await create("tags before 2.52", 400, { tags: ["a"] }, {}, "2.51");
  await create("no networks", 400, { networks: undefined });
  await create("name with a space at its end", 400, { name: "made " });
  await create("unknown image", 400, { imageRef: UNKNOWN_ID });
  await create("no image", 400, { imageRef: "" });
  await create("unknown zone", "400 availability zone is not available", { availability_zone: "none" });
  await create("unknown key pair", "400 Invalid key_name", { key_name: "none" });
  await create("unknown security group", 400, { security_groups: [{ name: "none" }] });
  await create("unknown server group", 400, {}, { group: UNKNOWN_ID });
  await create("slash in a metadata key", 400, { metadata: { "a/b": "c" } });
  await create("long metadata value", 400, { metadata: { a: "b".repeat(256) } });
  await create("too much user data is quoted", "400 AAAAAAAA", { user_data: "A".repeat(65_536) });

  const userData = "x".repeat(49_149);
  const fields = {
    availability_zone: "az-b",
    key_name: "key",
    user_data: btoa(userData),
    config_drive: true,
    tags: ["a"],
    metadata: { a: "b" },
    security_groups: [{ name: security_group.id }],
  };
  const { server } = await create("create with every field", 202, fields, { group: group.id });
  const path = `/servers/${server.id}`;
  try {
    await wait("the server to be built", async () => (await nova.read(path)).server.status === "ACTIVE");
    const { server: made } = await nova("server with every field", 200, `GET ${path}`, undefined, at("2.71"));
    fact(
      "fields of a new server",
      [
        made["OS-EXT-AZ:availability_zone"],
        made.key_name,
        made.config_drive,
        made.tags,
        made.metadata,
        made.security_groups,
        made.server_groups,
      ],
      ["az-b", "key", "True", ["a"], { a: "b" }, [{ name: "nodes" }], [group.id]],
    );
    await nova("filter by a tag", "200 made", "GET /servers?tags=a", undefined, at("2.26"));
    const { url, headers = {} } = await target.metadata(server.id);
    const metadata = client(url, { ...headers, accept: "*/*" });
    fact("user data", (await metadata.read("/openstack/latest/user_data")) === userData, true);
    await metadata("meta_data.json with a key", `200 ${PUBLIC_KEY}`, "GET /openstack/latest/meta_data.json");
  } finally {
    await nova.ask(`DELETE ${path}`);
    await wait("the server to go", async () => (await nova.ask(`GET ${path}`)).status === 404);
    await nova("delete key pair", 202, "DELETE /os-keypairs/key");
    await nova("delete server group", 204, `DELETE /os-server-groups/${group.id}`);
    await neutron.ask(`DELETE /security-groups/${security_group.id}`);
  }
}

async function probeServerMetadata({ nova }: Probe, path: string) {
  await nova("set metadata", 200, `POST ${path}/metadata`, { metadata: { "a b.c:d": "1" } });
  await nova("add metadata", "200 a b.c:d", `POST ${path}/metadata`, { metadata: { e: "" } });
  await nova("remove metadata", 204, `DELETE ${path}/metadata/a%20b.c%3Ad`);
  await nova("remove missing metadata", "404 itemNotFound", `DELETE ${path}/metadata/none`);
  await nova("replace metadata", '200 "metadata":{}', `PUT ${path}/metadata`, { metadata: {} });
}

async function probeReboots({ nova }: Probe, path: string, reach) {
  await nova("unknown kind of reboot", 400, `POST ${path}/action`, { reboot: { type: "GENTLE" } });
  for (const type of ["SOFT", "HARD"]) {
    await nova(`${type} reboot`, 202, `POST ${path}/action`, { reboot: { type } });
    await reach("ACTIVE");
  }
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
  await nova("reboot a stopped server", "409 vm_state stopped", `POST ${path}/action`, {
    reboot: { type: "SOFT" },
  });
  await act("shelve", 202, "shelve");
  // Nova saves the status first, and takes the server off its host afterwards.
  const shelved = await reach("SHELVED_OFFLOADED", ({ hostId }) => hostId === "");
  fact(
    "shelved server",
    [shelved["OS-EXT-AZ:availability_zone"], Object.keys(shelved.addresses)],
    ["", ["parity"]],
  );
  await nova("metadata of a shelved server", "409 vm_state shelved_offloaded", `POST ${path}/metadata`, {
    metadata: { a: "b" },
  });
}
