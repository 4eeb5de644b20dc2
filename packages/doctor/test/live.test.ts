import { buildService } from "@mooring/core/testing";
import { examine } from "@mooring/doctor";
import { connectHetzner, hetzner } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { connectOpenStack, openstack } from "@mooring/openstack";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import { scratchFile } from "../../../test/support/scratch.ts";
import {
  clouds,
  clusterOf,
  example,
  lease,
  node,
  outline,
  pod,
  subjectsOf,
  TAINT,
  waitingNode,
} from "./support.ts";

const clusterID = "3f2a6c1e";
const kubeSystem = { kind: "Namespace", metadata: { name: "kube-system", uid: clusterID } };
const running = [lease(2), kubeSystem];

async function closing(opening) {
  const opened = await opening;
  onTestFinished(() => opened.close());
  return opened;
}

const visit = (definition, env, objects, options = {}) =>
  examine({ clouds, cluster: clusterOf([...running, ...objects]), cloud: { definition, env }, ...options });

describe("a cluster", () => {
  const nodes = [1, 2, 3, 4, 5].map((id) => node(`n${id}`, `hcloud://${id}`));

  it("is read page by page, and has a controller if any namespace does", async () => {
    const controller = pod("mooring-hcloud-1", { metadata: { namespace: "cloud" } });
    expect(await examine({ clouds, cluster: clusterOf([...nodes, controller]) })).toMatchObject({
      findings: [],
      checked: { nodes: 5 },
    });
    expect(outline(await examine({ clouds, cluster: clusterOf(nodes) }))).toEqual([
      "error controller-missing",
    ]);
  });

  it("lists what it may not read as not checked, and concludes nothing from it", async () => {
    const forbidden = { status: 403, body: { message: "no RBAC" } };
    const report = await examine({
      clouds,
      cluster: clusterOf(nodes, (path) => /pods|leases/.test(path) && forbidden),
    });
    expect(report.findings).toEqual([]);
    expect(report.notChecked).toContainEqual({
      subject: "The controller's Pods",
      reason: "The cluster answered 403: no RBAC",
    });
  });

  it("that refuses the credentials is one error, after one request", async () => {
    const cluster = clusterOf([], () => ({ status: 401 }));
    const report = await examine({ clouds, cluster });
    expect(outline(report)).toEqual(["error cluster-unreachable"]);
    expect(subjectsOf(report)).toContain("Nodes");
    expect(new Set(cluster.paths).size).toBe(1);
  });

  it("has its Machines in the management cluster, and each command names the right one", async () => {
    const machine = (name, providerID) => ({ kind: "Machine", metadata: { name }, spec: { providerID } });
    const management = {
      ...clusterOf([machine("a", "hcloud://1"), machine("b", "hcloud://2")]),
      kubectlFlags: ["--context=top"],
    };
    const cluster = { ...clusterOf([...running, waitingNode("a")]), kubectlFlags: ["--kubeconfig=my file"] };
    const { findings } = await examine({ clouds, cluster, management });
    expect(findings.map(({ commands }) => commands[0])).toEqual([
      expect.stringMatching(/^kubectl '--kubeconfig=my file' patch node\/a /),
      expect.stringMatching(/^kubectl '?--context=top'? describe machines.cluster.x-k8s.io\/b /),
    ]);
  });

  it("is left when the signal says so", async () => {
    const stop = new AbortController();
    const get = async () => {
      stop.abort(new Error("stopped"));
      throw new Error("cut");
    };
    await expect(examine({ clouds, cluster: { get }, signal: stop.signal })).rejects.toThrow("stopped");
  });
});

