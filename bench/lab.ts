import { setTimeout } from "node:timers/promises";
import { LAB, openLabAccount } from "../test/support/lab.ts";
import { signIn } from "../test/support/openstack-account.ts";
import { bareRequests } from "./bare-requests.ts";
import { startCountingProxy } from "./counting-proxy.ts";
import { MOORING, startBench } from "./programs.ts";
import { median, seconds, table } from "./report.ts";

const NODES = 25;
/** Octavia's time for a member varies by a second, so one alone says little. A router takes only 30 routes. */
const NEW_NODES = 5;
/** A step's requests are counted until the cloud has heard nothing for this long. */
const QUIET_MS = 6_000;
const SETTINGS = [
  "create-monitor=true",
  "monitor-delay=5s",
  "monitor-timeout=3s",
  "monitor-max-retries=1",
  "manage-security-groups=true",
];

/** The Go figures are of one run on the Zed lab, as docs/benchmarks.md describes. */
const STEPS = {
  start: { title: `Start, initialise and route ${NODES} Nodes`, go: "190, 47 s", target: 45 },
  idle: { title: "An idle minute", go: "12", target: 2 },
  create: { title: "Create the Service", go: "119, 37 s", target: 60 },
  restart: { title: "Restart with nothing changed", go: "149", target: 25 },
  add: { title: "Add one Node", go: "92, 20 s", target: 30 },
};
const ORDER = ["start", "idle", "create", ...Array(NEW_NODES).fill(["restart", "add"]).flat()];

/** Mooring and the script have a project each, so that they can take turns while the cloud's speed drifts. */
async function openProject() {
  const [account, proxy] = await Promise.all([openLabAccount(), startCountingProxy()]);
  const close = () => Promise.all([proxy.close(), account.close()]);
  return { account, proxy, servers: [], close };
}

async function addServers({ account, servers }): Promise<void> {
  const names = Array.from({ length: NODES + NEW_NODES }, (_, i) => `node-${i}`);
  while (names.length > 0) servers.push(...(await Promise.all(names.splice(0, 15).map(account.addServer))));
}

async function measure({ proxy }, title: string, work: () => Promise<unknown>) {
  const { requests } = proxy;
  requests.length = 0;
  const start = performance.now();
  await work();
  const ms = performance.now() - start;
  for (let seen = -1; seen < requests.length; await setTimeout(QUIET_MS)) seen = requests.length;
  console.error(`${title}: ${requests.length} requests, ${seconds(ms)}`);
  if (process.env.BENCH_TRACE) console.error(proxy.timeline(start));
  const hasWritten = requests.some(({ method, path }) => method !== "GET" && !path.endsWith("/auth/tokens"));
  return { ms, requests: requests.length, hasWritten };
}

/** Throws unless the project is as the steps should leave it, so that neither side is timed for less work. */
async function checkResult({ account, servers }): Promise<void> {
  const [balancer] = await account.balancers();
  const { statuses } = await account.call("load-balancer", "GET", `/loadbalancers/${balancer.id}/status`);
  const { router } = await account.call("network", "GET", `/routers/${account.ids.router}`);
  const ports = await account.list("network", `/ports?network_id=${account.ids.network}`);
  const members = statuses.loadbalancer.listeners.flatMap(({ pools }) => pools[0].members);
  const counts = {
    "members of each pool": members.filter((member) => member.provisioning_status === "ACTIVE").length / 2,
    routes: router.routes.length,
    "ports with the group and the pod range": ports.filter(
      ({ id, security_groups, allowed_address_pairs }) =>
        servers.some(({ portID }) => portID === id) &&
        security_groups.length === 2 &&
        allowed_address_pairs.length === 1,
    ).length,
  };
  for (const [what, count] of Object.entries(counts))
    if (count !== servers.length) throw new Error(`There are ${count} ${what}, and not ${servers.length}.`);
  const floatingIPs = await account.list("network", `/floatingips?port_id=${balancer.vip_port_id}`);
  if (floatingIPs.length !== 1) throw new Error("The balancer has no floating IP.");
}

