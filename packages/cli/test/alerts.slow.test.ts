import { readFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { kinds } from "@mooring/controllers";
import { createFakeCluster } from "@mooring/controllers/testing";
import { parseYaml } from "@mooring/core/driver";
import { buildService } from "@mooring/core/testing";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { docPath } from "../../../test/support/docs.ts";
import { run } from "../../../test/support/processes.ts";
import { scratchFile, scratchFolder, serve, skipWithout } from "../../../test/support/scratch.ts";
import { startCli } from "./run-cli.ts";
import { fetchFrom, freePort, kubeconfigOf } from "./support.ts";

// No series is written by hand: each is scraped from `mooring run`, on a fake cloud that is healthy or broken.

const PAGE = readFileSync(docPath("alerts.md"), "utf8");
const RULES = /^```yaml\n(.*?)^```/ms.exec(PAGE)[1];
const [{ rules }] = parseYaml(RULES, "alerts.md").groups;

beforeEach((context) => skipWithout(["promtool"], context));

/** As much of a fake cluster as `run` needs over HTTP. */
function serveCluster(cluster) {
  const api = cluster.connect();
  return serve(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://cluster");
    const [, namespace, plural, name] = /\/v1(?:\/namespaces\/([^/]+)(?=\/))?\/(\w+)(?:\/([^/]+))?/.exec(
      pathname,
    );
    const kind = Object.values(kinds).find((each) => each.plural === plural);
    const calls = {
      GET: () =>
        name
          ? api.get(plural, { namespace, name }, undefined, { kind })
          : api.list(plural, undefined, undefined, { kind }),
      POST: async () => cluster.create(await json(request)),
      PATCH: async () => api.patch(plural, { namespace, name }, await json(request), undefined, { kind }),
    };
    if (searchParams.has("watch")) return response.flushHeaders();
    await calls[request.method]().then(
      (body) => response.end(JSON.stringify(body)),
      ({ status: code }) => response.writeHead(code).end(JSON.stringify({ kind: "Status", code })),
    );
  });
}

/** Runs a replica on a cluster of three Nodes and a Service, and gives its samples once they have the line `until`. */
async function scrape({ until, flags = ["--leader-elect=false"], fakeOptions = {}, before, after }) {
  const fake = await startFakeHetzner(fakeOptions);
  onTestFinished(fake.close);
  const cluster = createFakeCluster();
  const servers = ["a", "b", "c"].map((name) => fake.addServer({ name }));
  for (const server of servers) cluster.join(server);
  cluster.create(buildService());
  const world = { fake, cluster, servers };
  before?.(world);

  const port = await freePort();
  const kubeconfig = scratchFile("kubeconfig", kubeconfigOf(await serveCluster(cluster)));
  const line = `run --cloud-provider=hcloud --bind-address=127.0.0.1 --secure-port=${port} --authorization-always-allow-paths=/metrics`;
  const cli = startCli([...line.split(" "), `--kubeconfig=${kubeconfig}`, ...flags], {
    env: { ...fake.env, HCLOUD_LOAD_BALANCERS_LOCATION: "fsn1" },
  });
  const pageWith = (pattern) =>
    vi.waitFor(
      async () => {
        const page = await fetchFrom(port, "/metrics");
        expect(`${page}\n${cli.output.stderr}`).toMatch(pattern);
        return page;
      },
      { timeout: 60_000, interval: 200 },
    );
  try {
    if (after) after(world, await pageWith(SERVED));
    const samples = (await pageWith(until)).matchAll(/^(mooring_\w+)(?:\{(.*)\})? (\S+)$/gm);
    return new Map(
      Array.from(samples, ([, name, labels, value]) => [`${name}{${labels ? `${labels},` : ""}`, value]),
    );
  } finally {
    cli.interrupt();
    await cli.finished;
  }
}

const SERVED = /Ensured load balancer/;
const OFTEN = ["--leader-elect=false", "--node-status-update-frequency=1s", "--node-monitor-period=100ms"];

/** It signed in while the budget was low, and has asked the cloud nothing since. */
const STANDBY = {
  until: /Waiting for the Lease/,
  flags: [],
  fakeOptions: { rateLimit: 150 },
  before: ({ cluster }) =>
    cluster.create({
      apiVersion: "coordination.k8s.io/v1",
      kind: "Lease",
      metadata: { name: "cloud-controller-manager", namespace: "kube-system" },
      spec: { holderIdentity: "another", leaseDurationSeconds: 3_600 },
    }),
};

