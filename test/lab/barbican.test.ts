import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { balancerHarness, webService } from "../openstack/balancer-harness.ts";
import { certificates } from "../support/certificates.ts";
import { LAB, openLabAccount, RUNS_SLOW_TESTS, signInAsAdmin } from "../support/lab.ts";
import { changesOf } from "../support/objects.ts";

function bundleOf({ cert, key }, passphrase = "") {
  const cwd = mkdtempSync(join(tmpdir(), "mooring-"));
  try {
    writeFileSync(join(cwd, "both.pem"), cert + key);
    return execFileSync(
      "openssl",
      ["pkcs12", "-export", "-in", "both.pem", "-passout", `pass:${passphrase}`],
      { cwd },
    );
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

async function addSecret({ call }, payload) {
  const { secret_ref } = await call("key-manager", "POST", "/secrets", {
    payload: Buffer.from(payload).toString("base64"),
    payload_content_type: "application/octet-stream",
    payload_content_encoding: "base64",
  });
  return secret_ref;
}

async function addContainer(account, { cert, key }) {
  const secret_refs = [
    { name: "certificate", secret_ref: await addSecret(account, cert) },
    { name: "private_key", secret_ref: await addSecret(account, key) },
  ];
  return (await account.call("key-manager", "POST", "/containers", { type: "certificate", secret_refs }))
    .container_ref;
}

describe.runIf(LAB === "ovn")("TLS through Barbican, on amphora", () => {
  const uid = randomUUID();
  const web = (reference?: string) =>
    webService({
      uid,
      ports: [443],
      annotations: reference ? { "default-tls-container-ref": reference } : {},
    });
  let h;
  let balancers;
  let bundle;
  let id;

  const listener = async () => (await h.inspect(id)).ports[443].listener;

  beforeAll(async () => {
    const account = await openLabAccount();
    h = balancerHarness(account, [await account.addServer("tls-node")]);
    balancers = await h.connect({ provider: "amphora" });
    bundle = await addSecret(account, bundleOf(certificates().server));
  });

  afterAll(async () => {
    await h.close();
    await h.account.close();
  });

  it("refuses a missing secret and another project's before it makes anything", async () => {
    await expect(
      balancers.ensure(web(bundle.replace(/[^/]+$/, randomUUID())), h.nodes),
    ).rejects.toMatchObject({
      code: "not-found",
      message: expect.stringContaining("Barbican does not have"),
    });
    const foreign = await addSecret(await signInAsAdmin(), bundleOf(certificates().server));
    await expect(balancers.ensure(web(foreign), h.nodes)).rejects.toMatchObject({
      code: "forbidden",
      hint: expect.stringContaining("another project"),
    });
    expect(await h.account.balancers()).toEqual([]);
  });

  it("reports a secret that is no bundle, and loses no port over it", async () => {
    const pem = await addSecret(h.account, certificates().server.cert);
    await expect(balancers.ensure(web(pem), h.nodes)).rejects.toMatchObject({
      code: "rejected",
      hint: expect.stringContaining("openssl pkcs12"),
    });
    const ports = await h.account.list("network", "/ports?device_owner=Octavia");
    expect(ports.map((port) => port.id)).toEqual(
      (await h.account.balancers()).map(({ vip_port_id }) => vip_port_id),
    );
  });

  it("terminates TLS with a PKCS12 bundle", async () => {
    const { balancer, ports } = await h.converge(balancers, web(bundle));
    id = balancer.id;
    expect(ports[443]).toMatchObject({
      listener: {
        protocol: "TERMINATED_HTTPS",
        default_tls_container_ref: bundle,
        provisioning_status: "ACTIVE",
      },
      pool: { protocol: "HTTP" },
      addresses: [h.servers[0].address],
    });
  });

  it("keeps its certificate if the new one cannot be read", async () => {
    const before = await listener();
    const locked = await addSecret(h.account, bundleOf(certificates().server, "passphrase"));
    await expect(balancers.ensure(web(locked), h.nodes)).rejects.toMatchObject({
      code: "rejected",
      hint: expect.stringContaining("openssl pkcs12"),
    });
    expect(await listener()).toEqual(before);
  });

  it("exchanges the certificate for a container on the same listener, after which the old one can go", async () => {
    const before = await listener();
    const container = await addContainer(h.account, certificates().elsewhere);
    const { result, ports } = await h.converge(balancers, web(container));
    expect([changesOf(result), ports[443].listener]).toMatchObject([
      ["update listener 443/TCP"],
      { id: before.id, default_tls_container_ref: container, provisioning_status: "ACTIVE" },
    ]);
    await h.account.call("key-manager", "DELETE", `/secrets/${bundle.split("/").at(-1)}`);
    await balancers.update(web(container), [], { allowEmpty: true });
    expect((await h.inspect(id)).ports[443].addresses).toEqual([]);
  });

  it.runIf(RUNS_SLOW_TESTS)("gets out of a certificate that was deleted while in use", async () => {
    const [first, second] = await Promise.all(
      [1, 2].map(() => addSecret(h.account, bundleOf(certificates().server))),
    );
    const remove = (reference) =>
      h.account.call("key-manager", "DELETE", `/secrets/${reference.split("/").at(-1)}`);
    await balancers.ensure(web(first), h.nodes);
    await remove(first);
    await expect(balancers.update(web(first), [], { allowEmpty: true })).rejects.toThrow(/no longer has/);
    expect((await h.converge(balancers, web(second))).ports[443].listener.default_tls_container_ref).toBe(
      second,
    );
    await remove(second);
    expect((await h.converge(balancers, web())).ports[443].listener.protocol).toBe("TCP");
  });

  it.runIf(RUNS_SLOW_TESTS)("survives the loss of a certificate that two ports have", async () => {
    const [first, second] = await Promise.all(
      [1, 2].map(() => addSecret(h.account, bundleOf(certificates().server))),
    );
    const remove = (reference) =>
      h.account.call("key-manager", "DELETE", `/secrets/${reference.split("/").at(-1)}`);
    const own = { name: "two", uid: randomUUID(), ports: [443, 8443] };
    const two = (reference) =>
      webService({ ...own, annotations: { "default-tls-container-ref": reference } });
    await balancers.ensure(two(first), h.nodes);
    await remove(first);
    const { changes } = await balancers.ensure(two(second), [], { allowEmpty: true });
    expect(changes.map(({ resource }) => resource).filter((kind) => kind !== "load-balancer")).toEqual([
      "listener",
      "listener",
      "members",
      "members",
    ]);
    await remove(second);
    await (await h.connect({ provider: "amphora", cascadeDelete: false })).delete(two(second));
    expect(await h.remainsOf(two(second))).toEqual([]);
  });

  it("is deleted with nothing left", async () => {
    await balancers.delete(web());
    expect([
      await h.remainsOf(web()),
      await h.account.list("network", "/ports?device_owner=Octavia"),
    ]).toEqual([[], []]);
  });
});
