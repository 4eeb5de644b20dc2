import { describe, expect, it } from "vitest";
import { onLabel, onServer, PUBLIC_KEY, SSH_RULE, startApi } from "../support/fake-api.ts";

const OFF = { start_after_create: false };
const times = (count: number, make) => Array.from({ length: count }, make);

describe("a server", () => {
  it("lets go of all that it has when it is deleted, and the next one gets its addresses", async () => {
    const { fake, make, succeed, handle } = await startApi();
    const [volume, firewall, group, network] = ["volumes", "firewalls", "placement_groups", "networks"].map(
      (kind) => make(kind),
    );
    const kept = make("primary_ips", { type: "ipv6" });
    const server = make("servers", {
      volumes: [volume.id],
      firewalls: [{ firewall: firewall.id }],
      placement_group: group.id,
      networks: [network.id],
      public_net: { ipv6: kept.id },
    });
    const floating = make("floating_ips", { server: server.id });
    const balancer = make("load_balancers", { targets: [onServer(server)] });
    server.act("enable_backup");
    const [backup, snapshot, converted] = ["backup", "snapshot", "backup"].map((type) =>
      handle("images", succeed("POST", `${server.path}/actions/create_image`, { type }).image.id),
    );
    converted.update({ type: "snapshot" });
    const before = server.read();
    expect(before).toMatchObject({
      volumes: [volume.id],
      load_balancers: [balancer.id],
      public_net: { ipv6: { id: kept.id }, floating_ips: [floating.id] },
    });
    const held = [volume, firewall, group, kept, floating];
    expect(held.map((each) => each.remove())).toEqual([
      "service_error",
      "resource_in_use",
      "service_error",
      "must_be_unassigned",
      "must_be_unassigned",
    ]);

    expect(server.remove()).toBe("ok");
    expect([...fake.state.primaryIPs.keys()]).toEqual([kept.id]);
    expect([balancer.read().targets, network.read().servers]).toEqual([[], []]);
    expect([backup, snapshot, converted].map((each) => each.remove())).toEqual(["not_found", "ok", "ok"]);
    expect(held.map((each) => each.remove())).toEqual(held.map(() => "ok"));
    expect(make("servers", { networks: [network.id] }).read()).toMatchObject({
      private_net: before.private_net,
      public_net: { ipv4: { ip: before.public_net.ipv4.ip } },
    });
  });

  it("is not made, and takes nothing, if one of its parts is refused", async () => {
    const { fake, make, tryToMake } = await startApi();
    const [far, farVolume] = ["primary_ips", "volumes"].map((kind) => make(kind, { location: "hel1" }));
    const taken = make("servers").read().public_net.ipv4.id;
    const records = () => structuredClone({ ...fake.state });
    const before = records();
    for (const [fields, code] of [
      [{ public_net: { ipv4: far.id } }, "primary_ip_datacenter_mismatch"],
      [{ public_net: { ipv6: far.id } }, "primary_ip_version_mismatch"],
      [{ public_net: { ipv4: taken } }, "primary_ip_assigned"],
      [{ volumes: [farVolume.id] }, "invalid_input"],
      [{ networks: [fake.network.id, 1] }, "not_found"],
      [{ location: "ash", server_type: "ccx13", networks: [fake.network.id] }, "no_subnet_available"],
    ]) {
      expect(tryToMake("servers", { location: "fsn1", ...fields })).toBe(code);
    }
    expect(records()).toEqual(before);
  });

  it("changes its type only when off, and never to a smaller disk or another architecture", async () => {
    const server = (await startApi()).make("servers");
    function change(server_type: string, upgrade_disk = false) {
      server.act("poweroff");
      return server.act("change_type", { server_type, upgrade_disk });
    }
    expect(server.act("change_type", { server_type: "cx33", upgrade_disk: false })).toBe(
      "server_not_stopped",
    );
    expect([change("cx33"), change("cx23"), change("cx33", true)]).toEqual(["ok", "ok", "ok"]);
    expect([change("cx23"), change("cax21")]).toEqual(["invalid_server_type", "invalid_server_type"]);
  });

  it("has the rescue system for one boot, or for an hour", async () => {
    const { fake, make } = await startApi();
    const server = make("servers");
    for (const end of [() => server.act("reset"), () => fake.advance(3_600_000)]) {
      server.act("enable_rescue");
      expect(server.read().rescue_enabled).toBe(true);
      end();
      expect(server.read().rescue_enabled).toBe(false);
    }
  });

  it("has seven backups at most, and only while they are enabled", async () => {
    const { make, succeed } = await startApi();
    const server = make("servers");
    const backUp = () => server.act("create_image", { type: "backup" });
    expect(backUp()).toBe("invalid_input");
    server.act("enable_backup");
    expect(times(8, backUp).slice(-2)).toEqual(["ok", "resource_limit_exceeded"]);
    server.act("disable_backup");
    expect(succeed("GET", "/images?type=backup").images).toEqual([]);
  });

  it("joins one placement group, when it is off", async () => {
    const { make } = await startApi();
    const [server, { id }] = [make("servers"), make("placement_groups")];
    const join = () => server.act("add_to_placement_group", { placement_group: id });
    expect([join(), server.act("poweroff"), join(), join()]).toEqual([
      "server_not_stopped",
      "ok",
      "ok",
      "already_in_placement_group",
    ]);
  });

  it("finds its keys and user data in the metadata service", async () => {
    const { fake, make } = await startApi();
    const server = make("servers", { ssh_keys: [make("ssh_keys").id], user_data: "#cloud-config\n" });
    const read = (id: number, path: string) => fetch(`${fake.metadataURL(id)}/hetzner/v1/${path}`);
    expect(await (await read(server.id, "userdata")).text()).toBe("#cloud-config\n");
    expect(await (await read(server.id, "metadata/public-keys")).json()).toEqual([PUBLIC_KEY]);
    expect((await read(make("servers").id, "userdata")).status).toBe(204);
  });
});

