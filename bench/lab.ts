import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { openLabAccount } from "../test/support/lab.ts";
import { signIn } from "../test/support/openstack-account.ts";
import { run } from "../test/support/processes.ts";
import { startCountingProxy } from "./counting-proxy.ts";
import { MOORING, startBench } from "./programs.ts";
import { podRange, seconds, table } from "./report.ts";

const GO_PREFIX = join(homedir(), ".cache/kubernetes-lab/1.25.3");
const GO = [join(GO_PREFIX, "bin/kube-controller-manager"), "--allocate-node-cidrs"];
/** A step is over once the cloud has heard nothing for this long. */
const QUIET_MS = 6_000;
const MONITORS = "create-monitor=true\nmonitor-delay=5s\nmonitor-timeout=3s\nmonitor-max-retries=1";

/** The 29 requests that the job cannot do without, one after the other. */
async function bareRequestsMs({ env, ids }, servers): Promise<number> {
  const start = performance.now();
  const { call } = await signIn(env);
  await call("compute", "GET", "/servers/detail");
  await call("network", "GET", "/ports");
  await call("network", "PUT", `/routers/${ids.router}/add_extraroutes`, {
    router: { routes: servers.map(({ address }, i) => ({ destination: podRange(i), nexthop: address })) },
  });
  for (const [i, { portID }] of servers.entries())
    await call("network", "PUT", `/ports/${portID}`, {
      port: { allowed_address_pairs: [{ ip_address: podRange(i) }] },
    });
  return performance.now() - start;
}

export async function* benchLab() {
  if (!existsSync(GO[0]))
    await run("micromamba", [
      "create",
      "-y",
      "-q",
      "-p",
      GO_PREFIX,
      "-c",
      "conda-forge",
      "kubernetes-server=1.25.3",
    ]);
  const [account, proxy, bench] = await Promise.all([openLabAccount(), startCountingProxy(), startBench()]);
  const cloudConf = (lines: string) =>
    `${proxy.through(account.cloudConf(`use-octavia=true\n${lines}`))}[Metadata]\nsearch-order=configDrive\n`;

  async function measure(work) {
    proxy.requests.length = 0;
    const start = performance.now();
    await work();
    const ms = performance.now() - start;
    const writes = () =>
      proxy.requests.filter(({ method, path }) => method !== "GET" && !path.endsWith("/auth/tokens")).length;
    return { ms, requests: () => proxy.requests.length, writes };
  }
  async function step(work, { timed = false } = {}) {
    const { ms, requests, writes } = await measure(work);
    for (let seen = -1; seen < requests(); await setTimeout(QUIET_MS)) seen = requests();
    return `${requests()}${writes() === 0 ? ", no writes" : ""}${timed ? `, ${seconds(ms)}` : ""}`;
  }
  async function reset(servers, program?) {
    const hasService = async () =>
      (await bench.api("GET", "/services")).items.some(({ metadata }) => metadata.name === "web");
    if (program) {
      await bench.api("DELETE", "/namespaces/default/services/web");
      await program.until(async () => !(await hasService()));
      await program.stop();
    }
    await bench.api("DELETE", "/nodes");
    await account.call("network", "PUT", `/routers/${account.ids.router}`, { router: { routes: [] } });
    await Promise.all(
      servers.map(({ portID }) =>
        account.call("network", "PUT", `/ports/${portID}`, { port: { allowed_address_pairs: [] } }),
      ),
    );
  }

  try {
    const servers = [];
    for (let i = 0; i < 26; i += 13)
      servers.push(
        ...(await Promise.all(Array.from({ length: 13 }, (_, j) => account.addServer(`node-${i + j}`)))),
      );
    const first = servers.slice(0, 25);
    const bareMs = await bareRequestsMs(account, first);
    await reset(servers);

    const conf = cloudConf(`${MONITORS}\nmanage-security-groups=true`);
    await Promise.all(first.map((server, i) => bench.addNode(server, i)));
    let program = bench.start(MOORING, conf);
    const rows = [
      [
        "Start, initialise and route 25 Nodes",
        "158, 30 s",
        "45",
        await step(() => program.until(bench.areRouted), { timed: true }),
      ],
    ];
    rows.push(["The 29 bare requests that this needs", "8 s", "", seconds(bareMs)]);
    rows.push(["An idle minute", "12", "2", await step(() => setTimeout(60_000 - QUIET_MS))]);
    rows.push([
      "Create the Service",
      "116 to 119",
      "60",
      await step(() => bench.addService("web").then(() => program.until(bench.haveAddresses))),
    ]);
    await program.stop();
    program = bench.start(MOORING, conf);
    rows.push([
      "Restart with nothing changed",
      "119",
      "25, no writes",
      await step(() => program.until(() => proxy.requests.length > 0)),
    ]);
    rows.push([
      "Add one Node",
      "77 to 80",
      "30",
      await step(() => bench.addNode(servers[25], 25).then(() => program.until(bench.areRouted))),
    ]);
    yield ["lab", table(["Step", "Go controller of 2023, recorded", "Target", "Mooring"], rows)];
    await reset(servers, program);

    const goRows = [];
    for (const [name, command] of [
      ["`kube-controller-manager` 1.25.3", GO],
      ["Mooring", MOORING],
    ]) {
      await Promise.all(first.map((server, i) => bench.addNode(server, i, true)));
      await bench.addService("web");
      const rival = bench.start(
        command,
        cloudConf(MONITORS),
        "--controllers=service,route,cloud-node-lifecycle",
      );
      const { ms, requests } = await measure(() =>
        rival.until(async () => (await bench.areRouted()) && bench.haveAddresses()),
      );
      goRows.push([name, requests(), seconds(ms)]);
      await reset(servers, rival);
    }
    yield ["go", table(["Program", "Requests", "Time"], goRows)];
  } finally {
    await bench.close();
    proxy.close();
    await account.close();
  }
}
