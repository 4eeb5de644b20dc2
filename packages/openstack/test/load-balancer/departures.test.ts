import { describe, expect, it } from "vitest";
import { webService } from "../../../../test/openstack/balancer-harness.ts";
import { inProcess } from "../../../../test/support/in-process.ts";
import { nodeOf } from "../../../../test/support/objects.ts";
import { setUp } from "../setup.ts";
import { groupsIn, rulesOf } from "./scenarios.ts";
import { OFFICE } from "./serving.ts";

const EXCLUDED = { "node.kubernetes.io/exclude-from-external-load-balancers": "" };

/** A Service on two Nodes. Octavia refuses the writes to pools and members whose method is in `refused`. */
async function onTwoNodes(provider: string, service = webService()) {
  const config = { loadBalancer: { provider, manageSecurityGroups: true } };
  const world = await setUp({ config });
  const { fake, servers, all } = world;
  const refused = new Set<string>();
  const dispatcher = inProcess(fake, ({ method, path }, answer) =>
    refused.has(method) && path.includes("/pools/")
      ? { status: 400, body: { faultcode: "Client", faultstring: "Not this." } }
      : answer(),
  );
  const { loadBalancer: balancers } = await world.connect({ dispatcher });
  await balancers.ensure(service, world.nodes);
  const first = () => ({
    isMember: all("members").some(({ address }) => address === servers[0].address),
    hasGroup: fake.state.ports.get(servers[0].portIDs[0]).security_groups.includes(groupsIn(all)[0].id),
  });
  return { ...world, balancers, service, refused, first };
}

describe.each([
  ["amphora", "ensure"],
  ["amphora", "update"],
  ["ovn", "ensure"],
  ["ovn", "update"],
])("on %s, %s", (provider, call) => {
  it("leaves the group on a Node whose member cannot be removed", async () => {
    const { balancers, service, nodes, refused, first } = await onTwoNodes(provider);
    refused.add("DELETE").add("PUT");
    await Promise.allSettled([balancers[call](service, nodes.slice(1))]);
    expect(first()).toEqual({ isMember: true, hasGroup: true });
    refused.clear();
    await balancers[call](service, nodes.slice(1));
    expect(first()).toEqual({ isMember: false, hasGroup: false });
  });

  it("leaves the group on a Node that is being drained, until the Node is gone", async () => {
    const { balancers, service, servers, nodes, first } = await onTwoNodes(provider);
    const draining = [nodeOf(servers[0], { labels: EXCLUDED }), nodes[1]];
    await balancers[call](service, draining);
    expect(first()).toEqual({ isMember: false, hasGroup: true });
    expect((await balancers.plan(service, draining)).changes).toEqual([]);
    const { changes } = await balancers[call](service, nodes.slice(1));
    expect(changes).toMatchObject([{ resource: "port", impact: "interrupts" }]);
    expect(first()).toEqual({ isMember: false, hasGroup: false });
  });

  it("takes the group off a Node that the Service no longer selects, drained or not", async () => {
    const service = webService({ annotations: { "node-selector": "!retired" } });
    const { balancers, servers, nodes, first } = await onTwoNodes(provider, service);
    await balancers[call](service, [nodeOf(servers[0], { labels: { ...EXCLUDED, retired: "" } }), nodes[1]]);
    expect(first()).toEqual({ isMember: false, hasGroup: false });
  });
});

it("the plan for a Node that leaves lists what then happens", async () => {
  const { balancers, service, nodes } = await onTwoNodes("amphora");
  const { changes } = await balancers.plan(service, nodes.slice(1));
  expect(changes.map(({ resource }) => resource)).toEqual(["members", "port"]);
  expect((await balancers.ensure(service, nodes.slice(1))).changes).toEqual(changes);
});

it("update leaves the group on the members of a pool that takes no changes", async () => {
  const { balancers, service, nodes, refused, all, first } = await onTwoNodes("amphora");
  all("pools")[0].provisioning_status = "ERROR";
  refused.add("PUT");
  const { skipped } = await balancers.update(service, nodes.slice(1));
  expect([skipped.length, first()]).toEqual([1, { isMember: true, hasGroup: true }]);
});

it("on OVN, the probes of the old members get in until Nodes in another subnet have replaced them", async () => {
  const annotations = { "enable-health-monitor": "true" };
  const service = webService({ annotations, spec: { loadBalancerSourceRanges: OFFICE } });
  const { balancers, fake, all, refused } = await onTwoNodes("ovn", service);
  const network = fake.addNetwork({ name: "other", subnets: ["192.0.2.0/24"] });
  const moved = [nodeOf(fake.addServer({ name: "new", ports: [{ network: network.id }] }))];
  fake.advance(60_000);
  refused.add("POST");
  await balancers.ensure(service, moved);
  expect(rulesOf(all)).toEqual(["30080 10.0.0.0/16", "30080 192.0.2.0/24", `30080 ${OFFICE}`]);
  refused.clear();
  await balancers.ensure(service, moved);
  expect(rulesOf(all)).toEqual(["30080 192.0.2.0/24", `30080 ${OFFICE}`]);
});

describe("a restored Service that has two balancers for a while", () => {
  async function withTwo() {
    const { connect, nodes, all, ...world } = await onTwoNodes("amphora");
    const service = webService();
    await (await connect({ clusterID: "cluster-2" })).loadBalancer.ensure(service, nodes);
    const { loadBalancer } = await connect({ clusterID: "cluster-2", restoredFrom: "cluster-1" });
    const sizes = () => all("pools").map(({ members }) => members.length);
    return {
      ...world,
      all,
      sizes,
      update: (options?) => loadBalancer.update(service, nodes.slice(1), options),
    };
  }

  it("keeps its group on a Node until the Node has left both", async () => {
    const { update, sizes } = await withTwo();
    const { changes } = await update();
    expect(changes.map(({ resource }) => resource)).toEqual(["members", "members", "port"]);
    expect(sizes()).toEqual([1, 1]);
  });

  it.each([0, 1])("has one follow the Nodes while the other is stuck: %i", async (stuck) => {
    const { update, sizes, all } = await withTwo();
    all("loadBalancers")[stuck].provisioning_status = "PENDING_UPDATE";
    await expect(update()).rejects.toMatchObject({ code: "timeout" });
    expect(sizes()).toEqual(stuck === 0 ? [2, 1] : [1, 2]);
  });
});