describe("protection and locks", () => {
  it.each(["servers", "volumes", "networks", "floating_ips", "primary_ips", "load_balancers"])(
    "hold for %s",
    async (kind) => {
      const { fake, make } = await startApi({ actionMs: 1000 });
      const resource = make(kind);
      fake.advance(2000);
      resource.act("change_protection", { delete: true, ...(kind === "servers" && { rebuild: true }) });
      expect(resource.remove()).toBe(["networks", "primary_ips"].includes(kind) ? "conflict" : "locked");
      fake.advance(1000);
      expect(resource.remove()).toBe("protected");
    },
  );

  it("keep a server from a rebuild, a system image from any change, and an address from going with its server", async () => {
    const { make, handle } = await startApi();
    const server = make("servers");
    expect(server.act("change_protection", { delete: true })).toBe("invalid_input");
    server.act("change_protection", { delete: true, rebuild: true });
    expect(server.act("rebuild", { image: "debian-12" })).toBe("protected");
    const image = handle("images", server.read().image.id);
    expect([image.remove(), image.update({ description: "mine" })]).toEqual(["forbidden", "forbidden"]);
    const address = handle("primary_ips", server.read().public_net.ipv4.id);
    const protect = () => address.act("change_protection", { delete: true });
    expect([
      protect(),
      address.update({ auto_delete: false }),
      protect(),
      address.update({ auto_delete: true }),
    ]).toEqual(["invalid_input", "ok", "ok", "invalid_input"]);
  });

  it("cover a server while a volume is being attached to it", async () => {
    const { fake, make } = await startApi({ actionMs: 1000 });
    const [server, one, two] = [make("servers"), make("volumes"), make("volumes")];
    fake.advance(2000);
    one.act("attach", { server: server.id });
    expect([two.act("attach", { server: server.id }), server.remove()]).toEqual(["locked", "locked"]);
    expect(server.read()).toMatchObject({ locked: true, volumes: [] });
    fake.advance(1000);
    expect(server.read()).toMatchObject({ locked: false, volumes: [one.id] });
  });
});

describe("a volume", () => {
  it("is on one server of its location, of which each takes 16, and only grows", async () => {
    const { make, tryToMake } = await startApi();
    const [near, far] = [make("servers"), make("servers", { location: "hel1" })];
    const [first] = times(16, () => make("volumes", { location: null, server: near.id }));
    expect(tryToMake("volumes", { location: null, server: near.id })).toBe("limit_exceeded_error");
    expect(first.act("attach", { server: near.id })).toBe("volume_already_attached");
    first.act("detach");
    expect([first.act("attach", { server: far.id }), first.act("resize", { size: 10 })]).toEqual([
      "invalid_input",
      "invalid_input",
    ]);
  });

  it("is gone if its creation fails, as is an image", async () => {
    const { fake, make, succeed } = await startApi();
    const server = make("servers");
    fake.failNextAction();
    make("volumes", { location: null, server: server.id });
    fake.failNextAction();
    server.act("create_image");
    expect([fake.state.volumes.size, succeed("GET", "/images?type=snapshot").images]).toEqual([0, []]);
  });
});

