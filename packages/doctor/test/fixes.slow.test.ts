import { randomUUID } from "node:crypto";
import { Connection } from "@mooring/core/internal";
import { buildNode, buildService } from "@mooring/core/testing";
import { hetzner } from "@mooring/hetzner";
import { openstack } from "@mooring/openstack";
import { expect, it, onTestFinished } from "vitest";
import { serve, serveNothing } from "../../../test/support/scratch.ts";
import { CODES } from "../src/codes.ts";
import { CONTROLLER_CASES } from "./fixes-controller.ts";
import { MACHINE_CASES } from "./fixes-machines.ts";
import { clusterOf, lease, node, pod, TAINT } from "./support.ts";
import { flat, HZ, OS, openWorld } from "./world.ts";

// Each case breaks a healthy cluster, and gives back what the advice says and how to follow it.

const IP = "alpha.kubernetes.io/provided-node-ip";
const INTERNAL = "service.beta.kubernetes.io/openstack-internal-load-balancer";
const set = Object.assign;
const quoted = (text, after) => new RegExp(`${after}"([^"]+)"`).exec(text)[1];

/** Carries out a finding's commands on the doubles. */
function run(w, { commands }) {
  expect(commands).not.toEqual([]);
  for (const command of commands) {
    const [, verb, name, patch] =
      /^kubectl (patch|delete) node\/(\S+)(?: --patch '(.*)')?$/.exec(command) ?? [];
    const target = w.all("Node").find(({ metadata }) => metadata.name === name);
    const id = command.split(" ").at(-1);
    if (verb === "patch") set(target.spec, JSON.parse(patch).spec);
    else if (verb === "delete") w.remove(target);
    else if (command.startsWith("openstack port delete")) w.fake.state.ports.delete(id);
    else if (command.startsWith("hcloud load-balancer delete")) w.fake.state.loadBalancers.delete(Number(id));
    else if (command.startsWith("hcloud server delete")) w.fake.removeServer(Number(id));
    else throw new Error(`No way to run: ${command}`);
  }
}

/** Changes fields, and gives the function that puts them back. */
function spoil(object, fields) {
  const before = Object.fromEntries(Object.keys(fields).map((key) => [key, object[key]]));
  set(object, fields);
  return () => set(object, before);
}

const withID = (providerID) => (w) => [
  /register|restart the kubelet/,
  spoil(w.nodes[0].spec, { providerID }),
];

function unmatched(w, name, more = {}) {
  const waiting = buildNode({ name, taints: [TAINT], ...more });
  w.remove(w.nodes[0]);
  w.add(waiting);
  // The node controller takes the taint off a Node that has its ID.
  return (finding) => set(waiting.spec, { taints: [] }, run(w, finding));
}

function machine(w, providerID = w.servers[0].providerID, status = {}) {
  const metadata = { name: "a", namespace: "default" };
  return w.add({
    apiVersion: "cluster.x-k8s.io/v1beta2",
    kind: "Machine",
    metadata,
    spec: { clusterName: "c", providerID },
    status,
  });
}

/** Cluster API links a Machine as soon as a Node has its ID. */
function withMachine(advice, providerID) {
  return (w) => {
    const { status } = machine(w);
    const restore = spoil(w.nodes[0].spec, { providerID });
    return [
      advice,
      (finding) => set(status, { nodeRef: { name: "a" } }, void (providerID ? restore() : run(w, finding))),
    ];
  };
}

function openShift(addressOf) {
  return (w) => {
    w.nodes[0].status.addresses.push({ type: "ExternalIP", address: "203.0.113.5" });
    const { spec, status } = set(
      machine(w, null, { addresses: [{ type: "InternalIP", address: addressOf }] }),
      { apiVersion: "machine.openshift.io/v1beta1" },
    );
    return [
      /same providerID/,
      () => [set(spec, { providerID: w.servers[0].providerID }), set(status, { nodeRef: { name: "a" } })],
    ];
  };
}

function withFile(advice, broken, mended, kubernetesVersion = "1.31") {
  return (w) => {
    const input = { name: "file", content: broken };
    w.options = { inputs: [input], kubernetesVersion };
    return [advice, () => set(input, { content: mended })];
  };
}
const flags = (text) => `KUBELET_KUBEADM_ARGS="--node-ip=10.0.0.2 ${text}"\n`;
const withFlag = (advice, broken, mended = "", version?) =>
  withFile(advice, flags(broken), flags(mended), version);

