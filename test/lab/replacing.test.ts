import { randomUUID } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { balancerHarness, webService } from "../openstack/balancer-harness.ts";
import { certificates } from "../support/certificates.ts";
import { LAB, labFile, openLabAccount, RUNS_SLOW_TESTS, signInAsAdmin } from "../support/lab.ts";

const TLS = "default-tls-container-ref";
const spec = { loadBalancerSourceRanges: ["198.51.100.0/24"] };

/** The Zed lab has no Barbican. Its Octavia reads certificates from a folder. */
function storeCertificate() {
  const reference = randomUUID();
  const path = labFile("run", reference);
  const { cert, key } = certificates().server;
  writeFileSync(`${path}.crt`, cert);
  writeFileSync(`${path}.key`, key);
  const remove = () => {
    for (const type of ["crt", "key"]) rmSync(`${path}.${type}`, { force: true });
  };
  return { reference, remove };
}

describe.runIf(RUNS_SLOW_TESTS && LAB === "zed")("a port that serves, on the lab", () => {
  const uid = randomUUID();
  const web = (annotations = {}, rest = {}) =>
    webService({ name: "replaced", uid, spec, annotations, ...rest });
  const stored = [];
  let h;
  let balancers;
  let id;

  function certificate() {
    stored.push(storeCertificate());
    return stored.at(-1);
  }

  const connect = () => h.connect({ containerStore: "external", createMonitor: true });

  /** The IDs of all its parts, and the members' addresses. */
  async function parts() {
    const { ports } = await h.inspect(id);
    return Object.values(ports).map(({ listener, pool, monitor, addresses }) => ({
      listener: listener.id,
      pool: pool?.id,
      monitor: monitor?.id,
      addresses,
    }));
  }

  async function setQuota(quota) {
    const admin = await signInAsAdmin();
    const path = `/quotas/${h.account.ids.project}`;
    onTestFinished(async () => void (await admin.call("load-balancer", "DELETE", path)));
    await admin.call("load-balancer", "PUT", path, { quota });
  }

  beforeAll(async () => {
    const account = await openLabAccount();
    h = balancerHarness(account, await Promise.all(["node-a", "node-b"].map(account.addServer)));
    balancers = await connect();
    id = (await h.converge(balancers, web(), h.nodes.slice(0, 1))).balancer.id;
  });

  afterAll(async () => {
    await h.close();
    await h.account.close();
    for (const { remove } of stored) remove();
  });

  it("is not touched for a certificate that Octavia cannot read, and its members follow", async () => {
    const [before] = await parts();
    const service = web({ [TLS]: randomUUID() });
    await expect(balancers.ensure(service, h.nodes)).rejects.toThrow(/certificate.*stays as it was/);
    await (await connect()).update(service, h.nodes);
    expect(await parts()).toEqual([{ ...before, addresses: h.servers.map(({ address }) => address).sort() }]);
  });

  it("is not touched for a member subnet that does not exist", async () => {
    const before = await parts();
    const service = web({ "member-subnet-id": randomUUID() });
    await expect(balancers.ensure(service, h.nodes)).rejects.toThrow(/Subnet.*stays as it was/);
    expect(await parts()).toEqual(before);
  });

  it.each(["listener", "pool", "member", "health_monitor"])(
    "is not touched at the %s quota",
    async (kind) => {
      const before = await parts();
      await setQuota({ [kind]: 1 });
      await expect(balancers.ensure(web({ "x-forwarded-for": "true" }), h.nodes)).rejects.toMatchObject({
        code: "quota-exceeded",
      });
      expect(await parts()).toEqual(before);
    },
  );

  it("swaps a member although the project is over its quota", async () => {
    await balancers.update(web(), h.nodes.slice(0, 1));
    await setQuota({ member: 0 });
    await balancers.update(web(), h.nodes.slice(1));
    expect(await parts()).toMatchObject([{ addresses: [h.servers[1].address] }]);
  });

  it("comes back after a restart between two listeners, if the certificate is gone by then", async () => {
    const before = (await h.converge(balancers, web({ "x-forwarded-for": "true" }))).ports[80];
    const { reference, remove } = certificate();
    const service = web({ [TLS]: reference });
    const isOpen = async () =>
      (await h.account.list("load-balancer", `/listeners?loadbalancer_id=${id}&protocol_port=80`)).length > 0;
    while (await isOpen()) {
      expect((await balancers.ensure(service, h.nodes, { wait: false })).done).toBe(false);
      await h.account.settled(id);
    }
    remove();
    await expect((await connect()).ensure(service, h.nodes)).rejects.toThrow(/certificate/);
    const { protocol, insert_headers, allowed_cidrs } = before.listener;
    expect((await h.inspect(id)).ports).toMatchObject({
      80: { listener: { protocol, insert_headers, allowed_cidrs }, pool: { id: before.pool.id } },
    });
    expect(await parts()).toHaveLength(1);
  });

  it("turns TLS on and off", async () => {
    const { reference } = certificate();
    const on = (await h.converge(balancers, web({ [TLS]: reference }))).ports;
    expect([Object.keys(on), on[80].listener.default_tls_container_ref]).toEqual([["80"], reference]);
    const off = (await h.converge(balancers, web())).ports[80];
    expect([off.listener.protocol, off.pool.protocol, off.addresses]).toEqual([
      "TCP",
      "TCP",
      on[80].addresses,
    ]);
  });

  it("moves to another port at the quota, with its pool", async () => {
    const [{ pool }] = await parts();
    const used = async (path) => (await h.account.list("load-balancer", path)).length;
    await setQuota({ listener: await used("/listeners"), pool: await used("/pools") });
    const { ports } = await h.converge(balancers, web({}, { ports: [81] }));
    expect([Object.keys(ports), ports[81].pool.id]).toEqual([["81"], pool]);
  });
});
