import { describe, expect, it } from "vitest";
import {
  buildAsGo,
  changesOf,
  codesOf,
  DEFAULT_NAME,
  GO_LABEL,
  startCluster,
  UID,
  web,
} from "../support/cluster.ts";

const foundByGo = async (api, collection) =>
  (await api("GET", `/${collection}?label_selector=${encodeURIComponent(`${GO_LABEL}=${UID}`)}`))[collection];

describe("what the Go controller left", () => {
  it("is adopted with one write, of our labels", async () => {
    const cluster = await startCluster();
    const { labels, ...before } = await buildAsGo(cluster);
    expect((await cluster.cloud.loadBalancer.get(web())).ingress[0].ip).toBe(before.public_net.ipv4.ip);
    expect(await cluster.writesOf(cluster.ensure)).toEqual(["PUT /load_balancers/N"]);
    expect(cluster.balancer()).toEqual({
      ...before,
      labels: expect.objectContaining({ ...labels, "mooring.uid": UID }),
    });
  });

  it("keeps its managed certificate, which gets our labels too", async () => {
    const cluster = await startCluster();
    const { certificate } = await cluster.api("POST", "/certificates", {
      name: `ccm-managed-certificate-${UID}`,
      type: "managed",
      domain_names: ["b.example", "a.example"],
      labels: { [GO_LABEL]: UID },
    });
    await buildAsGo(cluster, { service: { protocol: "https", http: { certificates: [certificate.id] } } });
    const service = web({
      protocol: "https",
      "certificate-type": "managed",
      "http-managed-certificate-domains": "b.example,a.example",
    });
    expect(await cluster.writesOf(() => cluster.ensure(service))).toEqual([
      "PUT /load_balancers/N",
      "PUT /certificates/N",
    ]);
    expect(await foundByGo(cluster.api, "certificates")).toMatchObject([{ id: certificate.id }]);
  });

  it("loses a port that the Service no longer has once that is allowed, and can be deleted unadopted", async () => {
    const cluster = await startCluster();
    await buildAsGo(cluster);
    await cluster.cloud.loadBalancer.delete(web());
    await buildAsGo(cluster);
    const service = web({}, { ports: [81] });
    expect(codesOf((await cluster.ensure(service)).warnings)).toEqual(["change-held"]);
    expect(cluster.ports()).toEqual([80, 81]);
    await cluster.ensure(service, cluster.nodes, await cluster.connect({ applyHeld: ["default/web"] }));
    expect(cluster.ports()).toEqual([81]);
  });

  it("is adopted under a dead Service's UID only if the status has its address", async () => {
    const cluster = await startCluster();
    const { public_net } = await buildAsGo(cluster, { name: "shop", uid: "dead" });
    await expect(cluster.ensure(web({ name: "shop" }))).rejects.toMatchObject({ code: "not-owned" });
    await cluster.ensure(web({ name: "shop" }, { ips: [public_net.ipv4.ip] }));
    expect(cluster.balancer().labels[GO_LABEL]).toBe(UID);
  });
});

describe("what we make", () => {
  it("is found by the Go controller's label and name, and is ours again after a stay with it", async () => {
    const { api, ensure, balancer, ports } = await startCluster();
    await ensure();
    expect(await foundByGo(api, "load_balancers")).toMatchObject([{ name: DEFAULT_NAME }]);
    const added = { protocol: "tcp", listen_port: 81, destination_port: 30_081 };
    await api("POST", `/load_balancers/${balancer().id}/actions/add_service`, added);
    await ensure(web({}, { ports: [80, 81] }));
    await ensure(web());
    expect(ports()).toEqual([80]);
  });

  it("is left as it is with the labels that release 0.1.0 wrote for private targets", async () => {
    const { fake, cloud, ensure, nodes, balancer, writesOf } = await startCluster();
    const service = web({ "use-private-ip": "true" });
    await ensure(service);
    balancer().labels["mooring.made.1"] = `n${fake.network.id}_p80`;
    expect(await writesOf(() => ensure(service))).toEqual([]);
    expect(await writesOf(() => cloud.loadBalancer.update(service, nodes))).toEqual([]);
  });

  it("is apart from the same Service of another cluster called kubernetes", async () => {
    const { ensure, connect, nodes, balancers, balancer } = await startCluster();
    await ensure();
    const ours = structuredClone(balancer());
    const [other, theirs] = [await connect({ clusterID: "cluster-b" }), web({}, { uid: "another-uid" })];
    await ensure(theirs, [nodes[0]], other);
    expect(balancers()).toHaveLength(2);
    await other.loadBalancer.delete(theirs);
    expect(balancer()).toEqual(ours);
  });

  it.each([
    ["names it", web({ name: DEFAULT_NAME }, { uid: "another-uid", ips: ["198.19.0.1"] })],
    ["has the same UID", web()],
  ])("is never taken by another cluster's Service that %s", async (_, theirs) => {
    const { ensure, connect, nodes, writesOf } = await startCluster();
    await ensure();
    const { loadBalancer } = await connect({ clusterID: "cluster-b", adopt: ["default/web"] });
    const writes = await writesOf(async () => {
      await expect(loadBalancer.ensure(theirs, nodes)).rejects.toMatchObject({ code: "not-owned" });
      expect(await loadBalancer.get(theirs)).toBeUndefined();
      expect(codesOf((await loadBalancer.delete(theirs)).skipped)).toEqual(["not-owned"]);
    });
    expect(writes).toEqual([]);
  });

  it("is not doubled for a Service that came back with a new UID, in a project of many pages", async () => {
    const { fake, ensure, connect, nodes, balancer, balancers } = await startCluster();
    await ensure();
    const ours = balancer();
    for (let id = 1; id <= 50; id++)
      fake.state.loadBalancers.set(id, { ...ours, id, name: `n${id}`, labels: {} });
    const restored = web({}, { uid: "new-uid" });
    await expect(ensure(restored)).rejects.toMatchObject({ code: "not-owned" });
    await ensure(restored, nodes, await connect({ adopt: ["default/web"] }));
    expect([balancers().length, ours.labels["mooring.uid"]]).toEqual([51, "new-uid"]);
  });

  it("loses a twin, and keeps the one whose address is published", async () => {
    const { api, ensure, balancer } = await startCluster();
    await ensure();
    const twin = { name: "twin", labels: balancer().labels, load_balancer_type: "lb11", location: "fsn1" };
    await api("POST", "/load_balancers", twin);
    await ensure(web({}, { ips: ["198.19.0.2"] }));
    expect(balancer().name).toBe("twin");
  });
});

describe("a balancer built with Terraform", () => {
  it("is refused until the operator allows it, and then keeps its own ports", async () => {
    const cluster = await startCluster();
    const before = await buildAsGo(cluster, { name: "shop", uid: "" });
    const service = web({ name: "shop" }, { ports: [443], ips: [before.public_net.ipv4.ip] });
    await expect(cluster.ensure(service)).rejects.toMatchObject({
      code: "not-owned",
      hint: expect.stringContaining('adopt: ["default/web"]'),
    });
    await cluster.cloud.loadBalancer.delete(service);
    const allowed = await cluster.connect({ adopt: ["default/web"] });
    const plan = await allowed.loadBalancer.plan(service, cluster.nodes);
    expect(changesOf(plan)).toEqual(["update load-balancer shop", "create service 443"]);
    expect(cluster.balancer()).toEqual(before);
    await cluster.ensure(service, cluster.nodes, allowed);
    expect(cluster.ports()).toEqual([80, 443]);
  });
});
