import { rootCertificates } from "node:tls";
import { beforeEach, expect, it } from "vitest";
import { skipWithoutSpecs } from "../../../../test/support/specs.ts";
import {
  documentedOperations,
  operationName,
  replyProblems,
  servedOperations,
  strayFields,
} from "../support/api-document.ts";
import { FINGERPRINT, onLabel, onServer, SSH_RULE, startApi } from "../support/fake-api.ts";

beforeEach(skipWithoutSpecs);

/** Holds each exchange to the document, and notes the operations that have succeeded. */
function inspector() {
  const operations = documentedOperations();
  const [succeeded, problems] = [new Set<string>(), [] as string[]];
  return {
    succeeded,
    problems,
    /** A field that the document lacks must be refused, and each that it has must be read. */
    before(method, path, body, send) {
      const name = operationName(method, new URL(`http://127.0.0.1/v1${path}`));
      if (!["POST", "PUT"].includes(method) || succeeded.has(name)) return;
      for (const field of ["surprise", ...operations.get(name).fields]) {
        const { error } = send(method, path, { ...body, [field]: [[]] }).body;
        const isUnknown = /not a field/.test(error?.message);
        // Which of a certificate's or a target's fields belong depends on its type.
        const dependsOnType = /certificates$|_target$/.test(name);
        if (error?.code !== "invalid_input") problems.push(`${name} ignores ${field}`);
        else if (isUnknown && field !== "surprise" && !dependsOnType) problems.push(`${name} lacks ${field}`);
      }
    },
    after(method, { url, status, body }) {
      const name = operationName(method, url);
      const found = [...replyProblems(method, url, status, body), ...strayFields(method, url, status, body)];
      // The document has dropped it, and this test turns it on to reach `/datacenters`.
      problems.push(
        ...found.filter((text) => text !== "unknown field datacenter").map((text) => `${name}: ${text}`),
      );
      if (status < 300) succeeded.add(name);
    },
  };
}

/** Each step is an action, its body, and what a read shows afterwards. */
function take(resource, steps: [string, object | undefined, object][]) {
  for (const [name, body, shown] of steps) {
    expect(resource.act(name, body), name).toBe("ok");
    expect(resource.read(), name).toMatchObject(shown);
  }
}

const PROTECTING = [
  ["change_protection", { delete: true }, { protection: { delete: true } }],
  ["change_protection", { delete: false }, { protection: { delete: false } }],
];

function useNetwork({ make }) {
  const network = make("networks", { routes: [{ destination: "0.0.0.0/0", gateway: "172.16.0.2" }] });
  const route = { destination: "172.20.0.0/24", gateway: "172.16.0.2" };
  take(network, [
    [
      "add_subnet",
      { type: "vswitch", network_zone: "eu-central", vswitch_id: 7 },
      { subnets: [{}, { ip_range: "172.16.1.0/24", vswitch_id: 7 }] },
    ],
    ["delete_subnet", { ip_range: "172.16.1.0/24" }, { subnets: [{ ip_range: "172.16.0.0/24" }] }],
    ["add_route", route, { routes: [{}, route] }],
    ["delete_route", route, { routes: [{}] }],
    ["change_ip_range", { ip_range: "172.16.0.0/14" }, { ip_range: "172.16.0.0/14" }],
    ...PROTECTING,
  ]);
  return network;
}

