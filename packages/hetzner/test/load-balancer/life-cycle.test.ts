import { describe, expect, it } from "vitest";
import { changesOf, codesOf, DEFAULT_NAME, nodeOf, startCluster, UID, web } from "../support/cluster.ts";

const idsOf = (servers) => servers.map(({ id }) => id);

describe("a balancer", () => {
  it("that cannot move is not advised to give up its address", async () => {
    const { ensure } = await startCluster();
    await ensure(web({ location: "fsn1" }));
    const [{ code, hint }] = (await ensure(web({ location: "hel1" }))).warnings;
    expect([code, hint]).toEqual(["needs-new-balancer", expect.stringContaining("a second Service")]);
    expect(hint).not.toMatch(/delete/i);
  });

  it("is planned, made in one write, read and deleted", async () => {
    const { cloud, nodes, ensure, balancer, balancers, writesOf } = await startCluster();
    const { loadBalancer } = cloud;
    expect(await loadBalancer.get(web())).toBeUndefined();
    await expect(loadBalancer.update(web(), nodes)).rejects.toMatchObject({ code: "not-found" });
    expect(changesOf(await loadBalancer.plan(web(), nodes))).toEqual([
      `create load-balancer ${DEFAULT_NAME}`,
    ]);
    expect(balancers()).toEqual([]);

    expect(await writesOf(ensure)).toEqual(["POST /load_balancers"]);
    expect(balancer().services).toMatchObject([
      { protocol: "tcp", listen_port: 80, destination_port: 30_080 },
    ]);
    expect(balancer().labels).toEqual({
      "hcloud-ccm/service-uid": UID,
      "mooring.cluster": "cluster-a",
      "mooring.namespace": "default",
      "mooring.name": "web",
      "mooring.uid": UID,
      "mooring.made.1": "n5000000001_p80",
    });
    const ingress = ["198.19.0.1", "2001:db8:2:1::1", "10.0.0.4"].map((ip) => ({ ip, ipMode: "VIP" }));
    expect(await loadBalancer.get(web())).toEqual({ ingress });

    expect(changesOf(await loadBalancer.delete(web()))).toEqual([`delete load-balancer ${DEFAULT_NAME}`]);
    expect(await loadBalancer.delete(web())).toMatchObject({ done: true, changes: [] });
    expect(balancers()).toEqual([]);
  });

  it("is deleted whatever is wrong with the Service, also where the API answers 204", async () => {
    const { cloud, ensure, balancers } = await startCluster({ fake: { deleteAnswersWithAction: false } });
    await ensure();
    await cloud.loadBalancer.delete(web({ protocol: "?" }, { spec: { type: "NodePort" } }));
    expect(balancers()).toEqual([]);
    await ensure();
    expect(balancers()).toHaveLength(1);
  });

  it("stays, and says so, under delete protection", async () => {
    const { cloud, ensure, balancer } = await startCluster();
    await ensure();
    balancer().protection.delete = true;
    expect(await cloud.loadBalancer.delete(web())).toMatchObject({
      done: true,
      skipped: [{ code: "delete-protected" }],
    });
    expect(balancer().targets).toHaveLength(2);
  });

  it("goes where most backends are, and needs a location if there are none", async () => {
    const { ensure, nodes, join, balancer } = await startCluster({ size: 1 });
    await expect(ensure(web(), [])).rejects.toThrow(/names no location/);
    await ensure(web(), [...nodes, join("a", { location: "hel1" }), join("b", { location: "hel1" })]);
    expect(balancer().location.name).toBe("hel1");
  });

  it("warns of a type that is going, and of ports that are not TCP", async () => {
    const { ensure, balancer, ports } = await startCluster();
    await ensure();
    const date = "2099-01-01T00:00:00Z";
    balancer().load_balancer_type.deprecation = { announced: date, unavailable_after: date };
    const { warnings, skipped } = await ensure(web({}, { ports: [53, "53/UDP"] }));
    expect(codesOf([...warnings, ...skipped])).toEqual(["type-deprecated", "unsupported-port"]);
    expect(ports()).toEqual([53]);
  });

  it("probes kube-proxy under externalTrafficPolicy: Local", async () => {
    const { ensure, balancer } = await startCluster();
    const spec = { externalTrafficPolicy: "Local", healthCheckNodePort: 32_000 };
    const check = () => balancer().services[0].health_check;
    await ensure(web({}, { spec }));
    expect(check()).toMatchObject({ protocol: "http", port: 32_000, http: { path: "/healthz" } });
    await ensure(web({ "uses-proxyprotocol": "true" }, { spec }));
    expect(check()).toMatchObject({ protocol: "tcp", port: 30_080 });
  });

  it("swaps a port when it is full, and moves port 80 between a service and a redirect", async () => {
    const { fake, ensure, ports } = await startCluster();
    await ensure(web({}, { ports: [1, 2, 3, 4, 5] }));
    await ensure(web({}, { ports: [1, 2, 3, 443, 80] }));
    expect(ports()).toEqual([1, 2, 3, 443, 80]);
    const { id } = fake.addCertificate({ name: "one" });
    const redirect = { protocol: "https", "http-certificates": String(id), "http-redirect-http": "true" };
    await ensure(web(redirect, { ports: [443] }));
    expect(ports()).toEqual([443]);
    await ensure(web({}, { ports: [80] }));
    expect(ports()).toEqual([80]);
  });

  it("follows the configured network, if we attached the old one", async () => {
    const { fake, ensure, connect, nodes, balancer } = await startCluster();
    await ensure();
    const { id } = fake.addNetwork({ name: "new", ipRange: "172.16.0.0/16", subnet: "172.16.0.0/24" });
    const { status } = await ensure(web(), nodes, await connect({ env: { HCLOUD_NETWORK: "new" } }));
    expect(balancer().private_net).toEqual([{ network: id, ip: status.ingress[2].ip }]);
    await ensure(web(), nodes, await connect({ env: { HCLOUD_NETWORK: undefined } }));
    expect(balancer().private_net).toEqual([]);
  });
});

