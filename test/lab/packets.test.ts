// `mooring run` on the real Kubernetes and the real OVN, judged by packets. The tests share one cluster, in order.
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { LAB } from "../support/lab.ts";
import { until } from "../support/openstack-account.ts";
import { answerTo, ask, keepConnecting, type Outcome, runIn, type Target } from "../support/packets.ts";
import { startWiredCluster } from "../support/wired-cluster.ts";

const WEB = [
  { name: "http", port: 80, nodePort: 30_080 },
  { name: "dns", port: 53, nodePort: 30_053, protocol: "UDP" },
];
const HTTPS = { name: "https", port: 443, nodePort: 30_443 };
const LOCAL = { port: 54, nodePort: 30_054, protocol: "UDP" };
const ADMIN = { port: 22, nodePort: 30_022 };

/** Shorter than any change to a balancer takes, so that TCP's own retries cannot hide a gap. */
const PATIENCE_MS = 5_000;

/** As many as one Node of four is given in about half a second. A dead member in a pool would cost many more. */
const MOST_CUT = 3;

/**
 * OVN cuts what is open to a member through the floating IP when that member is removed, whoever removes it.
 * A connection lasts milliseconds, so those can only be the last that the Node was given.
 */
function cutByRemovalOf(node: string, outcomes: Outcome[]) {
  const lastAnswer = Math.max(...outcomes.filter(({ name }) => name === node).map(({ at }) => at));
  return outcomes
    .filter(({ error, at }) => error === "no answer" && Math.abs(at - lastAnswer) < 3_000)
    .slice(0, MOST_CUT);
}

