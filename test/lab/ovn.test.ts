import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { balancerHarness, ID, INTERNAL, webService } from "../openstack/balancer-harness.ts";
import { LAB, openLabAccount, RUNS_SLOW_TESTS, signInAsAdmin } from "../support/lab.ts";
import { changesOf, codesOf } from "../support/objects.ts";
import { until } from "../support/openstack-account.ts";
import { answerTo, ask, plug, runIn, serve } from "../support/packets.ts";

describe.runIf(LAB === "ovn")("a balancer of the OVN provider", () => {
  const uid = randomUUID();
  const MONITORED = { "enable-health-monitor": "true" };
  const web = (ports, spec = {}, annotations = MONITORED) => webService({ uid, ports, spec, annotations });
  const stops = [];
  let h;
  let balancers;
  let id;
  let address;

  const connect = () => h.connect({ provider: "ovn", manageSecurityGroups: true });
  const portIDs = async () => (await h.account.list("network", "/ports")).map((port) => port.id).sort();

  /** Reads the status tree at once, and gives the state of each part. */
  async function states() {
    const tree = await h.account.call("load-balancer", "GET", `/loadbalancers/${id}/status`);
    return new Set(JSON.stringify(tree).match(/(?<="provisioning_status":")\w+/g));
  }

  /** Who answers eight new connections. */
  async function answers(port, protocol) {
    await answerTo("outside", { address, port, protocol });
    const names = [];
    for (let i = 0; i < 8; i++) names.push((await ask("outside", { address, port, protocol })).name);
    return [...new Set(names)].sort();
  }

  /** Makes each call with a new provider and without waiting, and gives the writes that Octavia got. */
  async function withRestarts(call) {
    const writes = [];
    const onRequest = ({ operation, status }) =>
      /^Octavia: (?!get|list)/.test(operation) &&
      writes.push(`${operation.replace("Octavia: ", "")} ${status}`);
    const restart = () => h.connect({ provider: "ovn", manageSecurityGroups: true }, { http: { onRequest } });
    while (!(await call(await restart(), { wait: false })).done) await setTimeout(200);
    return writes;
  }

  beforeAll(async () => {
    const account = await openLabAccount();
    h = balancerHarness(
      account,
      await Promise.all(["a", "b"].map((name) => account.addServer(`ovn-${name}`))),
    );
    for (const server of h.servers) {
      await plug(server.id);
      stops.push(await serve(server.id, server.name, [30_053, 30_080, 30_081, 31_000]));
    }
    balancers = await connect();
  });

  afterAll(async () => {
    await Promise.all(stops.map((stop) => stop()));
    await h.close();
    await h.account.close();
  });

  it("is finished when ensure returns", async () => {
    const { annotations, status } = await balancers.ensure(web([80, 81]), h.nodes.slice(0, 1));
    [id, address] = [annotations[ID], status.ingress[0].ip];
    expect(await states()).toEqual(new Set(["ACTIVE"]));
    expect(await answerTo("outside", { address, port: 81 })).toMatchObject({ name: "ovn-a" });
  });

  it("loses a port with no write repeated across restarts, and its monitored port still answers", async () => {
    const writes = await withRestarts((each, options) =>
      each.ensure(web([80]), h.nodes.slice(0, 1), options),
    );
    // A listener is written again if OVN's report on it was lost, which is up to chance.
    expect(writes.filter((write) => write !== "update listener 200")).toEqual([
      "delete healthmonitor 204",
      "delete healthmonitor 204",
      "set members 202",
      "delete pool 204",
      "delete listener 204",
      "create healthmonitor 201",
    ]);
    expect(await states()).toEqual(new Set(["ACTIVE"]));
    expect(await answerTo("outside", { address, port: 80 })).toMatchObject({ name: "ovn-a" });
  });

  it("takes an edit of sessionAffinity, and says that TCP cannot have it", async () => {
    const result = await balancers.ensure(web([80], { sessionAffinity: "ClientIP" }), h.nodes.slice(0, 1));
    expect([changesOf(result)[0], codesOf(result.warnings)]).toEqual([
      "update pool 80/TCP",
      ["ignored-setting"],
    ]);
    expect(await states()).toEqual(new Set(["ACTIVE"]));
  });

  it("has a pool in ERROR repaired in place, and its members follow", async () => {
    const { pool } = (await h.inspect(id)).ports[80];
    const breaking = { pool: { session_persistence: { type: "SOURCE_IP" } } };
    // OVN's report can be lost.
    await until("the pool to be in ERROR", async () => {
      await h.account.call("load-balancer", "PUT", `/pools/${pool.id}`, breaking);
      await h.account.settled(id);
      return (await states()).has("ERROR");
    });
    const { warnings } = await balancers.ensure(web([80]), h.nodes.slice(1));
    expect([codesOf(warnings), await states()]).toEqual([["part-in-error"], new Set(["ACTIVE"])]);
    expect((await h.inspect(id)).ports[80]).toMatchObject({
      pool: { id: pool.id },
      addresses: [h.servers[1].address],
    });
  });

  it.runIf(RUNS_SLOW_TESTS)("still answers after a monitored port has got another node port", async () => {
    await balancers.ensure(web([], { ports: [{ port: 80, nodePort: 31_000 }] }), h.nodes.slice(1));
    expect(await answers(80, "TCP")).toEqual(["ovn-b"]);
  });

  it.runIf(RUNS_SLOW_TESTS)("keeps a UDP client on one Node for as long as the Service asks", async () => {
    const sticky = { sessionAffinity: "ClientIP" };
    const eventually = (check) => vi.waitFor(check, { timeout: 60_000 });
    await balancers.ensure(web([80, "53/UDP", "54/UDP"], sticky, {}), h.nodes);
    await eventually(async () => expect(await answers(80, "TCP")).toHaveLength(2));
    await balancers.ensure(web(["53/UDP"], sticky, {}), h.nodes);
    const options = () =>
      runIn("lab", "ovn-nbctl", "--columns=options", "find", "load_balancer", `name=${id}`);
    expect(await options()).toContain('affinity_timeout="10800"');
    await answerTo("outside", { address, port: 53, protocol: "UDP" });
    expect([...(await answers(53, "UDP")), ...(await answers(53, "UDP"))]).toSatisfy(
      ([one, other, more]) => one === other && !more,
    );
    await balancers.ensure(web(["53/UDP"], {}, {}), h.nodes);
    await eventually(async () => expect(await answers(53, "UDP")).toEqual(["ovn-a", "ovn-b"]));
  });

  it("is deleted once, and is gone when delete is done", async () => {
    expect(await withRestarts((each, options) => each.delete(web([80]), options))).toEqual([
      "delete loadbalancer 204",
    ]);
    expect((await h.account.send("load-balancer", "GET", `/loadbalancers/${id}`)).status).toBe(404);
  });

  it.runIf(RUNS_SLOW_TESTS)("leaves no port when one of its parts is refused", async () => {
    const admin = await signInAsAdmin();
    const quota = `/quotas/${h.account.ids.project}`;
    await admin.call("load-balancer", "PUT", quota, { quota: { listener: 0 } });
    onTestFinished(async () => void (await admin.call("load-balancer", "DELETE", quota)));
    const before = await portIDs();
    for (const provider of ["ovn", "amphora"]) {
      const [each, service] = [
        await h.connect({ provider }),
        webService({ annotations: { [INTERNAL]: "true" } }),
      ];
      await expect(each.ensure(service, h.nodes)).rejects.toMatchObject({ code: "quota-exceeded" });
      await each.delete(service);
      expect(await portIDs()).toEqual(before);
    }
  });

  it.runIf(RUNS_SLOW_TESTS)("cannot be given a port, which is why port-id is refused", async () => {
    const { port } = await h.account.call("network", "POST", "/ports", {
      port: { network_id: h.account.ids.network },
    });
    onTestFinished(async () => void (await h.account.call("network", "DELETE", `/ports/${port.id}`)));
    const loadbalancer = { provider: "ovn", vip_port_id: port.id };
    const { body } = await h.account.send("load-balancer", "POST", "/loadbalancers", { loadbalancer });
    expect(body.faultstring).toContain("already allocated");
    const service = webService({ annotations: { "port-id": port.id } });
    await expect(balancers.ensure(service, h.nodes)).rejects.toMatchObject({ code: "unsupported" });
  });
});
