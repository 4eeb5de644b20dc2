import { kinds } from "@mooring/controllers";
import { CloudError } from "@mooring/core";
import { describe, expect, it } from "vitest";
import { createWorld, FINALIZER, HOUR, MINUTE, SECOND } from "./world.ts";

async function serving(options = {}, cloudOptions = {}) {
  const world = createWorld(cloudOptions);
  const servers = world.addNodes(2);
  world.addService();
  const controllers = await world.start({ controllers: ["node", "service"], ...options });
  await world.pass(SECOND);
  const edit = (patch) => world.cluster.patch(kinds.Service, "default/web", patch);
  return { ...world, servers, controllers, edit, balancers: () => world.cloud.state.balancers };
}

const ingressOf = (service) => service.status?.loadBalancer?.ingress;

/** A provider whose balancer calls are listed, and can be changed. */
function spied(cloud, change = (_operation, call) => call()) {
  const calls = [];
  const spy =
    (operation) =>
    (service, ...rest) => {
      calls.push(`${operation} ${service.metadata.name}`);
      return change(operation, () => cloud.loadBalancer[operation](service, ...rest), service);
    };
  return {
    calls,
    cloud: {
      ...cloud,
      loadBalancer: { ensure: spy("ensure"), update: spy("update"), delete: spy("delete") },
    },
  };
}

describe("what an operator is told", () => {
  it("is one line for a failure that lasts, one for its end, and the Service's name meanwhile", async () => {
    const world = createWorld();
    world.addNodes(1);
    world.addService();
    let [isDown, tries] = [true, 0];
    const { cloud } = spied(world.cloud, async (_, call) => {
      if (!isDown) return call();
      throw new CloudError(`No room (request ${tries++}).`, { code: "unavailable", hint: "Wait." });
    });
    const { status } = await world.startOn(cloud, { controllers: ["service"] });
    await world.pass(10 * MINUTE);
    expect(tries).toBeGreaterThan(5);
    expect(world.logs.filter(({ level }) => level === "warn")).toMatchObject([
      { key: "default/web", code: "unavailable" },
    ]);
    expect(status().failingServices).toEqual(["default/web"]);
    isDown = false;
    await world.pass(10 * MINUTE);
    expect(status().failingServices).toEqual([]);
    expect(world.logs.filter(({ message }) => message === "The failure has ended.")).toHaveLength(1);
  });

  it("is an Event for the end of a failure, even if nothing was left to change", async () => {
    const world = createWorld();
    world.addNodes(1);
    world.addService();
    const { cloud } = spied(world.cloud, async (operation, call) => {
      const result = await call();
      if (operation === "ensure") return result;
      throw new CloudError("The answer was lost.", { code: "unavailable", hint: "Wait." });
    });
    await world.startOn(cloud, { controllers: ["service"] });
    await world.pass(MINUTE);
    world.addNode("second");
    await world.pass(MINUTE);
    const counts = Object.fromEntries(world.cluster.events.map(({ reason, count }) => [reason, count]));
    expect(counts).toEqual({ EnsuringLoadBalancer: 1, UpdateLoadBalancerFailed: 1, EnsuredLoadBalancer: 2 });
  });

  it("is the name of a Service for as long as none of its Nodes is Ready", async () => {
    const { cluster, controllers, pass } = await serving();
    async function setReady(name, status) {
      cluster.patch(kinds.Node, name, { status: { conditions: [{ type: "Ready", status }] } });
      await pass(MINUTE);
      return controllers.status().servicesWithoutBackends;
    }
    expect(await setReady("n0", "False")).toEqual([]);
    expect(await setReady("n1", "Unknown")).toEqual(["default/web"]);
    expect(await setReady("n0", "True")).toEqual([]);
  });
});

