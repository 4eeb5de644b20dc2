import { CloudError } from "@mooring/core";
import { describe, expect, it, vi } from "vitest";
import { webService } from "../../../../test/openstack/balancer-harness.ts";
import { changesOf, codesOf } from "../../../../test/support/objects.ts";
import { setUp } from "../setup.ts";
import { leftByGo } from "./scenarios.ts";

const OVN = { servers: 3, config: { loadBalancer: { provider: "ovn" } } };
const spec = { externalTrafficPolicy: "Local", healthCheckNodePort: 32000 };
const on = (...numbers) => ({ endpointNodes: () => numbers.map((number) => `node-${number}`) });
const failing = (code) => ({
  endpointNodes: () => Promise.reject(new CloudError("No slices.", { code, hint: "Grant it." })),
});

/** The numbers of the Nodes that are members for a port, such as "02". */
const membersOf = ({ all, servers }, port) =>
  all("members")
    .filter(({ protocol_port }) => protocol_port === 30_000 + port)
    .map((member) => servers.findIndex(({ address }) => address === member.address))
    .sort()
    .join("");

async function served(options = OVN, serviceOptions = {}) {
  const world = await setUp(options);
  const service = webService({ ports: [80, "53/UDP"], spec, ...serviceOptions });
  const result = await world.balancers.ensure(service, world.nodes, on(0));
  return { ...world, service, result };
}

describe("a port that no monitor protects under Local", () => {
  it.each(["ensure", "update"])("has only the Nodes with a pod, which %s follows", async (call) => {
    const world = await served(OVN, { ports: [80, "53/UDP", "99/SCTP"] });
    const { balancers, service, nodes, result } = world;
    const members = () => [80, 53, 99].map((port) => membersOf(world, port));
    expect([members(), result.warnings]).toEqual([["012", "0", "0"], []]);

    const { changes } = await balancers[call](service, nodes, on(1, 2));
    expect(members()).toEqual(["012", "12", "12"]);
    expect(changes.map(({ action }) => action).join()).toBe("create,create,create,create,delete,delete");
    expect(changesOf(await balancers.plan(service, nodes, on(1, 2)))).toEqual([]);
  });

  it.each(["ensure", "update"])(
    "keeps its members in %s while there is no pod, until they are gone",
    async (call) => {
      const world = await served();
      const { balancers, service, nodes } = world;
      for (const options of [on(), on(7), failing("timeout")])
        expect((await balancers[call](service, nodes, options)).changes).toEqual([]);
      await balancers[call](service, nodes.slice(1), on());
      expect(membersOf(world, 53)).toBe("12");
    },
  );

  it("has every Node if the endpoints are refused, and the warning says what to do", async () => {
    const world = await served();
    const { warnings } = await world.balancers.ensure(world.service, world.nodes, failing("forbidden"));
    expect(warnings).toMatchObject([
      { message: expect.stringMatching(/53\/UDP.*No slices/), hint: "Grant it." },
    ]);
    expect(membersOf(world, 53)).toBe("012");
  });

  it("keeps the member of a Node in doubt, and gives none to another", async () => {
    const world = await served();
    for (const i of [0, 2]) world.fake.removeServer(world.servers[i].id);
    await (await world.connect()).loadBalancer.ensure(world.service, world.nodes, on(1));
    expect(membersOf(world, 53)).toBe("01");
  });

  it("gets no Node back while a provider without monitors is asked again", async () => {
    const world = await served({ ...OVN, fake: { ovnMonitors: false } }, { ports: [80] });
    expect(membersOf(world, 80)).toBe("0");
    world.fake.advance(600_000);
    expect((await world.balancers.ensure(world.service, world.nodes, on(0))).changes).toEqual([]);
    await world.balancers.update(world.service, world.nodes, on(2));
    expect(membersOf(world, 80)).toBe("2");
  });

  it.each(["ovn", "amphora"])("gets every Node once it has a monitor on %s", async (provider) => {
    const options = { ...OVN, config: { loadBalancer: { provider } } };
    const world = await served(options, { ports: [80], annotations: { "enable-health-monitor": "false" } });
    expect(membersOf(world, 80)).toBe("0");
    const monitored = { ...world.service, metadata: { ...world.service.metadata, annotations: {} } };
    await world.balancers.ensure(monitored, world.nodes, on(0));
    expect([membersOf(world, 80), world.all("healthMonitors").length]).toEqual(["012", 1]);
  });

  it("is a UDP port on an amphora that cannot ask kube-proxy", async () => {
    const world = await served({ servers: 3, fake: { octaviaVersion: "2.15" } });
    expect([membersOf(world, 80), membersOf(world, 53)]).toEqual(["012", "0"]);
    expect((await world.balancers.update(world.service, world.nodes, on(0))).changes).toEqual([]);
  });

  it("keeps every Node where OVN would drop it from another Service's port too", async () => {
    const world = await served();
    const annotations = { "load-balancer-id": world.all("loadBalancers")[0].id };
    const other = webService({ name: "other", ports: ["54/UDP"], spec, annotations });
    const { warnings } = await world.balancers.ensure(other, world.nodes, on(1));
    expect(warnings).toMatchObject([{ message: expect.stringContaining("another Service's monitored UDP") }]);
    expect(membersOf(world, 54)).toBe("012");
  });

  it("loses no member in a takeover, until the held change is applied", async () => {
    const world = await leftByGo(OVN, { ports: ["53/UDP"], spec });
    const { balancers, published, nodes } = world;
    for (const call of ["update", "ensure", "update", "ensure"]) {
      const { warnings } = await balancers[call](published, nodes, on(0));
      expect([membersOf(world, 53), codesOf(warnings)]).toEqual([
        "012",
        call === "ensure" ? ["change-held"] : [],
      ]);
    }
    await (await world.connect({ applyHeld: ["*"] })).loadBalancer.ensure(published, nodes, on(0));
    await balancers.update(published, nodes, on(1));
    expect(membersOf(world, 53)).toBe("1");
  });
});

describe("endpointNodes", () => {
  it.each([
    ["amphora", { ports: [80, "53/UDP", "99/SCTP"], spec }],
    ["ovn", { ports: [80], spec }],
    ["ovn", { ports: ["53/UDP"] }],
  ])("is not called on %s for %j", async (provider, options) => {
    const { balancers, nodes } = await setUp({ config: { loadBalancer: { provider } } });
    const [service, endpointNodes] = [webService(options), vi.fn()];
    for (const call of ["ensure", "update", "plan"]) await balancers[call](service, nodes, { endpointNodes });
    expect(endpointNodes).not.toHaveBeenCalled();
  });

  it("must be a function that gives names", async () => {
    const { balancers, nodes, writes } = await setUp(OVN);
    for (const endpointNodes of [["node-0"], () => nodes, () => undefined]) {
      const call = balancers.ensure(webService({ ports: ["53/UDP"], spec }), nodes, { endpointNodes });
      await expect(call).rejects.toMatchObject({ code: "invalid-argument" });
    }
    expect(writes()).toEqual([]);
  });
});
