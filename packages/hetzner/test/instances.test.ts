import { createHash } from "node:crypto";
import { inspect } from "node:util";
import { describe, expect, it } from "vitest";
import { mountSecret } from "../../../test/support/scratch.ts";
import { nodeOf, startCluster } from "./support/cluster.ts";

const fresh = { maxAgeMs: 0 };
const kinds = (lookups) => lookups.map(({ kind, code }) => code ?? kind);
const addresses = ({ instance }) => instance.addresses.map(({ type, address }) => `${type} ${address}`);

describe("an instance", () => {
  it("has the Go controller's labels and addresses", async () => {
    const { cloud, join } = await startCluster({ size: 0 });
    const node = join("cp1", { id: 4711, type: "cax21", location: "nbg1", aliasIPs: ["10.0.9.9"] });
    expect(await cloud.instances.lookup(node)).toEqual({
      kind: "found",
      matchedBy: "providerID",
      instance: {
        providerID: "hcloud://4711",
        id: "4711",
        name: "cp1",
        state: "running",
        cloudState: "running",
        instanceType: "cax21",
        zone: "nbg1-dc3",
        region: "nbg1",
        labels: { "instance.hetzner.cloud/provided-by": "cloud" },
        details: {
          labels: {},
          tags: [],
          createdAt: expect.any(String),
          cpus: 4,
          memoryMiB: 8192,
          diskGiB: 80,
        },
        addresses: [
          { type: "Hostname", address: "cp1" },
          { type: "ExternalIP", address: "198.18.0.1" },
          { type: "InternalIP", address: "10.0.0.2" },
        ],
      },
    });
  });

  it("has the zone of its old data centre, though the API names only the location", async () => {
    const { cloud, join } = await startCluster({ size: 0 });
    const nodes = ["fsn1", "hel1", "ash", "hil", "sin", "new1"].map((location) =>
      join(location, { location }),
    );
    const zones = (await cloud.instances.lookupAll(nodes)).map(({ instance }) => instance.zone);
    expect(zones).toEqual(["fsn1-dc14", "hel1-dc2", "ash-dc1", "hil-dc1", "sin-dc1", "new1"]);
  });

  it("is read from an older reply too, and with a status that is new", async () => {
    const { cloud, fake } = await startCluster({ size: 0 });
    const server = { id: 7, name: "old", status: "hibernating", datacenter: { location: { name: "hel1" } } };
    fake.failNext({ status: 200, body: { servers: [server], meta: { pagination: { next_page: null } } } });
    expect(await cloud.instances.list()).toMatchObject([{ zone: "hel1-dc2", state: "unknown" }]);
  });

  it("has no zone when that label is switched off", async () => {
    const { cloud } = await startCluster({ size: 1, env: { HCLOUD_INSTANCES_ZONE_LABEL_ENABLED: "false" } });
    expect(await cloud.instances.list()).toMatchObject([{ zone: undefined, region: "fsn1" }]);
  });

  it("follows a resize and a move", async () => {
    const { cloud, fake, servers, nodes } = await startCluster();
    await cloud.instances.lookup(nodes[0]);
    fake.updateServer(servers[0].id, { type: "cx43", location: "hel1" });
    const { instance } = await cloud.instances.lookup(nodes[0], fresh);
    expect(instance).toMatchObject({ instanceType: "cx43", zone: "hel1-dc2", region: "hel1" });
  });

  it("exists in every status, and is stopped only when off", async () => {
    const { cloud, join } = await startCluster({ size: 0 });
    const passing = ["initializing", "starting", "stopping", "deleting", "migrating", "rebuilding"];
    const nodes = ["off", "unknown", ...passing].map((state) => join(state, { state }));
    const states = (await cloud.instances.lookupAll(nodes)).map(({ instance }) => instance.state);
    expect(states).toEqual(["stopped", "unknown", ...passing.map(() => "transitioning")]);
  });
});

