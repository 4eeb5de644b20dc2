import { request } from "node:http";
import { createFakeProvider, type FakeServerOptions, type Fault } from "@mooring/core/testing";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { describe, expect, it, onTestFinished } from "vitest";

const COMMON = { realTime: false, initialServers: [{ name: "node-1" }] };

/** Each gives a fake, a client's credentials, and the paths of its servers and of another kind of record. */
const CLOUDS = {
  async hetzner(options: FakeServerOptions) {
    const fake = await startFakeHetzner({ ...COMMON, rateLimit: 20, ...options });
    return {
      fake,
      headers: { authorization: `Bearer ${fake.env.HCLOUD_TOKEN}` },
      secrets: [fake.env.HCLOUD_TOKEN, fake.otherToken, fake.robot.env.ROBOT_PASSWORD],
      servers: "/v1/servers",
      network: ["/v1/networks", { name: "more", ip_range: "172.16.0.0/16" }] as const,
      stopped: "off",
    };
  },
  async openstack(options: FakeServerOptions) {
    const fake = await startFakeOpenStack({ ...COMMON, ...options });
    const domain = { name: "Default" };
    const user = { name: "demo", password: fake.env.OS_PASSWORD, domain };
    const identity = { methods: ["password"], password: { user } };
    const body = JSON.stringify({ auth: { identity, scope: { project: { name: "demo", domain } } } });
    const login = await fetch(`${fake.env.OS_AUTH_URL}/auth/tokens`, { method: "POST", body });
    const token = login.headers.get("x-subject-token") ?? "";
    return {
      fake,
      headers: { "x-auth-token": token },
      secrets: [token, user.password, fake.applicationCredential.secret],
      servers: "/compute/v2.1/servers",
      network: ["/network/v2.0/networks", { network: { name: "more" } }] as const,
      stopped: "SHUTOFF",
    };
  },
};

async function start<Name extends keyof typeof CLOUDS>(name: Name, options: FakeServerOptions = {}) {
  const cloud = (await CLOUDS[name](options)) as Awaited<ReturnType<(typeof CLOUDS)[Name]>>;
  onTestFinished(cloud.fake.close);
  async function send(method: string, path: string, json?: unknown, headers = {}) {
    const body = typeof json === "string" ? json : (JSON.stringify(json) ?? null);
    const reply = await fetch(cloud.fake.url + path, { method, body, headers });
    const text = await reply.text();
    const isJSON = reply.headers.get("content-type") === "application/json";
    return {
      status: reply.status,
      headers: reply.headers,
      text,
      body: isJSON ? JSON.parse(text) : undefined,
    };
  }
  return {
    ...cloud,
    send,
    control: (method: string, path: string, json?: unknown) => send(method, `/_fake${path}`, json),
    call: (method: string, path: string, json?: unknown) =>
      send(method, path, json, { "content-type": "application/json", ...cloud.headers }),
  };
}

