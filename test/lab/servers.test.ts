import { describeProvider } from "@mooring/core/testing";
import { connectOpenStack } from "@mooring/openstack";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { faultyDispatcher } from "../conformance/faulty-dispatcher.ts";
import { openLabAccount, RUNS_SLOW_TESTS, signInAsAdmin } from "../support/lab.ts";

const ownerNamed = (name: string) => ({
  apiVersion: "example.com/v1",
  kind: "Pool",
  metadata: { namespace: "default", name, uid: `uid-of-${name}` },
});
const specOf = (name: string, more = {}) => ({
  owner: ownerNamed(name),
  name,
  type: "m1.small",
  image: "dummy",
  ...more,
});

let account;
let cloud;
beforeAll(async () => {
  account = await openLabAccount();
  cloud = await connectOpenStack({ config: account.config(), env: {}, clusterID: "servers" });
});
afterAll(async () => {
  for (const { providerID } of (await cloud?.servers.list()) ?? [])
    await cloud.servers.delete({ providerID });
  await cloud?.close();
  await account?.close();
});

const named = async (name: string) => (await account.servers()).filter((server) => server.name === name);

it.concurrent("creates, relabels, stops, starts, reboots and deletes a server", async () => {
  const post = (service, path, body) => account.call(service, "POST", path, body);
  const [{ server_group: group }, { security_group }] = await Promise.all([
    post("compute", "/os-server-groups", { server_group: { name: "apart", policies: ["anti-affinity"] } }),
    post("network", "/security-groups", { security_group: { name: "nodes" } }),
    post("compute", "/os-keypairs", { keypair: { name: "admin" } }),
  ]);
  const spec = specOf("whole", {
    zone: "az-b",
    userData: "#cloud-config\nruncmd: [kubeadm join --token ü]\n",
    labels: { "pool: a.json": "ü", role: "worker" },
    sshKeys: ["admin"],
    securityGroups: ["nodes"],
    serverGroup: "apart",
    configDrive: true,
  });
  const { instance } = await cloud.servers.ensure(spec);
  const { id, providerID } = instance;
  expect(instance).toMatchObject({
    state: "running",
    zone: "az-b",
    instanceType: "m1.small",
    addresses: [{ type: "InternalIP", address: expect.stringMatching(/^10\.20\.0\./) }],
    details: { labels: spec.labels, cpus: 1, memoryMiB: 512, diskGiB: 1, hostID: expect.any(String) },
  });
  const read = async (path = "") => account.call("compute", "GET", `/servers/${id}${path}`);
  expect((await read()).server).toMatchObject({
    key_name: "admin",
    config_drive: "True",
    security_groups: [{ name: "nodes" }],
  });
  expect(
    (await account.call("compute", "GET", `/os-server-groups/${group.id}`)).server_group.members,
  ).toEqual([id]);
  expect(await cloud.servers.plan({ ...spec, type: "1" })).toMatchObject({ changes: [], warnings: [] });

  await cloud.servers.ensure({ ...spec, labels: { role: "edge" } });
  const own = Object.entries((await read()).server.metadata).filter(([key]) => !key.startsWith("mooring."));
  expect(own).toEqual([["role", "edge"]]);

  for (const [action, state] of [
    ["stop", "stopped"],
    ["start", "running"],
    ["reboot", "running"],
    ["reset", "running"],
  ]) {
    expect((await cloud.servers.power({ providerID }, action)).instance.state).toBe(state);
    expect(await cloud.instances.lookup({ metadata: { name: "whole" }, spec: { providerID } })).toMatchObject(
      { instance: { state } },
    );
  }
  const history = (await read("/os-instance-actions")).instanceActions.map(({ action }) => action);
  expect(history.reverse()).toEqual(["create", "stop", "start", "reboot", "reboot"]);

  await cloud.servers.delete({ owner: spec.owner });
  expect([await named("whole"), await account.list("network", `/ports?device_id=${id}`)]).toEqual([[], []]);
  // Neutron refuses this while a port has the group.
  await account.call("network", "DELETE", `/security-groups/${security_group.id}`);
});

