import { spawn } from "node:child_process";
import { on, once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { KubeConfig } from "@kubernetes/client-node";
import { Agent, request } from "undici";
import { startOwnCluster } from "../packages/controllers/test/own-cluster.ts";
import { ROOT } from "../test/support/processes.ts";
import { peakBytes } from "./probes/peak.mjs";
import { podRange } from "./report.ts";

export const MOORING = [process.execPath, join(ROOT, "dist/bin.js"), "run"];

/** The user and system time of a process so far. Linux counts it in hundredths of a second. */
function cpuMsOf(pid: number): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11);
  return (Number(user) + Number(system)) * 10;
}

/** A real API server, and a way to run a controller manager on it. */
export async function startBench() {
  const cluster = await startOwnCluster(26_800);
  const folder = mkdtempSync(join(tmpdir(), "mooring-bench-"));
  const kubeconfig = join(folder, "kubeconfig");
  writeFileSync(kubeconfig, await cluster.kubectl("config", "view", "--raw", "--flatten"));
  const config = new KubeConfig();
  config.loadFromFile(kubeconfig);
  const { server, caData } = config.getCurrentCluster();
  const dispatcher = new Agent({ connect: { ca: Buffer.from(caData, "base64") }, connections: 8 });
  const authorization = `Bearer ${config.getCurrentUser().token}`;
  const running = new Set();

  async function api(method: string, path: string, body?: object) {
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const reply = await request(`${server}/api/v1${path}`, {
      method,
      headers: { authorization, "content-type": type },
      body: JSON.stringify(body),
      dispatcher,
    });
    const result = await reply.body.json();
    if (reply.statusCode >= 300) throw new Error(`${method} ${path}: ${result.message}`);
    return result;
  }

  function start([file, ...args]: string[], cloudConf: string, ...flags: string[]) {
    writeFileSync(join(folder, "cloud.conf"), cloudConf);
    const common = [
      "--cloud-provider=openstack",
      `--cloud-config=${folder}/cloud.conf`,
      `--kubeconfig=${kubeconfig}`,
      "--cluster-cidr=10.128.0.0/9",
      "--secure-port=0",
      "--leader-elect=false",
    ];
    const child = spawn(file, [...args, ...common, ...flags], {
      stdio: ["ignore", "ignore", "pipe"],
      env: { PATH: process.env.PATH },
    });
    let log = "";
    child.stderr.on("data", (chunk) => {
      log = (log + chunk).slice(-4_000);
    });
    const exited = once(child, "exit");
    const program = {
      cpuMs: () => cpuMsOf(child.pid),
      peakBytes: () => peakBytes(child.pid),
      async until(isDone: () => unknown, { everyMs = 200, limitMs = 900_000 } = {}) {
        for (const deadline = Date.now() + limitMs; !(await isDone()); await setTimeout(everyMs)) {
          if (child.exitCode !== null || Date.now() > deadline)
            throw new Error(`${file} did not get there:\n${log}`);
        }
      },
      /** Unlike `until`, this takes no CPU time from what is being measured. */
      async untilLogged(text: string, limitMs = 900_000) {
        const signal = AbortSignal.timeout(limitMs);
        for await (const _ of on(child.stderr, "data", { signal, close: ["end"] }))
          if (log.includes(text)) return;
        throw new Error(`${file} did not get there:\n${log}`);
      },
      async stop() {
        running.delete(program);
        child.kill();
        await exited;
      },
    };
    running.add(program);
    return program;
  }

  return {
    api,
    start,
    /** Of the API server and etcd together. */
    cpuMs: () =>
      ["kube-apiserver", "etcd"]
        .map((name) => Number(readFileSync(join(dirname(cluster.adminKubeconfig), `${name}.pid`), "utf8")))
        .reduce((sum, pid) => sum + cpuMsOf(pid), 0),
    /** As a kubelet registers it. */
    addNode({ name }, i: number) {
      const taints = [
        { key: "node.cloudprovider.kubernetes.io/uninitialized", value: "true", effect: "NoSchedule" },
      ];
      const status = { conditions: [{ type: "Ready", status: "True" }] };
      const labels = { "bench/group": String(i % 500 < 25 ? Math.floor(i / 500) : "none") };
      return api("POST", "/nodes", {
        metadata: { name, labels },
        spec: { podCIDR: podRange(i), taints },
        status,
      });
    },
    addService: (name: string, annotations = {}) =>
      api("POST", "/namespaces/default/services", {
        metadata: { name, annotations },
        spec: { type: "LoadBalancer", ports: [80, 443].map((port) => ({ name: `p${port}`, port })) },
      }),
    areRouted: async () =>
      (await api("GET", "/nodes")).items.every(
        ({ spec, status }) =>
          spec.providerID && status.conditions.some(({ reason }) => reason === "RouteCreated"),
      ),
    haveAddresses: async () =>
      (await api("GET", "/services")).items.every(
        ({ spec, status }) => spec.type !== "LoadBalancer" || status.loadBalancer.ingress,
      ),
    async close() {
      await Promise.all([...running].map((program) => program.stop()));
      await Promise.all([dispatcher.close(), cluster.stop()]);
      rmSync(folder, { recursive: true });
    },
  };
}