describe.for(["hetzner", "openstack"] as const)("the control API of the fake %s", (name) => {
  it("adds, changes and removes a server, as a client sees", async () => {
    const { control, call, servers, stopped } = await start(name);
    const added = await control("POST", "/servers", { name: "worker" });
    expect(added).toMatchObject({ status: 201, body: { name: "worker", providerID: expect.any(String) } });
    const { id } = added.body;
    await control("PATCH", `/servers/${id}`, { state: "stopped", name: "renamed" });
    expect((await call("GET", `${servers}/${id}`)).body.server).toMatchObject({
      name: "renamed",
      status: stopped,
    });
    expect((await control("POST", "/servers", { name: "twin", id })).status).toBe(400);
    expect((await control("DELETE", `/servers/${id}`)).status).toBe(204);
    expect((await call("GET", `${servers}/${id}`)).status).toBe(404);
    expect((await control("DELETE", `/servers/${id}`)).status).toBe(404);
    expect((await control("PATCH", "/servers/%zz", {})).status).toBe(400);
    expect((await control("PATCH", "/servers/none", {})).status).toBe(404);
  });

  it("stages an outage without end on a pattern, and is itself never faulted, logged or limited", async () => {
    const { control, call, servers, network, fake } = await start(name);
    fake.requests.length = 0;
    await control("POST", "/faults", {
      path: { pattern: "/SERVERS$", flags: "i" },
      times: "Infinity",
      status: 503,
    });
    await control("POST", "/faults", { skip: 1, status: 502 });
    for (let i = 0; i < 21; i++) expect((await control("GET", "/requests")).body).toEqual([]);
    for (const path of [servers, network[0], servers, network[0], servers]) await call("GET", path);
    await control("DELETE", "/faults");
    await call("GET", servers);
    const { body } = await control("GET", "/requests");
    expect(body.map(({ status }: { status: number }) => status)).toEqual([503, 200, 503, 502, 503, 200]);
  });

  it("resets to the same records each time, and a client's token goes on working", async () => {
    const { control, call, servers, network, fake } = await start(name);
    const [before, startedAt] = [(await control("GET", "/state")).body, fake.clock.now()];
    expect(before.servers).toMatchObject([{ id: fake.initialServers[0]?.id, name: "node-1" }]);
    const { state } = fake;
    const addresses = new Set();
    for (const _ of [1, 2]) {
      expect((await call("POST", ...network)).status).toBe(201);
      addresses.add((await control("POST", "/servers", { name: "worker" })).body.address);
      await control("PATCH", `/servers/${before.servers[0].id}`, { name: "renamed" });
      await control("POST", "/faults");
      const { body } = await control("POST", "/advance", { ms: 7_200_000 });
      expect([Date.parse(body.now), fake.clock.now()]).toEqual([
        startedAt + 7_200_000,
        startedAt + 7_200_000,
      ]);

      expect((await control("POST", "/reset")).status).toBe(204);
      expect((await control("GET", "/state")).body).toEqual(before);
      expect([fake.requests, state.servers.size, fake.clock.now()]).toEqual([[], 1, startedAt]);
      expect((await call("GET", servers)).body.servers).toMatchObject([{ name: "node-1" }]);
    }
    expect(addresses.size).toBe(1);
  });

  it("shows no secret in the state or the log", async () => {
    const { control, call, servers, secrets } = await start(name);
    await call("POST", servers, { auth: { token: { id: secrets[0] } }, private_key: secrets[1] });
    const shown = (await control("GET", "/state")).text + (await control("GET", "/requests")).text;
    expect(shown).toContain("[redacted]");
    for (const secret of secrets) expect(shown).not.toContain(secret);
  });

  it("says why a request is bad, and changes nothing", async () => {
    const { control, call, servers, fake } = await start(name);
    const server = `/servers/${fake.initialServers[0]?.id}`;
    const before = (await control("GET", "/state")).body;
    const bad: [string, string, unknown, number, RegExp][] = [
      ["POST", "/faults", { staus: 503 }, 400, /"staus" \(did you mean "status"/],
      ["POST", "/faults", { status: "503" }, 400, /status: expected number/],
      ["POST", "/faults", { status: 99 }, 400, /status: .*200/],
      ["POST", "/faults", { times: null }, 400, /times: .*"Infinity"/],
      ["POST", "/faults", { times: -1 }, 400, /times: /],
      ["POST", "/faults", { path: { pattern: "(" } }, 400, /path: Invalid regular expression/],
      ["POST", "/faults", { headers: { "a b": "c" } }, 400, /name of a header/],
      ["POST", "/faults", { headers: { a: "b\nc" } }, 400, /headers.a: expected one line/],
      ["POST", "/faults", "{status", 400, /not JSON/],
      ["POST", "/faults", [], 400, /expected object/],
      ["POST", "/faults", "null", 400, /expected object/],
      ["POST", "/faults", { body: "x".repeat(2 ** 20) }, 400, /limit is 1 MiB/],
      ["POST", "/faults?status=503", undefined, 400, /no query/],
      ["POST", "/servers", { name: "a", stat: "stopped" }, 400, /did you mean "state"/],
      ["POST", "/servers", { name: 7 }, 400, /name: expected string/],
      ["PATCH", server, { name: "renamed", state: "stoped" }, 400, /state: .*"stopped"/],
      ["POST", "/advance", {}, 400, /ms: expected number/],
      ["POST", "/advance", { ms: -1 }, 400, /ms: /],
      ["POST", "/advance", { ms: 1e300 }, 400, /year 9999/],
      ["POST", "/reset", { only: "faults" }, 400, /unknown field "only"/],
      ["POST", "/fault", {}, 404, /Did you mean "\/_fake\/faults"/],
      ["GET", "/reset", undefined, 405, /takes POST/],
      ["PUT", server, {}, 405, /takes PATCH, DELETE/],
    ];
    for (const [method, path, body, status, why] of bad) {
      const reply = await control(method, path, body);
      expect([reply.status, reply.body?.error.message]).toEqual([status, expect.stringMatching(why)]);
    }
    expect((await control("GET", "/state")).body).toEqual(before);
    expect((await call("GET", servers)).status).toBe(200);
  });

  it("refuses what a web page would send", async () => {
    const { fake } = await start(name);
    const statusWith = (headers: Record<string, string>) =>
      new Promise((resolve, reject) => {
        const path = `/_fake/servers/${fake.initialServers[0]?.id}`;
        request(fake.url + path, { method: "DELETE", headers }, (reply) => resolve(reply.resume().statusCode))
          .on("error", reject)
          .end();
      });
    expect(await statusWith({ origin: "null" })).toBe(403);
    expect(await statusWith({ "sec-fetch-site": "cross-site" })).toBe(403);
    expect(await statusWith({ host: "localhost.example.com" })).toBe(403);
    expect(await statusWith({ host: "localhost:8080" })).toBe(204);
  });

  it("keeps the latest requests that fit, and counts the others", async () => {
    const { control, call, servers, fake } = await start(name, { maxLogBytes: 1500 });
    for (const round of [1, 2]) {
      fake.requests.length = 0;
      for (const n of [1, 2, 3]) await call("POST", `${servers}?n=${n}`, { name: "x".repeat(500) });
      const { body, headers } = await control("GET", "/requests");
      expect(body).toMatchObject([{ query: "n=2" }, { query: "n=3" }]);
      expect(headers.get("x-dropped-requests")).toBe(`${round}`);
    }
  });

  it("keeps an added route behind the token and across a reset, and refuses one that cannot work", async () => {
    const { control, call, send, servers, fake } = await start(name);
    fake.route("GET", "/servers/{id}/moods", (_, id) => ({ status: 200, body: { id } }));
    fake.route("GET", "/servers/1/late", (async () => ({ status: 200 })) as never);
    await control("POST", "/reset");
    expect((await call("GET", `${servers}/7/moods`)).body).toEqual({ id: "7" });
    expect((await send("GET", `${servers}/7/moods`)).status).toBe(401);
    expect((await call("GET", `${servers}/1/late`)).text).toContain("cannot be async");
    for (const path of ["/_fake/state", "/servers?name=a"])
      expect(() => fake.route("GET", path, () => ({ status: 200 }))).toThrow(RangeError);
  });
});

it("adds routes to Keystone, under a project's path and for a service that the fake OpenStack lacks", async () => {
  const { call, send, fake } = await start("openstack");
  fake.route("GET", "/things", () => ({ status: 202 }));
  for (const root of ["/identity/v3", "/dns/v2", "/compute/v3", `/block-storage/v3/${fake.ids.project}`]) {
    const replies = [await call("GET", `${root}/things`), await send("GET", `${root}/things`)];
    expect(replies, root).toMatchObject([{ status: 202 }, { status: 401 }]);
  }
  fake.route("GET", "/compute/v2.1", () => ({ status: 202 }));
  expect((await send("GET", "/compute/v2.1/")).status).toBe(202);
});

it("leaves an OpenStack server its ports when new ones are refused", async () => {
  const { control, fake } = await start("openstack");
  const path = `/servers/${fake.initialServers[0]?.id}`;
  const before = (await control("GET", "/state")).body;
  expect((await control("PATCH", path, { name: "b", ports: [{ addresses: ["192.0.2.1"] }] })).status).toBe(
    400,
  );
  expect((await control("GET", "/state")).body).toEqual(before);
  expect((await control("PATCH", path, { ports: [{ addresses: ["10.0.9.9"] }] })).status).toBe(204);
  expect((await control("GET", "/state")).text).toContain("10.0.9.9");
});

it("changes nothing of a server that is refused half way", async () => {
  const [openstack, hetzner] = [await start("openstack"), await start("hetzner")];
  const spec = { flavor: "huge", ports: [{ network: "none" }] };
  expect((await openstack.control("POST", "/servers", spec)).status).toBe(400);
  expect((await openstack.call("GET", "/compute/v2.1/flavors")).text).not.toContain("huge");

  hetzner.fake.state.networks.clear();
  const path = `/servers/${hetzner.fake.initialServers[0]?.id}`;
  const before = (await hetzner.control("GET", "/state")).body;
  expect((await hetzner.control("PATCH", path, { name: "b", privateIP: "10.0.9.9" })).status).toBe(400);
  expect((await hetzner.control("GET", "/state")).body).toEqual(before);
});

it("arranges dedicated servers, and keeps Robot's password across a reset", async () => {
  const { control, send, fake } = await start("hetzner");
  const { ROBOT_USER, ROBOT_PASSWORD } = fake.robot.env;
  const headers = { authorization: `Basic ${btoa(`${ROBOT_USER}:${ROBOT_PASSWORD}`)}` };
  const { id } = (await control("POST", "/robot/servers", { name: "metal" })).body;
  await control("PATCH", `/robot/servers/${id}`, { name: "steel" });
  expect((await send("GET", `/robot/server/${id}`, undefined, headers)).body.server.server_name).toBe(
    "steel",
  );
  fake.reset();
  expect((await send("GET", `/robot/server/${id}`, undefined, headers)).status).toBe(404);
});

it("checks a fault in JavaScript in the same way", async () => {
  for (const double of [createFakeProvider(), (await start("hetzner")).fake]) {
    expect(() => double.failNext({ delay: 5 } as Fault)).toThrow('did you mean "delayMs"');
    expect(() => double.failNext({ method: "GTE" })).toThrow("method: expected a method");
    expect(() => double.failNext({ times: 1.5 })).toThrow("times: ");
  }
});