describe("a public address", () => {
  it("moves as a primary IP only between stopped servers of its location that lack one", async () => {
    const { make, handle } = await startApi();
    const from = make("servers");
    const bare = { ...OFF, public_net: { enable_ipv4: false, enable_ipv6: false } };
    const [to, full, far] = [bare, OFF, { ...bare, location: "hel1" }].map((fields) =>
      make("servers", fields),
    );
    const { ipv4 } = from.read().public_net;
    const address = handle("primary_ips", ipv4.id);
    const assign = ({ id }) => address.act("assign", { assignee_type: "server", assignee_id: id });
    const balancer = make("load_balancers", { targets: [onServer(from)] });
    expect([assign(to), address.act("unassign")]).toEqual([
      "primary_ip_already_assigned",
      "server_not_stopped",
    ]);
    from.act("poweroff");
    expect(address.act("unassign")).toBe("server_is_load_balancer_target");
    balancer.remove();
    address.act("unassign");
    expect(to.act("poweron")).toBe("service_error");
    expect([full, far, to].map(assign)).toEqual(["server_has_ipv4", "primary_ip_datacenter_mismatch", "ok"]);
    expect([from, to].map((server) => server.read().public_net.ipv4)).toEqual([null, ipv4]);
  });

  it.each(["floating_ips", "primary_ips", "load_balancers"])(
    "of %s is no IP target, and is used again once freed",
    async (kind) => {
      const { make, tryToMake } = await startApi();
      const ipOf = (resource) => resource.read().ip ?? resource.read().public_net.ipv4.ip;
      const [first, second] = [make(kind), make(kind)];
      const ip = ipOf(first);
      expect(ipOf(second)).not.toBe(ip);
      const targets = [{ type: "ip", ip: { ip }, use_private_ip: null }];
      expect(tryToMake("load_balancers", { targets })).toBe("cloud_resource_ip_not_allowed");
      first.remove();
      expect(ipOf(make(kind))).toBe(ip);
    },
  );
});

describe("a network", () => {
  it("gives no address twice, whether the API or the test adds a server", async () => {
    const { fake, make } = await startApi();
    const network = fake.network.id;
    const server = make("servers", { networks: [network] });
    server.act("change_alias_ips", { network, alias_ips: ["10.0.0.3"] });
    server.read();
    expect(fake.addServer({ name: "added" }).address).toBe("10.0.0.4");
    expect(make("servers").act("attach_to_network", { network, ip: "10.0.0.3" })).toBe("ip_not_available");
    expect(server.act("change_alias_ips", { network, alias_ips: ["10.0.0.4"] })).toBe("ip_not_available");
    expect(server.act("attach_to_network", { network })).toBe("server_already_attached");
    const twin = make("networks", { ip_range: "10.9.0.0/16" });
    expect(server.act("attach_to_network", { network: twin.id })).toBe("networks_overlap");
  });

  it("keeps a subnet that is in use, and detaches its members when it is deleted", async () => {
    const { make } = await startApi();
    const network = make("networks");
    const server = make("servers", { networks: [network.id] });
    const balancer = make("load_balancers", {
      network: network.id,
      targets: [{ ...onServer(server), use_private_ip: true }],
    });
    expect(network.act("delete_subnet", { ip_range: "172.16.0.0/24" })).toBe("service_error");
    expect(network.remove()).toBe("ok");
    expect([server.read(), balancer.read()]).toMatchObject([
      { private_net: [] },
      { private_net: [], targets: [] },
    ]);
  });

  it.each([
    ["add_subnet", { type: "cloud", network_zone: "eu-central", ip_range: "172.16.0.128/25" }],
    ["add_subnet", { type: "cloud", network_zone: "eu-central", ip_range: "172.17.0.0/24" }],
    ["add_subnet", { type: "cloud", network_zone: "eu-central", ip_range: "nonsense" }],
    ["add_subnet", { type: "cloud", network_zone: "moon" }],
    ["add_subnet", { type: "vswitch", network_zone: "eu-central" }],
    ["change_ip_range", { ip_range: "172.16.0.0/17" }],
    ["change_ip_range", { ip_range: "172.0.0.0/8" }],
  ])("refuses %s with %j", async (name, body) => {
    expect((await startApi()).make("networks").act(name, body)).toBe("invalid_input");
  });
});

