import { randomUUID } from "node:crypto";
import { describe, expect, it } from "vitest";
import { INTERNAL, PREFIX } from "../../../../test/openstack/balancer-harness.ts";
import { codesOf, nodeOf } from "../../../../test/support/objects.ts";
import { leftByGo } from "./scenarios.ts";

const KINDS = ["listeners", "pools", "healthMonitors", "members", "floatingIPs", "securityGroups"];
const MARKS = ["tags", "description", "revision_number", "updated_at"];

/** All that clients can notice. */
const served = ({ all }) =>
  JSON.parse(JSON.stringify(KINDS.map(all), (key, value) => (MARKS.includes(key) ? undefined : value)));

/** The same, without what is new in a balancer that was made again. */
const settings = ({ all }) =>
  JSON.stringify(
    KINDS.map(all),
    (key, value) =>
      [...MARKS, "id", "created_at", "fixed_ip_address"].includes(key) || /_id$/.test(key)
        ? undefined
        : value,
    1,
  );

function edit(service, { annotations = {}, spec = {} }) {
  const named = Object.entries(annotations).map(([key, value]) => [
    key.includes("/") ? key : PREFIX + key,
    value,
  ]);
  const metadata = {
    ...service.metadata,
    annotations: { ...service.metadata.annotations, ...Object.fromEntries(named) },
  };
  return { ...service, metadata, spec: { ...service.spec, ...spec } };
}

const first = ({ all }, kind) => all(kind)[0];
const monitored = { config: { loadBalancer: { createMonitor: true } } };
const grouped = { config: { loadBalancer: { manageSecurityGroups: true } } };

/** `go` is the Service as Go understood it, `now` as it reads today, and `byHand` a change at the console. */
const CASES = {
  "internal spelled True": { now: { annotations: { [INTERNAL]: "True" } } },
  "no floating IP so far": {
    go: { annotations: { [INTERNAL]: "true" } },
    now: { annotations: { [INTERNAL]: "false" } },
  },
  "an edit of loadBalancerIP": {
    now: { spec: { loadBalancerIP: "203.0.113.99" } },
    byHand({ fake, floatingIP }) {
      const reserved = {
        id: randomUUID(),
        floating_ip_address: "203.0.113.99",
        port_id: null,
        description: "",
      };
      fake.state.floatingIPs.set(reserved.id, { ...floatingIP, ...reserved, fixed_ip_address: null });
    },
  },
  "proxy-protocol spelled True": { now: { annotations: { "proxy-protocol": "True" } } },
  "PROXY that the Service lacks": {
    go: { annotations: { "proxy-protocol": "v2" } },
    now: { annotations: { "proxy-protocol": "false" } },
  },
  "x-forwarded-for spelled True": { now: { annotations: { "x-forwarded-for": "True" } } },
  "a monitor spelled True": { now: { annotations: { "enable-health-monitor": "True" } } },
  "a monitor switched off with False": {
    options: monitored,
    now: { annotations: { "enable-health-monitor": "False" } },
  },
  "Local without a monitor": {
    now: { spec: { externalTrafficPolicy: "Local", healthCheckNodePort: 32100 } },
  },
  "a delay with a unit": { options: monitored, now: { annotations: { "health-monitor-delay": "20s" } } },
  "an edit of the affinity": { now: { spec: { sessionAffinity: "ClientIP" } } },
  "a port that is not listed": {
    go: { ports: [80, 81] },
    now: { spec: { ports: [{ port: 80, nodePort: 30080 }] } },
  },
  "a time-out set by hand": { byHand: (world) => (first(world, "listeners").timeout_client_data = 900_000) },
  "a limit set by hand": { byHand: (world) => (first(world, "listeners").connection_limit = 50) },
  "ranges set by hand": {
    byHand: (world) => (first(world, "listeners").allowed_cidrs = ["198.51.100.0/24"]),
  },
  "a method set by hand": { byHand: (world) => (first(world, "pools").lb_algorithm = "LEAST_CONNECTIONS") },
  "a probe set by hand": {
    options: monitored,
    byHand: (world) =>
      Object.assign(first(world, "healthMonitors"), {
        type: "HTTP",
        url_path: "/ready",
        http_method: "GET",
        expected_codes: "200",
      }),
  },
  "a rule added by hand": {
    options: grouped,
    byHand({ all }) {
      const rules = all("securityGroups").find(({ name }) => name.startsWith("lb-sg-")).security_group_rules;
      rules.push({ ...rules[0], id: randomUUID(), remote_ip_prefix: "198.51.100.0/24" });
    },
  },
  "a group that cloud.conf does not ask for": { options: grouped, later: { config: {} } },
};