async function stepsOfMooring({ account, proxy, servers }, bench) {
  const conf = `${proxy.through(account.cloudConf(SETTINGS.join("\n")))}[Metadata]\nsearch-order=configDrive\n`;
  await Promise.all(servers.slice(0, NODES).map((server, i) => bench.addNode(server, i)));
  let program: ReturnType<typeof bench.start>;
  let nodes = NODES;
  return {
    start() {
      program = bench.start(MOORING, conf);
      return program.until(bench.areRouted);
    },
    idle: () => setTimeout(60_000 - QUIET_MS),
    async create() {
      await bench.addService("web");
      await program.until(bench.haveAddresses, { everyMs: 100 });
    },
    async restart() {
      await program.stop();
      program = bench.start(MOORING, conf);
      await program.until(() => proxy.requests.length > 0);
    },
    async add() {
      await bench.addNode(servers[nodes], nodes++);
      await program.untilLogged("Updated load balancer with new hosts");
      await program.until(bench.areRouted, { everyMs: 100 });
    },
  };
}

async function stepsOfScript({ account, proxy, servers }) {
  const session = await signIn({ ...account.env, OS_AUTH_URL: proxy.through(account.env.OS_AUTH_URL) });
  const bare = bareRequests(session, account.ids);
  let service: Awaited<ReturnType<typeof bare.createService>>;
  let nodes = NODES;
  return {
    start: () => bare.route(servers.slice(0, NODES)),
    async create() {
      service = await bare.createService(servers.slice(0, NODES));
    },
    add: () => bare.addNode(servers[nodes].name, nodes++, service),
  };
}

function tableOf(mooring, bare): string {
  const rows = Object.entries(STEPS).map(([step, { title, go, target }]) => {
    const [ours, theirs] = [mooring, bare].map((runs) => runs.filter(({ name }) => name === step));
    const requests = Math.max(...ours.map((run) => run.requests));
    const writes = ours.some(({ hasWritten }) => hasWritten) ? "" : ", no writes";
    if (theirs.length === 0) return [title, go, target, `${requests}${writes}`, "", ""];
    const [time, bareTime] = [ours, theirs].map((runs) => seconds(median(runs.map(({ ms }) => ms))));
    const ratio = median(ours.map(({ ms }, turn) => ms / theirs[turn].ms));
    return [title, go, target, `${requests}, ${time}`, bareTime, ratio.toFixed(2)];
  });
  const lab = LAB === "zed" ? "Zed" : "OVN";
  return table(
    ["Step", "Go, recorded", "Target", `Mooring, ${lab} lab`, "Bare requests", "Mooring ÷ bare"],
    rows,
  );
}

async function takeTurns(ofMooring, ofScript): Promise<string> {
  const bench = await startBench();
  try {
    // Mooring goes first, so that a cold cloud counts against it.
    const sides = [
      { label: "Mooring", project: ofMooring, steps: await stepsOfMooring(ofMooring, bench), runs: [] },
      { label: "bare", project: ofScript, steps: await stepsOfScript(ofScript), runs: [] },
    ];
    for (const name of ORDER)
      for (const { label, project, steps, runs } of sides.filter(({ steps }) => name in steps))
        runs.push({ name, ...(await measure(project, `${STEPS[name].title}, ${label}`, steps[name])) });
    await Promise.all([ofMooring, ofScript].map(checkResult));
    return tableOf(sides[0].runs, sides[1].runs);
  } finally {
    await bench.close();
  }
}

/** Gives its table before it clears up, which takes a minute. */
export async function* benchLab() {
  const [ofMooring, ofScript] = [await openProject(), await openProject()];
  try {
    for (const project of [ofMooring, ofScript]) await addServers(project);
    yield ["lab", await takeTurns(ofMooring, ofScript)];
  } finally {
    await Promise.all([ofMooring.close(), ofScript.close()]);
  }
}
