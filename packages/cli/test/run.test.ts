import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter } from "node:path";
import { json } from "node:stream/consumers";
import { loadKubeConfig } from "@mooring/controllers";
import { buildNode, buildService } from "@mooring/core/testing";
import { connectHetzner } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { Command } from "commander";
import { generate } from "selfsigned";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { docPath } from "../../../test/support/docs.ts";
import { failureOf, listen, scratchFile, serve } from "../../../test/support/scratch.ts";
import { createMetrics, endpoints } from "../src/commands/run/endpoints.ts";
import { addRunFlags, connectOptionsOf, controllerOptionsOf } from "../src/commands/run/flags.ts";
import { runCli, startCli } from "./run-cli.ts";
import { fetchFrom, freePort, kubeconfigOf } from "./support.ts";

const eventually = (check) => vi.waitFor(check, { timeout: 50_000 });

/** A fake Hetzner, and an API server that lists these objects and then stays silent. */
async function setUp(objects = () => ({})) {
  const fake = await startFakeHetzner();
  onTestFinished(fake.close);
  const lists = objects(fake);
  const metadata = { uid: "cluster-1", resourceVersion: "1" };
  const events = [];
  const url = await serve(async (request, response) => {
    const { url: path, method } = request;
    if (method === "POST" && path.endsWith("/events")) events.push(await json(request));
    const items = lists[/\w+(?=\?)/.exec(path)] ?? [];
    for (const item of items) item.metadata.resourceVersion = "1";
    if (!path.includes("watch=")) response.end(JSON.stringify({ metadata, items }));
  });
  const args = ["--cloud-provider=hcloud", `--kubeconfig=${scratchFile("kubeconfig", kubeconfigOf(url))}`];
  return { fake, events, args, env: { ...fake.env, HCLOUD_LOAD_BALANCERS_LOCATION: "fsn1" } };
}

async function startRun(more) {
  const { fake, args, env } = await setUp();
  const cli = startCli(["run", ...args, "--leader-elect=false", "--bind-address=127.0.0.1", ...more], {
    env,
  });
  onTestFinished(() => cli.interrupt() ?? cli.finished);
  await eventually(() => expect(cli.output.stderr).toContain("The controllers have started."));
  return { ...cli, fake };
}