async function differing({ options, go, now = {}, byHand, later }) {
  const world = await leftByGo(options, go);
  byHand?.(world);
  const connect = async (more) => (await world.connect({ ...later, ...more })).loadBalancer;
  return { ...world, connect, service: edit(world.published, now) };
}

describe.each(Object.entries(CASES))("a takeover that meets %s", (_, scenario) => {
  it("changes only marks, also after a restart, and says so", async () => {
    const world = await differing(scenario);
    const { connect, service, nodes } = world;
    const before = served(world);
    for (const balancers of [await connect(), await connect()]) {
      const plan = await balancers.plan(service, nodes);
      const { warnings, status } = await balancers.ensure(service, nodes);
      expect([served(world), status]).toEqual([before, service.status.loadBalancer]);
      expect([codesOf(warnings), plan.warnings]).toEqual([["change-held"], warnings]);
      expect((await balancers.plan(service, nodes)).changes).toEqual([]);
    }
  });

  it("lets the backends follow the Nodes meanwhile", async () => {
    const { connect, service, nodes, fake, all } = await differing(scenario);
    const balancers = await connect();
    await balancers.ensure(service, nodes);
    const { warnings } = await balancers.ensure(service, [nodeOf(fake.addServer({ name: "new" }))]);
    expect([all("members").map(({ name }) => name), codesOf(warnings)]).toEqual([
      all("pools").map(() => "new"),
      ["change-held"],
    ]);
  });

  it.each([false, true])("keeps it through ERROR and a new balancer (marked: %s)", async (isMarked) => {
    const world = await differing(scenario);
    const { connect, service, nodes, balancer, all } = world;
    if (isMarked) await (await connect()).ensure(service, nodes);
    const before = settings(world);
    Object.assign(balancer, { provisioning_status: "ERROR", operating_status: "ONLINE" });
    await expect((await connect()).ensure(service, nodes)).rejects.toMatchObject({
      code: "action-failed",
      hint: expect.not.stringContaining("delete it"),
    });
    expect(settings(world)).toEqual(before);

    Object.assign(balancer, { provisioning_status: "ERROR", operating_status: "ERROR" });
    const { annotations, status, warnings } = await (await connect()).ensure(service, nodes);
    expect([settings(world), all("loadBalancers").includes(balancer)]).toEqual([before, false]);
    expect(codesOf(warnings)).toContain("change-held");
    const published = { ...edit(service, { annotations }), status: { loadBalancer: status } };
    expect((await (await connect()).plan(published, nodes)).changes).toEqual([]);
  });

  it("applies the change once the operator allows it", async () => {
    const world = await differing(scenario);
    const { connect, service, nodes, balancer } = world;
    await (await connect()).ensure(service, nodes);
    const before = served(world);
    await (await connect({ applyHeld: ["default/web"] })).ensure(service, nodes);
    expect(served(world)).not.toEqual(before);
    expect(await (await connect()).plan(service, nodes)).toMatchObject({ changes: [], warnings: [] });
    expect(balancer.tags.filter((tag) => tag.startsWith("mooring-held"))).toEqual([]);
  });
});