function useServer({ make }, { id: network }, group) {
  const server = make("servers");
  const pointer = { ip: server.read().public_net.ipv4.ip, dns_ptr: "a.example.com" };
  take(server, [
    ["attach_to_network", { network, alias_ips: ["172.16.0.2"] }, { private_net: [{ ip: "172.16.0.3" }] }],
    [
      "change_alias_ips",
      { network, alias_ips: ["172.16.0.9"] },
      { private_net: [{ alias_ips: ["172.16.0.9"] }] },
    ],
    ["detach_from_network", { network }, { private_net: [] }],
    ["change_dns_ptr", pointer, { public_net: { ipv4: pointer } }],
    ["attach_iso", { iso: "virtio-win.iso" }, { iso: { name: "virtio-win.iso" } }],
    ["detach_iso", undefined, { iso: null }],
    ["enable_backup", undefined, { backup_window: "22-02" }],
    ["disable_backup", undefined, { backup_window: null }],
    ["enable_rescue", { type: "linux64" }, { rescue_enabled: true }],
    ["disable_rescue", undefined, { rescue_enabled: false }],
    ["rebuild", { image: "ubuntu-24.04" }, { image: { os_flavor: "ubuntu", os_version: "24.04" } }],
    ["change_protection", { delete: true, rebuild: true }, { protection: { delete: true, rebuild: true } }],
    ["change_protection", { delete: false, rebuild: false }, { protection: { delete: false } }],
    ["reboot", undefined, { status: "running" }],
    ["reset", undefined, { status: "running" }],
    ["shutdown", undefined, { status: "off" }],
    ["add_to_placement_group", { placement_group: group.id }, { placement_group: { servers: [server.id] } }],
    ["remove_from_placement_group", undefined, { placement_group: null }],
    [
      "change_type",
      { server_type: "cx33", upgrade_disk: true },
      { primary_disk_size: 80, status: "running" },
    ],
    ["poweroff", undefined, { status: "off" }],
    ["poweron", undefined, { status: "running" }],
  ]);
  return server;
}

function useBalancer({ make }, { id: network }, server) {
  const balancer = make("load_balancers");
  const pointer = { ip: balancer.read().public_net.ipv4.ip, dns_ptr: "b.example.com" };
  take(balancer, [
    ["add_service", { protocol: "http" }, { services: [{ listen_port: 80, destination_port: 80 }] }],
    ["update_service", { listen_port: 80, proxyprotocol: true }, { services: [{ proxyprotocol: true }] }],
    ["add_target", onServer(server), { targets: [{ health_status: [{ status: "healthy" }] }] }],
    ["remove_target", onServer(server), { targets: [] }],
    ["delete_service", { listen_port: 80 }, { services: [] }],
    ["attach_to_network", { network }, { private_net: [{ network }] }],
    ["disable_public_interface", undefined, { public_net: { enabled: false } }],
    ["enable_public_interface", undefined, { public_net: { enabled: true } }],
    ["detach_from_network", { network }, { private_net: [] }],
    ["change_dns_ptr", pointer, { public_net: { ipv4: pointer } }],
    ["change_algorithm", { type: "least_connections" }, { algorithm: { type: "least_connections" } }],
    ["change_type", { load_balancer_type: "lb21" }, { load_balancer_type: { name: "lb21" } }],
    ...PROTECTING,
  ]);
  return balancer;
}

function useAddresses({ make }, server) {
  const [floating, primary] = [make("floating_ips", { type: "ipv6" }), make("primary_ips")];
  const six = { ip: floating.read().ip.replace("/64", "1"), dns_ptr: "c.example.com" };
  take(floating, [
    ["assign", { server: server.id }, { server: server.id }],
    ["unassign", undefined, { server: null }],
    ["change_dns_ptr", six, { dns_ptr: [six] }],
    ["change_dns_ptr", { ...six, dns_ptr: null }, { dns_ptr: [] }],
    ...PROTECTING,
  ]);
  const { id } = make("servers", { start_after_create: false, public_net: { enable_ipv4: false } });
  const four = { ip: primary.read().ip, dns_ptr: "d.example.com" };
  take(primary, [
    ["assign", { assignee_type: "server", assignee_id: id }, { assignee_id: id }],
    ["unassign", undefined, { assignee_id: null }],
    ["change_dns_ptr", four, { dns_ptr: [four] }],
    ...PROTECTING,
  ]);
  return [floating, primary];
}