describe("a firewall", () => {
  it("follows a server's labels, and cannot be taken off one that it selects", async () => {
    const { make } = await startApi();
    const [firewall, server] = [make("firewalls", { apply_to: [onLabel("role=web")] }), make("servers")];
    expect(server.read().public_net.firewalls).toEqual([]);
    server.update({ labels: { role: "web" } });
    expect(server.read().public_net.firewalls).toEqual([{ id: firewall.id, status: "applied" }]);
    expect(firewall.read().applied_to[0].applied_to_resources).toEqual([onServer(server)]);
    expect(firewall.act("remove_from_resources", { remove_from: [onServer(server)] })).toBe(
      "firewall_managed_by_label_selector",
    );
  });

  it("is applied once, to a server with a public address and fewer than five", async () => {
    const { fake, make, tryToMake } = await startApi();
    const [server, hidden] = [make("servers"), fake.addServer({ name: "hidden", ipv4: null, ipv6: null })];
    const applying = (...servers) => ({ apply_to: servers.map(onServer) });
    expect(tryToMake("firewalls", applying(server, server))).toBe("server_already_added");
    expect(tryToMake("firewalls", applying(server, hidden))).toBe("private_net_only_server");
    expect(tryToMake("firewalls", applying({ id: 1 }))).toBe("firewall_resource_not_found");
    const [first] = times(5, () => make("firewalls", applying(server)));
    expect(first.act("apply_to_resources", applying(server))).toBe("firewall_already_applied");
    expect(tryToMake("firewalls", applying(server))).toBe("resource_limit_exceeded");
  });

  it.each([
    { port: null },
    { port: "9-1" },
    { protocol: "icmp" },
    { direction: "out" },
    { source_ips: ["10.0.0.1/8"] },
  ])("refuses a rule with %j", async (change) => {
    const { tryToMake } = await startApi();
    expect(tryToMake("firewalls", { rules: [{ ...SSH_RULE, ...change }] })).toBe("invalid_input");
  });
});

describe("replies that clients rely on", () => {
  it("refuse a name or a key that is taken, and text that is no key", async () => {
    const { make, tryToMake } = await startApi();
    make("ssh_keys");
    expect([tryToMake("ssh_keys"), make("networks").update({ name: "kubernetes" })]).toEqual([
      "uniqueness_error",
      "uniqueness_error",
    ]);
    expect(tryToMake("ssh_keys", { public_key: "ssh-rsa hello" })).toBe("invalid_input");
  });

  it("give a balancer Hetzner's defaults and words, and lose none of its settings", async () => {
    const { make, call } = await startApi();
    const balancer = make("load_balancers", { services: [{ protocol: "https" }] });
    expect(balancer.read()).toMatchObject({
      included_traffic: 20 * 2 ** 40,
      services: [{ listen_port: 443, destination_port: 80, health_check: { http: { domain: "" } } }],
    });
    const tcp = { protocol: "tcp", listen_port: 1, destination_port: 1 };
    const refused = [
      { protocol: "tcp" },
      { ...tcp, http: { sticky_sessions: true } },
      { ...tcp, health_check: { http: { path: "/" } } },
    ];
    for (const service of refused) expect(balancer.act("add_service", service)).toBe("invalid_input");
    expect(call("POST", `${balancer.path}/actions/remove_target`, onLabel("a")).body.error.message).toContain(
      "target not found",
    );
  });

  it("link the pages of a list, and explain a missing endpoint in the API's own body", async () => {
    const { fake, call, outcome } = await startApi();
    const link = (page: number, relation: string) =>
      `<${fake.url}/v1/locations?per_page=2&page=${page}>; rel="${relation}"`;
    expect(call("GET", "/locations?per_page=2&page=2").headers.Link).toBe(
      [link(1, "prev"), link(3, "next"), link(3, "last")].join(", "),
    );
    expect(call("GET", "/zones")).toMatchObject({
      status: 501,
      body: { error: { code: "not_implemented", message: expect.stringContaining("GET /v1/zones") } },
    });
    expect(outcome("GET", "/datacenters")).toBe("deprecated_api_endpoint");
  });
});