describe("the service controller", () => {
  it("shares a list of Nodes while they join in a burst, and ends with all of them in every balancer", async () => {
    const world = createWorld({ cacheMs: 0 });
    const lists = new Set();
    const { loadBalancer } = world.cloud;
    const ensure = (service, nodes, options) => {
      lists.add(nodes);
      return loadBalancer.ensure(service, nodes, options);
    };
    await world.startOn(
      { ...world.cloud, loadBalancer: { ...loadBalancer, ensure } },
      { controllers: ["service"] },
    );
    for (let i = 0; i < 5; i++) {
      world.addNode(`n${i}`);
      await world.pass(100);
      world.addService({ name: `web-${i}` });
      await world.pass(50);
    }
    await world.pass(SECOND);
    expect(lists.size).toBe(1);
    expect(world.cloud.state.balancers.map(({ backends }) => backends.length)).toEqual([5, 5, 5, 5, 5]);
  });

  it("makes a lone new Node a backend after two tenths of a batch, and takes a stream of them a batch at a time", async () => {
    const world = createWorld();
    world.addNodes(1);
    world.addService();
    await world.start();
    await world.pass(MINUTE);
    const backends = () => world.cloud.state.balancers[0].backends.length;
    world.join("lone");
    await world.pass(200);
    const sizes = new Set([backends()]);
    for (let i = 0; i < 10; i++) {
      world.addNode(`stream-${i}`);
      await world.pass(200);
      sizes.add(backends());
    }
    expect([...sizes]).toEqual([2, 7, 12]);
  });

  it("adds the finalizer before the cloud is asked, then writes annotations and status, in one call", async () => {
    const world = createWorld();
    world.addNodes(2);
    world.addService({ annotations: { old: "x" } });
    const { cloud, calls } = spied(world.cloud, async (_, call) => {
      expect(world.service().metadata.finalizers).toEqual([FINALIZER]);
      return { ...(await call()), annotations: { id: "7", old: null } };
    });
    await world.startOn(cloud);
    await world.pass(10 * MINUTE);
    expect(ingressOf(world.service())).toEqual([{ ip: world.cloud.state.balancers[0].ip, ipMode: "VIP" }]);
    expect(world.service().metadata.annotations).toEqual({ id: "7" });
    expect(world.reasonsOf("web")).toEqual(["EnsuringLoadBalancer", "EnsuredLoadBalancer"]);
    expect(calls.filter((call) => call.startsWith("ensure"))).toHaveLength(1);
  });

  it("writes nothing after a restart", async () => {
    const world = await serving();
    await world.controllers.stop();
    world.cloud.requests.length = world.cluster.requests.length = 0;
    await world.start();
    await world.pass(HOUR);
    expect(world.cloud.requests.filter(({ method }) => method !== "GET")).toEqual([]);
    expect([...world.writes("services"), ...world.writes("nodes")]).toEqual([]);
  });

  it("applies an edit that is made while the cloud is at work", async () => {
    const world = await serving({}, { provisionMs: MINUTE });
    world.edit({ spec: { loadBalancerSourceRanges: ["192.0.2.0/24"] } });
    await world.pass(2 * MINUTE);
    expect(world.balancers()).toMatchObject([{ sourceRanges: ["192.0.2.0/24"] }]);
  });

  it("updates the backends once for a Node that joins, and follows labels and removals", async () => {
    const world = createWorld();
    const [first, second] = world.addNodes(2);
    world.addService();
    const { cloud, calls } = spied(world.cloud);
    await world.startOn(cloud);
    await world.pass(MINUTE);
    calls.length = 0;
    const joined = world.join("new");
    await world.pass(MINUTE);
    const backends = () => world.cloud.state.balancers[0].backends.toSorted();
    expect(backends()).toEqual([first.id, second.id, joined.id].toSorted());
    expect(calls).toEqual(["update web"]);

    world.cluster.setReady("new", false);
    await world.pass(MINUTE);
    expect(calls).toHaveLength(1);

    world.cluster.patch(kinds.Node, "n0", {
      metadata: { labels: { "node.kubernetes.io/exclude-from-external-load-balancers": "" } },
    });
    world.cluster.delete(kinds.Node, "n1");
    await world.pass(2 * SECOND);
    expect(backends()).toEqual([joined.id]);

    world.cloud.updateServer(joined.id, { address: "10.0.9.9" });
    await world.pass(5 * MINUTE);
    expect(calls).toHaveLength(3);
  });

  it("repairs a balancer that was deleted by hand, and a status that was", async () => {
    const world = await serving();
    world.cloud.state.balancers.length = 0;
    await world.pass(15 * MINUTE);
    const [{ ip }] = world.balancers();
    world.edit({ status: { loadBalancer: { ingress: null } } });
    await world.pass(SECOND);
    expect(ingressOf(world.service())).toMatchObject([{ ip }]);
  });

  it("keeps the Service until its balancer is gone", async () => {
    const world = await serving();
    world.edit({ metadata: { finalizers: ["example.com/other", FINALIZER] } });
    world.cloud.failNext({ method: "DELETE", status: 403, times: 2 });
    world.cluster.delete(kinds.Service, "default/web");
    await world.pass(SECOND);
    expect(world.service().metadata.finalizers).toContain(FINALIZER);
    expect(world.reasonsOf("web")).toContain("SyncLoadBalancerFailed");
    await world.pass(MINUTE);
    expect(world.balancers()).toEqual([]);
    expect(world.service().metadata.finalizers).toEqual(["example.com/other"]);
    expect(ingressOf(world.service())).toBeUndefined();
  });

  it("cleans up a change of type made while it was down, and makes a new balancer on the way back", async () => {
    const world = await serving();
    const [{ id }] = world.balancers();
    await world.controllers.stop();
    world.edit({ spec: { type: "NodePort" } });
    await world.start();
    expect(world.balancers()).toEqual([]);
    expect(world.service().metadata.finalizers).toBeUndefined();
    world.edit({ spec: { type: "LoadBalancer" } });
    await world.pass(SECOND);
    expect(world.balancers()).toMatchObject([{ id: expect.not.stringMatching(`^${id}$`) }]);
  });

  it("deletes the balancer of a Service that was forced away, and then serves its successor", async () => {
    const world = await serving();
    world.edit({ metadata: { finalizers: null } });
    world.cluster.delete(kinds.Service, "default/web");
    const { metadata } = world.addService();
    await world.pass(MINUTE);
    expect(world.balancers()).toMatchObject([{ mark: { uid: metadata.uid } }]);
  });

  it("does not bring a balancer back when old watch events come late", async () => {
    const world = await serving();
    world.cluster.watchDelay = ({ type }) => (type === "DELETED" ? 30 * SECOND : 5 * SECOND);
    world.edit({ metadata: { annotations: { a: "1" } } });
    await world.pass(SECOND);
    world.edit({ metadata: { finalizers: null } });
    world.cluster.delete(kinds.Service, "default/web");
    world.cloud.requests.length = 0;
    await world.pass(HOUR);
    expect(world.balancers()).toEqual([]);
    expect(world.cloud.requests.filter(({ method }) => method === "POST")).toEqual([]);
  });

  it("serves a new Service while any number of slow ones are pending", async () => {
    const world = await serving({ serviceConcurrency: 2 }, { provisionMs: 5 * MINUTE });
    for (let i = 0; i < 10; i++) world.addService({ name: `s${i}` });
    await world.pass(SECOND);
    expect(world.balancers()).toHaveLength(11);
    expect(ingressOf(world.service("s9"))).toBeUndefined();
    await world.pass(6 * MINUTE);
    expect(world.cluster.list(kinds.Service).filter(ingressOf)).toHaveLength(11);
  });

  it("backs off from an invalid Service, with one Event that carries the hint, and tries at once when it is mended", async () => {
    const world = createWorld();
    world.addNodes(1);
    world.addService({ sourceRanges: ["everyone"] });
    const { cloud, calls } = spied(world.cloud);
    await world.startOn(cloud, { controllers: ["service"] });
    await world.pass(10 * MINUTE);
    expect(calls).toEqual(Array(7).fill(["ensure web", "update web"]).flat());
    expect(world.eventsOf("web").filter(({ type }) => type === "Warning")).toMatchObject([
      {
        reason: "SyncLoadBalancerFailed",
        message: expect.stringContaining("Write each source range as a CIDR"),
      },
    ]);
    world.cluster.patch(kinds.Service, "default/web", { spec: { loadBalancerSourceRanges: null } });
    await world.pass(SECOND);
    expect(ingressOf(world.service())).toHaveLength(1);
  });

  it("asks about a Node whose server is gone once for all Services, not once for each", async () => {
    const world = createWorld();
    world.addNodes(2);
    const { id } = world.addNode("gone");
    world.cloud.removeServer(id);
    for (let i = 0; i < 20; i++) world.addService({ name: `s${i}` });
    await world.start({ controllers: ["service"], serviceConcurrency: 1 });
    expect(world.cloud.state.balancers).toHaveLength(20);
    expect(world.cloud.requests.filter(({ path }) => path.endsWith(id))).toHaveLength(1);
  });

  it("reports skipped Nodes in one Event for each reason", async () => {
    const world = await serving();
    for (const name of ["x", "y", "z"]) world.addNode(name, { providerID: "4711" });
    await world.pass(MINUTE);
    const skips = world.eventsOf("web").filter(({ reason }) => reason === "LoadBalancerSkipped");
    expect(skips).toMatchObject([
      { type: "Warning", message: expect.stringContaining("The same goes for 2 more.") },
    ]);
    expect(world.balancers()[0].backends).toHaveLength(2);
  });
});