describe("addresses", () => {
  it.each([
    ["ipv4", {}, ["ExternalIP 198.18.0.1"]],
    ["ipv6", {}, ["ExternalIP 2001:db8:1:1::1"]],
    ["dualstack", {}, ["ExternalIP 198.18.0.1", "ExternalIP 2001:db8:1:1::1"]],
    ["dualstack", { ipv4: null, ipv6: null }, []],
  ])("of family %s with %j", async (family, spec, external) => {
    const { cloud, join } = await startCluster({ size: 0, env: { HCLOUD_INSTANCES_ADDRESS_FAMILY: family } });
    const lookup = await cloud.instances.lookup(join("a", spec));
    expect(addresses(lookup)).toEqual(["Hostname a", ...external, "InternalIP 10.0.0.2"]);
  });

  it("include the one that the Node took from its /64", async () => {
    const { cloud, servers } = await startCluster({ env: { HCLOUD_INSTANCES_ADDRESS_FAMILY: "ipv6" } });
    const node = nodeOf({ ...servers[0], address: "2001:db8:1:1::beef" });
    expect(addresses(await cloud.instances.lookup(node))).toContain("ExternalIP 2001:db8:1:1::beef");
  });

  it("come only from the configured network, by name or ID", async () => {
    const { fake, connect, join } = await startCluster({ size: 0 });
    const { id } = fake.addNetwork({ name: "42", ipRange: "172.16.0.0/16", subnet: "172.16.0.0/24" });
    const node = join("a", { networks: [{ id }] });
    const internal = async (HCLOUD_NETWORK) => {
      const cloud = await connect({ env: { HCLOUD_NETWORK } });
      return addresses(await cloud.instances.lookup(node)).slice(2);
    };
    expect(await internal("kubernetes")).toEqual(["InternalIP 10.0.0.2"]);
    expect(await internal(String(id))).toEqual(["InternalIP 172.16.0.2"]);
    expect(await internal("42")).toEqual(["InternalIP 172.16.0.2"]);
    expect(await internal(undefined)).toEqual([]);
  });
});

describe("identity", () => {
  it.each([
    ["cp1", "cp1", "name"],
    ["cp1", "cp1.example.com", "hostname"],
    ["cp1.example.com", "cp1", "hostname"],
    ["cp1", "CP1", "hostname"],
  ])("matches the Node %s to the server %s", async (name, serverName, matchedBy) => {
    const { cloud, fake } = await startCluster();
    const { providerID } = fake.addServer({ name: serverName });
    expect(await cloud.instances.lookup({ metadata: { name } })).toMatchObject({
      matchedBy,
      instance: { providerID },
    });
  });

  it("says why each odd Node has no server, and still finds the rest", async () => {
    const { cloud, nodes, join } = await startCluster({ size: 1 });
    for (const name of ["cp1.a.example", "cp1.b.example"]) join(name);
    const odd = [{ name: "cp1" }, { name: "on-premises" }, { name: "a", providerID: "rke2://a" }];
    const all = [...odd.map((each) => nodeOf(each)), nodeOf({ name: "b", providerID: "4711" }), ...nodes];
    const lookups = await cloud.instances.lookupAll(all);
    expect(kinds(lookups)).toEqual([
      "ambiguous-match",
      "no-match",
      "distribution-id",
      "invalid-provider-id",
      "found",
    ]);
    expect(lookups[3].hint).toContain("hcloud://4711");
  });
});

describe("gone", () => {
  it("takes a read by ID, so a server that the list lacks is still found", async () => {
    const { cloud, fake, servers, nodes, join, requestsOf } = await startCluster();
    await cloud.instances.list();
    const late = join("late");
    const requests = await requestsOf(async () => {
      expect(kinds(await cloud.instances.lookupAll([late]))).toEqual(["found"]);
    });
    expect(requests).toEqual(["GET /servers/N"]);
    fake.removeServer(servers[1].id);
    expect(kinds(await cloud.instances.lookupAll(nodes, fresh))).toEqual(["found", "gone"]);
  });

  it("is never the verdict with another project's token", async () => {
    const { fake, nodes, connect } = await startCluster();
    const cloud = await connect({ env: { HCLOUD_TOKEN: fake.otherToken, HCLOUD_NETWORK: undefined } });
    expect(kinds(await cloud.instances.lookupAll(nodes))).toEqual(["no-witness", "no-witness"]);
  });

  it("is never the verdict when the API denies every server at once", async () => {
    const { cloud, fake, nodes } = await startCluster();
    await cloud.instances.lookupAll(nodes);
    fake.failNext({ status: 200, body: { servers: [], meta: { pagination: { next_page: null } } } });
    fake.failNext({ status: 404, times: 2 });
    expect(kinds(await cloud.instances.lookupAll(nodes, fresh))).toEqual(["no-witness", "no-witness"]);
  });

  it.each([
    [{ status: 503 }, "unavailable"],
    [{ status: 401 }, "unauthorized"],
    [{ status: 404, body: "<html>Not Found</html>" }, "bad-response"],
    [{ malformed: true }, "bad-response"],
    [{ connection: "drop" }, "unreachable"],
  ])("is never the verdict when the read by ID meets %j", async (fault, code) => {
    const { cloud, fake, servers, nodes } = await startCluster();
    fake.removeServer(servers[1].id);
    fake.failNext({ ...fault, path: "/servers/", times: Infinity });
    await expect(cloud.instances.lookupAll(nodes)).rejects.toMatchObject({ code });
  });

  it("is never the verdict on half a list", async () => {
    const { cloud, fake, nodes } = await startCluster({ size: 51 });
    fake.failNext({ skip: 1, times: Infinity });
    await expect(cloud.instances.lookupAll(nodes)).rejects.toMatchObject({ code: "unavailable" });
  });
});

