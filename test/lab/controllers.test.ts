import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { KubeConfig } from "@kubernetes/client-node";
import { createControllers, kinds } from "@mooring/controllers";
import { buildNode, createFakeProvider, createManualClock } from "@mooring/core/testing";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { beforeAll, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { parse } from "yaml";
import { runCli, startCli } from "../../packages/cli/test/run-cli.ts";
import { startOwnCluster } from "../../packages/controllers/test/own-cluster.ts";
import { SHUTDOWN, UNINITIALIZED } from "../../packages/controllers/test/world.ts";
import { openLabAccount } from "../support/lab.ts";
import { ROOT } from "../support/processes.ts";
import { listen, scratchFile } from "../support/scratch.ts";

// Everything here runs as the service account of deploy/rbac.yaml. Only the arranging is done as admin.
let lab: Awaited<ReturnType<typeof startOwnCluster>>;
beforeAll(async () => {
  lab = await startOwnCluster();
  return lab.stop;
});

const eventually = (check) => vi.waitFor(check, { timeout: 90_000, interval: 100 });
const firstPage = async (kind) => (await lab.admin.pages(kind, {}).next()).value;
const all = async (kind) => (await firstPage(kind)).items;
const node = (name) => lab.admin.get(kinds.Node, { name });
const nodeNames = async () => (await all(kinds.Node)).map(({ metadata }) => metadata.name);
const taintsOf = async (name) => (await node(name)).spec.taints?.map(({ key }) => key) ?? [];
const service = (name = "web") => lab.admin.get(kinds.Service, { namespace: "default", name });
const lease = async (name = "cloud-controller-manager") =>
  (await lab.admin.get(kinds.Lease, { namespace: "kube-system", name })).spec;
const addNode = (spec) => lab.admin.create(kinds.Node, buildNode(spec));
const join = (name, spec = {}) => addNode({ name, taints: [UNINITIALIZED], ...spec });
const initialised = (name) =>
  eventually(async () => expect(await taintsOf(name)).not.toContain(UNINITIALIZED.key));
const marked = (name) =>
  eventually(async () =>
    expect((await node(name)).metadata.annotations).toHaveProperty(["mooring.server-seen"]),
  );
const setReady = (name, status) =>
  lab.admin.patch(kinds.Node, { name }, { status: { conditions: [{ type: "Ready", status }] } });
const addService = (name = "web", spec = {}, annotations = {}) =>
  lab.admin.create(kinds.Service, {
    metadata: { namespace: "default", name, annotations },
    spec: { type: "LoadBalancer", ports: [{ port: 80 }], ...spec },
  });
const ingressOf = (name) =>
  eventually(async () => {
    const { ingress } = (await service(name)).status.loadBalancer;
    expect(ingress).toBeDefined();
    return ingress;
  });
const deleteService = async (name = "web") => {
  await lab.admin.delete(kinds.Service, { namespace: "default", name });
  await eventually(() => expect(service(name)).rejects.toMatchObject({ code: "not-found" }));
};
const reported = (name, text) =>
  eventually(async () => {
    const events = (await all(kinds.Event)).filter(({ involvedObject }) => involvedObject.name === name);
    expect(events.map(({ reason, message }) => `${reason}: ${message}`).join("\n")).toMatch(text);
  });

beforeEach(async () => {
  for (const kind of [kinds.Service, kinds.Node, kinds.Event, kinds.Lease]) {
    for (const {
      metadata: { name, namespace, finalizers },
    } of await all(kind)) {
      if (name === "kubernetes" || name.startsWith("apiserver-")) continue;
      if (finalizers) await lab.admin.patch(kind, { name, namespace }, { metadata: { finalizers: null } });
      await lab.admin
        .delete(kind, { name, namespace })
        .catch((error) => expect(error.code).toBe("not-found"));
    }
  }
});

const QUICK = [
  "--secure-port=0",
  "--cluster-cidr=10.244.0.0/16",
  "--deletion-grace-period=500ms",
  "--node-monitor-period=200ms",
  "--node-status-update-frequency=1s",
  "--leader-elect-retry-period=300ms",
];

/** `mooring run` in this process, until the test ends or `stop` is called. */
function startRun(args, env = {}) {
  const cli = startCli(["run", `--kubeconfig=${lab.kubeconfig}`, ...QUICK, ...args], { env });
  async function stop() {
    cli.interrupt();
    const { code, stderr } = await cli.finished;
    expect(stderr).not.toMatch(/"forbidden"|\(forbidden\)|internal-error/);
    expect(stderr).not.toContain(lab.token);
    expect(code, stderr).toBe(0);
  }
  onTestFinished(stop);
  return { ...cli, stop };
}

/** A program in a process of its own. */
function startProcess(path, args, env) {
  const child = spawn(process.execPath, ["--import", "tsx", path, ...args], { cwd: ROOT, env });
  const started = { child, output: "", exited: once(child, "exit") };
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (chunk) => Object.assign(started, { output: started.output + chunk }));
  onTestFinished(() => void child.kill("SIGKILL"));
  return started;
}