function useTheRest({ fake, make, succeed, handle }, server) {
  const [volume, firewall, key] = [make("volumes", { format: "xfs" }), make("firewalls"), make("ssh_keys")];
  expect(key.read().fingerprint).toBe(FINGERPRINT);
  take(volume, [
    ["attach", { server: server.id, automount: true }, { server: server.id, format: "xfs" }],
    ["resize", { size: 20 }, { size: 20 }],
    ["detach", undefined, { server: null }],
    ...PROTECTING,
  ]);
  const targets = [onServer(server), onLabel("!role")];
  take(firewall, [
    ["set_rules", { rules: [SSH_RULE] }, { rules: [SSH_RULE] }],
    ["apply_to_resources", { apply_to: targets }, { applied_to: targets }],
    ["remove_from_resources", { remove_from: targets }, { applied_to: [] }],
  ]);
  const image = handle(
    "images",
    succeed("POST", `${server.path}/actions/create_image`, { description: "base" }).image.id,
  );
  take(image, PROTECTING);
  fake.failNextAction();
  const certificate = make("certificates");
  take(certificate, [["retry", undefined, { status: { issuance: "completed" } }]]);
  const [pem] = rootCertificates;
  const uploaded = make("certificates", {
    type: undefined,
    domain_names: undefined,
    certificate: pem,
    private_key: "key",
  });
  expect(uploaded.read().certificate).toBe(pem);
  return [volume, firewall, key, image, certificate];
}

function readActions({ succeed }, { id, path }) {
  const kind = path.split("/")[1];
  const { actions } = succeed("GET", `${path}/actions?sort=started:desc&status=success`);
  const [action] = actions;
  expect(action.resources).toContainEqual({ id, type: kind.slice(0, -1) });
  for (const base of ["", `/${kind}`, path])
    expect(succeed("GET", `${base}/actions/${action.id}`)).toEqual({ action });
  for (const base of ["", `/${kind}`])
    expect(succeed("GET", `${base}/actions?id=${action.id}`).actions).toEqual([action]);
}

/** Each list has something in it, and nothing once any of its filters asks for what no record has. */
function readLists({ succeed }) {
  for (const [name, { filters }] of documentedOperations()) {
    const [, path, key] = /^GET ((?:\/\w+)?\/(\w+s))$/.exec(name) ?? [];
    if (!servedOperations().includes(name) || !path || path === "/actions") continue;
    const [first] = succeed("GET", path)[key];
    expect(succeed("GET", `${path}/${first.id}`)).toEqual({ [key.slice(0, -1)]: first });
    for (const filter of filters.filter((each) => !/page|sort|^include_/.test(each))) {
      expect(succeed("GET", `${path}?${filter}=9`)[key], `${path}?${filter}`).toEqual([]);
    }
  }
}

it("every operation that the fake serves has its effect, and answers as the document says", async () => {
  const watch = inspector();
  const api = await startApi({ serversHaveDatacenter: true }, watch);
  const [network, group] = [useNetwork(api), api.make("placement_groups")];
  const server = useServer(api, network, group);
  const all = [
    useBalancer(api, network, server),
    ...useAddresses(api, server),
    ...useTheRest(api, server),
    server,
    network,
    group,
  ];
  readLists(api);
  expect(api.succeed("GET", "/pricing").pricing.server_types[0].prices).toEqual(
    api.handle("server_types", 1).read().prices,
  );
  for (const resource of all) {
    if (!/ssh_keys|placement_groups/.test(resource.path)) readActions(api, resource);
    const changes = {
      [resource.path.includes("images") ? "description" : "name"]: "renamed",
      labels: { a: "b" },
    };
    expect(resource.update(changes)).toBe("ok");
    expect(resource.read()).toMatchObject(changes);
    expect([resource.remove(), resource.remove()]).toEqual(["ok", "not_found"]);
  }
  expect(watch.problems).toEqual([]);
  expect([...watch.succeeded].sort()).toEqual(servedOperations().sort());
  expect(watch.succeeded.size).toBeGreaterThanOrEqual(130);
});