it.concurrent("leaves nothing of a server that no host can hold", async ({ onTestFinished }) => {
  const admin = await signInAsAdmin();
  const huge = {
    name: `huge-${account.ids.project}`,
    vcpus: 1,
    ram: 2_000_000_000,
    disk: 1,
    "os-flavor-access:is_public": false,
  };
  const { flavor } = await admin.call("compute", "POST", "/flavors", { flavor: huge });
  onTestFinished(() => admin.call("compute", "DELETE", `/flavors/${flavor.id}`));
  await admin.call("compute", "POST", `/flavors/${flavor.id}/action`, {
    addTenantAccess: { tenant: account.ids.project },
  });

  await expect(cloud.servers.ensure(specOf("huge", { type: huge.name }))).rejects.toMatchObject({
    code: "no-capacity",
  });
  expect(await named("huge")).toEqual([]);
});

it.concurrent("leaves no port of a server whose build fails on its host", async () => {
  // Nova makes the first port, and then finds that the second network has no address left.
  const networks = [];
  for (const [name, cidr] of [
    ["roomy", "10.21.0.0/24"],
    ["full", "10.22.0.0/30"],
  ]) {
    const { network } = await account.call("network", "POST", "/networks", { network: { name } });
    const subnet = { network_id: network.id, ip_version: 4, cidr, enable_dhcp: false };
    await account.call("network", "POST", "/subnets", { subnet });
    networks.push(network.id);
  }
  const { port } = await account.call("network", "POST", "/ports", { port: { network_id: networks[1] } });

  await expect(cloud.servers.ensure(specOf("cramped", { networks }))).rejects.toMatchObject({
    code: "action-failed",
    message: expect.stringContaining("Failed to allocate the network"),
  });
  const ports = await account.list("network", `/ports?network_id=${networks[0]}`);
  expect([
    await named("cramped"),
    ports.filter(({ device_owner }) => !device_owner.startsWith("network:")),
  ]).toEqual([[], []]);
  await account.call("network", "DELETE", `/ports/${port.id}`);
  for (const id of networks) await account.call("network", "DELETE", `/networks/${id}`);
});

it.concurrent("does not delete a server that has no mark", async () => {
  const { providerID } = await account.addServer("by-hand");
  await expect(cloud.servers.delete({ providerID })).rejects.toMatchObject({ code: "not-owned" });
  await cloud.servers.delete({ owner: ownerNamed("by-hand"), name: "by-hand" });
  expect(await named("by-hand")).toHaveLength(1);
});

function harness() {
  const { dispatcher, ...wire } = faultyDispatcher();
  const config = account.config();
  return {
    ...wire,
    connect: (options) =>
      connectOpenStack({ ...options, config, env: {}, dispatcher, http: { maxAttempts: 1 } }),
    addServer: ({ name }) => account.addServer(name),
    close: dispatcher.close,
  };
}

const SUITE = "OpenStack on the lab";
describeProvider(
  {
    // One check can run beside the tests above. Several would meet each other's servers.
    describe: (part, body) =>
      [SUITE, "servers"].includes(part) && describe(part, { concurrent: !RUNS_SLOW_TESTS }, body),
    // Nearly every check builds a server, so CI runs only the one that a fake can vouch for least.
    it: (title, check) => it.skipIf(!RUNS_SLOW_TESTS && !title.startsWith("makes no second"))(title, check),
  },
  { name: SUITE, start: harness, servers: { type: "m1.small", image: "dummy" } },
);

// It runs alone, since the quota is the whole project's.
it("tells a quota from a lack of capacity", async () => {
  const admin = await signInAsAdmin();
  const setLimit = (instances) =>
    admin.call("compute", "PUT", `/os-quota-sets/${account.ids.project}`, {
      quota_set: { instances, force: true },
    });
  await setLimit(0);
  await expect(cloud.servers.ensure(specOf("over"))).rejects.toMatchObject({ code: "quota-exceeded" });
  await setLimit(-1);
});
