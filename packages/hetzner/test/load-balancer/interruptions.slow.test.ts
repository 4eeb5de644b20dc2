import { describe, expect, it, vi } from "vitest";
import { nodeOf, startCluster, web } from "../support/cluster.ts";

const PLAIN = web({ "ipv4-rdns": "shop.example" }, { ports: [80] });
const PRIVATE = web(
  {
    "disable-public-network": "true",
    "use-private-ip": "true",
    "private-ipv4": "10.0.7.7",
    type: "lb21",
    protocol: "https",
    "certificate-type": "managed",
    "http-managed-certificate-domains": "a.example",
  },
  { ports: [8443] },
);

/** Each flow takes the project from one Service (or none) to another (or none). */
const FLOWS = [
  ["creating a plain balancer", undefined, PLAIN],
  ["creating a private one", undefined, PRIVATE],
  ["closing it to the public", PLAIN, PRIVATE],
  ["opening it to the public", PRIVATE, PLAIN],
  ["deleting it", PRIVATE, undefined],
];

/** All that a run leaves behind, without the IDs and public addresses that the cloud chose. */
function outcomeOf({ balancers, certificates }) {
  return {
    certificates: certificates().map(({ name, labels }) => ({ name, labels })),
    balancers: balancers().map((balancer) => ({
      labels: balancer.labels,
      type: balancer.load_balancer_type.name,
      isPublic: balancer.public_net.enabled,
      hasPointer: balancer.public_net.ipv4.dns_ptr === "shop.example",
      networks: balancer.private_net.length,
      ports: balancer.services.map(({ listen_port, http }) => [listen_port, http?.certificates.length]),
      targets: balancer.targets.toSorted((a, b) => a.server.id - b.server.id),
    })),
  };
}

const exposesPrivatePort = ({ public_net, services }) =>
  public_net.enabled && services.some(({ listen_port }) => listen_port === 8443);

describe.each(FLOWS)("%s", (_, from, to) => {
  const run = ({ loadBalancer }, nodes, options = {}) =>
    to ? loadBalancer.ensure(to, nodes, options) : loadBalancer.delete(from, options);

  async function begin(options = {}) {
    const cluster = await startCluster(options);
    if (from) await cluster.cloud.loadBalancer.ensure(from, cluster.nodes);
    return cluster;
  }

  async function undisturbed() {
    const cluster = await begin();
    const writes = await cluster.writesOf(() => run(cluster.cloud, cluster.nodes));
    return { writes, outcome: outcomeOf(cluster) };
  }

  it("never sleeps with wait: false, never exposes a private port, and writes no more", async () => {
    const { writes, outcome } = await undisturbed();
    const cluster = await begin({ fake: { actionMs: 1000 } });
    const sleep = vi.spyOn(cluster.fake.clock, "sleep");
    const sent = await cluster.writesOf(async () => {
      while (true) {
        const { done, status, retryAfterMs } = await run(cluster.cloud, cluster.nodes, { wait: false });
        expect(cluster.balancers().filter(exposesPrivatePort)).toEqual([]);
        if (done) return;
        expect(status).toBeUndefined();
        cluster.fake.advance(retryAfterMs);
      }
    });
    expect(sleep).not.toHaveBeenCalled();
    expect(sent).toEqual(writes);
    expect(outcomeOf(cluster)).toEqual(outcome);
  });

  it("doubles nothing, whichever write loses its answer", async () => {
    const { writes, outcome } = await undisturbed();
    for (const [method, skip] of positionsOf(writes)) {
      const cluster = await begin();
      cluster.fake.failNext({ method, skip, connection: "drop", when: "after" });
      const sent = await cluster.writesOf(() => run(cluster.cloud, cluster.nodes));
      expect(sent.filter(isPost)).toEqual(writes.filter(isPost));
      expect(outcomeOf(cluster)).toEqual(outcome);
    }
  });

  it("is finished by a new provider, after whichever write the old one dies", async () => {
    const { writes, outcome } = await undisturbed();
    for (const [method, skip] of positionsOf(writes)) {
      const cluster = await begin();
      cluster.fake.failNext({ method, skip, status: 401, when: "after" });
      await expect(run(cluster.cloud, cluster.nodes)).rejects.toMatchObject({ code: "unauthorized" });
      await run(await cluster.connect(), cluster.nodes);
      expect(outcomeOf(cluster)).toEqual(outcome);
    }
  });
});