describe("on OpenStack", () => {
  it("founding failure 1 is a name that differs, beside a stale Lease and a missing service", async () => {
    const fake = await closing(startFakeOpenStack({ services: ["compute", "network"] }));
    fake.addServer({ name: "cp-1", id: "7b9c4f1e-52d3-4a86-9e07-000000000001" });
    const { providerID } = fake.addServer({
      name: "prod-worker-1-x7",
      id: "7b9c4f1e-52d3-4a86-9e07-000000000002",
    });
    const report = await examine({
      clouds,
      inputs: [example("1-reboot-deletes-node")],
      cloud: { definition: openstack, env: fake.env },
    });
    expect(outline(report)).toEqual([
      "error node-name-differs > node-no-provider-id",
      "error lease-stale",
      "warning feature-off",
    ]);
    expect(report.findings[0]).toMatchObject({
      message: expect.stringContaining("prod-worker-1-x7"),
      commands: [expect.stringContaining(providerID)],
    });
  });

  it("compares each Node with its server", async () => {
    const fake = await closing(startFakeOpenStack());
    const [fine, odd, deleted, down] = ["prod-db-1", "odd", "deleted", "down"].map((name) =>
      fake.addServer({ name }),
    );
    for (const { id } of [deleted, down]) fake.removeServer(id);
    const annotations = { "alpha.kubernetes.io/provided-node-ip": "192.0.2.9" };
    const report = await visit(openstack, fake.env, [
      node("renamed", fine.providerID),
      node("odd", odd.providerID, { annotations, taints: [TAINT] }),
      node("deleted", deleted.providerID),
      node("down", down.providerID, { ready: false }),
      node("named", "openstack:///named"),
      waitingNode("db-1"),
    ]);
    expect(outline(report)).toEqual([
      "error node-no-server > node-no-provider-id",
      "error node-ip-unknown > node-uninitialized",
      "error node-invalid-provider-id",
      "error node-server-gone",
      "warning node-server-gone",
      "info node-name-differs",
    ]);
    expect(report.findings[0].message).toContain('Near matches: "prod-db-1"');
    expect(report.findings.slice(3, 5).map(({ commands }) => commands)).toEqual([
      [],
      ["kubectl delete node/down"],
    ]);
  });

  it("takes another project's credentials, or bad ones, for what they are and not for deleted servers", async () => {
    const fake = await closing(startFakeOpenStack());
    const nodes = ["a", "b"].map((name) => node(name, fake.addServer({ name }).providerID, { ready: false }));
    expect(outline(await visit(openstack, fake.otherEnv, nodes))).toEqual(["error cloud-wrong-scope"]);
    const refused = await visit(openstack, { ...fake.env, OS_PASSWORD: "hunter2" }, nodes);
    expect(outline(refused)).toEqual(["error cloud-unreachable"]);
    expect(subjectsOf(refused)).toContain("Servers");
    expect(JSON.stringify(refused)).not.toContain("hunter2");
  });

  it("puts a pending Service under the missing Octavia", async () => {
    const fake = await closing(startFakeOpenStack({ services: ["compute", "network"] }));
    const objects = [node("a", fake.addServer({ name: "a" }).providerID), buildService()];
    expect(outline(await visit(openstack, fake.env, objects))).toEqual([
      "error feature-off > service-pending",
    ]);
  });

  it("says why the cloud refuses a pending Service", async () => {
    const fake = await closing(startFakeOpenStack());
    const annotations = { "loadbalancer.openstack.org/floating-subnet": "no-such-subnet" };
    const objects = [node("a", fake.addServer({ name: "a" }).providerID), buildService({ annotations })];
    expect(outline(await visit(openstack, fake.env, objects))).toEqual([
      "error setting-not-found > service-refused > service-pending",
    ]);
  });
});

describe.each([
  [
    "OpenStack",
    openstack,
    startFakeOpenStack,
    connectOpenStack,
    ["openstack loadbalancer", "openstack floating"],
  ],
  ["Hetzner", hetzner, startFakeHetzner, connectHetzner, ["hcloud load-balancer"]],
])("balancers on %s", (_, definition, start, connect, leaks) => {
  it("are healthy with their Service, leaked without it, and never another cluster's concern", async () => {
    const fake = await closing(start());
    const env = { ...fake.env, HCLOUD_LOAD_BALANCERS_LOCATION: "fsn1" };
    const [worker, service] = [node("a", fake.addServer({ name: "a" }).providerID), buildService()];
    const provider = await closing(connect({ env, clusterID }));
    const { status } = await provider.loadBalancer.ensure(service, [worker]);
    fake.requests.length = 0;

    expect(
      (await visit(definition, env, [worker, { ...service, status: { loadBalancer: status } }])).findings,
    ).toEqual([]);
    const leaked = await visit(definition, env, [worker]);
    expect(outline(leaked)).toEqual(["warning resource-orphaned"]);
    expect(leaked.findings[0].commands.map((command) => command.split(" ", 2).join(" "))).toEqual(leaks);
    const stranger = await visit(definition, env, [worker], {
      cloud: { definition, env, clusterID: "other" },
    });
    expect(stranger.findings).toEqual([]);
    const offline = await visit(definition, env, [], {
      cluster: undefined,
      inputs: [{ name: "n", content: JSON.stringify([worker, kubeSystem]) }],
    });
    expect([offline.findings, subjectsOf(offline).includes("Leaked cloud resources")]).toEqual([[], true]);
    expect(fake.requests.filter(({ method, path }) => method !== "GET" && !path.endsWith("/tokens"))).toEqual(
      [],
    );
  });
});

