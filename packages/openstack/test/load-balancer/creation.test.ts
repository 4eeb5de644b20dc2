import { describe, expect, it } from "vitest";
import { INTERNAL, webService } from "../../../../test/openstack/balancer-harness.ts";
import { inProcess } from "../../../../test/support/in-process.ts";
import { setUp } from "../setup.ts";

/** `onCreate` runs for each request that makes a balancer. `lostPorts` are those that no balancer has. */
async function creating(onCreate) {
  const { fake, connect, nodes, all } = await setUp();
  const dispatcher = inProcess(fake, ({ method, path, body }, answer) =>
    method === "POST" && path.endsWith("/loadbalancers")
      ? onCreate({ fake, isWhole: "listeners" in body.loadbalancer }, answer)
      : answer(),
  );
  const { loadBalancer } = await connect({ dispatcher });
  const ensure = (service) => loadBalancer.ensure(service, nodes).catch((error) => error);
  const lostPorts = () =>
    all("ports").filter(
      ({ name }) => /^octavia-lb-/.test(name) && !fake.state.loadBalancers.has(name.slice(11)),
    );
  return { fake, ensure, lostPorts, all };
}

const CROWD = ["a", "b", "c", "d", "e"].map((name) => webService({ name }));

describe("Services that are made together", () => {
  it.each(["loadbalancer", "listener", "pool", "member"])(
    "lose no port when they compete for the last of the %s quota",
    async (resource) => {
      const { fake, ensure, lostPorts } = await creating((_, answer) => answer());
      fake.setQuota(resource, resource === "member" ? 2 : 1);
      const results = await Promise.all(CROWD.map(ensure));
      expect(results.filter(({ code }) => code === "quota-exceeded")).toHaveLength(4);
      expect(lostPorts()).toEqual([]);
    },
  );

  it("lose one port in all when the project gets its first quota after they have checked it", async () => {
    const { ensure, lostPorts, all } = await creating(({ fake }, answer) => {
      fake.setQuota("listener", 0);
      return answer();
    });
    await Promise.all(CROWD.map(ensure));
    expect([lostPorts().length, all("loadBalancers").length]).toEqual([1, 5]);
  });
});

it("a Service does not lose the internal address that it names to such a port", async () => {
  const { ensure, lostPorts, all } = await creating(({ fake }, answer) => {
    fake.setQuota("listener", 0);
    return answer();
  });
  const spec = { loadBalancerIP: "10.0.0.200" };
  await ensure(webService({ annotations: { [INTERNAL]: "true" }, spec }));
  expect([lostPorts(), all("loadBalancers")]).toMatchObject([[], [{ vip_address: "10.0.0.200" }]]);
});

it.each([400, 403, 404, 500, 501])(
  "parts that Octavia answers with %i are sent with a balancer only once",
  async (status) => {
    let tries = 0;
    const { ensure } = await creating(({ isWhole }, answer) => {
      if (!isWhole) return answer();
      tries += 1;
      return { status, body: { faultcode: "Client", faultstring: "Not this." } };
    });
    expect([await ensure(webService()), tries]).toMatchObject([{ done: true }, 1]);
  },
);
