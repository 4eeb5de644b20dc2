import { Agent } from "undici";
import { describe, expect, it, onTestFinished } from "vitest";
import { balancerHarness, INTERNAL, webService } from "../openstack/balancer-harness.ts";
import { openLabAccount, RUNS_SLOW_TESTS, signInAsAdmin } from "../support/lab.ts";

/** Starts three balancers together, and gives the ports that belong to none. `quota` is set at the first create. */
async function portsLostTo(quota: object) {
  const [account, admin] = [await openLabAccount(), await signInAsAdmin()];
  const h = balancerHarness(account, [await account.addServer("node")]);
  const agent = new Agent();
  let limiting: Promise<unknown> | undefined;
  async function request(options) {
    if (options.method === "POST" && options.path.endsWith("/loadbalancers")) {
      limiting ??= admin.call("load-balancer", "PUT", `/quotas/${account.ids.project}`, { quota });
      await limiting;
    }
    return agent.request(options);
  }
  const balancers = await h.connect({ provider: "amphora" }, { dispatcher: { request } });
  const services = ["a", "b", "c"].map((name) => webService({ name, annotations: { [INTERNAL]: "true" } }));
  await Promise.allSettled(services.map((service) => balancers.ensure(service, h.nodes, { wait: false })));
  const used = (await account.balancers()).map(({ vip_port_id }) => vip_port_id);
  const lost = (await account.list("network", "/ports?device_owner=Octavia")).filter(
    ({ id }) => !used.includes(id),
  );
  onTestFinished(async () => {
    await Promise.all(services.map((service) => balancers.delete(service)));
    for (const { id } of lost) await account.call("network", "DELETE", `/ports/${id}`);
    await Promise.all([h.close(), agent.close()]).then(account.close);
  });
  return { balancers: used.length, lost: lost.length };
}

describe.runIf(RUNS_SLOW_TESTS)("three new balancers on amphora", () => {
  it("lose no port when they compete for the last of the quota", async () => {
    expect(await portsLostTo({ load_balancer: 1 })).toEqual({ balancers: 1, lost: 0 });
  });

  it("lose one port in all when a quota of parts appears after they have checked", async () => {
    expect(await portsLostTo({ listener: 0 })).toEqual({ balancers: 3, lost: 1 });
  });
});