describe("targets", () => {
  it("include a Node without a providerID, and no bad Node stops the rest", async () => {
    const { ensure, servers, nodes, join, targets } = await startCluster();
    const { skipped } = await ensure(web(), [
      nodeOf({ name: "bare", providerID: "4711" }),
      nodeOf({ name: "broken", providerID: "hcloud://x" }),
      join("far", { location: "ash" }),
      nodeOf({ name: "k3s", providerID: "k3s://a" }),
      join("no-ipv4", { ipv4: null }),
      nodeOf({ name: "worker-1" }),
      nodes[1],
    ]);
    expect(targets()).toEqual(idsOf(servers));
    expect(Object.fromEntries(skipped.map(({ node, code }) => [node, code]))).toEqual({
      bare: "invalid-provider-id",
      broken: "invalid-provider-id",
      far: "backend-unreachable",
      k3s: "distribution-id",
      "no-ipv4": "backend-unreachable",
    });
  });

  it("stay for a Node that can no longer be matched", async () => {
    const { fake, ensure, servers, nodes, targets } = await startCluster();
    const unnamed = [nodeOf({ name: "worker-1" }), nodes[1]];
    await ensure(web(), unnamed);
    fake.updateServer(servers[0].id, { name: "renamed" });
    fake.advance(60_000);
    expect(codesOf((await ensure(web(), unnamed)).skipped)).toEqual(["no-match"]);
    expect(targets()).toEqual(idsOf(servers));
  });

  it("are all that update changes, and the new go in before the old go out", async () => {
    const { cloud, ensure, nodes, join, writesOf } = await startCluster();
    await ensure();
    const changed = web({ "algorithm-type": "least_connections" }, { ports: [81] });
    expect(await writesOf(() => cloud.loadBalancer.update(changed, [nodes[0], join("new")]))).toEqual([
      "POST /load_balancers/N/actions/add_target",
      "POST /load_balancers/N/actions/remove_target",
    ]);
  });

  it("survive an empty list of Nodes, unless that is meant", async () => {
    const { cloud, ensure, targets } = await startCluster();
    await ensure();
    expect(codesOf((await cloud.loadBalancer.update(web(), [])).skipped)).toEqual(["backends-kept"]);
    expect(targets()).toHaveLength(2);
    await cloud.loadBalancer.update(web(), [], { allowEmpty: true });
    expect(targets()).toEqual([]);
  });

  it("fill the type's limit with a stable choice, and follow the type up and down", async () => {
    const { ensure, nodes, join, targets, ports } = await startCluster({ size: 27 });
    expect(codesOf((await ensure()).warnings)).toEqual(["target-limit"]);
    expect([targets().length, ports()]).toEqual([25, [80]]);
    expect((await ensure(web(), [join("a-first"), ...nodes.toReversed()])).changes).toEqual([]);
    expect(changesOf(await ensure(web(), nodes.slice(1))).map((text) => text.split(" ")[0])).toEqual([
      "delete",
      "create",
    ]);
    await ensure(web({ type: "lb21" }));
    expect(targets()).toHaveLength(27);
    await ensure(web({ type: "lb11" }));
    expect(targets()).toHaveLength(25);
  });

  it("are Ready Nodes first where not all fit", async () => {
    const { ensure, nodes, servers, targets } = await startCluster({ size: 27 });
    const ready = { conditions: [{ type: "Ready", status: "True" }] };
    await ensure(web(), [
      ...nodes.slice(0, 2),
      ...nodes.slice(2).map((node) => ({ ...node, status: ready })),
    ]);
    expect(targets().toSorted()).toEqual(idsOf(servers.slice(2)).toSorted());
  });

  it("skip the one whose action fails", async () => {
    const { cloud, fake, ensure, nodes, join, targets } = await startCluster();
    await ensure();
    fake.failNextAction({ command: "add_target" });
    const { skipped } = await cloud.loadBalancer.update(web(), [...nodes, join("a"), join("b")]);
    expect(skipped).toMatchObject([{ code: "action-failed", node: "a", retryable: true }]);
    expect(targets()).toHaveLength(3);
  });
});

