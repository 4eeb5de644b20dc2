import { type FakeHetznerOptions, startFakeHetzner } from "@mooring/hetzner/testing";
import { describe, expect, it, onTestFinished } from "vitest";

async function start(options: FakeHetznerOptions = {}) {
  const fake = await startFakeHetzner({ realTime: false, ...options });
  onTestFinished(() => fake.close());

  async function call(method: string, path: string, body?: unknown, token = fake.env.HCLOUD_TOKEN) {
    const response = await fetch(fake.env.HCLOUD_ENDPOINT + path, {
      method,
      headers: { authorization: `Bearer ${token}` },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    const json = JSON.parse((await response.text()) || "{}");
    const outcome = [response.status, json.error?.code].join(" ").trim();
    return { outcome, headers: response.headers, ...json };
  }

  const get = (path: string, token?: string) => call("GET", path, undefined, token);
  const create = (fields: object = {}) =>
    call("POST", "/load_balancers", { name: "web", load_balancer_type: "lb11", location: "fsn1", ...fields });
  const route = (command: string, destination: string, gateway = "10.0.0.2") =>
    call("POST", `/networks/${fake.network.id}/actions/${command}`, { destination, gateway });
  const routes = () => fake.state.networks.get(fake.network.id)?.routes.map(({ destination }) => destination);

  async function balancer(fields: object = {}) {
    const { id } = (await create(fields)).load_balancer;
    const path = `/load_balancers/${id}`;
    return {
      path,
      act: async (name: string, body?: object) =>
        (await call("POST", `${path}/actions/${name}`, body)).outcome,
      stored: () => fake.state.loadBalancers.get(id),
    };
  }

  return { fake, call, get, create, route, routes, balancer };
}

const tcp = (listen_port: number) => ({ protocol: "tcp", listen_port, destination_port: 30080 });
const target = (id: number, use_private_ip = false) => ({ type: "server", server: { id }, use_private_ip });
const names = (records: { name: string }[]) => records.map(({ name }) => name);

describe("every request", () => {
  it("needs a token, and sees only that token's project", async () => {
    const { fake, get } = await start();
    const { id } = fake.addServer({ name: "a" });
    expect(fake.env.HCLOUD_TOKEN).toHaveLength(64);
    const refused = await get("/servers", "wrong");
    expect(refused.outcome).toBe("401 unauthorized");
    expect(refused.headers.get("x-correlation-id")).toMatch(/^[\da-f]{16}$/);
    expect((await get(`/servers/${id}`, fake.otherToken)).outcome).toBe("404 not_found");
    expect((await get("/networks", fake.otherToken)).networks).toEqual([]);
  });

  it("draws on a budget that refills steadily", async () => {
    const { fake, get } = await start();
    fake.spendBudget(3599);
    expect((await get("/servers")).headers.get("ratelimit-remaining")).toBe("0");
    fake.advance(999);
    const refused = await get("/servers");
    expect(refused.outcome).toBe("429 rate_limit_exceeded");
    expect(Number(refused.headers.get("ratelimit-reset"))).toBe(
      Math.ceil((fake.clock.now() - 999) / 1000) + 3600,
    );
    expect((await get("/servers", fake.otherToken)).outcome).toBe("200");
    fake.advance(1);
    expect((await get("/servers")).outcome).toBe("200");
  });

  it("can count actions apart", async () => {
    const { fake, get } = await start({ rateLimit: 10, separateActionBudget: true });
    fake.spendBudget(10);
    expect((await get("/actions?id=1")).headers.get("ratelimit-remaining")).toBe("19");
  });

  it("fails under Hetzner's error body when told to", async () => {
    const { fake, get } = await start();
    fake.failNext({ status: 423 });
    expect((await get("/servers")).outcome).toBe("423 locked");
  });
});

describe("servers", () => {
  it("shows what was arranged", async () => {
    const { fake, get } = await start();
    const storage = fake.addNetwork({ name: "storage", ipRange: "172.16.0.0/16", subnet: "172.16.1.0/24" });
    const added = fake.addServer({
      name: "a",
      id: 7,
      aliasIPs: ["10.0.0.2"],
      networks: [{ id: storage.id }],
    });
    expect(added).toEqual({
      id: 7,
      name: "a",
      providerID: "hcloud://7",
      address: "10.0.0.3",
      ipv4: "198.18.0.1",
      ipv6: "2001:db8:1:1::/64",
    });
    fake.setState(7, "stopped");
    fake.updateServer(7, { name: "b", location: "ash", privateIP: "10.0.0.9" });
    const { server } = await get("/servers/7");
    expect(server).not.toHaveProperty("datacenter");
    expect(server).toMatchObject({
      name: "b",
      status: "off",
      server_type: { name: "cx23" },
      location: { name: "ash", network_zone: "us-east" },
      private_net: [{ ip: "10.0.0.9", alias_ips: ["10.0.0.2"] }, { ip: "172.16.1.1" }],
    });
    expect(() => fake.addServer({ name: "c", id: 7 })).toThrow("already has a server with ID 7");
    expect(() => fake.removeServer(8)).toThrow("no server with ID 8");
  });

  it("pages 5,000 of them, at most 50 at a time", async () => {
    const { fake, get } = await start();
    for (let i = 1; i <= 5000; i++) fake.addServer({ name: `node-${i}` });
    expect((await get("/servers")).servers).toHaveLength(25);
    const { servers, meta } = await get("/servers?page=100&per_page=500&sort=id:desc");
    expect(servers.at(-1).name).toBe("node-1");
    expect(meta.pagination).toEqual({
      page: 100,
      per_page: 50,
      previous_page: 99,
      next_page: null,
      last_page: 100,
      total_entries: 5000,
    });
  });

  it.each([
    ["name=b", ["b"]],
    ["label_selector=env", ["a", "b"]],
    ["label_selector=!env", ["c"]],
    ["label_selector=env==prod", ["a"]],
    ["label_selector=env!=prod", ["b", "c"]],
    ["label_selector=env in (prod, test),!db", ["a"]],
    ["label_selector=env notin (prod,test)", ["c"]],
    ["sort=name:desc", ["c", "b", "a"]],
  ])("lists by %s", async (query, expected) => {
    const { fake, get } = await start();
    fake.addServer({ name: "a", labels: { env: "prod" } });
    fake.addServer({ name: "b", labels: { env: "test", db: "" } });
    fake.addServer({ name: "c" });
    expect(names((await get(`/servers?${query}`)).servers)).toEqual(expected);
  });

  it.each(["page=0", "sort=size", "label_selector=a b"])("refuses %s", async (query) => {
    const { get } = await start();
    expect((await get(`/servers?${query}`)).outcome).toBe("422 invalid_input");
  });
});

describe("actions", () => {
  it("say running, and are finished by the next request", async () => {
    const { get, route } = await start();
    const { action } = await route("add_route", "10.244.0.0/24");
    expect(action).toMatchObject({ command: "add_route", status: "running", finished: null });
    expect((await get(`/actions?id=${action.id}&id=1`)).actions).toMatchObject([{ status: "success" }]);
    expect((await get("/actions")).outcome).toBe("410 deprecated_api_endpoint");
  });

  it("keep their resource busy, and take effect at the end", async () => {
    const { fake, call, route, routes, balancer } = await start({ actionMs: 1000 });
    const { act, path } = await balancer();
    await route("add_route", "10.244.0.0/24");
    fake.advance(999);
    expect((await route("add_route", "10.244.1.0/24")).outcome).toBe("409 conflict");
    expect(await act("add_service", tcp(80))).toBe("423 locked");
    expect((await call("PUT", path, { name: "x" })).outcome).toBe("423 locked");
    expect(routes()).toEqual([]);
    fake.advance(1);
    expect(routes()).toEqual(["10.244.0.0/24"]);
  });

  it("can wait in line, and fail if their turn comes too late", async () => {
    const { fake, get, route, routes } = await start({ actionMs: 1000, busy: "queue" });
    await route("add_route", "10.244.0.0/24");
    const { action } = await route("add_route", "10.244.0.0/25");
    fake.advance(1999);
    expect((await get(`/actions/${action.id}`)).action.status).toBe("running");
    fake.advance(1);
    expect((await get(`/actions/${action.id}`)).action.error.code).toBe("invalid_input");
    expect(routes()).toEqual(["10.244.0.0/24"]);
  });

  it("leave nothing behind when told to fail", async () => {
    const { fake, get, create, route, routes } = await start();
    fake.failNextAction({ command: "create_load_balancer", code: "no_room", message: "Full" });
    await route("add_route", "10.244.0.0/24");
    const { action } = await create();
    const error = { code: "no_room", message: "Full" };
    expect((await get(`/actions/${action.id}`)).action).toMatchObject({ status: "error", error });
    expect(fake.state.loadBalancers.size).toBe(0);
    expect(routes()).toEqual(["10.244.0.0/24"]);
  });
});

describe("routes", () => {
  it.each([
    ["add_route", "0.0.0.0/0", "10.0.0.2", "201"],
    ["add_route", "10.244.0.0/16", "10.0.0.2", "422 invalid_input"],
    ["add_route", "10.0.5.0/24", "10.0.0.2", "422 invalid_input"],
    ["add_route", "172.31.0.0/16", "10.0.0.2", "422 invalid_input"],
    ["add_route", "198.51.100.0/24", "10.0.0.2", "422 invalid_input"],
    ["add_route", "fd00::/64", "10.0.0.2", "422 invalid_input"],
    ["add_route", "10.244.1.0/24", "10.0.0.1", "422 invalid_input"],
    ["delete_route", "10.244.0.0/24", "10.0.0.2", "201"],
    ["delete_route", "10.244.0.0/24", "10.0.0.3", "422 service_error"],
  ])("%s %s via %s: %s", async (command, destination, gateway, outcome) => {
    const { route } = await start();
    await route("add_route", "10.244.0.0/24");
    expect((await route(command, destination, gateway)).outcome).toBe(outcome);
  });

  it("stop at 100", async () => {
    const { route, routes } = await start();
    for (let i = 0; i < 100; i++) await route("add_route", `10.244.${i}.0/24`);
    expect((await route("add_route", "10.244.100.0/24")).outcome).toBe("403 resource_limit_exceeded");
    expect(routes()).toHaveLength(100);
  });
});

describe("load balancers", () => {
  it("are created whole, and get public addresses when that has finished", async () => {
    const { fake, get, create } = await start();
    const { id } = fake.addServer({ name: "a" });
    const created = await create({
      network: fake.network.id,
      services: [tcp(80)],
      targets: [target(id, true)],
    });
    expect(created.load_balancer.public_net.ipv4.ip).toBeNull();
    expect((await get(`/load_balancers/${created.load_balancer.id}`)).load_balancer).toMatchObject({
      public_net: { ipv4: { ip: "198.19.0.1" }, ipv6: { ip: "2001:db8:2:1::1" } },
      private_net: [{ ip: "10.0.0.3" }],
      services: [{ listen_port: 80, health_check: { protocol: "tcp", port: 30080, interval: 15 } }],
      targets: [{ server: { id }, health_status: [{ listen_port: 80, status: "healthy" }] }],
    });
    expect(fake.addServer({ name: "b" }).address).toBe("10.0.0.4");
  });

  it.each([
    [{ name: "taken" }, "409 uniqueness_error"],
    [{ name: " web" }, "422 invalid_input"],
    [{ labels: { service: "default/web" } }, "422 invalid_input"],
    [{ labels: { "hetzner.cloud/a": "b" } }, "422 invalid_input"],
    [{ load_balancer_type: "lb99" }, "422 invalid_input"],
    [{ network_zone: "eu-central" }, "422 invalid_input"],
    [{ services: [tcp(80), tcp(80)] }, "412 source_port_already_used"],
    [{ services: [1, 2, 3, 4, 5, 6].map(tcp) }, "403 resource_limit_exceeded"],
    [{ targets: [target(1, true)] }, "422 load_balancer_not_attached_to_network"],
  ])("are not created with %j", async (fields, outcome) => {
    const { fake, create } = await start();
    await create({ name: "taken" });
    expect((await create(fields)).outcome).toBe(outcome);
    expect(fake.state.loadBalancers.size).toBe(1);
  });

  it("have their labels replaced whole, and show edits to the state", async () => {
    const { call, get, balancer } = await start();
    const { path, stored } = await balancer({ labels: { a: "1" } });
    expect((await call("PUT", path, "{")).outcome).toBe("400 json_error");
    expect((await call("PUT", path, { labels: { b: "2" } })).load_balancer.labels).toEqual({ b: "2" });
    Object.assign(stored()?.labels ?? {}, { c: "3" });
    expect(names((await get("/load_balancers?label_selector=c=3")).load_balancers)).toEqual(["web"]);
  });

  it("keep what an update to a service leaves out", async () => {
    const { act, stored } = await (await start()).balancer({ services: [tcp(80), tcp(81)] });
    await act("update_service", {
      listen_port: 80,
      health_check: { protocol: "http", http: { path: "/up" } },
    });
    await act("update_service", { listen_port: 80, proxyprotocol: true, health_check: { retries: 1 } });
    await act("delete_service", { listen_port: 81 });
    expect(stored()?.services).toMatchObject([
      { destination_port: 30080, proxyprotocol: true, health_check: { retries: 1, http: { path: "/up" } } },
    ]);
    expect(await act("delete_service", { listen_port: 81 })).toBe("422 invalid_input");
  });

  it.each([
    [target(1, true), "422 target_already_defined"],
    [target(2), "422 resolve_cloud_public_targets_error"],
    [target(2, true), "422 resolve_cloud_private_targets_error"],
    [target(3), "422 invalid_input"],
    [target(4), "422 invalid_input"],
    [{ type: "server", server: { id: 2, ip: "2001:db8:1:2::1" } }, "201"],
    [{ type: "server", server: { id: 2, ip: "198.18.0.1" } }, "422 ip_not_assigned_to_server"],
    [{ type: "ip", ip: { ip: "203.0.113.1" } }, "422 ip_not_owned"],
    [{ type: "ip", ip: { ip: "10.1.0.2" } }, "422 network_has_no_vswitch_subnet"],
    [{ type: "label_selector", label_selector: { selector: "!env" } }, "201"],
  ])("answer the target %j with %s", async (body, outcome) => {
    const { fake, balancer } = await start();
    fake.addServer({ name: "present", id: 1 });
    fake.addServer({ name: "cut-off", id: 2, ipv4: null, privateIP: null });
    fake.addServer({ name: "far", id: 3, location: "sin" });
    const { act } = await balancer({ network: fake.network.id, targets: [target(1)] });
    expect(await act("add_target", body)).toBe(outcome);
  });

  it("hold as many targets as their type allows, and lose deleted servers", async () => {
    const { fake, balancer } = await start();
    const targets = Array.from({ length: 27 }, (_, i) =>
      target(fake.addServer({ name: `n${i}`, id: i + 1 }).id),
    );
    const { act, stored } = await balancer({ targets: targets.slice(0, 25) });
    expect(await act("add_target", target(26))).toBe("403 resource_limit_exceeded");
    await act("change_type", { load_balancer_type: "lb21" });
    expect(await act("add_target", target(26))).toBe("201");
    expect(await act("change_type", { load_balancer_type: "lb11" })).toBe("422 invalid_load_balancer_type");
    fake.removeServer(1);
    await act("remove_target", target(2));
    expect(stored()?.targets).toHaveLength(24);
  });

  it("go private only with a network and private targets", async () => {
    const { fake, balancer } = await start();
    const { id, address } = fake.addServer({ name: "a" });
    const network = fake.network.id;
    const { act, stored } = await balancer({ targets: [target(id)] });
    expect(await act("disable_public_interface")).toBe("422 load_balancer_not_attached_to_network");
    expect(await act("attach_to_network", { network, ip: address })).toBe("422 ip_not_available");
    expect(await act("attach_to_network", { network, ip: "10.0.9.9" })).toBe("201");
    expect(await act("attach_to_network", { network })).toBe("422 load_balancer_already_attached");
    expect(await act("disable_public_interface")).toBe("422 targets_without_use_private_ip");
    await act("remove_target", target(id));
    expect(await act("disable_public_interface")).toBe("201");
    expect(await act("add_target", target(id))).toBe("422 load_balancer_public_interface_disabled");
    expect(await act("add_target", target(id, true))).toBe("201");
    await act("enable_public_interface");
    await act("change_algorithm", { type: "least_connections" });
    await act("detach_from_network", { network });
    expect(stored()).toMatchObject({
      algorithm: { type: "least_connections" },
      public_net: { enabled: true },
      private_net: [],
      targets: [],
    });
  });

  it("can show an attachment late, and take no private target until then", async () => {
    const { fake, get, balancer } = await start({ attachmentLagMs: 4000 });
    const [{ id }, network] = [fake.addServer({ name: "a" }), fake.network.id];
    const { path, act } = await balancer({ network });
    async function shownBeforeAndAfter() {
      const before = (await get(path)).load_balancer.private_net.length;
      fake.advance(4000);
      return [before, (await get(path)).load_balancer.private_net.length];
    }
    expect(await shownBeforeAndAfter()).toEqual([0, 1]);
    await act("detach_from_network", { network });
    expect(await shownBeforeAndAfter()).toEqual([1, 0]);
    await act("attach_to_network", { network });
    expect(await act("add_target", target(id, true))).toBe("422 load_balancer_not_attached_to_network");
    expect(await shownBeforeAndAfter()).toEqual([0, 1]);
    expect(await act("add_target", target(id, true))).toBe("201");
  });

  it("refuse a probe whose timeout is longer than its interval", async () => {
    const { act } = await (await start()).balancer({ services: [tcp(80)] });
    const probing = (health_check) => act("update_service", { listen_port: 80, health_check });
    expect(await probing({ interval: 5 })).toBe("422 invalid_input");
    expect(await probing({ interval: 5, timeout: 5 })).toBe("201");
  });

  it("cannot join a network with no subnet in their zone", async () => {
    const { fake, create } = await start();
    expect((await create({ location: "ash", network: fake.network.id })).outcome).toBe(
      "422 no_subnet_available",
    );
  });

  it.each([
    [true, "201"],
    [false, "204"],
  ])("are deleted unless protected (with an action: %s)", async (deleteAnswersWithAction, outcome) => {
    const { call, balancer } = await start({ deleteAnswersWithAction });
    const { path, act } = await balancer();
    await act("change_protection", { delete: true });
    expect((await call("DELETE", path)).outcome).toBe("423 protected");
    await act("change_protection", { delete: false });
    expect((await call("DELETE", path)).outcome).toBe(outcome);
    expect((await call("DELETE", path)).outcome).toBe("404 not_found");
  });
});