describe("mooring run", () => {
  it("takes a Go manifest's flags with one notice, logs JSON without secrets, and exits 0 when told to stop", async () => {
    const go = [
      "--allow-untagged-cloud",
      "--use-service-account-credentials=false",
      "--feature-gates=A=true,B=false",
      "--webhook-secure-port",
      "0",
    ];
    const cli = await startRun([...go, "--cloud-config=", "-v=4", "--secure-port=0"]);
    cli.interrupt();
    const { code, stdout, stderr } = await cli.finished;
    const lines = stderr
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect([code, stdout]).toEqual([0, ""]);
    expect(lines.filter(({ level }) => level === "warn")).toMatchObject([
      {
        code: "flags-ignored",
        msg: expect.stringMatching(/untagged.*feature-gates.*use-service.*webhook-secure-port/),
      },
      { code: "no-cluster-cidr" },
    ]);
    expect(lines.map(({ level }) => level)).toContain("debug");
    for (const secret of ["kube-secret", cli.fake.env.HCLOUD_TOKEN]) expect(stderr).not.toContain(secret);
  });

  const OPENSTACK =
    "/bin/openstack-cloud-controller-manager --v=1 --cluster-name=kubernetes --bind-address=127.0.0.1";
  it.each([
    `${OPENSTACK} --use-service-account-credentials=true`,
    `run ${OPENSTACK} --use-service-account-credentials=false --controllers=cloud-node,cloud-node-lifecycle,route,service`,
    "run /bin/hcloud-cloud-controller-manager --allow-untagged-cloud --route-reconciliation-period=30s --webhook-secure-port=0 --allocate-node-cidrs=true --feature-gates=CloudControllerManagerWatchBasedRoutesReconciliation=true",
  ])("starts with the arguments of a Go manifest or chart: %s", async (line) => {
    const { args, env } = await setUp();
    const local = ["--leader-elect=false", "--bind-address=127.0.0.1", `--secure-port=${await freePort()}`];
    const cli = startCli([...line.split(" "), ...args, ...local], { env });
    await eventually(() => expect(cli.output.stderr).toContain("The controllers have started."));
    cli.interrupt();
    expect((await cli.finished).code).toBe(0);
  });

  it("serves health and metrics over HTTPS, and frees the port at the end", async () => {
    const port = await freePort();
    const cli = await startRun([`--secure-port=${port}`, "--authorization-always-allow-paths=/*"]);
    expect([await fetchFrom(port, "/healthz?verbose"), await fetchFrom(port, "/readyz")]).toEqual([
      "200 ok\n",
      "200 ok\n",
    ]);
    const metrics = await eventually(async () => {
      const page = await fetchFrom(port, "/metrics");
      expect(page).toContain('mooring_jobs_total{controller="route",result="success"} 1');
      return page;
    });
    const counts = [
      ...metrics.matchAll(/^mooring_cloud_requests_total\{operation="Hetzner.*: .+",status="\d+"\} (\d+)/gm),
    ];
    expect(counts.reduce((sum, [, count]) => sum + Number(count), 0)).toBe(cli.fake.requests.length);
    expect(metrics).toMatch(/^mooring_cloud_rate_limit_remaining\{provider="hcloud",api=".+"\} 3[56]\d\d$/m);
    expect(metrics).toMatch(/^mooring_leader 1$/m);
    const manual = readFileSync(docPath("run.md"), "utf8");
    for (const [, name] of metrics.matchAll(/^# TYPE (mooring_\w+)/gm))
      expect(manual).toContain(`\`${name}\``);
    for (const [name] of readFileSync(docPath("alerts.md"), "utf8").matchAll(/mooring_\w+/g))
      expect(metrics).toMatch(new RegExp(`^${name}[ {]`, "m"));
    cli.interrupt();
    await cli.finished;
    await expect(fetchFrom(port, "/healthz")).rejects.toThrow();
  });

  it("shows refused credentials for each provider, through an outage, until they are accepted", async () => {
    const metrics = createMetrics();
    const answer = async (provider, status) => {
      metrics.onRequest({ operation: "Nova: list servers", status, durationMs: 1 }, provider);
      return /refused\{provider="east",api="Nova"\} (\d)/.exec(await metrics.render(undefined, true))?.[1];
    };
    const seen = [await answer("east", 401), await answer("west", 200), await answer("east", 503)];
    expect([...seen, await answer("east", 200)]).toEqual(["1", "1", "1", "0"]);
  });

  it("shows the rate budget of each project, and only while it leads", async () => {
    const metrics = createMetrics();
    const request = { operation: "Hetzner Cloud: list servers", status: 200, durationMs: 1 };
    metrics.onRequest({ ...request, remaining: 7 }, "east");
    metrics.onRequest({ ...request, remaining: 3_000 }, "west");
    const shown = async (isLeading) =>
      (await metrics.render(undefined, isLeading)).match(/(?<=remaining\{.*\} )\d+/g);
    expect([await shown(true), await shown(false)]).toEqual([["7", "3000"], null]);
  });

  it("uses the given certificate, and keeps metrics from strangers", async () => {
    const { cert, private: key } = await generate([{ name: "commonName", value: "mooring.test" }], {
      keyType: "ec",
      algorithm: "sha256",
    });
    const files = [
      `--tls-cert-file=${scratchFile("cert", cert)}`,
      `--tls-private-key-file=${scratchFile("key", key)}`,
    ];
    const port = await freePort();
    await startRun([`--secure-port=${port}`, ...files]);
    const tls = { ca: cert, servername: "mooring.test" };
    expect([await fetchFrom(port, "/healthz", tls), await fetchFrom(port, "/metrics", tls)]).toMatchObject([
      "200 ok\n",
      expect.stringMatching(/^403/),
    ]);
  });

  it.each([
    [undefined, false, 200, 503],
    [{ synced: false, stuck: [] }, false, 200, 200],
    [{ synced: false, stuck: [] }, true, 200, 503],
    [{ synced: true, stuck: ["route"] }, true, 503, 200],
  ])(
    "with the status %j and leading %j, is healthy %i and ready %i",
    async (status, isLeading, ...expected) => {
      const answer = endpoints({ controllers: status && { status: () => status }, isLeading }, undefined);
      expect([answer.get("/healthz")().status, answer.get("/readyz")().status]).toEqual(expected);
    },
  );

  it("explains a port that is taken, and a token that is refused", async () => {
    const { args, env } = await setUp();
    const taken = await runCli(
      ["run", ...args, "--bind-address=127.0.0.1", `--secure-port=${await listen(createServer())}`],
      { env },
    );
    expect(taken).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/EADDRINUSE[\s\S]*--secure-port=0/),
    });
    const refused = await runCli(["run", ...args, "--secure-port=0"], {
      env: { ...env, HCLOUD_TOKEN: "x".repeat(64) },
    });
    expect([refused.code, JSON.parse(refused.stderr)]).toMatchObject([
      1,
      { level: "error", code: "unauthorized" },
    ]);
  });

  it.each([
    ["--leader-elect=maybe", /true or false/],
    ["--node-monitor-period=5", /such as 30s/],
    ["--cluster-cidr=10.244.0.0", /ranges such as/],
    ["--controllers=*,-rout", /no controller "rout".*route/],
    ["--controllers=-route", /leaves no controller/],
    ["--node-selector=a b", /label selector/],
    ["--secure-port=70000", /0 to 65535/],
    ["--tls-min-version=1.3", /Expected VersionTLS12 or VersionTLS13/],
    ["--tls-cipher-suites=TLS_AES_128_GCM_SHA255", /no cipher suite.*TLS_AES_128_GCM_SHA256/],
    ["--tls-sni-cert-key=a.crt,a.key", /Only one certificate is served/],
    ["--authorization-always-allow-paths=/*/x", /can only end a path/],
    ["cloud.conf", /'cloud.conf' is invalid.*Expected a flag/],
    ["/etc/cloud-controller-manager/cloud.conf", /Expected a flag/],
    ["--leader-elekt", /Did you mean --leader-elect/],
    ["--kubeconfig=/nonexistent", /no such file/],
    ["--master=127.0.0.1:1", /no kubeconfig/],
  ])("refuses %s", async (flag, message) => {
    expect(await runCli(["run", "--cloud-provider=hcloud", flag])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(message),
    });
  });

  it.each([
    [[], "node lifecycle service route"],
    [["--controllers=*,-cloud-node-lifecycle", "--configure-cloud-routes=0"], "node service"],
    [["--controllers=service-lb-controller", "--controllers", "cloud-node,-node"], "node service"],
  ])("with %j runs %s", (args, expected) => {
    const command = new Command();
    addRunFlags(command);
    command.parse(["--cloud-provider=hcloud", ...args], { from: "user" });
    expect(controllerOptionsOf(command.opts()).controllers.join(" ")).toBe(expected);
  });
});