describe.runIf(LAB === "ovn")("packets", { timeout: 900_000 }, () => {
  let cluster: Awaited<ReturnType<typeof startWiredCluster>>;
  let floatingIP: string;
  let ipv6: string;

  beforeAll(async () => {
    cluster = await startWiredCluster([...WEB, HTTPS, ADMIN, LOCAL].map(({ nodePort }) => nodePort));
    await Promise.all(["old-1", "old-2", "old-3"].map(cluster.addNode));
    await cluster.addService("web", { ports: WEB, ipFamilyPolicy: "RequireDualStack" });
    await cluster.addService("admin", { ports: [ADMIN], loadBalancerSourceRanges: ["198.51.100.0/25"] });
    cluster.startController();
    [floatingIP, ipv6] = await cluster.addressesOf("web");
  }, 900_000);

  afterAll(() => cluster?.close());

  /** Connects until every Node has answered. */
  async function expectEveryNode(place: string, target: Target) {
    await answerTo(place, target);
    const client = await keepConnecting(place, target);
    onTestFinished(async () => void (await client.stop()));
    const answerers = () => [...new Set(client.outcomes.flatMap(({ name }) => name ?? []))].sort();
    await until("every Node to answer", async () => answerers().length >= cluster.nodes.size, 90_000);
    await client.stop();
    expect(answerers()).toEqual([...cluster.nodes.keys()].sort());
  }

  /** Keeps connecting to both addresses for as long as `change` takes. */
  async function expectNoFailure(annotate, change: () => Promise<void>) {
    const clients = await Promise.all([
      keepConnecting("outside", { address: floatingIP, port: 80, timeoutMs: PATIENCE_MS }),
      keepConnecting(cluster.neighbour, { address: ipv6, port: 80, timeoutMs: PATIENCE_MS }),
    ]);
    const stop = () => Promise.all(clients.map((client) => client.stop()));
    onTestFinished(async () => void (await stop()));
    const before = [...cluster.nodes.keys()];
    await change();
    await expectEveryNode("outside", { address: floatingIP, port: 80 });
    const [outside, inside] = await stop();
    const outcomes = [...outside, ...inside];
    const removed = before.filter((name) => !cluster.nodes.has(name));
    const cut = removed.flatMap((name) => cutByRemovalOf(name, outside));
    const failed = outcomes.filter(({ error }) => error);
    const slow = outcomes.filter(({ tookMs }) => tookMs >= 1_000);
    await annotate(
      `${outcomes.length} connections, ${failed.length} failed, ${slow.length} took over a second`,
    );
    expect(failed).toEqual(cut);
    expect(outcomes.length).toBeGreaterThan(20);
  }

  it.for([
    ["TCP", 80],
    ["UDP", 53],
  ])(
    "%s reaches every Node through the floating IP, and through the IPv6 address",
    async ([protocol, port]) => {
      expect([floatingIP, ipv6]).toEqual([
        expect.stringMatching(/^203\.0\.113\./),
        expect.stringMatching(/^fd00:20:/),
      ]);
      await expectEveryNode("outside", { address: floatingIP, port, protocol });
      await expectEveryNode(cluster.neighbour, { address: ipv6, port, protocol });
    },
  );

  it("source ranges admit and block, and follow an edit", async () => {
    onTestFinished(async () => void (await cluster.deleteService("admin")), 300_000);
    const [address] = await cluster.addressesOf("admin");
    const [low, high] = ["198.51.100.1", "198.51.100.129"].map((from) => ({ address, port: 22, from }));
    const isBlocked = async (target) => {
      const tries = Array.from({ length: 6 }, () => ask("outside", { ...target, timeoutMs: 3_000 }));
      return (await Promise.all(tries)).every(({ error }) => error === "no answer");
    };
    await expectEveryNode("outside", low);
    expect(await isBlocked(high)).toBe(true);

    await cluster.patchService("admin", { loadBalancerSourceRanges: ["198.51.100.128/25"] });
    await expectEveryNode("outside", high);
    await until("the old range to be blocked", () => isBlocked(low), 60_000);
  });

  it("UDP under Local loses no flow to a Node without a pod, and follows the pod", async ({ annotate }) => {
    /** As with kube-proxy, a Node without a pod neither answers nor rejects. */
    const silence = (verb: "add" | "del", name: string) =>
      runIn(cluster.nodes.get(name).id, "ip", "rule", verb, "sport", String(LOCAL.nodePort), "blackhole");
    await Promise.all(["old-2", "old-3"].map((name) => silence("add", name)));
    await cluster.setEndpoints("local", ["old-1"]);
    await cluster.addService("local", { ports: [LOCAL], externalTrafficPolicy: "Local" });
    onTestFinished(async () => void (await cluster.deleteService("local")), 300_000);
    const [address] = await cluster.addressesOf("local");
    const target = { address, port: LOCAL.port, protocol: "UDP", timeoutMs: PATIENCE_MS } as const;
    const client = await keepConnecting("outside", target);
    onTestFinished(async () => void (await client.stop()));
    const untilOnly = (name: string) =>
      until(`only ${name} to answer`, async () => {
        const latest = client.outcomes.slice(-40);
        return latest.length === 40 && latest.every((outcome) => outcome.name === name);
      });
    await untilOnly("old-1");

    await silence("del", "old-2");
    const movedAt = Date.now();
    await cluster.setEndpoints("local", ["old-2"]);
    await untilOnly("old-2");
    const settledAt = Date.now();
    await silence("add", "old-1");
    const before = client.outcomes.length;
    await until("40 more flows", async () => client.outcomes.length >= before + 40);

    // OVN forwards a moment after the APIs say that it is done.
    const servingAt = client.outcomes.find(({ name }) => name).at;
    const outcomes = (await client.stop()).filter(({ at }) => at >= servingAt);
    const lost = outcomes.filter(({ error }) => error);
    const tookMs = outcomes.findLast(({ name }) => name === "old-1").at - movedAt;
    await annotate(`${outcomes.length} flows, ${lost.length} lost, the old Node left after ${tookMs} ms`);
    // Nothing repeats a datagram, and OVN can lose a few at the instant that it adds or removes a member.
    expect(lost.filter(({ at }) => at < movedAt || at > settledAt)).toEqual([]);
    expect(lost.length).toBeLessThan(10);
  });

  it("a pod reaches a pod on another compute host, with its own address", async () => {
    const [a, b] = ["old-1", "old-2"].map((name) => cluster.nodes.get(name));
    expect(a.zone).not.toBe(b.zone);
    for (const [from, to] of [
      [a, b],
      [b, a],
    ]) {
      const outcome = await answerTo(from.id, { address: to.podIP, port: 30_080, from: from.podIP });
      expect(outcome).toMatchObject({ name: to.name, peer: from.podIP });
    }
  });

  it("no connection fails while every Node is replaced, one by one", async ({ annotate }) => {
    const ways = [
      (name) => cluster.kubectl("delete", "node", name),
      (name) =>
        cluster.kubectl("label", "node", name, "node.kubernetes.io/exclude-from-external-load-balancers="),
      (name) => cluster.kubectl("taint", "node", name, "ToBeDeletedByClusterAutoscaler=1:NoSchedule"),
    ];
    await expectNoFailure(annotate, async () => {
      for (const [i, retire] of ways.entries()) {
        await cluster.addNode(`new-${i + 1}`);
        await retire(`old-${i + 1}`);
        await cluster.removeNodeOnceUnused(`old-${i + 1}`);
      }
    });
    expect([...cluster.nodes.keys()]).toEqual(["new-1", "new-2", "new-3"]);
  });

  it("no connection fails while a port is added", async ({ annotate }) => {
    await expectNoFailure(annotate, async () => {
      await cluster.patchService("web", { ports: [...WEB, HTTPS] });
      await expectEveryNode("outside", { address: floatingIP, port: 443 });
      await expectEveryNode(cluster.neighbour, { address: ipv6, port: 443 });
    });
  });

  it("no connection fails while the controller is killed in the middle of a change", async ({ annotate }) => {
    await expectNoFailure(annotate, async () => {
      const { address } = await cluster.addNode("new-4");
      await cluster.kubectl("delete", "node", "new-1");
      await until("the first write", async () => (await cluster.memberAddresses()).includes(address));
      await cluster.killController();
      cluster.startController();
      await cluster.removeNodeOnceUnused("new-1");
    });
    await expectEveryNode(cluster.neighbour, { address: ipv6, port: 443 });
  });

  it("the client does notice a Node that is still a member and has stopped answering", async () => {
    await cluster.nodes.get("new-2").stopServing();
    const client = await keepConnecting("outside", { address: floatingIP, port: 80, timeoutMs: PATIENCE_MS });
    onTestFinished(async () => void (await client.stop()));
    const failure = await until("a failure", async () => client.outcomes.find(({ error }) => error), 60_000);
    expect(failure.error).toBe("ECONNREFUSED");
  });

  it("deleting the Service leaves nothing in the cloud", async () => {
    await cluster.deleteService("web");
    const { list, ids } = cluster.account;
    const namesOf = async (type, path) => (await list(type, path)).map(({ name }) => name);
    expect({
      balancers: await namesOf("load-balancer", "/loadbalancers"),
      floatingIPs: await list("network", "/floatingips"),
      groups: (await namesOf("network", "/security-groups")).sort(),
      ports: (await namesOf("network", `/ports?network_id=${ids.network}`)).filter(Boolean),
    }).toEqual({ balancers: [], floatingIPs: [], groups: ["default", "neighbour"], ports: [] });
  });
});
