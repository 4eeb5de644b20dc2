import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { KubeConfig } from "@kubernetes/client-node";
import { Agent, fetch } from "undici";
import { startOwnCluster } from "../packages/controllers/test/own-cluster.ts";
import { ROOT } from "../test/support/processes.ts";
import { podRange } from "./report.ts";

export const MOORING = [process.execPath, join(ROOT, "dist/bin.js"), "run"];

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
  const headers = {
    authorization: `Bearer ${config.getCurrentUser().token}`,
    "content-type": "application/json",
  };
  const running = new Set();

  async function api(method: string, path: string, body?: object) {
    const reply = await fetch(`${server}/api/v1${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
      dispatcher,
    });
    const result = await reply.json();
    if (!reply.ok) throw new Error(`${method} ${path}: ${result.message}`);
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
      peakBytes: () =>
        Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1]) * 1024,
      async until(isDone: () => unknown, { everyMs = 200, limitMs = 900_000 } = {}) {
        for (const deadline = Date.now() + limitMs; !(await isDone()); await setTimeout(everyMs)) {
          if (child.exitCode !== null || Date.now() > deadline)
            throw new Error(`${file} did not get there:\n${log}`);
        }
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