async function fakeOpenStack(options = {}) {
  const fake = await startFakeOpenStack(options);
  onTestFinished(fake.close);
  const confFor = (env) =>
    scratchFile(
      "cloud.conf",
      `[Global]\nauth-url=${env.OS_AUTH_URL}\nusername=${env.OS_USERNAME}\npassword=${env.OS_PASSWORD}\ntenant-name=${env.OS_PROJECT_NAME}\ndomain-name=Default\n`,
    );
  const argsFor = (env) => ["--cloud-provider=openstack", `--cloud-config=${confFor(env)}`];
  return { fake, argsFor, args: argsFor(fake.env) };
}

async function fakeHetzner() {
  const fake = await startFakeHetzner();
  onTestFinished(fake.close);
  return {
    fake,
    env: { ...fake.env, HCLOUD_LOAD_BALANCERS_LOCATION: "fsn1" },
    args: ["--cloud-provider=hcloud"],
  };
}

describe("Nodes", () => {
  it("on the real OpenStack: a reboot deletes nothing, and a deleted server loses its Node", async () => {
    const account = await openLabAccount();
    onTestFinished(account.close);
    const tag = account.ids.network.slice(0, 6);
    const [server, witness] = await Promise.all(
      [`prod-worker-1-${tag}`, `cp1-${tag}.example.com`].map(account.addServer),
    );
    await join("worker-1", { systemUUID: server.id.toUpperCase() });
    await join(`cp1-${tag}`);
    await join(`prod-worker-2-${tag}`, { ready: false });
    const dead = {
      holderIdentity: "dead-pod",
      leaseDurationSeconds: 1,
      renewTime: "2020-01-01T00:00:00.000000Z",
    };
    await lab.admin.create(kinds.Lease, {
      metadata: { namespace: "kube-system", name: "cloud-controller-manager" },
      spec: dead,
    });

    // No router is configured, and the lab's catalog has no key manager.
    const conf = scratchFile("cloud.conf", account.cloudConf().replace(/\[Route\]\n.*\n/, ""));
    const running = startRun([
      "--cloud-provider=openstack",
      `--cloud-config=${conf}`,
      "--node-status-update-frequency=4s",
    ]);
    await Promise.all(["worker-1", `cp1-${tag}`].map(initialised));
    expect(await node("worker-1")).toMatchObject({
      metadata: { labels: { "topology.kubernetes.io/zone": expect.any(String) } },
      spec: { providerID: server.providerID },
      status: { addresses: expect.arrayContaining([{ type: "InternalIP", address: server.address }]) },
    });
    expect((await node(`cp1-${tag}`)).spec.providerID).toBe(witness.providerID);
    await reported(`prod-worker-2-${tag}`, new RegExp(`Near matches: .*${server.name}`));

    await account.call("compute", "POST", `/servers/${server.id}/action`, { "os-stop": null });
    await setReady("worker-1", "Unknown");
    await eventually(async () => expect(await taintsOf("worker-1")).toContain(SHUTDOWN));
    await account.removeServer(server.id);
    await eventually(async () => expect(await nodeNames()).toEqual([`cp1-${tag}`, `prod-worker-2-${tag}`]));
    await running.stop();
    expect(await lease()).toMatchObject({ holderIdentity: "", leaseTransitions: 1 });
  });

  it("on the real OpenStack: the controllers of two projects delete only their own", async () => {
    const projects = [];
    for (const user of ["demo", "other"] as const) {
      const account = await openLabAccount();
      onTestFinished(account.close);
      const tag = account.ids.network.slice(0, 6);
      const [server, witness] = await Promise.all([`worker-${tag}`, `cp-${tag}`].map(account.addServer));
      await addNode({ name: user, providerID: server.providerID, ready: false });
      await addNode({ name: `${user}-witness`, providerID: witness.providerID });
      const conf = scratchFile("cloud.conf", account.cloudConf().replace(/\[Route\]\n.*\n/, ""));
      const args = ["--cloud-provider=openstack", `--cloud-config=${conf}`, "--leader-elect=false"];
      projects.push({
        account,
        server,
        start: () => startRun([...args, "--node-status-update-frequency=4s"]),
      });
    }
    const [demo, other] = projects;
    const first = demo.start();
    await marked("demo");
    await reported("other", /\(never-seen\)/);
    const second = other.start();
    await Promise.all([marked("other"), reported("other", /\(other-scope\)/)]);
    await Promise.all([first.stop(), second.stop()]);

    await demo.account.removeServer(demo.server.id);
    const { resourceVersion } = (await node("other")).metadata;
    const running = [demo.start(), other.start()];
    await eventually(async () =>
      expect(await nodeNames()).toEqual(["demo-witness", "other", "other-witness"]),
    );
    await Promise.all(running.map(({ stop }) => stop()));
    expect((await node("other")).metadata.resourceVersion).toBe(resourceVersion);
  });

  it("on the real OpenStack: an announced deletion is no outage, and a replaced server is reported", async () => {
    const account = await openLabAccount();
    onTestFinished(account.close);
    const names = ["replaced", "drained", "witness"].map(
      (name) => `${name}-${account.ids.network.slice(0, 6)}`,
    );
    const [replaced, drained, witness] = await Promise.all(names.map(account.addServer));
    for (const { name, id } of [replaced, drained, witness]) await join(name, { systemUUID: id });
    const conf = scratchFile("cloud.conf", account.cloudConf().replace(/\[Route\]\n.*\n/, ""));
    // With this limit, one server that is missing without an explanation halts deletion.
    const args = ["--cloud-provider=openstack", `--cloud-config=${conf}`, "--max-gone-nodes=0"];
    startRun([...args, "--node-status-update-frequency=4s"]);
    await Promise.all(names.map(marked));

    const annotations = { "cluster.x-k8s.io/machine": "m" };
    const cordon = { metadata: { annotations }, spec: { unschedulable: true } };
    await lab.admin.patch(kinds.Node, { name: drained.name }, cordon);
    await account.removeServer(drained.id);
    await setReady(drained.name, "Unknown");
    await eventually(async () => expect(await nodeNames()).toEqual([replaced.name, witness.name]));

    await account.removeServer(replaced.id);
    const successor = await account.addServer(replaced.name);
    await lab.admin.patch(
      kinds.Node,
      { name: replaced.name },
      { status: { nodeInfo: { systemUUID: successor.id } } },
    );
    await reported(replaced.name, new RegExp(`ServerReplaced: .*${successor.id}.*kubectl delete node`));
    await lab.admin.delete(kinds.Node, { name: replaced.name });
    await join(replaced.name, { systemUUID: successor.id });
    await initialised(replaced.name);
    expect((await node(replaced.name)).spec.providerID).toBe(successor.providerID);
  });

  it("are all kept under another project's credentials", async () => {
    const { fake, argsFor } = await fakeOpenStack();
    fake.addServer({ name: "theirs", project: "other" });
    for (let i = 0; i < 27; i++) await addNode({ ...fake.addServer({ name: `n${i}` }), ready: false });
    const running = startRun(argsFor(fake.otherEnv));
    await reported("n26", /no-witness|other-project/);
    const lists = () => fake.requests.filter(({ path }) => path.endsWith("/servers/detail")).length;
    await eventually(() => expect(lists()).toBeGreaterThan(5));
    await running.stop();
    expect(await nodeNames()).toHaveLength(27);
  });

  it("are kept in any state short of deletion, without an ID, before the API shows them, and through an outage", async () => {
    const { fake, args } = await fakeOpenStack();
    const states = ["PAUSED", "SUSPENDED", "SHELVED_OFFLOADED", "RESIZE", "SOFT_DELETED", "DELETED"];
    const servers = states.map((state) => fake.addServer({ name: state.toLowerCase().replace("_", "-") }));
    for (const server of servers) await addNode({ ...server, ready: false });
    await addNode({ name: "on-premises", ready: false });
    const late = "11111111-1111-4111-8111-111111111111";
    await join("late", { providerID: `openstack:///${late}`, ready: false });
    startRun(args);
    await Promise.all(servers.map(({ name }) => marked(name)));
    for (const [i, { id }] of servers.entries()) fake.setState(id, states[i]);
    // The one deletion shows that the others have been judged too.
    await eventually(async () => expect(await nodeNames()).not.toContain("deleted"));
    expect(await nodeNames()).toHaveLength(7);
    fake.addServer({ id: late, name: "late" });
    await initialised("late");

    fake.failNext({
      path: /\/servers\/detail$/,
      status: 200,
      body: { servers: [] },
      times: Number.POSITIVE_INFINITY,
    });
    fake.failNext({ path: /\/servers\/[0-9a-f-]{36}$/, status: 404, times: Number.POSITIVE_INFINITY });
    await reported("paused", /no-witness/);
    fake.requests.length = 0;
    await eventually(() =>
      expect(fake.requests.filter(({ path }) => path.endsWith("/detail")).length).toBeGreaterThan(2),
    );
    expect(await nodeNames()).toHaveLength(7);
  });

  it("stop being deleted when a kubelet heartbeats after its server read gone", async () => {
    const { fake, args, env } = await fakeHetzner();
    await addNode(fake.addServer({ name: "witness" }));
    const servers = ["alive", "dead"].map((name) => fake.addServer({ name }));
    for (const server of servers) await addNode({ ...server, ready: false });
    const name = { namespace: "kube-node-lease", name: "alive" };
    const beat = () => ({ spec: { renewTime: new Date().toISOString().replace("Z", "000Z") } });
    await lab.admin.create(kinds.Lease, { metadata: name, ...beat() });
    startRun([...args, "--deletion-grace-period=3s"], env);
    await Promise.all(["alive", "dead"].map(marked));
    for (const { id } of servers) fake.removeServer(id);
    await eventually(async () => {
      await lab.admin.patch(kinds.Lease, name, beat());
      expect((await node("alive")).metadata.annotations).toHaveProperty(["mooring.deletion-halted"]);
    });
    await reported("dead", /Node alive sent a heartbeat/);
    await lab.admin.delete(kinds.Node, { name: "alive" });
    await eventually(async () => expect(await nodeNames()).toEqual(["witness"]));
  });
});