const isPost = (write: string) => write.startsWith("POST");

/** Each write as its method, and how many of that method come before it. */
function positionsOf(writes: string[]) {
  const methods = writes.map((write) => write.split(" ")[0]);
  return methods.map((method, i) => [method, methods.slice(0, i).filter((other) => other === method).length]);
}

describe("a change", () => {
  it("to use-private-ip takes out one target at a time, though each call looks afresh", async () => {
    const { cloud, fake, ensure, nodes, targets } = await startCluster({ size: 4 });
    await ensure();
    const counts = new Set();
    const service = web({ "use-private-ip": "true" });
    while (!(await cloud.loadBalancer.ensure(service, nodes, { wait: false })).done) {
      fake.advance(500);
      counts.add(targets().length);
    }
    expect(counts).toEqual(new Set([3, 4]));
  });

  it("waits for someone else's action on the balancer", async () => {
    const { fake, api, ensure, balancer, ports } = await startCluster({ fake: { actionMs: 20_000 } });
    await ensure();
    await api("POST", `/load_balancers/${balancer().id}/actions/change_protection`, { delete: true });
    await ensure(web({}, { ports: [81] }));
    expect(fake.requests.map(({ status }) => status)).toContain(423);
    expect(ports()).toEqual([81]);
  });

  it("takes a target that is already there as added", async () => {
    const { cloud, fake, ensure, nodes } = await startCluster();
    await ensure(web(), [nodes[0]]);
    const body = { error: { code: "target_already_defined", message: "target is already defined" } };
    fake.failNext({ path: "add_target", when: "after", status: 422, body });
    expect(await cloud.loadBalancer.update(web(), nodes)).toMatchObject({ done: true, skipped: [] });
  });

  it("goes on when a server is deleted just as its target is being removed", async () => {
    const { cloud, fake, ensure, nodes, servers, targets } = await startCluster({ size: 3 });
    await ensure();
    const sleep = fake.clock.sleep;
    vi.spyOn(fake.clock, "sleep").mockImplementationOnce((ms) => {
      fake.removeServer(servers[2].id);
      return sleep(ms);
    });
    expect((await cloud.loadBalancer.update(web(), [nodes[0]])).done).toBe(true);
    expect(targets()).toEqual([servers[0].id]);
  });

  it("is undone for an IP target whose addition was cut off", async () => {
    const { fake, ensure, nodes, targets } = await startCluster({ robot: true });
    await ensure();
    const metal = nodeOf(fake.robot.addServer({ name: "metal" }));
    fake.advance(600_000);
    fake.failNext({ path: "add_target", when: "after", status: 401 });
    await expect(ensure(web(), [...nodes, metal])).rejects.toMatchObject({ code: "unauthorized" });
    expect(targets()).toHaveLength(3);
    await ensure();
    expect(targets()).toHaveLength(2);
  });
});

describe("a creation", () => {
  it("whose answer is lost is found while it still runs, and awaited", async () => {
    const { fake, ensure, balancers } = await startCluster({ fake: { actionMs: 20_000 } });
    fake.failNext({ method: "POST", status: 504, when: "after" });
    expect((await ensure()).status.ingress[0].ip).toBe("198.19.0.1");
    expect(balancers()).toHaveLength(1);
  });

  it("whose action fails is reported, and works the next time", async () => {
    const { fake, ensure, balancers } = await startCluster();
    fake.failNextAction({ message: "No capacity" });
    await expect(ensure()).rejects.toThrow(/create_load_balancer .* failed: .*No capacity/);
    await ensure();
    expect(balancers()).toHaveLength(1);
  });

  it("that never ends is given up", async () => {
    const { ensure } = await startCluster({ fake: { actionMs: 3_600_000 }, waitTimeoutMs: 10_000 });
    await expect(ensure()).rejects.toMatchObject({ code: "timeout", retryable: true });
  });
});
