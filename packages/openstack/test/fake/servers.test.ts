import { expect, test } from "vitest";
import { atVersion, setUp } from "./setup.ts";

const namesIn = ({ body }) => body.servers.map((server) => server.name);

test("a server's ports show in Nova and in Neutron", async () => {
  const { fake, nova, neutron } = await setUp();
  fake.addNetwork({ name: "dual", subnets: ["10.1.0.0/24", "fd00:1::/64"] });
  const { id, address, portIDs } = fake.addServer({
    ports: [
      {
        addresses: ["10.0.0.77"],
        floatingIP: "192.0.2.9",
        subports: [{ network: "dual", addresses: ["10.1.0.9"] }],
      },
      { network: "dual", floatingIP: true, status: "DOWN", portSecurity: false },
    ],
  });
  const { addresses } = (await nova(`GET /servers/${id}`)).body.server;
  expect(address).toBe("10.0.0.77");
  expect(addresses.private.map(({ addr }) => addr)).toEqual(["10.0.0.77", "192.0.2.9"]);
  expect(addresses.dual.map(({ addr }) => addr)).toEqual([
    "10.1.0.2",
    "fd00:1::1",
    expect.stringMatching(/^203\.0\.113\./),
  ]);
  const [parent, second] = (await neutron(`GET /ports?device_id=${id}`)).body.ports;
  expect(second).toMatchObject({
    id: portIDs[1],
    status: "DOWN",
    port_security_enabled: false,
    security_groups: [],
  });
  expect(fake.state.ports.get(parent.trunk_details.sub_ports[0].port_id).fixed_ips[0].ip_address).toBe(
    "10.1.0.9",
  );
});

test("a server can be changed, stopped and removed", async () => {
  const { fake, nova } = await setUp();
  const { id } = fake.addServer({ name: "a", ports: [{ floatingIP: true }] });
  fake.updateServer(id, {
    name: "b",
    zone: undefined,
    flavor: "large",
    ports: [{ addresses: ["10.0.9.9"] }],
  });
  fake.setState(id, "stopped");
  expect((await nova(`GET /servers/${id}`, undefined, atVersion("2.47"))).body.server).toMatchObject({
    name: "b",
    status: "SHUTOFF",
    flavor: { original_name: "large" },
    addresses: { private: [{ addr: "10.0.9.9" }] },
    "OS-EXT-AZ:availability_zone": "az-a",
  });
  fake.removeServer(id);
  expect((await nova(`GET /servers/${id}`)).status).toBe(404);
  expect([...fake.state.floatingIPs.values()]).toMatchObject([{ port_id: null }]);
  expect(fake.addServer({ ports: [{ addresses: ["10.0.9.9"] }] }).address).toBe("10.0.9.9");
});

test("lists leave out other projects and soft-deleted servers", async () => {
  const { fake, nova } = await setUp();
  fake.addServer({ name: "ours" });
  fake.addServer({ name: "theirs", project: "other" });
  const { id } = fake.addServer({ name: "binned", state: "SOFT_DELETED" });
  expect(namesIn(await nova("GET /servers"))).toEqual(["ours"]);
  expect((await nova(`GET /servers/${id}`)).body.server.status).toBe("SOFT_DELETED");
});

test("a server whose cell is down is hidden before 2.69, and an outline from then on", async () => {
  const { fake, nova } = await setUp();
  const { id } = fake.addServer({ name: "far" });
  const at69 = (request) => nova(request, undefined, atVersion("2.69"));
  fake.setCellDown(id);
  expect(namesIn(await nova("GET /servers/detail"))).toEqual([]);
  expect((await nova(`GET /servers/${id}`)).status).toBe(500);
  expect(namesIn(await at69("GET /servers/detail"))).toEqual([undefined]);
  expect(namesIn(await at69("GET /servers/detail?limit=5"))).toEqual([]);
  expect((await at69(`GET /servers/${id}`)).body.server.status).toBe("UNKNOWN");
  fake.setCellDown(id, false);
  expect(namesIn(await nova("GET /servers/detail"))).toEqual(["far"]);
});

test("an old Nova refuses a newer microversion, and a removed flavor is 404", async () => {
  const { fake, nova } = await setUp({ maxMicroversion: "2.38" });
  const { id } = fake.addServer({ flavor: "retired" });
  fake.removeFlavor("retired");
  const { flavor } = (await nova(`GET /servers/${id}`)).body.server;
  expect((await nova(`GET /flavors/${flavor.id}`)).status).toBe(404);
  expect((await nova("GET /servers", undefined, atVersion("2.47"))).status).toBe(406);
});

test("5,000 servers are listed once each, page by page", async () => {
  const { fake, nova } = await setUp();
  const added = Array.from({ length: 5000 }, () => fake.addServer());
  const listed = [];
  for (let search = ""; search !== undefined; ) {
    const { body } = await nova(`GET /servers/detail${search}`);
    listed.push(...body.servers.map((server) => server.addresses.private[0].addr));
    search = body.servers_links && new URL(body.servers_links[0].href).search;
  }
  expect(listed).toEqual(added.map(({ address }) => address).reverse());
  expect(new Set(listed).size).toBe(5000);
  expect(fake.requests.filter(({ path }) => path.endsWith("/detail"))).toHaveLength(6);
});

test("each server has a metadata service of its own, until the fake closes", async () => {
  const { fake } = await setUp();
  const servers = [
    fake.addServer({ name: "My Node_1.example.com", metadata: { role: "edge" } }),
    fake.addServer(),
  ];
  const urls = await Promise.all(servers.map(({ id }) => fake.metadataURL(id)));
  const read = async (url) => (await fetch(`${url}/openstack/latest/meta_data.json`)).json();
  expect(await Promise.all(urls.map(read))).toMatchObject([
    { uuid: servers[0].id, hostname: "my-node-1-example-com.novalocal", meta: { role: "edge" } },
    { uuid: servers[1].id },
  ]);
  await fake.close();
  await expect(read(urls[0])).rejects.toThrow();
});

test("a mistake in arranging names its cause and leaves no server", async () => {
  const { fake, nova } = await setUp();
  expect(() => fake.addServer({ ports: [{ network: "none" }] })).toThrow(/no network "none"/);
  expect(() => fake.addServer({ ports: [{ addresses: ["10.0.0.1"] }] })).toThrow(/already allocated/);
  expect(() => fake.addServer({ project: "none" })).toThrow(/no project "none"/);
  expect(() => fake.setState("none", "stopped")).toThrow(/no server "none"/);
  expect(() => fake.addNetwork({ name: "bad", subnets: ["10.1/16"] })).toThrow(/not a valid CIDR/);
  expect(namesIn(await nova("GET /servers"))).toEqual([]);
  expect([...fake.state.networks.values()].map(({ name }) => name)).toEqual(["public", "private"]);
});

test.for([{ pageMax: 0 }, { octaviaVersion: "26" }, { services: ["octavia"] }, { pendingMS: 1 }])(
  "refuses the option %o",
  async (options) => {
    await expect(setUp(options)).rejects.toMatchObject({
      code: "invalid-config",
      message: expect.stringContaining(Object.keys(options)[0]),
    });
  },
);
