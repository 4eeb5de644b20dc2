import { describe, expect, it } from "vitest";
import { ID, webService } from "../../../../test/openstack/balancer-harness.ts";
import { setUp } from "../setup.ts";
import { edited } from "./scenarios.ts";
import { TLS, withTLS } from "./serving.ts";

/** `web` has TLS on two ports. */
async function withCertificate(loadBalancer = {}) {
  const services = ["compute", "network", "load-balancer", "key-manager"];
  const { fake, balancers, nodes, all } = await setUp({ fake: { services }, config: { loadBalancer } });
  const certificate = withTLS(fake);
  const web = webService({ ports: [443, 8443], annotations: certificate });
  const id = (await balancers.ensure(web, nodes)).annotations[ID];
  async function share(annotations = {}) {
    const api = webService({ name: "api", annotations: { [ID]: id, ...annotations } });
    await balancers.ensure(api, nodes);
    return api;
  }
  const lose = () => fake.removeSecret(certificate[TLS]);
  const state = () => all("loadBalancers")[0]?.provisioning_status;
  const renewed = (annotations = withTLS(fake)) => edited(web, annotations, { ports: [443, 8443] });
  return { fake, balancers, nodes, all, certificate, web, share, lose, renewed, state };
}

describe("after a certificate is deleted, nothing hangs the balancer", () => {
  it("when a new one comes for two ports together with a change of Nodes", async () => {
    const { balancers, nodes, all, lose, renewed, state } = await withCertificate();
    lose();
    await balancers.ensure(renewed(), nodes.slice(1));
    expect([state(), all("members").length]).toEqual(["ACTIVE", 2]);
  });

  it("when Octavia refuses the new one", async () => {
    const { fake, balancers, nodes, lose, renewed, state } = await withCertificate();
    lose();
    const service = renewed({ [TLS]: fake.addSecret("secret", { usable: false }) });
    await expect(balancers.ensure(service, nodes.slice(1))).rejects.toThrow(/PKCS12/);
    expect(state()).toBe("ACTIVE");
  });

  it("when its listener has failed for want of it, and gets a new one", async () => {
    const { balancers, nodes, all, lose, renewed, state } = await withCertificate();
    lose();
    Object.assign(all("listeners")[1], { provisioning_status: "ERROR", operating_status: "ERROR" });
    await balancers.ensure(renewed(), nodes);
    const states = all("listeners").map(({ provisioning_status }) => provisioning_status);
    expect([state(), states, all("members").length]).toEqual(["ACTIVE", ["ACTIVE", "ACTIVE"], 4]);
  });

  it.each(["ensure", "update", "delete"])("when a Service that shares it calls %s", async (call) => {
    const { balancers, nodes, share, lose, state } = await withCertificate();
    const api = await share();
    lose();
    const calling = call === "delete" ? balancers.delete(api) : balancers[call](api, nodes.slice(1));
    await expect(calling).rejects.toThrow(/443\/TCP has a certificate that Barbican no longer has/);
    expect(state()).toBe("ACTIVE");
  });

  it("when two Services that share it get a new one in turn", async () => {
    const { fake, balancers, nodes, all, certificate, share, lose, renewed, state } = await withCertificate();
    const api = await share(certificate);
    lose();
    await expect(balancers.ensure(renewed(), nodes.slice(1))).rejects.toThrow(/80\/TCP has a certificate/);
    await balancers.ensure(edited(api, { ...api.metadata.annotations, ...withTLS(fake) }), nodes.slice(1));
    expect([state(), all("members").length]).toEqual(["ACTIVE", 5]);
  });

  it("when its Service leaves a shared balancer", async () => {
    const { balancers, all, web, share, lose, state } = await withCertificate();
    await share();
    lose();
    await balancers.delete(web);
    expect([state(), all("listeners").length, all("pools").length]).toEqual(["ACTIVE", 1, 1]);
  });

  it("when its Service is deleted without a cascade", async () => {
    const { balancers, all, web, lose } = await withCertificate({ cascadeDelete: false });
    lose();
    await balancers.delete(web);
    expect(all("loadBalancers")).toEqual([]);
  });
});