describe("loadBalancerClass", () => {
  it("leaves another class's Service and its finalizer alone, also when its type changes", async () => {
    const world = await serving();
    for (const name of ["ending", "changing"]) {
      world.addService({ name }, { loadBalancerClass: "example.com/other" });
      world.cluster.patch(kinds.Service, `default/${name}`, { metadata: { finalizers: [FINALIZER] } });
    }
    await world.pass(SECOND);
    world.cluster.requests.length = 0;
    world.cluster.delete(kinds.Service, "default/ending");
    world.cluster.patch(kinds.Service, "default/changing", { spec: { type: "NodePort" } });
    await world.pass(HOUR);
    expect(world.writes("services")).toEqual([]);
    expect(world.balancers()).toHaveLength(1);
  });

  it("claims only its class, under a finalizer of its own", async () => {
    const options = { loadBalancerClass: "example.com/edge" };
    const world = await serving(options);
    world.addService({ name: "edge" }, options);
    await world.pass(SECOND);
    expect(world.balancers()).toMatchObject([{ mark: { name: "edge" } }]);
    expect(world.service("edge").metadata.finalizers).toEqual([
      "mooring.load-balancer-cleanup/example.com-edge",
    ]);
    await world.controllers.stop();
    world.cluster.patch(kinds.Service, "default/edge", { spec: { type: "NodePort" } });
    await world.start(options);
    expect(world.balancers()).toEqual([]);
  });
});

it("tells the provider that the Nodes never change, and does not freeze them", async () => {
  const world = createWorld();
  world.addNode("a");
  world.addService();
  const given = [];
  const { loadBalancer } = world.cloud;
  const ensure = (service, nodes, options) => {
    given.push({ isFrozen: Object.isFrozen(nodes[0].metadata), immutableNodes: options.immutableNodes });
    return loadBalancer.ensure(service, nodes, options);
  };
  await world.startOn({ ...world.cloud, loadBalancer: { ...loadBalancer, ensure } });
  expect(given).toEqual([{ isFrozen: false, immutableNodes: true }]);
});
