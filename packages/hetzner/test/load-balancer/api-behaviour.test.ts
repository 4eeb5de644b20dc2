import { loadHetznerConfig } from "@mooring/hetzner";
import { describe, expect, it } from "vitest";
import { codesOf, nodeOf, startCluster, web } from "../support/cluster.ts";

const PRIVATE = { "use-private-ip": "true" };
const at = (ip: string) => ({ ...PRIVATE, "private-ipv4": ip });

describe("an attachment that shows late", () => {
  const start = (attachmentLagMs = 4000) => startCluster({ size: 3, fake: { attachmentLagMs } });
  const accepted = ({ requests }, command) =>
    requests.filter(({ path, status }) => path.endsWith(command) && status === 201).length;

  it.each([
    ["a new balancer", undefined, PRIVATE, 0],
    ["a new one at a chosen address", undefined, at("10.0.5.5"), 0],
    [
      "a new one without a public side",
      undefined,
      { ...at("10.0.5.5"), "disable-public-network": "true" },
      0,
    ],
    ["a move", at("10.0.5.5"), at("10.0.5.6"), 1],
  ])("leaves %s with its targets and its address", async (_, from, to, detachments) => {
    for (const [lagMs, wait] of [
      [4000, true],
      [4000, false],
      [45_000, true],
    ]) {
      const { cloud, fake, ensure, nodes, balancer, targets } = await start(lagMs);
      if (from) await ensure(web(from));
      let result = await cloud.loadBalancer.ensure(web(to), nodes, { wait });
      while (!result.done) {
        fake.advance(result.retryAfterMs);
        result = await cloud.loadBalancer.ensure(web(to), nodes, { wait });
      }
      const [{ ip }] = balancer().private_net;
      expect([result.skipped, result.status.ingress.at(-1).ip, targets().length]).toEqual([[], ip, 3]);
      expect([ip, accepted(fake, "detach_from_network")]).toEqual([to["private-ipv4"] ?? ip, detachments]);
    }
  });

  it.each(["detach_from_network", "attach_to_network"])(
    "misleads no provider that starts just after %s",
    async (path) => {
      for (const method of ["ensure", "update"]) {
        const { fake, ensure, connect, nodes, balancer, targets } = await start();
        await ensure(web(at("10.0.5.5")));
        fake.failNext({ path, status: 401, when: "after" });
        await expect(ensure(web(at("10.0.5.6")))).rejects.toMatchObject({ code: "unauthorized" });
        const { skipped } = await (await connect()).loadBalancer[method](web(at("10.0.5.6")), nodes);
        expect([skipped, balancer().private_net[0].ip, targets().length]).toEqual([[], "10.0.5.6", 3]);
        expect(accepted(fake, "detach_from_network")).toBe(Number(path !== "detach_from_network"));
      }
    },
  );
});

describe("a probe's timeout", () => {
  const timing = (interval, timeout) => ({
    ...(interval && { "health-check-interval": interval }),
    ...(timeout && { "health-check-timeout": timeout }),
  });
  const variables = (interval, timeout) => ({
    HCLOUD_LOAD_BALANCERS_HEALTH_CHECK_INTERVAL: interval,
    HCLOUD_LOAD_BALANCERS_HEALTH_CHECK_TIMEOUT: timeout,
  });

  it.each([
    [timing("5s"), {}, 5, 5],
    [timing(undefined, "20s"), {}, 20, 20],
    [timing("30s"), {}, 30, 10],
    [{}, variables("5s"), 5, 5],
    [{}, variables("10s", "15s"), 10, 10],
    [timing("5s"), variables(undefined, "12s"), 5, 5],
    [timing(undefined, "8s"), variables("5s"), 8, 8],
  ])("fits its interval, given %j and %j", async (annotations, env, interval, timeout) => {
    const { ensure, balancer } = await startCluster({ env });
    await ensure(web(annotations));
    expect(balancer().services[0].health_check).toMatchObject({ interval, timeout });
  });

  it("is warned of, and stops nothing, if the variables ask for a longer one", async () => {
    const env = { HCLOUD_TOKEN: "t".repeat(64), ...variables("10s", "15s") };
    expect(codesOf((await loadHetznerConfig({ env })).warnings)).toEqual(["suspect-setting"]);
  });

  it("is refused before any request if the Service itself asks for a longer one", async () => {
    const { ensure, requestsOf } = await startCluster();
    const refusal = () =>
      expect(ensure(web(timing("5s", "15s")))).rejects.toThrow(/longer than the interval/);
    expect(await requestsOf(refusal)).toEqual([]);
  });
});

describe("a server without IPv4", () => {
  const serviceIn = (...ipFamilies: string[]) => web({}, { spec: { ipFamilies } });
  const hostIn = ({ ipv6 }, host = "1") => ipv6.replace(/(\/64)?$/, host);

  it.each([[["IPv6"]], [["IPv4", "IPv6"]]])("is a target of a Service in %j", async (families) => {
    const { fake, cloud, ensure, balancer } = await startCluster({ size: 0, robot: true });
    const [plain, custom] = ["plain", "custom"].map((name) => fake.addServer({ name, ipv4: null }));
    const metal = fake.robot.addServer({ name: "metal", ipv4: null });
    const addresses = [{ type: "ExternalIP", address: hostIn(custom, "7") }];
    await ensure(serviceIn(...families), [nodeOf(plain)]);
    const nodes = [nodeOf(plain), { ...nodeOf(custom), status: { addresses } }, nodeOf(metal)];
    await cloud.loadBalancer.update(serviceIn(...families), nodes);
    expect(await ensure(serviceIn(...families), nodes)).toMatchObject({ changes: [], skipped: [] });
    expect(balancer().targets.map(({ server, ip }) => (server ?? ip).ip)).toEqual([
      hostIn(plain),
      hostIn(custom, "7"),
      hostIn(metal),
    ]);
  });

  it("is no target of an IPv4 Service, whose node ports it cannot be reached at", async () => {
    const { ensure, nodes, join, targets } = await startCluster();
    const { skipped } = await ensure(serviceIn("IPv4"), [...nodes, join("v6", { ipv4: null })]);
    expect([codesOf(skipped), targets().length]).toEqual([["backend-unreachable"], 2]);
  });
});