describe("drift", () => {
  const service = web({ name: "shop", type: "lb21", protocol: "http", "ipv4-rdns": "shop.example" });

  it.each(
    Object.entries({
      name: (balancer) => Object.assign(balancer, { name: "other" }),
      algorithm: (balancer) => Object.assign(balancer.algorithm, { type: "least_connections" }),
      type: (balancer) => Object.assign(balancer.load_balancer_type, { id: 3, name: "lb31" }),
      port: (balancer) => balancer.services.pop(),
      "node port": (balancer) => Object.assign(balancer.services[0], { destination_port: 1 }),
      "health check": (balancer) => Object.assign(balancer.services[0].health_check, { retries: 1 }),
      target: (balancer) => balancer.targets.pop(),
      network: (balancer) => balancer.private_net.pop(),
      "PTR record": (balancer) => Object.assign(balancer.public_net.ipv4, { dns_ptr: "other.example" }),
      "Go label": (balancer) => delete balancer.labels["hcloud-ccm/service-uid"],
      mark: (balancer) => delete balancer.labels["mooring.cluster"],
    }),
  )("in the %s is repaired", async (_, edit) => {
    const { ensure, balancer } = await startCluster();
    await ensure(service);
    const before = structuredClone(balancer());
    edit(balancer());
    expect((await ensure(service)).changes).toHaveLength(1);
    expect(balancer()).toEqual(before);
  });

  it("is repaired when the whole balancer was deleted by hand", async () => {
    const { fake, ensure, targets } = await startCluster();
    await ensure();
    fake.state.loadBalancers.clear();
    expect((await ensure(web({}, { ips: ["198.19.0.1"] }))).status.ingress[0].ip).toBe("198.19.0.2");
    expect(targets()).toHaveLength(2);
  });

  it("does not include what someone added, or set where the Service says nothing", async () => {
    const { fake, act, ensure, balancer } = await startCluster({ env: { HCLOUD_NETWORK: undefined } });
    await ensure();
    await act("add_service", { protocol: "tcp", listen_port: 22, destination_port: 22 });
    await act("add_target", { type: "ip", ip: { ip: fake.robot.addServer({ name: "metal" }).ipv4 } });
    await act("add_target", { type: "label_selector", label_selector: { selector: "role=extra" } });
    await act("attach_to_network", { network: fake.network.id });
    await act("change_type", { load_balancer_type: "lb31" });
    await act("change_dns_ptr", { ip: "198.19.0.1", dns_ptr: "by-hand.example" });
    Object.assign(balancer(), { name: "by-hand", labels: { ...balancer().labels, team: "shop" } });
    expect(await ensure()).toMatchObject({ changes: [], warnings: [{ code: "foreign-part" }] });
  });
});