describe("Services and routes", () => {
  it("on Hetzner: one odd Node or dead route stops nothing, and the plan is empty once run has been", async () => {
    const { fake, args, env } = await fakeHetzner();
    const [good, bare] = ["good", "no-flag"].map((name) => fake.addServer({ name }));
    await join("good", { podCIDRs: ["10.244.1.0/24"] });
    await addNode({ name: "no-flag", podCIDRs: ["10.244.2.0/24"] });
    await addNode({ name: "number", providerID: "4711" });
    const network = () => fake.state.networks.get(fake.network.id);
    network().routes.push({ destination: "10.244.9.0/24", gateway: "10.0.0.99" });
    await addService();

    const plan = (...more) =>
      runCli(["plan", `--kubeconfig=${lab.kubeconfig}`, ...QUICK, ...args, ...more], { env });
    const before = await Promise.all([kinds.Node, kinds.Service, kinds.Event].map(all));
    const { code, stdout } = await plan();
    expect(code).toBe(0);
    for (const line of [
      `+ providerID: ${bare.providerID}`,
      "- cloud route 10.244.9.0/24",
      "+ cloud load-balancer",
      "hcloud://4711",
    ]) {
      expect(stdout).toContain(line);
    }
    expect(await Promise.all([kinds.Node, kinds.Service, kinds.Event].map(all))).toEqual(before);
    expect(fake.requests.filter(({ method }) => method !== "GET")).toEqual([]);

    startRun(args, env);
    expect(await ingressOf()).toContainEqual({ ip: expect.any(String), ipMode: "VIP" });
    const [{ targets }] = fake.state.loadBalancers.values();
    expect(targets.map(({ server }) => server.id).sort()).toEqual([good.id, bare.id].sort());
    await reported("number", /hcloud:\/\/4711/);
    await eventually(async () => {
      const { objects } = JSON.parse((await plan("-o", "json")).stdout);
      expect(objects.flatMap(({ edits, changes }) => [...edits, ...changes])).toEqual([]);
    });
    expect(
      network()
        .routes.map(({ gateway }) => gateway)
        .sort(),
    ).toEqual([good.address, bare.address].sort());
    expect((await node("good")).status.conditions).toMatchObject([
      { type: "Ready" },
      { type: "NetworkUnavailable", status: "False" },
    ]);

    const nodePort = { spec: { type: "NodePort" } };
    await lab.admin.patch(kinds.Service, { namespace: "default", name: "web" }, nodePort);
    await eventually(async () => expect((await service()).metadata.finalizers).toBeUndefined());
    expect(fake.state.loadBalancers.size).toBe(0);
  });

  it("are finished by the second replica when the leader is killed in the middle", async () => {
    const { fake, args } = await fakeOpenStack({ pendingMs: 1_500 });
    await addNode(fake.addServer({ name: "a" }));
    const timing = ["--leader-elect-lease-duration=8s", "--leader-elect-renew-deadline=7s"];
    const leader = startProcess(
      "packages/cli/src/bin.ts",
      ["run", `--kubeconfig=${lab.kubeconfig}`, ...QUICK, ...args, ...timing],
      {},
    );
    await eventually(() => expect(leader.output).toContain("The controllers have started."));
    const standby = startRun(args);
    await eventually(() => expect(standby.output.stderr).toContain("Waiting for the Lease."));

    // The address is made, but the leader never learns of it.
    fake.failNext({ method: "POST", path: "/floatingips", when: "after", connection: "hang" });
    await addService();
    await eventually(() => expect(fake.state.floatingIPs.size).toBe(1));
    leader.child.kill("SIGKILL");
    expect(standby.output.stderr).not.toContain("This process leads.");

    const ingress = await ingressOf();
    expect(ingress.map(({ ip }) => ip)).toEqual(
      [...fake.state.floatingIPs.values()].map((ip) => ip.floating_ip_address),
    );
    expect([fake.state.loadBalancers.size, fake.state.floatingIPs.size, fake.state.members.size]).toEqual([
      1, 1, 1,
    ]);
    await deleteService();
    expect([fake.state.loadBalancers.size, fake.state.floatingIPs.size]).toEqual([0, 0]);
  });

  it("exit with 1 when the Lease is taken away", async () => {
    const { args, env } = await fakeHetzner();
    const cli = startCli(["run", `--kubeconfig=${lab.kubeconfig}`, ...QUICK, ...args], { env });
    await eventually(() => expect(cli.output.stderr).toContain("This process leads."));
    const name = { namespace: "kube-system", name: "cloud-controller-manager" };
    await lab.admin.patch(kinds.Lease, name, { spec: { holderIdentity: "go-controller" } });
    expect(await cli.finished).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("go-controller holds it now"),
    });
  });
});

