import { rootCertificates } from "node:tls";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import { parse } from "yaml";

async function start(options = {}) {
  const fake = await startFakeHetzner({ realTime: false, ...options });
  onTestFinished(() => fake.close());

  async function send(url: string, init = {}) {
    const response = await fetch(url, init);
    const text = await response.text();
    const body = response.headers.get("content-type") === "application/json" ? JSON.parse(text) : text;
    return { outcome: [response.status, body.error?.code].join(" ").trim(), body };
  }

  const { ROBOT_ENDPOINT, ROBOT_USER, ROBOT_PASSWORD } = fake.robot.env;
  const robot = (path: string, password = ROBOT_PASSWORD) =>
    send(ROBOT_ENDPOINT + path, { headers: { authorization: `Basic ${btoa(`${ROBOT_USER}:${password}`)}` } });
  const headers = { authorization: `Bearer ${fake.env.HCLOUD_TOKEN}` };
  const cloud = (method: string, path: string, body?: object) =>
    send(fake.env.HCLOUD_ENDPOINT + path, { method, headers, body: JSON.stringify(body) });
  const create = (fields: object) =>
    cloud("POST", "/load_balancers", {
      name: "web",
      load_balancer_type: "lb11",
      location: "fsn1",
      ...fields,
    });
  return { fake, send, robot, cloud, create };
}

describe("Robot", () => {
  it("answers 404 for an empty account, a missing server and one without a reset", async () => {
    const { fake, robot } = await start();
    expect((await robot("/server")).outcome).toBe("404 SERVER_NOT_FOUND");
    fake.robot.addServer({ name: "metal", state: "no reset" });
    expect((await robot("/server")).body).toMatchObject([
      {
        server: {
          server_number: 321,
          server_name: "metal",
          dc: "FSN1-DC10",
          server_ipv6_net: "2001:db8:3:1::",
        },
      },
    ]);
    expect((await robot("/server/322")).outcome).toBe("404 SERVER_NOT_FOUND");
    expect((await robot("/reset/321")).outcome).toBe("404 RESET_NOT_AVAILABLE");
    expect((await robot("/vswitch")).outcome).toBe("501 NOT_IMPLEMENTED");
  });

  it("limits each endpoint by the hour", async () => {
    const { fake, robot } = await start();
    fake.robot.addServer({ name: "metal" });
    for (let i = 0; i < 199; i++) await robot("/server");
    expect((await robot("/server")).outcome).toBe("200");
    expect((await robot("/server")).body.error).toMatchObject({
      status: 403,
      code: "RATE_LIMIT_EXCEEDED",
      max_request: 200,
      interval: 3600,
    });
    expect((await robot("/reset/321")).body.reset.operating_status).toBe("running");
    fake.advance(3_600_000);
    expect((await robot("/server")).outcome).toBe("200");
  });

  it("blocks for ten minutes after three failed logins", async () => {
    const { fake, robot } = await start();
    fake.robot.addServer({ name: "metal" });
    for (let i = 0; i < 3; i++) expect((await robot("/server", "wrong")).outcome).toBe("401 UNAUTHORIZED");
    fake.advance(599_999);
    expect((await robot("/server")).outcome).toBe("403");
    fake.advance(1);
    expect((await robot("/server")).outcome).toBe("200");
  });

  it("decides which public addresses can be targets", async () => {
    const { fake, create } = await start();
    const targets = [{ type: "ip", ip: { ip: "192.0.2.7" } }];
    expect((await create({ targets })).outcome).toBe("422 ip_not_owned");
    fake.robot.addServer({ name: "metal", ipv4: "192.0.2.7" });
    expect((await create({ targets })).outcome).toBe("201");
  });
});

