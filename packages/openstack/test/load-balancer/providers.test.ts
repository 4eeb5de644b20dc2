import { describe, expect, it } from "vitest";
import { webService } from "../../../../test/openstack/balancer-harness.ts";
import { changesOf } from "../../../../test/support/objects.ts";
import { setUp } from "../setup.ts";
import { edited } from "./scenarios.ts";

const OVN = { loadBalancer: { provider: "ovn" } };
const spec = { externalTrafficPolicy: "Local", healthCheckNodePort: 32000 };
const saying = (text) => ({ code: "ignored-setting", message: expect.stringContaining(text) });
const losing = (port) => ({ code: "flows-at-risk", message: expect.stringContaining(`${port} can lose`) });

describe("externalTrafficPolicy: Local", () => {
  it("gets the monitors that OVN has, and a warning for each port that they do not protect", async () => {
    const { balancers, nodes, all } = await setUp({ config: OVN });
    const service = webService({ ports: [80, "53/UDP", "99/SCTP"], spec });
    const { status, warnings } = await balancers.ensure(service, nodes);
    expect(status.ingress).toHaveLength(1);
    expect(all("healthMonitors").map(({ type }) => type)).toEqual(["TCP", "UDP-CONNECT"]);
    expect(warnings).toMatchObject([losing("53/UDP"), losing("99/SCTP")]);
    const without = { ...service, metadata: edited(service, { "enable-health-monitor": "false" }).metadata };
    expect((await balancers.plan(without, nodes)).warnings).toEqual([]);
  });

  it("is served by a provider without monitors, also once its refusal is forgotten", async () => {
    const { fake, balancers, nodes, all } = await setUp({ config: OVN, fake: { ovnMonitors: false } });
    const service = webService({ spec });
    for (const _ of [1, 2]) {
      const { status, warnings } = await balancers.ensure(service, nodes);
      expect([status.ingress.length, all("members").length]).toEqual([1, 2]);
      expect(warnings).toMatchObject([saying("its provider has no TCP monitors"), losing("80/TCP")]);
      expect(changesOf(await balancers.plan(service, nodes))).toEqual([]);
      fake.advance(600_000);
    }
  });

  it("fails if its monitor is refused for another reason", async () => {
    const { fake, balancers, nodes } = await setUp({ config: OVN });
    fake.setQuota("healthmonitor", 0);
    await expect(balancers.ensure(webService({ spec }), nodes)).rejects.toMatchObject({
      code: "quota-exceeded",
    });
  });
});

describe("an empty lb-provider", () => {
  it.each([
    ["ovn", "SOURCE_IP_PORT", "TCP"],
    ["amphora", "ROUND_ROBIN", "HTTP"],
  ])("gets the parts that suit %s, and nothing is refused", async (defaultProvider, lb_algorithm, type) => {
    const config = { loadBalancer: { provider: "" } };
    const { balancers, nodes, all, writes } = await setUp({ config, fake: { defaultProvider } });
    await balancers.ensure(webService({ spec }), nodes);
    expect([all("pools"), all("healthMonitors")]).toMatchObject([[{ lb_algorithm }], [{ type }]]);
    expect(writes().filter(({ status }) => status >= 400)).toEqual([]);
  });

  it("exposes nothing if the provider turns out not to enforce source ranges", async () => {
    const config = { loadBalancer: { provider: "" } };
    const { balancers, nodes, all } = await setUp({ config, fake: { defaultProvider: "ovn" } });
    const service = webService({ spec: { loadBalancerSourceRanges: ["192.0.2.0/24"] } });
    await expect(balancers.ensure(service, nodes)).rejects.toMatchObject({ code: "unsupported" });
    expect([all("listeners"), all("floatingIPs")]).toEqual([[], []]);
  });
});
