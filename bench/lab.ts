import { setTimeout } from "node:timers/promises";
import { LAB, openLabAccount } from "../test/support/lab.ts";
import { signIn } from "../test/support/openstack-account.ts";
import { bareRequests } from "./bare-requests.ts";
import { startCountingProxy } from "./counting-proxy.ts";
import { MOORING, startBench } from "./programs.ts";
import { seconds, table } from "./report.ts";

const NODES = 25;
/** Added one by one at the end. Octavia's time for a member varies by a second, so one alone says little. */
const NEW_NODES = 4;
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
  more: { title: "Add three more, one by one: the median", go: "", target: 30 },
};

async function measure(proxy, title: string, work: () => Promise<unknown>, quietMs = QUIET_MS) {
  const { requests } = proxy;
  requests.length = 0;
  const start = performance.now();
  const result = await work();
  const ms = performance.now() - start;
  for (let seen = -1; seen < requests.length; await setTimeout(quietMs)) seen = requests.length;
  console.error(`${title}: ${requests.length} requests, ${seconds(ms)}`);
  if (process.env.BENCH_TRACE) console.error(proxy.timeline(start));
  const hasWritten = requests.some(({ method, path }) => method !== "GET" && !path.endsWith("/auth/tokens"));
  return { result, ms, requests: requests.length, hasWritten };
}

/** Measures the adding of each new Node, which `add` is given by its index. */
async function addInTurn(step, add: (i: number) => Promise<unknown>) {
  const first = await step("add", () => add(NODES));
  const later = [];
  for (let i = 1; i < NEW_NODES; i++) later.push(await step("more", () => add(NODES + i)));
  return { add: first, more: later.toSorted((a, b) => a.ms - b.ms)[Math.floor(later.length / 2)] };
}

/** Throws unless the project is as the steps should leave it, so that neither side is timed for less work. */
async function checkResult(account, servers): Promise<void> {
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

/** Takes away all that the steps have made. */
async function reset(account, servers): Promise<void> {
  const neutron = (method: string, path: string, body?: object) =>
    account.call("network", method, path, body);
  const groups = await account.list("network", `/security-groups?project_id=${account.ids.project}`);
  const port = {
    allowed_address_pairs: [],
    security_groups: groups.filter(({ name }) => name === "default").map(({ id }) => id),
  };
  for (const { id } of await account.list("network", "/floatingips"))
    await neutron("DELETE", `/floatingips/${id}`);
  for (const { id } of await account.balancers()) await account.removeBalancer(id);
  await neutron("PUT", `/routers/${account.ids.router}`, { router: { routes: [] } });
  for (const { portID } of servers) await neutron("PUT", `/ports/${portID}`, { port });
  for (const { id, name } of groups)
    if (name !== "default") await neutron("DELETE", `/security-groups/${id}`);
}

async function measureMooring(account, servers, proxy) {
  const bench = await startBench();
  const conf = `${proxy.through(account.cloudConf(SETTINGS.join("\n")))}[Metadata]\nsearch-order=configDrive\n`;
  const step = (name: keyof typeof STEPS, work) => measure(proxy, STEPS[name].title, work);
  const updates = async () =>
    (await bench.api("GET", "/events?fieldSelector=reason=UpdatedLoadBalancer")).items[0]?.count ?? 0;
  try {
    await Promise.all(servers.slice(0, NODES).map((server, i) => bench.addNode(server, i)));
    let program = bench.start(MOORING, conf);
    const start = await step("start", () => program.until(bench.areRouted));
    const idle = await step("idle", () => setTimeout(60_000 - QUIET_MS));
    const create = await step("create", async () => {
      await bench.addService("web");
      await program.until(bench.haveAddresses, { everyMs: 100 });
    });
    await program.stop();
    program = bench.start(MOORING, conf);
    const restart = await step("restart", () => program.until(() => proxy.requests.length > 0));
    const added = await addInTurn(step, async (i) => {
      await bench.addNode(servers[i], i);
      await program.until(async () => (await updates()) > i - NODES && bench.areRouted(), { everyMs: 100 });
    });
    await checkResult(account, servers);
    return { start, idle, create, restart, ...added };
  } finally {
    await bench.close();
  }
}

async function measureBareRequests(account, servers, proxy) {
  const session = await signIn({ ...account.env, OS_AUTH_URL: proxy.through(account.env.OS_AUTH_URL) });
  const bare = bareRequests(session, account.ids);
  const step = (name: keyof typeof STEPS, work) => measure(proxy, `${STEPS[name].title}, bare`, work, 2_000);
  const first = servers.slice(0, NODES);
  const start = await step("start", () => bare.route(first));
  const create = await step("create", () => bare.createService(first));
  const added = await addInTurn(step, (i) => bare.addNode(servers[i].name, i, create.result));
  await checkResult(account, servers);
  return { start, create, ...added };
}

function tableOf(mooring, bare): string {
  const rows = Object.entries(STEPS).map(([name, { title, go, target }]) => {
    const [{ ms, requests, hasWritten }, script] = [mooring[name], bare[name]];
    if (!script) return [title, go, target, `${requests}${hasWritten ? "" : ", no writes"}`, "", ""];
    const ratio = (ms / script.ms).toFixed(2);
    return [title, go, target, `${requests}, ${seconds(ms)}`, seconds(script.ms), ratio];
  });
  const lab = LAB === "zed" ? "Zed" : "OVN";
  return table(
    ["Step", "Go, recorded", "Target", `Mooring, ${lab} lab`, "Bare requests", "Mooring ÷ bare"],
    rows,
  );
}

/** Gives its table before it clears up, which takes a minute. */
export async function* benchLab() {
  const [account, proxy] = await Promise.all([openLabAccount(), startCountingProxy()]);
  try {
    const servers = [];
    const names = Array.from({ length: NODES + NEW_NODES }, (_, i) => `node-${i}`);
    while (names.length > 0) servers.push(...(await Promise.all(names.splice(0, 15).map(account.addServer))));
    // Mooring goes first, so that a cold cloud counts against it.
    const mooring = await measureMooring(account, servers, proxy);
    await reset(account, servers);
    yield ["lab", tableOf(mooring, await measureBareRequests(account, servers, proxy))];
  } finally {
    proxy.close();
    await account.close();
  }
}
