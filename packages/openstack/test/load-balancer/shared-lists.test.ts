import { createManualClock } from "@mooring/core/testing";
import { connectOpenStack } from "@mooring/openstack";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { expect, it, onTestFinished } from "vitest";
import { balancerHarness, ID, webService } from "../../../../test/openstack/balancer-harness.ts";
import { checkSharedLists } from "../../../../test/openstack/shared-lists.ts";
import { openFakeAccount } from "../../../../test/support/fake-account.ts";
import { inProcess } from "../../../../test/support/in-process.ts";
import { nodeOf } from "../../../../test/support/objects.ts";
import { configFor, setUp } from "../setup.ts";

const isPoll = (query) => query.has("fields") && !query.has("fields", "name");

it.each([
  ["amphora", {}],
  ["ovn", {}],
  ["amphora", { octaviaFilters: false }],
  ["amphora", { pageMax: 2 }],
])("Services share lists, and see changes to members in them: %s %j", async (provider, options) => {
  const fake = await startFakeOpenStack(options);
  const account = await openFakeAccount(fake);
  const servers = await Promise.all(["node-a", "node-b"].map(account.addServer));
  const harness = balancerHarness(account, servers, { clock: fake.clock });
  onTestFinished(() => harness.close().then(fake.close));
  await checkSharedLists(harness, { provider }, (ms) => fake.clock.sleep(ms));
});

it("Services that are made together do without the lists of a project that Octavia cannot list", async () => {
  const fake = await startFakeOpenStack({ pendingMs: 2_000 });
  const account = await openFakeAccount(fake);
  const refused = [];
  const dispatcher = inProcess(fake, ({ method, path, query }, answer) => {
    const isWhole =
      method === "GET" && path.endsWith("/loadbalancers") && !query.has("tags") && !query.has("name");
    if (!isWhole) return answer();
    refused.push(isPoll(query) ? "poll" : "list");
    return { status: 504, body: "Gateway Timeout" };
  });
  const options = { clock: fake.clock, dispatcher };
  const harness = balancerHarness(account, [fake.addServer({ name: "node-a" })], options);
  onTestFinished(() => harness.close().then(fake.close));
  const balancers = await harness.connect();
  const ensure = (name) => balancers.ensure(webService({ name }), harness.nodes);
  const results = await Promise.all(["a", "b", "c"].map(ensure));
  expect(results.map(({ status }) => status.ingress.length)).toEqual([1, 1, 1]);
  expect(new Set(refused)).toEqual(new Set(["list", "poll"]));
});

/** A project on the manual clock, whose requests pass through `intercept`. */
async function openProject(intercept, options = {}, settings = {}) {
  const clock = createManualClock();
  const fake = await startFakeOpenStack({ clock, ...options });
  const nodes = [nodeOf(fake.addServer({ name: "node-a" }))];
  const config = configFor(fake, { loadBalancer: settings });
  const dispatcher = inProcess(fake, (request, answer) => intercept(request, answer, clock));
  const cloud = await clock.finish(connectOpenStack({ env: {}, clusterID: "c", config, clock, dispatcher }));
  onTestFinished(() => cloud.close().then(fake.close));
  const ensure = (service) => cloud.loadBalancer.ensure(service, nodes, { maxAgeMs: 1 });
  return { clock, fake, ensure };
}

const CROWD = ["a", "b", "c"].map((name) => webService({ name }));

it.each(["loadbalancers", "security-groups", "floatingips"])(
  "makes no twin from a list that began before an unanswered POST to %s took effect",
  async (collection) => {
    const service = webService({ name: "unlucky" });
    let others: Promise<unknown> | undefined;
    let posts = 0;
    const { clock, ensure } = await openProject(
      ({ method, path, body }, answer, { sleep }) => {
        const isOwn = method === "POST" && JSON.stringify(body).includes(service.metadata.uid);
        if (!isOwn || !path.endsWith(collection) || ++posts > 1) return answer();
        others = Promise.all([
          sleep(500).then(() => Promise.all(CROWD.map(ensure))),
          sleep(1_900).then(answer),
        ]);
        return { status: 504, body: "Gateway Timeout" };
      },
      { pendingMs: 5_000 },
      { manageSecurityGroups: true },
    );
    await clock.finish(ensure(service).then(() => others));
    expect(posts).toBe(1);
  },
);

it("waits go on by themselves when their shared poll hangs", async () => {
  let polls = 0;
  const { clock, ensure } = await openProject(
    ({ path, query, signal }, answer, { sleep }) => {
      if (!path.endsWith("/loadbalancers") || !isPoll(query)) return answer();
      polls += 1;
      return sleep(3_600_000, signal).then(answer);
    },
    { pendingMs: 2_000 },
    { serialAPICalls: true },
  );
  const startedAt = clock.now();
  await clock.finish(Promise.all(CROWD.map(ensure)));
  expect([polls, clock.now() - startedAt < 60_000]).toEqual([1, true]);
});

it("does not look for the parts of another project's balancer in this project's lists", async () => {
  let foreignID = "none";
  // An admin can read such a balancer by its ID, and its parts by that of the balancer.
  const { clock, fake, ensure } = await openProject(({ method, path, query }, answer) => {
    const reply = answer();
    if (method !== "GET" || !path.includes("/lbaas/")) return reply;
    const body = JSON.parse(reply.body);
    if (body.loadbalancer?.id === foreignID) body.loadbalancer.project_id = "other";
    for (const kind of query.has("project_id") ? ["loadbalancers", "listeners", "pools"] : [])
      body[kind] &&= body[kind].filter((item) => !JSON.stringify(item).includes(foreignID));
    return { ...reply, body };
  });
  const services = [...CROWD, webService({ name: "foreign" })];
  const results = await clock.finish(Promise.all(services.map(ensure)));
  foreignID = results[3].annotations[ID];
  services[3].metadata.annotations = results[3].annotations;
  await clock.advance(60_000);
  fake.requests.length = 0;
  await clock.finish(Promise.all(services.map(ensure)));
  expect(fake.requests.filter(({ method }) => method !== "GET")).toEqual([]);
});

it("does not trust remembered members after its own write, even within Octavia's second", async () => {
  const { clock, fake, ensure } = await openProject(
    (_, answer) => {
      const reply = answer();
      return {
        ...reply,
        body: reply.body?.replace(/"updated_at":"[^"]+"/g, '"updated_at":"2026-01-01T00:00:00"'),
      };
    },
    {},
    { createMonitor: true },
  );
  const service = webService({ name: "local" });
  const probedOn = (healthCheckNodePort) =>
    clock.finish(
      ensure({ ...service, spec: { ...service.spec, externalTrafficPolicy: "Local", healthCheckNodePort } }),
    );
  for (const port of [32_001, 32_002, 32_001]) {
    await probedOn(port);
    expect([...fake.state.members.values()].map(({ monitor_port }) => monitor_port)).toEqual([port]);
  }
});

it.each([
  [20_000, undefined, 1],
  [20_000, 25_000, 0],
  [40_000, 45_000, 1],
])(
  "a call %i ms after a list of servers, with maxAgeMs %s, makes %i more",
  async (ageMs, maxAgeMs, lists) => {
    const { fake, cloud, balancers, nodes } = await setUp();
    await cloud.instances.lookupAll(nodes);
    await fake.clock.sleep(ageMs);
    fake.requests.length = 0;
    await balancers.ensure(webService(), nodes, { maxAgeMs });
    expect(fake.requests.filter(({ path }) => path.endsWith("/servers/detail"))).toHaveLength(lists);
  },
);