describe("a cluster in two clouds", () => {
  async function expectServed(openstack, hetzner, addHetznerService) {
    const label = (cloud) => ({ labels: { "example.com/cloud": cloud } });
    const servers = [openstack.addServer({ name: "os" }), hetzner.addServer({ name: "hz" })];
    await Promise.all([join("os", label("openstack")), join("hz", label("hcloud"))]);
    await Promise.all(["os", "hz"].map(initialised));
    expect([(await node("os")).spec.providerID, (await node("hz")).spec.providerID]).toEqual(
      servers.map(({ providerID }) => providerID),
    );
    await Promise.all([addService("web"), addHetznerService("edge")]);
    await Promise.all(["web", "edge"].map(ingressOf));
    expect([...openstack.state.members.values()]).toMatchObject([{ address: servers[0].address }]);
    expect([...hetzner.state.loadBalancers.values()]).toMatchObject([
      { targets: [{ server: { id: servers[1].id } }] },
    ]);
    await deleteService("edge");
    expect([openstack.state.loadBalancers.size, hetzner.state.loadBalancers.size]).toEqual([1, 0]);
  }

  it("works with one mooring run for each, and no selector", async () => {
    const [openstack, hetzner] = [await fakeOpenStack(), await fakeHetzner()];
    startRun([...openstack.args, "--leader-elect-resource-name=mooring-openstack"]);
    startRun(
      [
        ...hetzner.args,
        "--leader-elect-resource-name=mooring-hcloud",
        "--load-balancer-class=example.com/hcloud",
      ],
      hetzner.env,
    );
    await expectServed(openstack.fake, hetzner.fake, (name) =>
      addService(name, { loadBalancerClass: "example.com/hcloud" }),
    );
  });

  it("works with the example, which releases the Lease on SIGTERM", async () => {
    const [openstack, hetzner] = [await fakeOpenStack(), await fakeHetzner()];
    const KUBECONFIG = lab.kubeconfigFor({ user: { token: lab.token } });
    const example = startProcess("examples/two-clouds/main.ts", [], {
      KUBECONFIG,
      ...openstack.fake.env,
      ...hetzner.env,
    });
    await eventually(() => expect(example.output).toContain("This process leads."));
    await expectServed(openstack.fake, hetzner.fake, (name) =>
      addService(name, {}, { "mooring.provider": "hetzner" }),
    );
    example.child.kill("SIGTERM");
    expect(await example.exited).toEqual([0, null]);
    expect((await lease()).holderIdentity).toBe("");
  });
});