describe("certificates", () => {
  it("are uploaded as PEM, under a name of their own", async () => {
    const { cloud } = await start();
    const upload = (certificate) =>
      cloud("POST", "/certificates", { name: "a", certificate, private_key: "key" });
    expect((await upload("text")).outcome).toBe("422 invalid_input");
    expect((await upload(rootCertificates[0])).body).toMatchObject({
      action: null,
      certificate: { type: "uploaded", status: null },
    });
    expect((await upload(rootCertificates[0])).outcome).toBe("409 uniqueness_error");
  });

  it("are issued in time, and can be retried only after a failure", async () => {
    const { fake, cloud } = await start({ issuanceMs: 1000 });
    fake.failNextAction({ code: "dns_zone_not_found" });
    const { body } = await cloud("POST", "/certificates", {
      name: "a",
      type: "managed",
      domain_names: ["a.example"],
    });
    const path = `/certificates/${body.certificate.id}`;
    const status = async () => (await cloud("GET", path)).body.certificate.status;
    expect((await cloud("POST", `${path}/actions/retry`)).outcome).toBe("422 unsupported_error");
    fake.advance(1000);
    expect(await status()).toMatchObject({ issuance: "failed", error: { code: "dns_zone_not_found" } });
    await cloud("POST", `${path}/actions/retry`);
    expect(await status()).toMatchObject({ issuance: "pending" });
    fake.advance(1000);
    expect(await status()).toEqual({ issuance: "completed", renewal: "scheduled", error: null });
  });

  it("must exist and fit the type to be used, and cannot be deleted in use", async () => {
    const { fake, cloud, create } = await start();
    const ids = Array.from({ length: 11 }, (_, i) => fake.addCertificate({ name: `c${i}` }).id);
    const using = (certificates) =>
      create({
        services: [{ protocol: "https", listen_port: 443, destination_port: 1, http: { certificates } }],
      });
    expect((await using([1])).outcome).toBe("422 invalid_input");
    expect((await using(ids)).outcome).toBe("403 resource_limit_exceeded");
    const services = [
      {
        protocol: "https",
        http: { certificates: ids.slice(1).concat(fake.addCertificate({ name: "more" }).id) },
      },
    ];
    const large = (await create({ name: "large", load_balancer_type: "lb21", services })).body.load_balancer;
    const shrunk = await cloud("POST", `/load_balancers/${large.id}/actions/change_type`, {
      load_balancer_type: "lb11",
    });
    expect(shrunk.outcome).toBe("422 invalid_load_balancer_type");
    const { id } = (await using([ids[0]])).body.load_balancer;
    const path = `/certificates/${ids[0]}`;
    expect((await cloud("GET", path)).body.certificate.used_by).toEqual([{ id, type: "load_balancer" }]);
    expect((await cloud("DELETE", path)).outcome).toBe("422 service_error");
  });
});

it("a PTR record needs one of the balancer's addresses, and a name or null", async () => {
  const { cloud, create } = await start();
  const path = `/load_balancers/${(await create({})).body.load_balancer.id}/actions/change_dns_ptr`;
  expect((await cloud("POST", path, { ip: "192.0.2.1", dns_ptr: null })).outcome).toBe("422 invalid_input");
  expect((await cloud("POST", path, { ip: "198.19.0.1" })).outcome).toBe("422 invalid_input");
  expect((await cloud("POST", path, { ip: "198.19.0.1", dns_ptr: null })).outcome).toBe("201");
});

it("the metadata service describes the server that asks, in YAML", async () => {
  const { fake, send } = await start();
  const { id, ipv4 } = fake.addServer({ name: "007", location: "hel1", aliasIPs: ["10.0.9.9"] });
  const get = (path = "") => send(`${fake.metadataURL(id)}/hetzner/v1/metadata${path}`);
  expect(parse((await get()).body)).toMatchObject({
    hostname: "007",
    "instance-id": id,
    "public-ipv4": ipv4,
    region: "eu-central",
    "availability-zone": "hel1-dc2",
  });
  expect((await get("/instance-id")).body).toBe(String(id));
  expect(parse((await get("/private-networks")).body)).toMatchObject([
    { ip: "10.0.0.2", alias_ips: ["10.0.9.9"], network_id: fake.network.id, subnet: "10.0.0.0/16" },
  ]);
  fake.removeServer(id);
  expect((await get()).outcome).toBe("404");
});