it("finds security groups that drop pod traffic, and gives the rule to add", async () => {
  const fake = await closing(startFakeOpenStack());
  const nodes = [1, 2].map((i) =>
    node(`n${i}`, fake.addServer({ name: `n${i}` }).providerID, { podCIDRs: [`10.244.${i}.0/24`] }),
  );
  const cloudConfig = scratchFile("cloud.conf", `[Route]\nrouter-id=${fake.ids.router}\n`);
  const cloud = { definition: openstack, env: fake.env, cloudConfig };
  const { findings } = await visit(openstack, fake.env, nodes, { cloud, clusterCIDRs: ["10.244.0.0/16"] });
  expect(findings.filter(({ code }) => code === "pod-traffic-blocked")).toMatchObject([
    { severity: "warning", fix: expect.stringContaining("--remote-ip 10.244.0.0/16") },
  ]);
});

describe("routes on Hetzner", () => {
  async function network(deadRoutes, first = "10.244") {
    const fake = await closing(startFakeHetzner());
    const { routes } = fake.state.networks.get(fake.network.id);
    for (let i = 0; i < deadRoutes; i++)
      routes.push({ destination: `${first}.${100 + i}.0/24`, gateway: `10.0.9.${i + 1}` });
    return { fake, routes };
  }
  const clusterCIDRs = ["10.244.0.0/16"];

  it("founding failure 5 has its blackhole, and the Node without an ID gets one to paste", async () => {
    const { fake, routes } = await network(1);
    for (const i of [1, 2, 3]) {
      const { address } = fake.addServer({ name: `worker-${i}`, id: 4708 + i, privateIP: `10.0.0.${i + 1}` });
      routes.push({ destination: `10.244.${i}.0/24`, gateway: address });
    }
    const inputs = [example("5-one-node-breaks-balancers")];
    const report = await examine({
      clouds,
      inputs,
      clusterCIDRs,
      cloud: { definition: hetzner, env: fake.env },
    });
    expect(outline(report)).toEqual([
      "error node-not-external > service-pending",
      "error node-invalid-provider-id",
      "warning route-blackhole",
    ]);
    expect(report.findings[0].commands[0]).toContain("hcloud://4710");
  });

  it("names both a wrong cluster CIDR and the limit that its dead routes have reached", async () => {
    const { fake } = await network(100, "10.42");
    const worker = node("a", fake.addServer({ name: "a" }).providerID, { podCIDRs: ["10.42.1.0/24"] });
    const report = await visit(hetzner, fake.env, [worker], { clusterCIDRs });
    expect(outline(report)).toEqual([
      "error route-limit > route-missing",
      "warning cluster-cidr-wrong > route-blackhole",
    ]);
    expect(report.findings[1].consequences[0].others).toHaveLength(99);
  });

  it.each([
    [79, ["warning route-blackhole"]],
    [80, ["warning route-limit", "warning route-blackhole"]],
  ])("with %i routes", async (dead, expected) => {
    const { fake } = await network(dead);
    expect(
      outline(await visit(hetzner, fake.env, [node("a", fake.addServer({ name: "a" }).providerID)])),
    ).toEqual(expected);
  });

  it("warns of a pod range that servers do not send to the network", async () => {
    const { fake, routes } = await network(0);
    const { address, providerID } = fake.addServer({ name: "a" });
    routes.push({ destination: "10.244.1.0/24", gateway: address });
    fake.state.networks.get(fake.network.id).ip_range = "10.0.0.0/16";
    const worker = node("a", providerID, { podCIDRs: ["10.244.1.0/24"] });
    const report = await visit(hetzner, fake.env, [worker], { clusterCIDRs });
    expect(outline(report)).toEqual(["warning route-missing"]);
    expect(report.findings[0].message).toContain("10.0.0.0/16");
  });

  it("says what keeps a route from being made", async () => {
    const { fake } = await network(0);
    const outside = node("a", fake.addServer({ name: "a", privateIP: null }).providerID, {
      podCIDRs: ["10.244.1.0/24"],
    });
    expect(outline(await visit(hetzner, fake.env, [outside], { clusterCIDRs }))).toEqual([
      "error route-blocked",
    ]);
  });
});