describe("the manifests", () => {
  it.each(["openstack", "hcloud"])(
    "for %s are valid, wait for no DNS, and have arguments that work",
    async (name) => {
      const file = `deploy/${name}.yaml`;
      await lab.kubectl("apply", "--validate=strict", "--dry-run=server", "-f", file);
      const { spec } = parse(readFileSync(`${ROOT}/${file}`, "utf8")).spec.template;
      expect(spec).toMatchObject({
        hostNetwork: true,
        dnsPolicy: "Default",
        securityContext: { runAsNonRoot: true },
      });
      expect(spec.tolerations).toContainEqual({ key: UNINITIALIZED.key, operator: "Exists" });
      const { args, env } = await (name === "hcloud" ? fakeHetzner() : fakeOpenStack());
      // The fake's cloud.conf stands in for the mounted one.
      const [, ...shipped] = spec.containers[0].args.filter((arg) => !arg.startsWith("--cloud-config="));
      expect(
        await runCli(["plan", ...shipped, ...args, `--kubeconfig=${lab.kubeconfig}`], { env }),
      ).toMatchObject({
        code: 0,
        stdout: "Nothing would change.\n",
      });
    },
  );

  it("grant nothing beyond the job", async () => {
    const can = (what) =>
      lab
        .kubectl("auth", "can-i", "--as=system:serviceaccount:kube-system:mooring", ...what.split(" "))
        .catch(() => "no\n");
    const asked = [
      "delete nodes",
      "get secrets -n kube-system",
      "create nodes",
      "delete services",
      "update leases/kube-scheduler -n kube-system",
    ];
    expect((await Promise.all(asked.map(can))).join("")).toBe("yes\nno\nno\nno\nno\n");
  });
});