describe("a held change", () => {
  const spelled = { now: { annotations: { [INTERNAL]: "True", "proxy-protocol": "True" } } };

  it("is applied when its author edits that setting, and no other is", async () => {
    const { connect, service, nodes, all } = await differing(spelled);
    const balancers = await connect();
    await balancers.ensure(service, nodes);
    const respelled = edit(service, { annotations: { "proxy-protocol": "true", "connection-limit": "7" } });
    const { warnings } = await balancers.ensure(respelled, nodes);
    expect([all("pools"), all("listeners"), all("floatingIPs"), warnings]).toMatchObject([
      [{ protocol: "PROXY" }],
      [{ connection_limit: 7 }],
      [{ floating_ip_address: service.status.loadBalancer.ingress[0].ip }],
      [{ message: expect.stringContaining(INTERNAL) }],
    ]);
  });

  it("outlasts the exchange of its listener", async () => {
    const { connect, service, nodes, all } = await differing(CASES["ranges set by hand"]);
    const balancers = await connect();
    await balancers.ensure(service, nodes);
    const forwarding = edit(service, { annotations: { "x-forwarded-for": "true" } });
    while (!(await balancers.ensure(forwarding, nodes, { wait: false })).done);
    expect(all("listeners")).toMatchObject([{ protocol: "HTTP", allowed_cidrs: ["198.51.100.0/24"] }]);
  });

  it("ends when the Service says what the balancer has, and drift is repaired from then on", async () => {
    const { connect, service, nodes, all } = await differing(CASES["a limit set by hand"]);
    const balancers = await connect();
    await balancers.ensure(service, nodes);
    const agreeing = edit(service, { annotations: { "connection-limit": "50" } });
    expect((await balancers.ensure(agreeing, nodes)).warnings).toEqual([]);
    await balancers.ensure(service, nodes);
    expect(all("listeners")).toMatchObject([{ connection_limit: -1 }]);
  });

  it("of the protocol also holds for a port that is added, since the same pods answer it", async () => {
    const { connect, service, nodes, all } = await differing(spelled);
    const ports = [...service.spec.ports, { port: 81, nodePort: 30081 }];
    await (await connect()).ensure(edit(service, { spec: { ports } }), nodes);
    expect(all("pools").map(({ protocol }) => protocol)).toEqual(["TCP", "TCP"]);
  });

  it("of the member subnet leaves the members where they are", async () => {
    const world = await differing({});
    const { connect, service, nodes, fake, all } = world;
    const [subnetID] = fake.addNetwork({ name: "other", subnets: ["10.9.0.0/24"] }).subnetIDs;
    const moved = edit(service, { annotations: { "member-subnet-id": subnetID } });
    const before = served(world);
    await (await connect()).ensure(moved, nodes);
    expect([codesOf((await (await connect()).ensure(moved, nodes)).warnings), served(world)]).toEqual([
      ["change-held"],
      before,
    ]);
    await (await connect({ applyHeld: ["*"] })).ensure(moved, nodes);
    expect(all("members").map(({ subnet_id }) => subnet_id)).toEqual([subnetID, subnetID]);
  });

  it("keeps a balancer in ERROR that would have to go before its successor is made", async () => {
    const { connect, service, nodes, balancer, fake, all } = await differing(spelled);
    Object.assign(balancer, { provisioning_status: "ERROR", operating_status: "ERROR" });
    fake.setQuota("loadbalancer", 1);
    await expect((await connect()).ensure(service, nodes)).rejects.toMatchObject({
      hint: expect.stringContaining('applyHeld: ["default/web"]'),
    });
    expect([all("loadBalancers"), all("floatingIPs").length]).toEqual([[balancer], 1]);
    await (await connect({ applyHeld: ["default/web"] })).ensure(service, nodes);
    expect(all("loadBalancers")).toMatchObject([{ provisioning_status: "ACTIVE" }]);
  });

  it("is recorded in the description where Octavia has no tags", async () => {
    const { connect, service, nodes, all, balancer } = await differing({
      ...spelled,
      options: { fake: { octaviaVersion: "2.4" } },
      byHand: ({ balancer }) => Object.assign(balancer, { tags: [], description: "by Go" }),
    });
    for (const _ of [1, 2]) await (await connect()).ensure(service, nodes);
    expect([all("pools"), all("floatingIPs").length]).toMatchObject([[{ protocol: "TCP" }], 1]);
    expect(balancer.description).toMatch(/^by Go mooring:\S+( mooring-held:\S+){2}$/);
  });
});

it("leaves a listener that was added by hand, and its members, at a takeover", async () => {
  const world = await leftByGo({}, { ports: [80, 81] });
  const { balancers, published, fake, all } = world;
  const [, byHand] = all("listeners");
  byHand.tags = [];
  const service = edit(published, { spec: { ports: published.spec.ports.slice(0, 1) } });
  const nodes = [nodeOf(fake.addServer({ name: "new" }))];
  await balancers.update(service, nodes);
  expect(codesOf((await balancers.ensure(service, nodes)).warnings)).toEqual(["foreign-part"]);
  expect(
    all("members")
      .map(({ name, protocol_port }) => `${name}:${protocol_port}`)
      .sort(),
  ).toEqual(["new:30080", "node-0:30081", "node-1:30081"]);
});
