import { balancerFor } from "@mooring/core";
import { buildNode, buildService, createFakeProvider } from "@mooring/core/testing";
import { connectHetzner } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { connectOpenStack } from "@mooring/openstack";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import { configFor } from "../packages/openstack/test/setup.ts";
import { inProcess } from "./support/in-process.ts";

const GROUP = "gateway.networking.k8s.io";
const ports = [{ port: 443, nodePort: 30443 }];
const object = (metadata = {}, type = {}) => ({
  apiVersion: `${GROUP}/v1`,
  kind: "Gateway",
  ...type,
  metadata: { namespace: "default", name: "web", uid: "gateway-uid", ...metadata },
});
const gateway = (metadata?, type?) => balancerFor(object(metadata, type), { ports });
const service = (uid = "service-uid") => buildService({ name: "web", uid });

const CLOUDS = {
  async memory() {
    const fake = createFakeProvider();
    return { fake, connect: async (options) => fake.connect(options), balancers: () => fake.state.balancers };
  },
  async Hetzner() {
    const fake = await startFakeHetzner({ realTime: false });
    const common = {
      env: { ...fake.env, HCLOUD_LOAD_BALANCERS_LOCATION: "fsn1" },
      dispatcher: inProcess(fake),
    };
    const connect = (options) => connectHetzner({ ...common, ...options });
    return { fake, connect, balancers: () => [...fake.state.loadBalancers.values()] };
  },
  async OpenStack() {
    const fake = await startFakeOpenStack({ realTime: false });
    const config = configFor(fake, { loadBalancer: { manageSecurityGroups: true } });
    const connect = (options) =>
      connectOpenStack({ env: {}, config, dispatcher: inProcess(fake), ...options });
    return { fake, connect, balancers: () => [...fake.state.loadBalancers.values()] };
  },
};

async function setUp(name) {
  const { fake, connect: open, balancers } = await CLOUDS[name]();
  onTestFinished(() => fake.close());
  const nodes = [buildNode(fake.addServer({ name: "a" }))];
  const connect = async (options = {}) =>
    (await open({ clusterID: "c", clock: fake.clock, ...options })).loadBalancer;
  const lb = await connect();
  const addressOf = async (input, through = lb) => (await through.ensure(input, nodes)).status.ingress[0].ip;
  return { fake, nodes, lb, connect, balancers, addressOf };
}