describe("watches", () => {
  async function startNodeController(port = lab.port, options = {}) {
    const [cloud, stop] = [createFakeProvider(), new AbortController()];
    const kubernetes = new KubeConfig();
    kubernetes.loadFromFile(lab.kubeconfigFor({ port, user: { token: lab.token } }));
    const running = createControllers({
      cloud,
      kubernetes,
      controllers: ["node"],
      batchMs: 0,
      ...options,
    }).run(stop.signal);
    onTestFinished(() => stop.abort() ?? running);
    const add = (name) => join(cloud.addServer({ name }).name);
    await add("first");
    await initialised("first");
    return add;
  }

  it("notice a connection that has died without a word", async () => {
    const pairs = [];
    const proxy = createServer((client) => {
      const server = connect(lab.port, "127.0.0.1");
      for (const socket of [client, server])
        socket.on("error", () => {}).on("close", () => [client, server].map((end) => end.destroy()));
      client.pipe(server).pipe(client);
      // Whoever speaks again is no watch, and may be heard again.
      client.on("data", () => server.resume());
      pairs.push(server);
    });
    const clock = createManualClock();
    const add = await startNodeController(await listen(proxy), { clock });
    await reported("first", /Synced/);
    for (const server of pairs) server.pause();
    await add("second");
    await clock.advance(70_000);
    expect(await taintsOf("second")).toContain(UNINITIALIZED.key);
    await clock.advance(6_000);
    // The new watch answers in real time, and the batch that it starts ends only when the clock is told of it.
    await eventually(async () => {
      await clock.advance(0);
      expect(await taintsOf("second")).not.toContain(UNINITIALIZED.key);
    });
  });

  it("survive a restart of the API server, after which the old version gives 410", async () => {
    const add = await startNodeController();
    const { resourceVersion } = (await firstPage(kinds.Node)).metadata;
    await add("second");
    await initialised("second");
    await lab.restartApiServer();
    await eventually(() => all(kinds.Node));
    await add("third");
    await initialised("third");

    const watch = lab.admin.watch(
      kinds.Node,
      {},
      { resourceVersion, timeoutSeconds: 5 },
      new AbortController().signal,
    );
    await expect(watch.next()).rejects.toMatchObject({ status: 410 });
  });
});