/** Puts the cluster behind HTTP, and has the doctor read it with a kubeconfig that has this mistake. */
const unreachable = (advice, mistake) => async (w) => {
  const server = await serve(async ({ url, headers }, response) => {
    const { status, body, date } = await clusterOf(w.objects).get(url);
    response.writeHead(headers.authorization === "Bearer fresh" ? status : 401, { date });
    response.end(JSON.stringify(body));
  });
  const login = { server, token: "fresh" };
  const kubeConfig = {
    getCurrentCluster: () => login,
    applyToHTTPSOptions: async (options) => set(options.headers, { authorization: `Bearer ${login.token}` }),
  };
  const get = (path) => new Connection(kubeConfig).exchange({ label: "GET", method: "GET", path }, undefined);
  w.options = { cluster: { get } };
  return [advice, spoil(login, mistake)];
};

const drifted = (damage) => async (w) => {
  damage(w, await w.serve());
  return [/service controller/, w.reconcile];
};

const routed = (w) => {
  w.options = { clusterCIDRs: ["10.244.0.0/16"] };
  set(w.nodes[0].spec, { podCIDRs: ["10.244.1.0/24"] });
  return w.fake.state.networks?.get(w.fake.network?.id);
};

const portOf = (w) => [...w.fake.state.ports.values()].find(({ device_id }) => device_id === w.servers[0].id);