describe("a hint", () => {
  /** A Service that was made again, and names the balancer of its predecessor. */
  async function setUpNamesake() {
    const annotations = { "load-balancer.hetzner.cloud/name": "web" };
    const service = buildService({ annotations });
    service.metadata.finalizers = ["service.kubernetes.io/load-balancer-cleanup"];
    const nodes = [];
    const world = await setUp((fake) => {
      nodes.push(buildNode({ name: "a", providerID: fake.addServer({ name: "a" }).providerID }));
      return { nodes, services: [service] };
    });
    const library = await connectHetzner({ env: world.env, clusterID: "cluster-1" });
    onTestFinished(() => library.close());
    await library.loadBalancer.ensure(buildService({ annotations }), nodes);
    return { ...world, refusal: await failureOf(library.loadBalancer.plan(service, nodes)) };
  }

  it.each(["plan", "plan -o json", "doctor", "doctor -o json"])(
    "that names an option in the library names its flag in %s",
    async (command) => {
      const { args, env, refusal } = await setUpNamesake();
      const { stdout } = await runCli([...command.split(" "), ...args, "--cluster-id=cluster-1"], { env });
      expect(refusal.hint).toContain('adopt: ["default/web"]');
      expect(stdout).toContain("--adopt=default/web");
      expect(stdout).not.toMatch(/adopt: |restoredFrom/);
    },
  );

  it("names flags in the log and in Events", async () => {
    const { args, env, events } = await setUpNamesake();
    const cli = startCli(["run", ...args, "--leader-elect=false", "--secure-port=0"], { env });
    onTestFinished(() => cli.interrupt() ?? cli.finished);
    await eventually(() => {
      expect(cli.output.stderr).toContain("--adopt=default/web");
      expect(JSON.stringify(events)).toContain("--adopt=default/web");
    });
    expect(cli.output.stderr + JSON.stringify(events)).not.toMatch(/adopt: |restoredFrom/);
  });

  it.each([
    ["run", "--restored-from=a b", "--restored-from: expected 1 to 63"],
    ["run", "--leader-elect-resource-name=A", "--leader-elect-resource-name: expected lower-case"],
    ["plan", "--apply-held=web", "--apply-held: expected namespace/name or *"],
    ["doctor", "--adopt=web", "--adopt: expected namespace/name"],
  ])("names the flag that %s refuses in %s", async (command, flag, expected) => {
    const { args, env } = await setUp();
    const more = command === "doctor" ? [] : ["--secure-port=0"];
    const { stdout, stderr } = await runCli([command, ...args, ...more, flag], { env });
    expect(stdout + stderr).toContain(`Invalid options: ${expected}`);
    expect(stdout + stderr).toContain("Correct the named flag");
  });

  it("can be followed with the flags that it names", () => {
    const command = new Command();
    addRunFlags(command);
    const line =
      "--cloud-provider=hcloud --restored-from=c1 --apply-held=a/b,* --cloud-wait-timeout=1h --cloud-request-timeout=2s --cloud-max-reply-bytes=9";
    command.parse(line.split(" "), { from: "user" });
    expect(connectOptionsOf(command.opts())).toEqual({
      restoredFrom: "c1",
      applyHeld: ["a/b", "*"],
      waitTimeoutMs: 3_600_000,
      http: { timeoutMs: 2_000, maxReplyBytes: 9 },
    });
  });
});