describe.each(Object.keys(CLOUDS))("balancerFor, on %s", (name) => {
  it("gives namesakes of different kinds, groups and scopes a balancer each, and deletes only the one", async () => {
    const { lb, nodes, addressOf, balancers } = await setUp(name);
    const long = "x".repeat(250);
    const inputs = [
      service(),
      gateway(),
      gateway({ uid: "istio" }, { apiVersion: "networking.istio.io/v1" }),
      gateway({ uid: "wide", namespace: undefined }),
      gateway({ uid: "knative" }, { apiVersion: "serving.knative.dev/v1", kind: "Service" }),
      ...["a", "b"].map((end) =>
        gateway(
          { uid: end.repeat(36), namespace: "n".repeat(63), name: `${long}:${end}` },
          { apiVersion: `${long}/v1` },
        ),
      ),
    ];
    const addresses = [];
    for (const input of inputs) addresses.push(await addressOf(input));
    expect(new Set(addresses).size).toBe(inputs.length);
    for (const input of inputs) expect((await lb.plan(input, nodes)).changes).toEqual([]);

    const listed = (await lb.listMarked()).filter(({ resource }) => resource === "load-balancer");
    const web = { namespace: "default", name: "web" };
    expect(Object.fromEntries(listed.map(({ owners: [{ uid, ...owner }] }) => [uid, owner]))).toEqual({
      "service-uid": { group: "", kind: "Service", ...web },
      "gateway-uid": { group: GROUP, kind: "Gateway", ...web },
      istio: { group: "networking.istio.io", kind: "Gateway", ...web },
      wide: { group: GROUP, kind: "Gateway", name: "web" },
      knative: { group: "serving.knative.dev", kind: "Service", ...web },
      ["a".repeat(36)]: { kind: "Gateway", namespace: "n".repeat(63) },
      ["b".repeat(36)]: { kind: "Gateway", namespace: "n".repeat(63) },
    });

    await lb.delete(balancerFor(object()));
    expect(balancers()).toHaveLength(inputs.length - 1);
    expect((await lb.listMarked()).flatMap(({ serviceUIDs }) => serviceUIDs)).not.toContain("gateway-uid");
    expect((await lb.get(service())).ingress[0].ip).toBe(addresses[0]);
  });

  it.each([
    ["a Service", gateway, service],
    ["a Gateway", service, gateway],
  ])("lets neither adoption nor a restore hand %s the other's balancer", async (_, first, second) => {
    const { connect, addressOf, lb } = await setUp(name);
    const taken = await addressOf(first());
    for (const options of [
      { adopt: ["default/web", "Gateway/default/web"] },
      { clusterID: "d", restoredFrom: "c" },
    ]) {
      const eager = await connect(options);
      expect(await addressOf(second(), eager)).not.toBe(taken);
      await eager.delete(second());
    }
    expect((await lb.get(first())).ingress[0].ip).toBe(taken);
  });

  it("speaks of the owner", async () => {
    const { lb, nodes } = await setUp(name);
    const said = [];
    const hear = (call) =>
      call.then(
        (result) => said.push(result),
        ({ message, hint }) => said.push(message, hint),
      );
    await hear(lb.update(gateway(), nodes));
    await hear(lb.ensure(balancerFor(object(), { ports: [{ port: 80 }] }), nodes));
    await hear(lb.ensure(balancerFor(object(), { ports, sourceRanges: ["Service x"] }), nodes));
    await hear(lb.ensure(balancerFor(object()), nodes));
    await hear(lb.ensure(balancerFor(object(), { ports: [{ port: 80, nodePort: 30080 }] }), nodes));
    await hear(lb.ensure(gateway(), []));
    await hear(lb.delete(gateway()));
    expect(said[0]).toBe("Gateway default/web has no balancer whose backends could be updated.");
    expect(said[4]).toContain('"Service x"');
    expect(JSON.stringify(said).match(/Service.*?"|allocateLoad/g)).toEqual(['Service x\\"']);
  });
});

describe.each(["Hetzner", "OpenStack"])("an owner's earlier balancer, on %s", (name) => {
  it("comes back in a restore, each to its own kind", async () => {
    const { connect, addressOf } = await setUp(name);
    const before = [await addressOf(gateway()), await addressOf(service())];
    const restored = await connect({ clusterID: "d", restoredFrom: "c" });
    const ofService = await addressOf(service("new-service"), restored);
    expect([await addressOf(gateway({ uid: "new-gateway" }), restored), ofService]).toEqual(before);
  });

  it("is adopted by following the hint", async () => {
    const { connect, addressOf } = await setUp(name);
    const before = await addressOf(gateway());
    const { message, hint } = await addressOf(gateway({ uid: "again" })).catch((error) => error);
    expect(message).toContain("an earlier Gateway default/web");
    const adopt = JSON.parse(/adopt: (\[.*?\])/.exec(hint)[1]);
    expect(await addressOf(gateway({ uid: "again" }), await connect({ adopt }))).toBe(before);
  });

  it("is kept if the owner posed as a Service, whose name is then free", async () => {
    const { lb, nodes, addressOf, balancers } = await setUp(name);
    const posing = { metadata: object().metadata, spec: { ports } };
    const before = await addressOf(posing);
    const { changes, status } = await lb.ensure(gateway(), nodes);
    expect([status.ingress[0].ip, changes.filter(({ action }) => action !== "update")]).toEqual([before, []]);
    expect((await lb.plan(gateway(), nodes)).changes).toEqual([]);
    expect(new Set((await lb.listMarked()).map(({ owners }) => owners[0].kind))).toEqual(
      new Set(["Gateway"]),
    );

    expect(await addressOf(service())).not.toBe(before);
    await lb.delete(service());
    expect(await addressOf(gateway())).toBe(before);
    await lb.delete(gateway());
    expect([balancers(), await lb.listMarked()]).toEqual([[], []]);
  });
});

describe("the marks of an owner", () => {
  it("read as another cluster's to a release that knows only Services", async () => {
    const [hetzner, openstack] = [await setUp("Hetzner"), await setUp("OpenStack")];
    await hetzner.addressOf(gateway());
    await openstack.addressOf(gateway());
    const name = "Gateway.web.719f8976";
    expect(hetzner.balancers()[0]).toMatchObject({
      name: "gateway-gateway-uid",
      labels: {
        "mooring.cluster": "of-another-kind",
        "mooring.owner-cluster": "c",
        "mooring.kind": `Gateway.${GROUP}`,
        "mooring.name": name,
      },
    });
    expect(openstack.balancers()[0].name).toBe(`kube_service_kubernetes_default_${name}`);
    expect(openstack.balancers()[0].tags).toContain(`mooring:c/Gateway.${GROUP}:default:${name}:gateway-uid`);
    expect(await (await hetzner.connect({ clusterID: "d" })).listMarked()).toEqual([]);
  });

  it("are never put on a balancer that the Go controller made for a Service", async () => {
    const { addressOf, balancers, connect } = await setUp("Hetzner");
    await addressOf(service());
    const [ofGo] = balancers();
    ofGo.labels = { "hcloud-ccm/service-uid": "service-uid" };
    const naming = balancerFor(object(), {
      ports,
      annotations: { "load-balancer.hetzner.cloud/name": ofGo.name },
    });
    const error = await addressOf(naming, await connect({ adopt: ["Gateway/default/web"] })).catch(
      (error) => error,
    );
    expect(error).toMatchObject({ code: "not-owned", hint: expect.not.stringContaining("adopt") });
  });
});

describe("balancerFor", () => {
  it("refuses an owner that cannot be marked, and a misspelt restriction", () => {
    expect(() => gateway({ uid: undefined })).toThrow(/metadata\.uid/);
    expect(() => gateway({}, { kind: undefined })).toThrow(/kind/);
    expect(() => balancerFor(object(), { ports, sourceRange: ["10.0.0.0/8"] })).toThrow(/sourceRange/);
  });

  it("gives a Service its own balancer", async () => {
    const { addressOf } = await setUp("memory");
    const before = await addressOf(service());
    expect(await addressOf(gateway({ uid: "service-uid" }, { apiVersion: "v1", kind: "Service" }))).toBe(
      before,
    );
  });
});

it.each(Object.keys(CLOUDS))("the log calls an owner by its kind, on %s", async (name) => {
  const { connect, nodes } = await setUp(name);
  const summaries = [];
  const lb = await connect({
    logger: { debug() {}, warn() {}, info: ({ summary }) => summaries.push(summary) },
  });
  const results = [await lb.ensure(gateway(), nodes), await lb.delete(gateway())];
  expect(summaries).toEqual(results.flatMap(({ changes }) => changes.map(({ summary }) => summary)));
  expect(summaries.join()).not.toContain("Service Gateway");
});