const ON_HETZNER = {
  "input-unreadable": withFile(/./, '{"kind": "Node", "metadata": {"name": []}}', JSON.stringify(lease(2))),
  "cluster-unreachable, for a token that has expired": unreachable(/^Sign in again/, { token: "expired" }),
  "cluster-unreachable, for a wrong server": async (w) =>
    unreachable(/kubeconfig's server/, { server: await serveNothing() })(w),
  "cloud-unreachable": (w) => [/token/i, spoil(w.env, { HCLOUD_TOKEN: "x".repeat(64) })],
  "cloud-wrong-scope": (w) => [
    /project and region of the Nodes/,
    spoil(w.env, { HCLOUD_TOKEN: w.fake.otherToken, HCLOUD_NETWORK: "" }),
  ],
  "cloud-config-invalid": (w) => [/project has: kubernetes/, spoil(w.env, { HCLOUD_NETWORK: "kubernets" })],
  "setting-not-found": (w) => {
    w.env.HCLOUD_LOAD_BALANCERS_LOCATION = "fsm1";
    return [
      /Did you mean/,
      ({ fix }) => set(w.env, { HCLOUD_LOAD_BALANCERS_LOCATION: quoted(fix, "mean ") }),
    ];
  },
  "dns-deadlock": (w) => {
    const conditions = [{ type: "PodScheduled", status: "False", message: TAINT.key }];
    w.add(
      pod("coredns", {
        metadata: { labels: { "k8s-app": "kube-dns" } },
        status: { phase: "Pending", conditions },
      }),
    );
    const { spec } = w.add(pod("mooring-1", { spec: { dnsPolicy: "ClusterFirst" } }));
    return [/dnsPolicy: Default/, () => set(spec, { dnsPolicy: "Default" })];
  },
  "controller-missing": (w) => [/Install one/, () => w.add(pod("mooring-1")), w.remove(w.objects[0])],
  "lease-stale": (w) => [/Start one/, spoil(w.objects[0], lease(600))],
  "machine-failed": (w) => {
    const failed = machine(w, undefined, { failureMessage: "Quota exceeded" });
    return [/delete the Machine/, () => w.remove(failed)];
  },
  "machine-node-without-id": withMachine(/give the Node the ID/, undefined),
  "machine-distribution-id": withMachine(/register again/, "k3s://a"),
  "machine-stale-node": withMachine(/restart its kubelet/, "hcloud://99"),
  "machine-id-differs": withMachine(/restart its kubelet/, "other://a"),
  "machine-address-misfiled": openShift("203.0.113.5"),
  "machine-address-differs": openShift("192.0.2.1"),
  "machine-ambiguous": (w) => {
    const [{ status }, old] = [machine(w), w.add(node("old", w.servers[0].providerID, { ready: false }))];
    return [/Delete the Node/, () => set(status, { nodeRef: { name: "a" } }, w.remove(old))];
  },
  "server-orphaned": async (w) => {
    const resources = [{ name: "services", kind: "Service", namespaced: true, verbs: ["list"] }];
    const discovery = (path) => path === "/api/v1" && { status: 200, body: { resources } };
    w.options = { cluster: clusterOf(w.objects, discovery) };
    await using provider = await hetzner.connect({ env: w.env, clusterID: "c1", clock: w.fake.clock });
    const owner = { ...buildService(), spec: undefined };
    await provider.servers.ensure({ owner, name: "spare", type: "cx23", image: "debian-13" });
    return [/delete it/, (finding) => run(w, finding)];
  },
  "machine-node-gone": (w) => {
    machine(w, undefined, { nodeRef: { name: "a" } });
    const lost = set(machine(w, "hcloud://99", { nodeRef: { name: "lost" } }), {
      metadata: { name: "lost", namespace: "default" },
    });
    return [/delete the Machine/, () => w.remove(lost)];
  },
  "node-not-external": (w) => [
    /set the Node's providerID/,
    (finding) => run(w, finding),
    set(w.nodes[0].spec, { providerID: undefined }),
  ],
  "node-no-provider-id": (w) => [/^Set its providerID, or let a controller do it. The Go/, unmatched(w, "a")],
  "node-no-server": (w) => [
    /If that is its server/,
    unmatched(w, "control-a", { address: w.servers[0].address }),
  ],
  "node-name-differs": (w) => [/Set the Node's providerID/, unmatched(w, "a.example.com")],
  "node-ip-invalid": (w) => [
    /one address/,
    () => set(w.nodes[0].metadata.annotations, { [IP]: w.servers[0].address }),
    set(w.nodes[0].metadata.annotations, { [IP]: "a b" }),
  ],
  "node-ip-unknown": (w) => [
    /one of those/,
    ({ message }) => set(w.nodes[0].metadata.annotations, { [IP]: /its server ([\d.]+\d)/.exec(message)[1] }),
    set(w.nodes[0].metadata.annotations, { [IP]: "192.0.2.9" }),
  ],
  "node-no-address": (w) => [
    /node controller copies/,
    spoil(w.nodes[0].status, { addresses: [{ type: "Hostname", address: "a" }] }),
  ],
  "node-invalid-provider-id": withID("4711"),
  "node-distribution-id": withID("k3s://a"),
  "node-foreign": withID("hclod://1"),
  "node-duplicate-provider-id": (w) => [
    /Delete the Node/,
    (finding) => run(w, finding),
    w.add(node("old", w.servers[0].providerID, { ready: false })),
  ],
  "node-server-gone": (w) => [
    /delete the Node/,
    (finding) => run(w, finding),
    w.add(node("old", "hcloud://99", { ready: false })),
  ],
  "service-invalid": (w) => {
    const annotations = { [`${HZ}disable-public-network`]: "true", [`${HZ}use-private-ip`]: "true" };
    const { spec } = w.add(buildService({ annotations, sourceRanges: ["10.0.0.0/8"] }));
    return [
      /^Remove the ranges.*stays private/,
      () => w.reconcile(set(spec, { loadBalancerSourceRanges: [] })),
    ];
  },
  "service-no-eligible-node": async (w) => {
    const { metadata } = await w.serve();
    return [
      /correct the Service's node selector/,
      () => delete metadata.annotations[`${HZ}node-selector`],
      set(metadata.annotations, { [`${HZ}node-selector`]: "a=b" }),
    ];
  },
  "service-refused": async (w) => {
    (await w.serve()).metadata.uid = randomUUID();
    return [/adopt/, ({ fix }) => w.reconcile(set(w.settings, { adopt: [quoted(fix, "adopt: \\[")] }))];
  },
  "resource-named": async (w) => {
    (await w.serve()).metadata.uid = randomUUID();
    return [/adopt/, ({ fix }) => w.reconcile(set(w.settings, { adopt: [quoted(fix, "adopt: \\[")] }))];
  },
  "service-pending": (w) => [/controller runs/, w.reconcile, w.add(buildService())],
  "service-other-class": (w) => {
    const { spec } = w.add(buildService());
    spec.loadBalancerClass = "other";
    return [/without the class/, () => w.reconcile(delete spec.loadBalancerClass)];
  },
  "service-suspect": async (w) => {
    const { metadata } = await w.serve({ annotations: { "loadbalancer.hetzner.cloud/location": "fsn1" } });
    return [/Did you mean/, ({ fix }) => set(metadata, { annotations: { [quoted(fix, "mean ")]: "fsn1" } })];
  },
  "balancer-not-found": drifted((w) => w.fake.state.loadBalancers.clear()),
  "balancer-not-serving": drifted((w) => set(w.balancer(), { targets: [] })),
  "balancer-out-of-date": drifted((w) => w.balancer().targets.pop()),
  "balancer-address-differs": drifted((_, { status }) =>
    set(status.loadBalancer.ingress[0], { ip: "192.0.2.1" }),
  ),
  "backends-unhealthy": async (w) => {
    await w.serve();
    w.fake.setState(w.servers[0].id, "stopped");
    return [/these Nodes run/, () => w.fake.setState(w.servers[0].id, "running")];
  },
  "balancer-incomplete": async (w) => {
    const { spec } = await w.serve({ ports: [80, { port: 53, protocol: "UDP" }] });
    return [/./, () => spec.ports.pop()];
  },
  "balancer-warning": async (w) => {
    await w.serve();
    w.asGoMadeIt();
    w.balancer().algorithm.type = "least_connections";
    return [
      /applyHeld/,
      ({ fix }) => w.reconcile(set(w.settings, { applyHeld: [quoted(fix, "applyHeld: \\[")] })),
    ];
  },
  "cluster-cidr-wrong": async (w) => [
    /--cluster-cidr/,
    await w.reconcile(routed(w)).then(() => spoil(w.options, { clusterCIDRs: ["10.42.0.0/16"] })),
  ],
  "route-missing": (w) => [/route controller runs/, w.reconcile, routed(w)],
  "route-blackhole": (w) => [
    /route controller removes it/,
    w.reconcile,
    routed(w).routes.push({ destination: "10.244.9.0/24", gateway: "10.0.9.9" }),
  ],
  "route-limit": (w) => {
    const { routes } = routed(w);
    for (let i = 0; i < 80; i++) routes.push({ destination: `10.42.${i}.0/24`, gateway: `10.0.9.${i + 1}` });
    return [/Delete the dead routes/, () => w.reconcile(routes.splice(0))];
  },
  "route-blocked": (w) => {
    routed(w);
    w.fake.updateServer(w.servers[0].id, { privateIP: null });
    return [
      /network/,
      () => w.reconcile(w.fake.updateServer(w.servers[0].id, { privateIP: w.servers[0].address })),
    ];
  },
  "resource-orphaned": async (w) => [/delete it/, (finding) => run(w, finding), w.remove(await w.serve())],
  "kubelet-gate-removed": withFlag(/Remove/, "--feature-gates=CSIMigration=true"),
  "kubelet-gate-locked": withFlag(/Remove/, "--feature-gates=CSIMigration=false", "", "1.25"),
  "kubelet-gate-too-new": withFlag(/after the upgrade/, "--feature-gates=ImageVolume=true", "", "1.25"),
  "kubelet-gate-invalid": withFlag(
    /true/,
    "--feature-gates=ImageVolume=maybe",
    "--feature-gates=ImageVolume=true",
  ),
  "kubelet-gate-unknown": withFlag(
    /Did you mean/,
    "--feature-gates=ImageVolum=true",
    "--feature-gates=ImageVolume=true",
  ),
  "kubelet-flag-removed": withFlag(/Remove/, "--network-plugin=cni"),
  "kubelet-in-tree-provider": withFlag(/external/, "--cloud-provider=openstack", "--cloud-provider=external"),
  "kubelet-refused": withFlag(/Remove --node-label/, "\nError: unknown flag: --node-label"),
};

const ON_OPENSTACK = {
  "setting-not-found": (w) => {
    w.conf = "[LoadBalancer]\nfloating-network-id=public\n";
    return [/takes its ID/, ({ fix }) => set(w, { conf: w.conf.replace("public", quoted(fix, "ID: ")) })];
  },
  "cloud-config-suspect": (w) => {
    w.conf = "[LoadBalancer]\ncreate-monitr=true\n";
    return [
      /Did you mean/,
      ({ fix }) => set(w, { conf: w.conf.replace("create-monitr", quoted(fix, "mean ")) }),
    ];
  },
  "feature-off": (w) => [
    /enabled = false in \[LoadBalancer\]/,
    () => set(w, { conf: "[LoadBalancer]\nenabled = false\n" }),
  ],
  "machine-id-spelling": (w) =>
    withMachine(/restart its kubelet/, `openstack://${w.env.OS_REGION_NAME}/${w.servers[0].id}`)(w),
  "node-server-unclear": (w) => {
    const twin = w.fake.addServer({ name: "a" });
    unmatched(w, "a");
    return [/Rename the other servers/, () => w.fake.updateServer(twin.id, { name: "twin" })];
  },
  "ignored-by-go": async (w) => {
    const { metadata } = await w.serve();
    w.asGoMadeIt();
    metadata.annotations[INTERNAL] = "True";
    return [/remove the annotation/, () => delete metadata.annotations[INTERNAL]];
  },
  "service-invalid": (w) => {
    w.add(buildService({ annotations: { [`${OS}class`]: "edge" } }));
    return [
      /Add a section/,
      ({ fix }) =>
        w.reconcile(set(w, { conf: `${/\[.*\]/.exec(fix)[0]}\nsubnet-id=${w.fake.ids.subnet}\n` })),
    ];
  },
  "balancer-not-serving": drifted((_, { spec }) => set(spec.ports[0], { nodePort: 31999 })),
  "balancer-changing": async (w) => {
    const service = await w.serve();
    service.spec.ports.push({ ...service.spec.ports[0], name: "second", port: 81, nodePort: 30_081 });
    const provider = await w.connect();
    onTestFinished(() => provider.close());
    const begun = await provider.loadBalancer.ensure(service, w.nodes, { wait: false });
    expect(begun.done).toBe(false);
    return [/Check again in a few minutes/, () => provider.loadBalancer.ensure(service, w.nodes)];
  },
  "pod-traffic-blocked": async (w) => {
    routed(w);
    set(w.nodes[1].spec, { podCIDRs: ["10.244.2.0/24"] });
    await w.reconcile(set(w, { conf: `[Route]\nrouter-id=${w.fake.ids.router}\n` }));
    async function addRule({ fix }) {
      await using provider = await openstack.connect({ env: w.env });
      const [security_group_id] = portOf(w).security_groups;
      const security_group_rule = {
        security_group_id,
        direction: "ingress",
        remote_ip_prefix: /--remote-ip (\S+)/.exec(fix)[1],
      };
      await provider.api.request({
        service: "network",
        method: "POST",
        path: "/security-group-rules",
        body: { security_group_rule },
      });
    }
    return [/--remote-ip/, addRule];
  },
  "resource-leaked": (w) => {
    const { ports } = w.fake.state;
    const [model, id] = [portOf(w), randomUUID()];
    ports.set(id, {
      ...model,
      id,
      name: `ovn-lb-vip-${randomUUID()}`,
      device_id: "",
      device_owner: "",
      fixed_ips: [],
    });
    return [/delete it/, (finding) => run(w, finding)];
  },
};

/** A title is a code, and after a comma the cause, if that code has several cases. */
const cases = Object.entries({
  hcloud: { ...ON_HETZNER, ...MACHINE_CASES, ...CONTROLLER_CASES },
  openstack: ON_OPENSTACK,
}).flatMap(([cloud, table]) =>
  Object.entries(table).map(([title, arrange]) => ({ cloud, title, code: title.split(",")[0], arrange })),
);

it("every code has a case", () => {
  expect([...new Set(cases.map(({ code }) => code))].sort()).toEqual(Object.keys(CODES).sort());
});

const FAKE_OPTIONS = {
  "feature-off": { services: ["compute", "network"] },
  "balancer-changing": { pendingMs: 60_000 },
};

it.each(cases)("the fix clears $title on $cloud", async ({ cloud, code, arrange }) => {
  const world = await openWorld(cloud, FAKE_OPTIONS[code]);
  const [advice, follow] = await arrange(world);
  const before = flat(await world.look());
  expect(before.map((each) => each.code)).toContain(code);
  const finding = before.find((each) => each.code === code);
  expect(finding.fix).toMatch(advice);
  await follow(finding);
  const after = flat(await world.look());
  // A Node that can be matched again still waits for the node controller.
  const left = after.filter(({ severity, code }) => severity !== "info" && code !== "node-no-provider-id");
  expect(
    [...left, ...after.filter((each) => each.code === code && each.severity === finding.severity)].map(
      ({ message }) => message,
    ),
  ).toEqual([]);
});
