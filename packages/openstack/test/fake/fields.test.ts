import { createPublicKey } from "node:crypto";
import { expect, test } from "vitest";
import { setUp } from "./setup.ts";

// What tempest leaves untried.

test.for([
  ["network", { shared: true }, 403],
  ["network", { shared: false }, 201],
  ["network", { project_id: "another" }, 403],
  ["network", { colour: "red" }, 400],
  ["router", { external_gateway_info: { enable_snat: false } }, 403],
  ["router", { external_gateway_info: { colour: "red" } }, 400],
] as const)("a new %s with %j is %i", async ([kind, fields, status]) => {
  const { neutron } = await setUp();
  expect((await neutron(`POST /${kind}s`, { [kind]: fields })).status).toBe(status);
});

test("a subnet's addresses leave out its gateway, and a pool hands out each range once", async () => {
  const { fake, neutron } = await setUp();
  const add = async (fields) =>
    (await neutron("POST /subnets", { subnet: { network_id: fake.ids.network, ip_version: 4, ...fields } }))
      .body;
  expect((await add({ cidr: "10.1.0.0/24", gateway_ip: "10.1.0.9" })).subnet.allocation_pools).toEqual([
    { start: "10.1.0.1", end: "10.1.0.8" },
    { start: "10.1.0.10", end: "10.1.0.254" },
  ]);
  const overGateway = { cidr: "10.2.0.0/24", allocation_pools: [{ start: "10.2.0.1", end: "10.2.0.5" }] };
  expect((await add(overGateway)).NeutronError.type).toBe("GatewayConflictWithAllocationPools");

  const { body } = await neutron("POST /subnetpools", {
    subnetpool: { name: "p", prefixes: ["10.8.0.0/23"] },
  });
  const take = (prefixlen) => add({ subnetpool_id: body.subnetpool.id, prefixlen });
  expect([await take(25), await take(24), await take(25), await take(25)]).toMatchObject([
    { subnet: { cidr: "10.8.0.0/25" } },
    { subnet: { cidr: "10.8.1.0/24" } },
    { subnet: { cidr: "10.8.0.128/25" } },
    { NeutronError: { type: "SubnetAllocationError" } },
  ]);
});

test("a port that changes its address frees the old one and holds the new one", async () => {
  const { fake, neutron } = await setUp();
  const at = (ip_address) => ({ fixed_ips: [{ ip_address }] });
  const add = (address) => neutron("POST /ports", { port: { network_id: fake.ids.network, ...at(address) } });
  await neutron(`PUT /ports/${(await add("10.0.0.5")).body.port.id}`, { port: at("10.0.0.6") });
  expect([(await add("10.0.0.5")).status, (await add("10.0.0.6")).status]).toEqual([201, 409]);
});

test("a server's deletion takes the ports that Nova made, and leaves one that it was given", async () => {
  const { fake, nova, neutron } = await setUp();
  const { id } = fake.addServer();
  const { port } = (await neutron("POST /ports", { port: { network_id: fake.ids.network } })).body;
  const attach = (interfaceAttachment) => nova(`POST /servers/${id}/os-interface`, { interfaceAttachment });
  const made = (await attach({ net_id: fake.ids.network })).body.interfaceAttachment;
  expect((await attach({ port_id: port.id })).status).toBe(200);
  expect((await attach({ port_id: port.id })).status).toBe(409);
  await nova(`DELETE /servers/${id}`);
  expect(fake.state.ports.has(made.port_id)).toBe(false);
  expect(fake.state.ports.get(port.id)).toMatchObject({ device_id: "", status: "DOWN" });
});

test("the halves of a generated key pair belong together", async () => {
  const { nova } = await setUp();
  const { keypair } = (await nova("POST /os-keypairs", { keypair: { name: "a" } })).body;
  const modulus = Buffer.from(keypair.public_key.split(" ")[1], "base64").subarray(-256);
  expect(createPublicKey(keypair.private_key).export({ format: "jwk" }).n).toBe(
    modulus.toString("base64url"),
  );
});
