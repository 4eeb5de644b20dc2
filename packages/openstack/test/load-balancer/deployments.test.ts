import { describe, expect, it } from "vitest";
import { webService } from "../../../../test/openstack/balancer-harness.ts";
import { inProcess } from "../../../../test/support/in-process.ts";
import { nodeOf } from "../../../../test/support/objects.ts";
import { setUp } from "../setup.ts";
import { OFFICE, serving, TLS, withTLS } from "./serving.ts";

describe("a refused part of a new balancer leaves no port behind", () => {
  const services = ["compute", "network", "load-balancer", "key-manager"];
  const quota = (kind) => (fake) => fake.setQuota(kind, 0);
  it.each([
    ...["listener", "pool", "member", "healthmonitor"].map((kind) => [
      `the ${kind} quota`,
      "amphora",
      quota(kind),
    ]),
    ["a quota on OVN", "ovn", quota("member")],
    ["a bad certificate", "amphora", (fake) => ({ [TLS]: fake.addSecret("secret", { usable: false }) })],
    ["HTTP, where OVN is the default", "", () => ({ "x-forwarded-for": "true" })],
  ])("%s", async (_, provider, arrange) => {
    const { fake, balancers, nodes, all } = await setUp({
      fake: { services, defaultProvider: "ovn" },
      config: { loadBalancer: { provider, createMonitor: true } },
    });
    const ports = all("ports");
    const service = webService({ annotations: arrange(fake) });
    await expect(balancers.ensure(service, nodes)).rejects.toMatchObject({ retryable: false });
    expect(all("loadBalancers")).toHaveLength(1);
    await balancers.delete(service);
    expect([all("ports"), all("loadBalancers")]).toEqual([ports, []]);
  });
});

it("sends no change that would hang a balancer whose certificate is gone, and takes a new one", async () => {
  const w = await serving({ before: withTLS });
  w.fake.removeSecret(w.all("listeners")[0].default_tls_container_ref);
  for (const call of ["ensure", "update"])
    await expect(w.balancers[call](w.service, w.nodes.slice(1))).rejects.toThrow(/Barbican no longer has/);
  expect(w.writes()).toEqual([]);
  await w.balancers.ensure(
    webService({ ...w.service.metadata, annotations: withTLS(w.fake) }),
    w.nodes.slice(1),
  );
  expect(w.all("members")).toHaveLength(1);
});

describe("while Barbican does not say whether a certificate is there", () => {
  const failing = (status) => () => ({ status, body: { title: "Error", description: "Not now." } });
  const unreachable = () => Promise.reject(Object.assign(new Error("refused"), { code: "ECONNREFUSED" }));
  const slow = ({ signal }, fake) => {
    fake.advance(5_000);
    return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  };

  async function during(outage) {
    const w = await serving({ before: withTLS, ports: [80, 443] });
    const dispatcher = inProcess(w.fake, (request, answer) =>
      request.path.includes("/key-manager/") ? outage(request, w.fake) : answer(),
    );
    return { ...w, balancers: (await w.connect({ dispatcher })).loadBalancer };
  }

  it.each([
    ["update", "503", failing(503)],
    ["update", "403", failing(403)],
    ["update", "no connection", unreachable],
    ["update", "no answer", slow],
    ["ensure", "503", failing(503)],
  ])("%s follows the Nodes after %s, if Octavia can load it", async (call, _, outage) => {
    const w = await during(outage);
    const added = w.fake.addServer({ name: "added" });
    await w.balancers[call](w.service, [w.nodes[1], nodeOf(added)]);
    const names = w.all("members").map(({ name }) => name);
    expect(names.sort()).toEqual(["added", "added", "node-1", "node-1"]);
  });

  it("no member is written if Octavia cannot load it either", async () => {
    const w = await during(failing(503));
    w.fake.removeSecret(w.all("listeners")[0].default_tls_container_ref);
    await expect(w.balancers.update(w.service, w.nodes.slice(1))).rejects.toMatchObject({
      code: "unavailable",
      retryable: true,
    });
    expect(w.writes().map(({ status }) => status)).toEqual([400]);
    expect(w.all("loadBalancers")).toMatchObject([{ provisioning_status: "ACTIVE" }]);
  });
});

it("touches no other balancer's parts where Octavia drops filters", async () => {
  const { balancers, nodes, all } = await setUp({
    fake: { octaviaFilters: false },
    config: { loadBalancer: { createMonitor: true, cascadeDelete: false } },
  });
  const parts = () =>
    structuredClone(["loadBalancers", "listeners", "pools", "members", "healthMonitors"].flatMap(all));
  await balancers.ensure(webService({ name: "other" }), nodes);
  all("listeners")[0].tags = [];
  const theirs = parts();
  const service = webService({
    spec: { ports: [80, 81].map((port) => ({ port, nodePort: 31_000 + port })) },
  });
  await balancers.ensure(service, nodes);
  await balancers.update(service, nodes.slice(1));
  await balancers.delete(service);
  expect(parts()).toEqual(theirs);
});

describe("where Octavia's list of versions is hidden", () => {
  it.each(["2.26", "2.11", "2.0"])("a balancer is made and deleted on %s", async (octaviaVersion) => {
    const { balancers, connect, nodes, all } = await setUp({
      fake: { octaviaVersion, octaviaVersionList: false },
    });
    const service = webService();
    await balancers.ensure(service, nodes);
    const restarted = (await connect()).loadBalancer;
    expect((await restarted.ensure(service, nodes)).changes).toEqual([]);
    expect([all("loadBalancers").length, all("members").length]).toEqual([1, 2]);
    await restarted.delete(service);
    expect(all("loadBalancers")).toEqual([]);
  });

  it("source ranges are enforced, or refused", async () => {
    const service = webService({ spec: { loadBalancerSourceRanges: OFFICE } });
    const recent = await setUp({ fake: { octaviaVersionList: false } });
    await recent.balancers.ensure(service, recent.nodes);
    expect(recent.all("listeners")).toMatchObject([{ allowed_cidrs: OFFICE }]);
    const old = await setUp({ fake: { octaviaVersion: "2.11", octaviaVersionList: false } });
    await expect(old.balancers.ensure(service, old.nodes)).rejects.toMatchObject({ code: "unsupported" });
    expect(old.all("listeners")).toEqual([]);
  });
});
