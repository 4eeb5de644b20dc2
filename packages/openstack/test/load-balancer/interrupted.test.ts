import { describe, expect, it } from "vitest";
import { INTERNAL, webService } from "../../../../test/openstack/balancer-harness.ts";
import { codesOf } from "../../../../test/support/objects.ts";
import { setUp } from "../setup.ts";
import { byHand, edited, GO_NAME, leftByGo } from "./scenarios.ts";

describe.each([true, false])("with wait: %s", (wait) => {
  async function finish(call) {
    for (let calls = 0; calls < 50; calls++) {
      const result = await call({ wait });
      if (result.done) return result;
    }
    throw new Error("The work never ends.");
  }

  it.each([
    ["a Node in doubt keeps its member", (nodes) => nodes],
    ["an empty Node list keeps every member", () => []],
  ])("%s when the pool is made again", async (_, passed) => {
    const { fake, balancers, nodes, servers, all } = await setUp();
    const service = webService();
    await balancers.ensure(service, nodes);
    fake.setCellDown(servers[0].id);
    fake.advance(60_000);
    const proxied = edited(service, { "proxy-protocol": "v1" });
    await finish((options) => balancers.ensure(proxied, passed(nodes), options));
    expect([all("pools")[0].protocol, all("members").length]).toEqual(["PROXY", 2]);
  });

  it("the result says that a balancer was replaced", async () => {
    const { fake, balancers, nodes, all } = await setUp();
    const service = webService();
    const { annotations } = await balancers.ensure(service, nodes);
    await byHand(fake, "DELETE", `/loadbalancers/${all("loadBalancers")[0].id}?cascade=true`);
    const result = await finish((options) => balancers.ensure(edited(service, annotations), nodes, options));
    expect(codesOf(result.warnings)).toEqual(["balancer-replaced"]);
  });

  it("adoption tags the listeners of the Service's ports alone, and moves no member", async () => {
    const { balancers, nodes, published, all } = await leftByGo({}, { ports: [80, 81] });
    for (const listener of all("listeners")) listener.tags = [];
    for (const member of all("members")) member.subnet_id = null;
    const service = { ...published, spec: webService().spec };
    await finish((options) => balancers.ensure(service, nodes, options));
    expect([all("listeners"), all("members")]).toMatchObject([
      [
        { protocol_port: 80, tags: [GO_NAME] },
        { protocol_port: 81, tags: [] },
      ],
      Array(4).fill({ subnet_id: null }),
    ]);
    expect(all("loadBalancers")[0].tags).toHaveLength(3);
    expect((await balancers.plan(service, nodes)).changes).toEqual([]);
  });

  it("a balancer from the Go controller is deleted whole, also without a cascade", async () => {
    const { balancers, published, all } = await leftByGo({
      config: { loadBalancer: { cascadeDelete: false } },
    });
    await finish((options) => balancers.delete(published, options));
    expect([...all("loadBalancers"), ...all("floatingIPs")]).toEqual([]);
  });
});

describe("a balancer that only its floating IP proves to be ours", () => {
  it("is still deleted after a first try has failed", async () => {
    const { fake, balancers, published, all } = await leftByGo();
    fake.failNext({ method: "DELETE", path: "/loadbalancers", status: 403 });
    await expect(balancers.delete(published)).rejects.toThrow();
    await balancers.delete(published);
    expect([...all("loadBalancers"), ...all("floatingIPs")]).toEqual([]);
  });

  it("still turns internal after a first try has failed", async () => {
    const { fake, balancers, nodes, published, all, balancer } = await leftByGo({ applyHeld: ["*"] });
    const internal = { ...edited(published, { [INTERNAL]: "true" }), status: published.status };
    fake.failNext({ method: "PUT", path: "/loadbalancers", status: 403 });
    await expect(balancers.ensure(internal, nodes)).rejects.toThrow();
    await balancers.ensure(internal, nodes);
    expect([all("loadBalancers"), all("floatingIPs")]).toMatchObject([[{ id: balancer.id }], []]);
  });

  it("leaves no address behind when it is in ERROR and turns internal", async () => {
    const { balancers, nodes, published, all, balancer } = await leftByGo({ applyHeld: ["*"] });
    Object.assign(balancer, { provisioning_status: "ERROR", operating_status: "OFFLINE" });
    await balancers.ensure({ ...edited(published, { [INTERNAL]: "true" }), status: published.status }, nodes);
    expect([all("loadBalancers").length, all("floatingIPs")]).toEqual([1, []]);
  });
});