describe("connecting", () => {
  it("names the variable of a bad token, and never shows a token", async () => {
    const { cloud, fake, connect } = await startCluster({ robot: true });
    const error = await connect({ env: { HCLOUD_TOKEN: "f".repeat(64) } }).catch((failure) => failure);
    expect(error).toMatchObject({ code: "unauthorized", hint: expect.stringContaining("HCLOUD_TOKEN") });
    expect(error.message).toMatch(/request [\da-f]{16}/);
    const shown = inspect([error, cloud], { depth: null, showHidden: true });
    for (const secret of ["f".repeat(64), fake.env.HCLOUD_TOKEN, fake.robot.env.ROBOT_PASSWORD]) {
      expect(shown).not.toContain(secret);
    }
  });

  it("suggests the network that was meant", async () => {
    const { connect } = await startCluster();
    await expect(connect({ env: { HCLOUD_NETWORK: "kubernets" } })).rejects.toMatchObject({
      code: "invalid-config",
      hint: expect.stringMatching(/Did you mean .?kubernetes/),
    });
  });

  it.each([
    [{ HCLOUD_NETWORK: undefined }, "routes"],
    [{ HCLOUD_NETWORK_ROUTES_ENABLED: "false" }, "routes"],
    [{ HCLOUD_LOAD_BALANCERS_ENABLED: "false" }, "loadBalancer"],
  ])("with %o leaves out only %s", async (env, missing) => {
    const { cloud } = await startCluster({ env });
    expect(["routes", "loadBalancer"].filter((part) => !cloud[part])).toEqual([missing]);
  });
});

describe("the scope", () => {
  const digest = (text) => createHash("sha256").update(text).digest("hex").slice(0, 16);

  it("is digests of the network and the token, and for Robot of its user", async () => {
    const { cloud, fake } = await startCluster({ robot: true });
    const { HCLOUD_ENDPOINT, HCLOUD_TOKEN } = fake.env;
    const { ROBOT_ENDPOINT, ROBOT_USER } = fake.robot.env;
    await cloud.instances.list();
    expect(["hcloud://1", "hrobot://1"].map(cloud.instances.scopeOf)).toEqual([
      {
        api: "cloud",
        ids: [
          `${HCLOUD_ENDPOINT} network ${fake.network.id}`,
          `${HCLOUD_ENDPOINT} token ${HCLOUD_TOKEN}`,
        ].map(digest),
      },
      { api: "robot", ids: [digest(`${ROBOT_ENDPOINT} user ${ROBOT_USER}`)] },
    ]);
  });

  it("follows a token that is exchanged for another project's", async () => {
    const { fake, connect } = await startCluster();
    const secret = mountSecret({ token: fake.env.HCLOUD_TOKEN });
    const cloud = await connect({
      env: { HCLOUD_TOKEN: undefined, HCLOUD_TOKEN_FILE: secret.path("token") },
    });
    await cloud.instances.list();
    const before = cloud.instances.scopeOf("hcloud://1");
    secret.replace({ token: fake.otherToken });
    expect(cloud.instances.scopeOf("hcloud://1")).toEqual(before);
    await cloud.instances.list(fresh);
    expect(cloud.instances.scopeOf("hcloud://1").ids).toEqual([
      digest(`${fake.env.HCLOUD_ENDPOINT} token ${fake.otherToken}`),
    ]);
  });

  it("spans all regions, so a region label makes no Node foreign", async () => {
    const { cloud, nodes } = await startCluster();
    const metadata = { name: "x", labels: { "topology.kubernetes.io/region": "sin" } };
    const lookups = await cloud.instances.lookupAll([
      { metadata, spec: { providerID: "hcloud://9" } },
      nodes[0],
    ]);
    expect(kinds(lookups)).toEqual(["gone", "found"]);
  });
});