/** For each alert, what brings it about, and the labels that it must have beside its severity. */
const FAULTS = {
  MooringHasNoLeader: STANDBY,
  MooringCredentialsRefused: {
    until: /^mooring_cloud_credentials_refused\{.*\} 1$/m,
    flags: OFTEN,
    after: ({ fake }) => fake.failNext({ status: 401, times: Number.POSITIVE_INFINITY }),
    labels: 'provider="hcloud",api="Hetzner Cloud",',
  },
  MooringServiceHasNoBackend: {
    until: SERVED,
    before: ({ cluster, servers }) => servers.map(({ name }) => cluster.setReady(name, false)),
  },
  MooringServiceFailing: {
    until: /^mooring_services_failing 1$/m,
    before: ({ cluster }) => cluster.create(buildService({ name: "bad", sourceRanges: ["all"] })),
  },
  MooringNodeDeletionHalted: {
    until: /^mooring_node_deletion_halted 1$/m,
    flags: [...OFTEN, "--max-gone-nodes=1"],
    before: ({ cluster }) => ["b", "c"].map((name) => cluster.setReady(name, false)),
    after: ({ fake, servers }) => servers.slice(1).map(({ id }) => fake.removeServer(id)),
  },
  MooringRateLimitLow: { until: SERVED, fakeOptions: { rateLimit: 150 } },
};

let sound: Promise<Map<string, string>[]> | undefined;
const soundReplicas = () => (sound ??= Promise.all([scrape({ until: SERVED }), scrape(STANDBY)]));

/** One target's series, from one page of samples for each minute. */
function seriesOf(target: string, pages: Map<string, string>[]) {
  return [...new Set(pages.flatMap((page) => [...page.keys()]))].map((start) => ({
    series: `${start}${target}}`,
    values: pages.map((page) => page.get(start) ?? "stale").join(" "),
  }));
}

const lasting = (minutes: number, page: Map<string, string>) => Array(minutes).fill(page);

async function promtool(words: string, files: Record<string, string>) {
  const { code, stdout, stderr } = await run("promtool", words.split(" "), { cwd: scratchFolder(files) });
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

/** `firing` has, for some minutes, the labels of every alert that fires then. */
function expectAlerts(input_series: object[], firing: Record<number, string[]>, ruleFile = RULES) {
  const promql_expr_test = Object.entries(firing).map(([minute, alerts]) => ({
    expr: 'ALERTS{alertstate="firing"}',
    eval_time: `${minute}m`,
    exp_samples: alerts.map((labels) => ({ labels: `ALERTS{${labels},alertstate="firing"}`, value: 1 })),
  }));
  const tests = { rule_files: ["rules.yaml"], tests: [{ interval: "1m", input_series, promql_expr_test }] };
  return promtool("test rules tests.yaml", { "rules.yaml": ruleFile, "tests.yaml": JSON.stringify(tests) });
}

it("promtool accepts the rules, and each has a fault here and a row of advice", async () => {
  const said = await promtool("check rules --lint-fatal rules.yaml", { "rules.yaml": RULES });
  const names = Object.keys(FAULTS);
  expect(said).toContain(`SUCCESS: ${names.length} rules found`);
  expect(rules.map(({ alert }) => alert)).toEqual(names);
  expect(Array.from(PAGE.matchAll(/^\| `(Mooring\w+)`/gm), ([, name]) => name)).toEqual(names);
});

it.each(rules)("$alert alone fires once its fault has lasted, and ends with it", async (rule) => {
  const { labels = "", ...fault } = FAULTS[rule.alert];
  const [[leader, standby], broken] = [await soundReplicas(), await scrape(fault)];
  const series = [
    ...seriesOf('instance="a"', [...lasting(30, leader), ...lasting(30, broken), ...lasting(5, leader)]),
    ...seriesOf('instance="b"', lasting(65, standby)),
  ];
  const due = 30 + Number.parseInt(rule.for, 10);
  const alert = `${labels}alertname="${rule.alert}",severity="${rule.labels.severity}"`;
  await expectAlerts(series, { 29: [], [due - 1]: [], [due]: [alert], 59: [alert], 60: [] });
});

it("MooringHasNoLeader fires if nothing can be scraped, and not while a standby takes over", async () => {
  const [leader, standby] = await soundReplicas();
  const gone = new Map();
  const series = [
    ...seriesOf('instance="a"', [...lasting(10, leader), gone]),
    ...seriesOf('instance="b"', [...lasting(12, standby), ...lasting(18, leader), gone]),
  ];
  await expectAlerts(series, { 11: [], 29: [], 35: ['alertname="MooringHasNoLeader",severity="critical"'] });
});

it("with a copy for each cluster, one cluster's leader does not hide that another has none", async () => {
  const [leader, standby] = await soundReplicas();
  const copyFor = (name) => ({
    name,
    rules: rules.map((rule) => ({
      ...rule,
      expr: rule.expr.replace(/mooring_\w+/, `$&{cluster="${name}"}`),
      labels: { ...rule.labels, cluster: name },
    })),
  });
  const groups = ["test", "prod"].map(copyFor);
  expect(PAGE).toContain(groups[1].rules[0].expr);
  const series = [
    ...seriesOf('cluster="test"', lasting(20, leader)),
    ...seriesOf('cluster="prod"', lasting(20, standby)),
  ];
  await expectAlerts(
    series,
    { 19: ['alertname="MooringHasNoLeader",severity="critical",cluster="prod"'] },
    JSON.stringify({ groups }),
  );
});
