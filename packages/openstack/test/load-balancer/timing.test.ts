import { createManualClock } from "@mooring/core/testing";
import { describe, expect, it } from "vitest";
import { webService } from "../../../../test/openstack/balancer-harness.ts";
import { inProcess } from "../../../../test/support/in-process.ts";
import { nodeOf } from "../../../../test/support/objects.ts";
import { setUp } from "../setup.ts";

const config = { loadBalancer: { createMonitor: true, manageSecurityGroups: true } };
const WRITE_MS = 500;

/** 25 Nodes, on a cloud where a write takes half a second to answer and leaves Octavia at work for `pendingMs`. */
async function arrange(pendingMs: number, intercept = (_request, answer) => answer()) {
  const clock = createManualClock();
  const world = await setUp({ servers: 25, config, fake: { clock, pendingMs, buildMs: 0 } });
  const sent = [];
  const logged = [];
  const dispatcher = inProcess(world.fake, async (request, answer) => {
    const entry = { line: `${request.method} ${request.path}`, at: clock.now(), endedAt: 0 };
    sent.push(entry);
    if (request.method !== "GET" && !request.path.endsWith("/auth/tokens")) await clock.sleep(WRITE_MS);
    entry.endedAt = clock.now();
    return intercept(request, answer);
  });
  const info = ({ resource }) => resource && logged.push({ resource, at: clock.now() });
  const cloud = await world.connect({ dispatcher, logger: { debug() {}, warn() {}, info } });
  const matching = (pattern: RegExp) => sent.filter(({ line }) => pattern.test(line));
  function run(work) {
    sent.length = 0;
    logged.length = 0;
    return clock.finish(work());
  }
  return { ...world, cloud, balancers: cloud.loadBalancer, clock, sent, logged, matching, run };
}

const service = webService({ ports: [80, 443] });

describe("a new balancer", () => {
  it.each([true, false])("gets its group on the ports while Octavia builds, with wait: %s", async (wait) => {
    const { balancers, nodes, run, matching } = await arrange(30_000);
    const { done, status } = await run(() => balancers.ensure(service, nodes, { wait }));
    const [[creation], ports] = [matching(/POST .*loadbalancers/), matching(/PUT .*\/ports\//)];
    expect([ports.length, done, Boolean(status)]).toEqual([25, wait, wait]);
    // The group, its rules, two default rules to remove, and the ports eight at a time.
    expect(ports.at(-1).endedAt - creation.endedAt).toBe(8 * WRITE_MS);
    expect(ports[0].at).toBeGreaterThanOrEqual(matching(/security-group-rules/).at(-1).endedAt);
  });

  it.each([20_000, 30_000, 45_000, 60_000])(
    "that takes %i ms has its address within 1.2 times the bare requests",
    async (pendingMs) => {
      const { balancers, nodes, run, matching, clock } = await arrange(pendingMs);
      await run(() => balancers.ensure(service, nodes));
      const [[creation], [address]] = [matching(/POST .*loadbalancers/), matching(/POST .*floatingips/)];
      expect(address.at).toBeGreaterThanOrEqual(creation.endedAt + pendingMs);
      expect(clock.now() - creation.at).toBeLessThanOrEqual(1.2 * (WRITE_MS + pendingMs));
    },
  );

  it("with source ranges gets its address only after its listeners have been read", async () => {
    const { balancers, nodes, run, sent } = await arrange(30_000);
    await run(() =>
      balancers.ensure(webService({ spec: { loadBalancerSourceRanges: ["198.51.100.0/24"] } }), nodes),
    );
    const order = sent.flatMap(
      ({ line }) => /GET .*(listeners)|POST .*(floatingips)/.exec(line)?.slice(1) ?? [],
    );
    expect(order.filter(Boolean).slice(0, 2)).toEqual(["listeners", "floatingips"]);
  });

  it("is finished when answers for several ports are lost at once, and each write is reported once", async () => {
    let losses = 5;
    const { balancers, nodes, run } = await arrange(30_000, ({ method, path }, answer) => {
      const reply = answer();
      return method === "PUT" && path.includes("/ports/") && losses-- > 0 ? { status: 504, body: "" } : reply;
    });
    const { changes } = await run(() => balancers.ensure(service, nodes));
    expect(changes.filter(({ resource }) => resource === "port")).toHaveLength(25);
    expect((await run(() => balancers.plan(service, nodes))).changes).toEqual([]);
  });
});

describe("a new Node", () => {
  it("becomes a member without a batch, and only once its port has the group", async () => {
    const { balancers, nodes, run, matching, fake } = await arrange(3_000);
    await run(() => balancers.ensure(service, nodes));
    await run(() => balancers.update(service, [...nodes, nodeOf(fake.addServer({ name: "new" }))]));
    const [[port], members] = [matching(/PUT .*\/ports\//), matching(/(PUT|POST) .*members/)];
    expect(members.map(({ at }) => at >= port.endedAt)).toEqual([true, true]);
    expect(matching(/PUT .*members/)).toEqual([]);
  });
});

describe("the log", () => {
  const moments = (entries) => entries.map(({ at, endedAt = at }) => endedAt);

  it("has each write to a balancer from the moment of its answer", async () => {
    const { balancers, nodes, run, matching, logged } = await arrange(30_000);
    await run(() => balancers.ensure(service, nodes));
    expect(moments(logged)).toEqual(moments(matching(/^(?!GET)/)));
    await run(() => balancers.update(service, nodes.slice(1)));
    expect(moments(logged)).toEqual(moments(matching(/^(?!GET)/)));
  });

  it("has each write for a route from the moment of its answer", async () => {
    const { cloud, nodes, run, matching, logged } = await arrange(0);
    await run(() => cloud.routes.sync(nodes.slice(0, 1)));
    expect(logged.map(({ resource }) => resource)).toEqual(["route-marks", "route", "address-pair"]);
    expect(moments(logged)).toEqual(moments(matching(/^(?!GET)/)));
    const [route] = await cloud.routes.list();
    await run(() => cloud.routes.delete(route));
    expect(logged.map(({ resource }) => resource)).toEqual(["address-pair", "route"]);
  });
});
