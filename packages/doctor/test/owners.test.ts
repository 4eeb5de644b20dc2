import { balancerFor } from "@mooring/core";
import { examine } from "@mooring/doctor";
import { hetzner } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import { shortcutTo } from "../../../test/support/shortcut.ts";
import { clouds, clusterOf, lease, node } from "./support.ts";

const poolOf = (name, uid = `uid-${name}`) => ({
  apiVersion: "example.com/v1",
  kind: "Pool",
  metadata: { namespace: "default", name, uid },
});

/** Only the group's second version has Pools. */
const DISCOVERY = {
  "/apis/example.com": { versions: [{ version: "v2" }, { version: "v1" }] },
  "/apis/example.com/v2": { resources: [{ name: "ponds", kind: "Pond" }] },
  "/apis/example.com/v1": {
    resources: [
      { name: "pools/status", kind: "Pool" },
      { name: "pools", kind: "Pool" },
    ],
  },
};
const withPools = (path) => DISCOVERY[path] && { status: 200, body: DISCOVERY[path] };
const withoutPools = () => undefined;
const forbidding = (pattern) => (path) =>
  pattern.test(path) ? { status: 403, body: { message: "no RBAC" } } : withPools(path);

/** The Pools a and b of the cluster c1 have a server each, and b has a balancer. */
async function setUp() {
  const fake = await startFakeHetzner();
  onTestFinished(() => fake.close());
  const access = {
    env: { ...fake.env, HCLOUD_LOAD_BALANCERS_LOCATION: "fsn1" },
    clock: fake.clock,
    dispatcher: shortcutTo(fake),
  };
  const cloud = await hetzner.connect({ ...access, clusterID: "c1" });
  onTestFinished(() => cloud.close());
  const make = (name) =>
    cloud.servers.ensure({ owner: poolOf(name), name, type: "cx23", image: "debian-13" });
  const [a, b] = (await Promise.all(["a", "b"].map(make))).map(({ instance }) => instance);
  const worker = node("a", a.providerID);
  await cloud.loadBalancer.ensure(balancerFor(poolOf("b"), { ports: [{ port: 80, nodePort: 30_080 }] }), [
    worker,
  ]);
  const [balancerID] = fake.state.loadBalancers.keys();

  async function visit(objects, { answer = withPools, management = undefined, cloud: more = {} } = {}) {
    const kubeSystem = { kind: "Namespace", metadata: { name: "kube-system", uid: "c1" } };
    const cluster = clusterOf([lease(2), kubeSystem, worker, ...objects], answer);
    const { findings, notChecked } = await examine({
      clouds,
      cluster,
      management,
      cloud: { definition: hetzner, ...access, ...more },
    });
    const orphans = findings.filter(({ code }) => code.endsWith("-orphaned"));
    return {
      objects: orphans.flatMap(({ object, others }) => [object, ...others.map((other) => other.object)]),
      messages: orphans.map(({ message }) => message),
      commands: orphans.flatMap(({ commands }) => commands),
      unchecked: notChecked.filter(({ subject }) => subject.includes("Pool")),
      lists: cluster.paths.filter((path) => path.includes("/pools")).length,
    };
  }
  return { b, balancerID, visit, both: [`load-balancer/${balancerID}`, `server/${b.id}`] };
}

describe("what was made for an object", () => {
  it("is no finding while that exists, on any page of one list", async () => {
    const { visit } = await setUp();
    expect(await visit(["x", "a", "b"].map((name) => poolOf(name)))).toMatchObject({
      objects: [],
      unchecked: [],
      lists: 2,
    });
  });

  it("is listed with its delete command once that is gone", async () => {
    const { visit, b, balancerID, both } = await setUp();
    expect(await visit([poolOf("a")])).toMatchObject({
      objects: both,
      messages: Array(2).fill(expect.stringContaining("Pool default/b with the UID uid-b")),
      commands: [`hcloud load-balancer delete ${balancerID}`, `hcloud server delete ${b.id}`],
    });
  });

  it("is to be drained first if a Node runs on it", async () => {
    const { visit } = await setUp();
    expect((await visit([poolOf("b")])).commands).toEqual(["kubectl drain a --ignore-daemonsets"]);
  });

  it("gets no command if its owner has a successor, or may yet be restored", async () => {
    const { visit, both } = await setUp();
    expect(await visit([poolOf("a"), poolOf("b", "new")])).toMatchObject({ objects: both, commands: [] });
    expect(await visit([poolOf("a")], { cloud: { restoredFrom: "c0" } })).toMatchObject({
      objects: both,
      commands: [],
    });
  });

  it("is no orphan if its owner is in the management cluster", async () => {
    const { visit } = await setUp();
    const management = clusterOf([poolOf("a"), poolOf("b")], withPools);
    expect(await visit([], { answer: withoutPools, management })).toMatchObject({
      objects: [],
      unchecked: [],
    });
  });

  it.each([
    ["the cluster lacks the kind", { answer: withoutPools }, /does not have this kind/],
    ["discovery is forbidden", { answer: forbidding(/example.com$/) }, /403: no RBAC/],
    ["the list is forbidden", { answer: forbidding(/pools/) }, /403: no RBAC/],
    ["a later page fails", { answer: forbidding(/pools.*continue=2/) }, /403: no RBAC/],
    ["the management cluster refuses", { management: clusterOf([], forbidding(/pools/)) }, /403: no RBAC/],
  ])("is not checked if %s", async (_, options, reason) => {
    const { visit } = await setUp();
    expect(
      await visit(
        ["x", "y", "z"].map((name) => poolOf(name)),
        options,
      ),
    ).toMatchObject({
      objects: [],
      unchecked: [
        {
          subject: "Cloud resources whose owner is a Pool.example.com",
          reason: expect.stringMatching(reason),
        },
      ],
    });
  });
});
