import { Agent, interceptors } from "undici";
import { describe, expect, it, onTestFinished } from "vitest";
import { z } from "zod";
import { nodeOf, startCluster } from "./support/cluster.ts";

const withAction = z.object({ action: z.object({ id: z.int() }) });
const newAddress = {
  method: "POST",
  path: "/floating_ips",
  body: { type: "ipv4", home_location: "fsn1" },
} as const;
const ok = (body: unknown) => () => ({ status: 200, body });
/** Over sockets, and not held to the API document. */
const unchecked = (options = {}) => startCluster({ dispatcher: undefined, ...options });

describe("api on the Hetzner Cloud", () => {
  it("takes a floating IP through its life", async () => {
    const { cloud, fake, servers } = await startCluster({ fake: { actionMs: 3_000 } });
    const { id } = (await cloud.api.request(newAddress)).floating_ip;
    const act = async (command: string, body?: object) => {
      const path = "/floating_ips/{id}/actions/{command}";
      const call = { method: "POST", path, params: { id, command }, body, schema: withAction } as const;
      await cloud.api.waitForAction((await cloud.api.request(call)).action.id);
    };
    const one = { path: "/floating_ips/{id}", params: { id } };
    for (const { id: server } of servers) {
      await act("assign", { server });
      expect(await cloud.api.request(one)).toMatchObject({ floating_ip: { server } });
    }
    const shown = await cloud.api.list({ path: "/servers" });
    expect(shown.map(({ public_net }) => public_net.floating_ips)).toEqual([[], [id]]);
    await expect(cloud.api.request({ ...one, method: "DELETE" })).rejects.toMatchObject({
      code: "rejected",
      cloudCode: "must_be_unassigned",
    });

    fake.failNextAction();
    await expect(act("unassign")).rejects.toMatchObject({ code: "action-failed" });
    await act("unassign");
    expect(await cloud.api.list({ path: "/floating_ips" })).toMatchObject([{ id, server: null }]);
    expect(await cloud.api.request({ ...one, method: "DELETE" })).toBeUndefined();
    await expect(cloud.api.request(one)).rejects.toMatchObject({ code: "not-found" });
  });

  it("frees the floating IP of a server that is deleted", async () => {
    const { cloud, fake, servers } = await startCluster();
    await cloud.api.request({ ...newAddress, body: { type: "ipv6", server: servers[0].id } });
    const holders = () => [...fake.state.floatingIPs.values()].map(({ server }) => server);
    expect(holders()).toEqual([servers[0].id]);
    fake.removeServer(servers[0].id);
    expect(holders()).toEqual([null]);
  });

  it("lists every page through an asynchronous schema, or throws", async () => {
    const { cloud, fake, servers } = await startCluster({ size: 5 });
    const schema = { "~standard": { validate: async ({ name }) => ({ value: name }) } };
    const call = { path: "/servers", query: { per_page: 2 }, schema };
    expect(await cloud.api.list(call)).toEqual(servers.map(({ name }) => name));
    fake.failNext({ skip: 2, status: 403 });
    await expect(cloud.api.list(call)).rejects.toMatchObject({ code: "forbidden" });
    fake.failNext({ status: 200, body: { servers: [] } });
    await expect(cloud.api.list(call)).rejects.toThrow(/whether more pages follow/);
    await expect(cloud.api.list({ path: "/servers", schema: z.object({ id: z.string() }) })).rejects.toThrow(
      /servers\.0\.id: expected string/,
    );
  });

  it("does not repeat a create whose answer is lost, and repeats a read", async () => {
    const { cloud, fake } = await startCluster();
    fake.failNext({ when: "after", status: 502, times: 2 });
    await expect(cloud.api.request(newAddress)).rejects.toMatchObject({ mayHaveApplied: true });
    expect(await cloud.api.list({ path: "/floating_ips" })).toHaveLength(1);
  });

  it("keeps a parameter inside its segment", async () => {
    const { cloud, fake } = await unchecked({ size: 0 });
    fake.route("GET", "/volumes/{id}", (_, id) => ({ status: 200, body: { id } }));
    for (const id of ["../servers", "a?b=c#d", "%2e%2e", "{id}", "$&", "ü \\"])
      expect(await cloud.api.request({ path: "/volumes/{id}", params: { id } })).toEqual({ id });
  });

  it.each([
    [{ path: "servers" }, /one slash/],
    [{ path: "http://127.0.0.1:1/v1/servers" }, /one slash/],
    [{ path: "//127.0.0.1:1/servers" }, /one slash/],
    [{ path: "/../robot/server" }, /not a plain path/],
    [{ path: "/%2E./robot" }, /not a plain path/],
    [{ path: "/.\t./robot" }, /not a plain path/],
    [{ path: "/a\\..\\..\\robot" }, /not a plain path/],
    [{ path: "/%2{a}%2{a}/robot", params: { a: "e" } }, /not a plain path/],
    [{ path: "/servers?name=a" }, /not a plain path/],
    [{ path: "/servers/{id}", params: { id: ".." } }, /cannot be the ID/],
    [{ path: "/servers/{id}", params: { id: "" } }, /cannot be the ID/],
    [{ path: "/servers/{id}", params: { id: undefined } }, /params\.id/],
    [{ path: "/servers/{constructor}" }, /no value for \{constructor\}/],
    [{ path: "/servers", params: { name: "a" } }, /no place for the parameter "name"/],
    [{ path: "/servers", qeury: {} }, /no field "qeury"/],
    [{ path: "/servers", body: {} }, /cannot have a body/],
    [{ path: "/servers", method: "POST", body: { id: 1n } }, /as JSON/],
    [{ path: "/servers", headers: { Host: "localhost" } }, /provider's to set/],
    [{ path: "/servers", headers: { "x-a": "b\r\nc: d" } }, /one line/],
    [{ path: "/servers", schema: {} }, /Standard Schema/],
    [{ path: "/servers", service: "dns" }, /service/],
    [undefined, /expected object/],
  ])("refuses %o before sending anything", async (call, message) => {
    const { cloud, fake } = await startCluster({ size: 0 });
    fake.requests.length = 0;
    await expect(cloud.api.request(call)).rejects.toMatchObject({
      code: "invalid-argument",
      message: expect.stringMatching(message),
    });
    expect(fake.requests).toEqual([]);
  });

  it("follows no redirect, and masks what is secret in a body", async () => {
    const { cloud, fake } = await unchecked({ size: 0 });
    fake.requests.length = 0;
    fake.failNext({ status: 307, headers: { location: `${fake.url}/elsewhere` } });
    await expect(cloud.api.request({ path: "/servers" })).rejects.toMatchObject({ code: "bad-response" });
    expect(fake.requests).toHaveLength(1);

    fake.failNext({
      status: 422,
      body: { error: { code: "invalid_input", message: "join abc.def is bad" } },
    });
    const create = cloud.api.request({
      method: "POST",
      path: "/servers",
      body: { user_data: "join abc.def" },
    });
    await expect(create).rejects.toThrow("POST /servers: HTTP 422 invalid_input: [redacted] is bad");
  });

  it("follows no redirect through a dispatcher that would", async () => {
    const dispatcher = new Agent().compose(interceptors.redirect({ maxRedirections: 3 }));
    onTestFinished(() => dispatcher.close());
    const { cloud, fake } = await unchecked({ size: 0, dispatcher });
    fake.requests.length = 0;
    fake.failNext({ status: 307, headers: { location: `${fake.url}/v1/networks` } });
    await expect(cloud.api.request({ path: "/servers" })).rejects.toMatchObject({ code: "bad-response" });
    expect(fake.requests).toHaveLength(1);
  });

  it("is paced with the provider's own calls, and counted without its paths", async () => {
    const operations = new Set();
    const onRequest = ({ operation }) => operations.add(operation);
    const { cloud, fake, servers, nodes } = await startCluster({ http: { onRequest } });
    fake.spendBudget(3_000);
    await cloud.instances.lookupAll(nodes);
    operations.clear();
    const before = fake.clock.now();
    for (const { id } of servers) await cloud.api.request({ path: `/servers/${id}` });
    expect(fake.clock.now() - before).toBe(4_000);
    expect([...operations]).toEqual(["Hetzner Cloud: api GET"]);
  });

  it("has the next lookup see a write to a server, and spends no list on other writes", async () => {
    const { cloud, fake, servers, nodes, requestsOf } = await unchecked();
    const { id } = servers[0];
    fake.route("PUT", "/servers/:id", ({ body }) => {
      fake.updateServer(id, body);
      return { status: 200, body: {} };
    });
    await cloud.instances.lookupAll(nodes);
    await cloud.api.request(newAddress);
    expect(await requestsOf(() => cloud.instances.lookupAll(nodes))).toEqual([]);
    await cloud.api.request({
      method: "PUT",
      path: "/servers/{id}",
      params: { id },
      body: { name: "renamed" },
    });
    expect(await cloud.instances.lookup(nodes[0])).toMatchObject({ instance: { name: "renamed" } });
  });

  it("checks the token before an added route answers", async () => {
    const { fake } = await unchecked({ size: 0 });
    fake.route("GET", "/v1/volumes", ok({}));
    const statusWith = async (token: string) =>
      (await fetch(`${fake.url}/v1/volumes`, { headers: { authorization: `Bearer ${token}` } })).status;
    expect([await statusWith("wrong"), await statusWith(fake.env.HCLOUD_TOKEN)]).toEqual([401, 200]);
  });
});

describe("api on Robot", () => {
  const service = "robot";

  it("says how to set Robot up", async () => {
    const { cloud } = await startCluster({ size: 0 });
    await expect(cloud.api.list({ service, path: "/server" })).rejects.toMatchObject({
      code: "invalid-config",
    });
  });

  it("sends a form", async () => {
    const { cloud, fake } = await unchecked({ robot: true });
    fake.route("POST", "/firewall/{id}", ({ headers, body }) => ({
      status: 200,
      body: [headers["content-type"], ...new URLSearchParams(body)],
    }));
    const body = { on: true, left: undefined, server: [1, 2], rules: { input: [{ name: "a&b=c" }] } };
    expect(await cloud.api.request({ service, method: "POST", path: "/firewall/1", body })).toEqual([
      "application/x-www-form-urlencoded",
      ["on", "true"],
      ["server[]", "1"],
      ["server[]", "2"],
      ["rules[input][0][name]", "a&b=c"],
    ]);
  });

  it("lists an empty account, and has lookups see a write at once and outlive a refusal", async () => {
    const { cloud, fake } = await unchecked({ robot: true });
    expect(await cloud.api.list({ service, path: "/server" })).toEqual([]);
    const server = fake.robot.addServer({ name: "metal" });
    await cloud.instances.lookup(nodeOf(server));
    const rename = { service, method: "POST", path: `/server/${server.id}`, body: { server_name: "new" } };
    fake.failNext({ status: 403 });
    await expect(cloud.api.request(rename)).rejects.toMatchObject({ code: "rate-limited" });
    fake.route("POST", "/server/{id}", () => {
      fake.robot.updateServer(server.id, { name: "new" });
      return { status: 200, body: {} };
    });
    await cloud.api.request(rename);
    expect(await cloud.instances.lookup(nodeOf(server))).toMatchObject({ instance: { name: "new" } });
    expect(await cloud.api.list({ service, path: "/server" })).toMatchObject([
      { server: { server_name: "new" } },
    ]);
  });

  it("names the fields that Robot refuses", async () => {
    const { cloud, fake } = await unchecked({ robot: true });
    const error = { code: "INVALID_INPUT", message: "invalid input", missing: ["type"], invalid: null };
    fake.route("POST", "/reset/{id}", () => ({ status: 400, body: { error } }));
    await expect(cloud.api.request({ service, method: "POST", path: "/reset/1" })).rejects.toThrow(
      "invalid input (missing: type)",
    );
  });

  it.each(["/failover", "/order/server/transaction", "/order/server_market/product"])(
    "takes a 404 of %s for an empty list, and not one of a path below it",
    async (path) => {
      const { cloud, fake } = await unchecked({ robot: true });
      const body = { error: { code: "NOT_FOUND", message: "None found" } };
      fake.failNext({ status: 404, body, times: 2 });
      expect(await cloud.api.list({ service, path })).toEqual([]);
      await expect(cloud.api.list({ service, path: `${path}/1` })).rejects.toMatchObject({
        code: "not-found",
      });
    },
  );

  it("sends a wrong login once", async () => {
    const { cloud, fake } = await unchecked({ robot: true, env: { ROBOT_PASSWORD: "wrong" } });
    for (const path of ["/key", "/ip", "/rdns"])
      await expect(cloud.api.list({ service, path })).rejects.toMatchObject({ code: "unauthorized" });
    expect(fake.requests.filter(({ path }) => path.startsWith("/robot"))).toHaveLength(1);
  });
});