describe("the kubeconfig", () => {
  it("is merged from KUBECONFIG as kubectl does, read in any encoding, and overridden by --master", async () => {
    const first = scratchFile(
      "a",
      Buffer.from(`\ufeff${kubeconfigOf("https://127.0.0.1:1", "a")}`, "utf16le"),
    );
    const env = {
      KUBECONFIG: ["/nonexistent", first, scratchFile("b", kubeconfigOf("https://127.0.0.1:2", "b"))].join(
        delimiter,
      ),
    };
    const serverWith = async (flags) => (await loadKubeConfig(flags, env)).getCurrentCluster().server;
    expect(await serverWith({})).toBe("https://127.0.0.1:1");
    expect(await serverWith({ context: "b" })).toBe("https://127.0.0.1:2");
    expect(await serverWith({ master: "127.0.0.1:3" })).toBe("https://127.0.0.1:3");
  });

  it("is named if it is empty", async () => {
    const kubeconfig = scratchFile("empty", "");
    await expect(loadKubeConfig({ kubeconfig }, {})).rejects.toThrow(
      `No current-context is set in ${kubeconfig}.`,
    );
  });

  it.each([
    "users: [{ user: { token: kube-secret }\nx",
    "users: [{ user: { token: kube-secret } }]",
    "kube-secret",
    "",
  ])("is refused without being quoted: %j", async (content) => {
    const { code, message } = await failureOf(
      loadKubeConfig({ kubeconfig: scratchFile("config", content) }, {}),
    );
    expect([code, message]).toEqual(["invalid-config", expect.not.stringContaining("kube-secret")]);
  });
});

describe("mooring plan", () => {
  it("prints a diff, and exits 1 if a part could not be planned", async () => {
    const { args, env } = await setUp((fake) => {
      fake.addServer({ name: "a", id: 7 });
      const labels = { "node.kubernetes.io/instance-type": "cx11" };
      return {
        nodes: [buildNode({ name: "a", labels })],
        services: [buildService({ sourceRanges: ["all"] })],
      };
    });
    const { code, stdout } = await runCli(["plan", "/bin/hcloud-cloud-controller-manager", ...args], { env });
    expect(code).toBe(1);
    expect(stdout).toContain("Node/a\n  + providerID: hcloud://7\n");
    expect(stdout).toContain("  ~ label node.kubernetes.io/instance-type: cx11 -> cx23\n");
    expect(stdout).toMatch(
      /Service\/default\/web\n {2}! error \(invalid-service\): .*\n {4}Write each source range/,
    );
    expect(stdout).toMatch(
      /10 changes in Kubernetes and 0 in the cloud. The plan is incomplete, with 1 error.\n$/,
    );
  });
});
