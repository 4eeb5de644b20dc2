import { setImmediate } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { checkedDispatcher } from "../support/api-document.ts";
import { codesOf, startCluster, web } from "../support/cluster.ts";

const MINUTE = 60_000;

function managed(domains = "a.example", more = {}) {
  const annotations = {
    protocol: "https",
    "certificate-type": "managed",
    "http-managed-certificate-name": "shop",
    "http-managed-certificate-domains": domains,
  };
  return web(annotations, { ports: [443], ...more });
}

async function start() {
  const cluster = await startCluster({ fake: { issuanceMs: 2 * MINUTE } });
  const served = () =>
    cluster.balancer().services[0].http.certificates.map((id) => cluster.fake.state.certificates.get(id));
  async function ensureIssued(service = managed()) {
    await cluster.ensure(service);
    cluster.fake.advance(2 * MINUTE);
  }
  return { ...cluster, served, ensureIssued };
}

describe("a managed certificate", () => {
  it("does not hold up a new balancer, and is not asked for twice", async () => {
    const { cloud, fake, nodes, ensure, served, requestsOf } = await start();
    expect(codesOf((await ensure(managed())).warnings)).toEqual(["certificate-pending"]);
    expect(served()).toMatchObject([{ name: "shop", status: { issuance: "pending" } }]);
    fake.advance(2 * MINUTE);
    const requests = await requestsOf(async () => {
      expect((await cloud.loadBalancer.ensure(managed(), nodes)).warnings).toEqual([]);
    });
    expect(requests).toEqual(["GET /load_balancers", "GET /certificates"]);
  });

  it.each([true, false])(
    "goes when its balancer is gone and the Service no longer wants it (has an address: %s)",
    async (hasAddress) => {
      const { fake, ensure, certificates } = await start();
      const { status } = await ensure(managed());
      fake.state.loadBalancers.clear();
      await ensure({ ...web(), status: { loadBalancer: hasAddress ? status : {} } });
      expect([fake.state.loadBalancers.size, certificates()]).toEqual([1, []]);
    },
  );

  it("serves until its successor for new domains is issued", async () => {
    const { cloud, fake, nodes, ensure, ensureIssued, served, certificates } = await start();
    await ensureIssued();
    expect((await cloud.loadBalancer.ensure(managed("b.example"), nodes, { wait: false })).done).toBe(false);
    expect(served()).toMatchObject([{ domain_names: ["a.example"] }]);
    fake.advance(2 * MINUTE);
    await ensure(managed("b.example"));
    expect(certificates()).toMatchObject([{ name: "shop", domain_names: ["b.example"] }]);
    expect(served()).toEqual(certificates());
  });

  it("goes on serving when its successor fails, which goes when the change is taken back", async () => {
    const { fake, ensure, ensureIssued, served, certificates } = await start();
    await ensureIssued();
    fake.failNextAction({ command: "create_certificate", code: "dns_zone_not_found" });
    await expect(ensure(managed("typo.example"))).rejects.toMatchObject({ cloudCode: "dns_zone_not_found" });
    expect(codesOf((await ensure(managed("typo.example"))).warnings)).toEqual(["certificate-failed"]);
    expect(served()).toMatchObject([{ domain_names: ["a.example"] }]);
    await ensure(managed());
    expect(certificates()).toEqual(served());
  });

  it("is tried again once an hour after it has failed", async () => {
    const { fake, ensure, ensureIssued, served, writesOf } = await start();
    const retries = async () =>
      (await writesOf(ensureIssued)).filter((write) => write.endsWith("/retry")).length;
    fake.failNextAction({ command: "create_certificate", message: "DNS zone not found" });
    fake.failNextAction({ command: "issue_certificate" });
    await ensureIssued();
    expect((await ensure(managed())).warnings[0].message).toContain("DNS zone not found");
    expect(await retries()).toBe(0);
    fake.advance(60 * MINUTE);
    expect([await retries(), await retries()]).toEqual([1, 0]);
    fake.advance(60 * MINUTE);
    expect(await retries()).toBe(1);
    expect(served()[0].status.issuance).toBe("completed");
  });

  it("is renewed again after a failed renewal", async () => {
    const { fake, ensureIssued, served } = await start();
    await ensureIssued();
    fake.advance(60 * MINUTE);
    served()[0].status.renewal = "failed";
    await ensureIssued();
    expect(served()[0].status).toMatchObject({ issuance: "completed", renewal: "scheduled" });
  });

  it("goes with its Service, so that one made again has exactly one", async () => {
    const { cloud, ensureIssued, served, certificates } = await start();
    await ensureIssued();
    await cloud.loadBalancer.delete(managed());
    expect(certificates()).toEqual([]);
    await ensureIssued(managed("a.example", { uid: "new-uid" }));
    expect(certificates()).toEqual(served());
  });

  it("is taken over from an earlier Service of the same name", async () => {
    const { fake, ensureIssued, certificates } = await start();
    await ensureIssued();
    const [{ id }] = certificates();
    fake.state.loadBalancers.clear();
    await ensureIssued(managed("a.example", { uid: "new-uid" }));
    expect(certificates()).toMatchObject([{ id, labels: { "hcloud-ccm/service-uid": "new-uid" } }]);
  });

  it("is swept up when the balancer was deleted by hand", async () => {
    const { cloud, fake, ensureIssued, certificates } = await start();
    await ensureIssued();
    fake.state.loadBalancers.clear();
    await cloud.loadBalancer.delete(managed());
    expect(certificates()).toEqual([]);
  });

  it("is swept up when the balancer is deleted by hand while the deletion reads", async () => {
    const { connect, fake, ensureIssued, certificates } = await start();
    await ensureIssued();
    const direct = checkedDispatcher(fake);
    let readingCertificates;
    async function request(options) {
      if (options.path.includes("/load_balancers")) {
        await setImmediate();
        await readingCertificates;
        fake.state.loadBalancers.clear();
      }
      const reply = direct.request(options);
      if (options.path.includes("/certificates")) readingCertificates = reply;
      return reply;
    }
    await (await connect({ dispatcher: { request } })).loadBalancer.delete(managed());
    expect(certificates()).toEqual([]);
  });

  it("goes when HTTPS does, even if the run that made it was cut off", async () => {
    const { fake, ensure, certificates } = await start();
    await ensure();
    fake.failNext({ method: "POST", path: "/certificates", when: "after", status: 403 });
    await expect(ensure(managed())).rejects.toMatchObject({ code: "forbidden" });
    expect(certificates()).toHaveLength(1);
    await ensure();
    expect(certificates()).toEqual([]);
  });

  it("stays while another balancer uses it", async () => {
    const { cloud, ensure, ensureIssued, served } = await start();
    await ensureIssued();
    await ensure(web({ protocol: "https", "http-certificates": "shop" }, { name: "blog", uid: "blog-uid" }));
    await cloud.loadBalancer.delete(managed());
    expect(served()).toMatchObject([{ name: "shop" }]);
  });
});

describe("someone else's certificate", () => {
  it("is used if it has the name and the domains, and is never changed", async () => {
    const { cloud, api, ensureIssued, served, certificates } = await start();
    const labels = { "hcloud-ccm/service-uid": "dead" };
    await api("POST", "/certificates", {
      name: "shop",
      type: "managed",
      domain_names: ["a.example"],
      labels,
    });
    await ensureIssued();
    expect(served()).toEqual(certificates());
    await cloud.loadBalancer.delete(managed());
    expect(certificates().map((certificate) => certificate.labels)).toEqual([labels]);
  });

  it("blocks its name otherwise, before a balancer is made", async () => {
    const { fake, ensure, balancers } = await start();
    fake.addCertificate({ name: "shop" });
    await expect(ensure(managed())).rejects.toMatchObject({ code: "not-owned" });
    expect(balancers()).toEqual([]);
  });
});
