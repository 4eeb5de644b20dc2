import { expect, test } from "vitest";
import { setUp } from "./setup.ts";

const routesTo = (count: number) => ({
  router: {
    routes: Array.from({ length: count }, (_, i) => ({
      destination: `10.244.${i}.0/24`,
      nexthop: "10.0.0.9",
    })),
  },
});

test("the router takes no more than maxRoutes", async () => {
  const { fake, neutron } = await setUp({ maxRoutes: 2 });
  const add = (count) => neutron(`PUT /routers/${fake.ids.router}/add_extraroutes`, routesTo(count));
  expect((await add(2)).status).toBe(200);
  expect((await add(3)).body.NeutronError.type).toBe("RoutesExhausted");
  expect(fake.state.routers.get(fake.ids.router).routes).toHaveLength(2);
});

test("an extension that is not listed is not there", async () => {
  const { fake, neutron } = await setUp({ neutronExtensions: ["router"] });
  const router = `/routers/${fake.ids.router}`;
  const port = `/ports/${fake.addServer().portIDs[0]}`;
  expect((await neutron(`PUT ${router}/add_extraroutes`, routesTo(1))).body.NeutronError.type).toBe(
    "HTTPNotFound",
  );
  expect((await neutron(`PUT ${router}`, routesTo(1))).status).toBe(400);
  expect((await neutron(`GET ${router}`)).body.router).not.toHaveProperty("routes");
  expect((await neutron(`PUT ${port}`, { port: { allowed_address_pairs: [] } })).status).toBe(400);
  expect((await neutron(`GET ${port}`)).body.port).not.toHaveProperty("allowed_address_pairs");
});

test("a quota counts what exists, and can be lifted", async () => {
  const { fake, neutron } = await setUp();
  const create = () =>
    neutron("POST /floatingips", { floatingip: { floating_network_id: fake.ids.externalNetwork } });
  fake.setQuota("floatingip", 1);
  expect((await create()).status).toBe(201);
  expect(await create()).toMatchObject({ status: 409, body: { NeutronError: { type: "OverQuota" } } });
  fake.setQuota("floatingip", -1);
  expect((await create()).status).toBe(201);
});

test("a subnet runs out of addresses, and gives a freed one again", async () => {
  const { fake, neutron } = await setUp();
  const { id } = fake.addNetwork({ name: "tiny", subnets: ["10.9.0.0/30"] });
  const create = async () => (await neutron("POST /ports", { port: { network_id: id } })).body;
  const { port } = await create();
  expect((await create()).NeutronError.type).toBe("IpAddressGenerationFailure");
  await neutron(`DELETE /ports/${port.id}`);
  expect((await create()).port.fixed_ips).toEqual(port.fixed_ips);
});

test("on a shared network, a project sees the subnets but only its own ports", async () => {
  const { fake, neutron } = await setUp();
  const { id, subnetIDs } = fake.addNetwork({
    name: "lan",
    project: "other",
    shared: true,
    subnets: ["10.9.0.0/24"],
  });
  const [ours] = ["demo", "other"].map((project) => fake.addServer({ project, ports: [{ network: id }] }));
  expect((await neutron(`GET /ports?network_id=${id}&fields=device_id`)).body.ports).toEqual([
    { device_id: ours.id },
  ]);
  expect((await neutron(`GET /subnets/${subnetIDs[0]}`)).status).toBe(200);
  expect((await neutron(`DELETE /subnets/${subnetIDs[0]}`)).status).toBe(403);
});

test("the subnets of an external network can be hidden", async () => {
  const { fake, neutron } = await setUp({ externalSubnetsVisible: false });
  expect((await neutron("GET /subnets?fields=id")).body.subnets).toEqual([{ id: fake.ids.subnet }]);
});

test("pages are capped at pageMax, in both directions", async () => {
  const { fake, neutron } = await setUp({ pageMax: 2 });
  const ids = [1, 2, 3].flatMap(() => fake.addServer().portIDs);
  const follow = async ({ ports_links }, rel) =>
    (await neutron(`GET /ports${new URL(ports_links.find((link) => link.rel === rel).href).search}`)).body;
  const first = (await neutron("GET /ports?device_owner=compute:az-a&limit=9")).body;
  const second = await follow(first, "next");
  expect([...first.ports, ...second.ports].map(({ id }) => id)).toEqual(ids);
  expect((await follow(second, "previous")).ports).toEqual(first.ports);
});

async function withRacingPort() {
  const { fake, neutron } = await setUp();
  const [id] = fake.addServer().portIDs;
  const { revision_number, security_groups: before } = structuredClone(fake.state.ports.get(id));
  const addGroup = async () =>
    (await neutron("POST /security-groups", { security_group: {} })).body.security_group.id;
  const attach = async (group: string) =>
    (
      await neutron(
        `PUT /ports/${id}`,
        { port: { security_groups: [...before, group] } },
        { "if-match": `revision_number=${revision_number}` },
      )
    ).status;
  const added = () => fake.state.ports.get(id).security_groups.slice(before.length);
  return { fake, groups: [await addGroup(), await addGroup()], attach, added };
}

test("If-Match stops the second of two writers, unless their updates of a port's groups overlap", async () => {
  const apart = await withRacingPort();
  expect([await apart.attach(apart.groups[0]), await apart.attach(apart.groups[1])]).toEqual([200, 412]);

  const { fake, groups, attach, added } = await withRacingPort();
  fake.raceNextPortUpdate();
  expect([await attach(groups[0]), await attach(groups[1]), await attach(groups[0])]).toEqual([
    200, 200, 412,
  ]);
  expect(added()).toEqual([groups[1]]);
});

test("the fake can be the writer that wins the race for a port", async () => {
  const { fake, groups, attach, added } = await withRacingPort();
  fake.raceNextPortUpdate([groups[1]]);
  expect(await attach(groups[0])).toBe(200);
  expect(added()).toEqual([groups[1]]);
});

test("a server's trunk is served, and goes with the server", async () => {
  const { fake, neutron } = await setUp();
  const { id, portIDs } = fake.addServer({ ports: [{ subports: [{}] }] });
  const { trunks } = (await neutron(`GET /trunks?port_id=${portIDs[0]}`)).body;
  const subport = fake.state.ports.get(trunks[0].sub_ports[0].port_id);
  expect(subport).toMatchObject({ device_owner: "trunk:subport", device_id: "" });
  fake.removeServer(id);
  expect([fake.state.trunks.size, subport.device_owner]).toEqual([0, ""]);
});
