import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { dumpOf } from "../../../bench/doctor-dump.ts";
import { readFromRoot } from "../../../test/support/manual.ts";
import { clusterOf, example, lease, node, TAINT } from "../../doctor/test/support.ts";
import { startProgress } from "../src/commands/doctor-output.ts";
import { runCli } from "./run-cli.ts";

const doctor = (args, options?) => runCli(["doctor", ...args], options);
const ESCAPE = "\u001b";

describe("on files", () => {
  it("prints the root cause first, with its fix, its consequences and what was not checked", async () => {
    const { code, stdout, stderr } = await doctor(["-f", example("2-cluster-api-waits")]);
    expect([code, stderr]).toEqual([1, ""]);
    expect(stdout).toMatch(/^error machine-node-without-id Machine\/clusters\/prod-control-plane-7xk2p\n/);
    expect(stdout).toMatch(
      /Fix: .*\n {4}kubectl patch .*\n {2}Leads to:[\s\S]*machine-waiting \S+ and 2 more/,
    );
    expect(stdout).toMatch(/Not checked\n[\s\S]*\n1 error, 0 warnings\. Read 1 Node, 4 Machines\.\n$/);
  });

  it.each([
    [["-f", example("healthy-hetzner")], 0],
    [["-f", example("4-kubelet-upgrade")], 0],
    [["-f", example("4-kubelet-upgrade"), "--kubernetes-version", "v1.26.0"], 1],
    [["-f", example("healthy-hetzner"), "-f", example("missing")], 2],
  ])("%j exits with %i, and prints JSON", async (args, expected) => {
    const { code, stdout } = await doctor([...args, "-o", "json"]);
    expect(code).toBe(expected);
    expect(Object.keys(JSON.parse(stdout))).toEqual(["findings", "notChecked", "checked"]);
  });

  it("keeps 200 stuck Machines from stdin to one screen", async () => {
    const { stdout } = await doctor(["-f", "-"], { stdin: JSON.stringify(dumpOf(200, true)) });
    expect(stdout).toContain("and 199 more");
    expect(stdout).toContain("# and 195 more");
    expect(stdout.split("\n").length).toBeLessThan(30);
  });

  it.each([
    [{ isTTY: true }, true],
    [{ isTTY: true, env: { NO_COLOR: "1" } }, false],
    [{}, false],
  ])("with %j, colour is %s, and the input's escapes never get through", async (options, colour) => {
    const stdin = JSON.stringify(node(`${ESCAPE}[2J`));
    const { stdout } = await doctor(["-f", "-"], { ...options, stdin });
    expect(stdout.includes(ESCAPE)).toBe(colour);
    expect(stdout).not.toContain(`${ESCAPE}[2J`);
  });

  it.each([
    [["-f", "-", "--kubernetes-version", "new"], "not a Kubernetes version"],
    [["-f", "-", "--cloud-config", "cloud.conf"], "needs --cloud-provider"],
    [[], "no kubeconfig"],
  ])("refuses %j", async (args, message) => {
    expect(await doctor(args)).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  });
});

describe("on a cluster", () => {
  async function serve(objects) {
    const cluster = clusterOf(objects);
    const server = createServer(async ({ url, headers }, response) => {
      if (headers.authorization !== "Bearer secret") return response.writeHead(401).end();
      const { status, body, date } = await cluster.get(url.replace("/proxy", ""));
      response.writeHead(status, { date }).end(JSON.stringify(body));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const folder = mkdtempSync(join(tmpdir(), "doctor-"));
    const stop = () => {
      server.close().closeAllConnections();
    };
    onTestFinished(() => {
      stop();
      rmSync(folder, { recursive: true });
    });
    const url = `http://127.0.0.1:${server.address().port}/proxy/`;
    const config = {
      clusters: [{ name: "c", cluster: { server: url, "insecure-skip-tls-verify": true } }],
      contexts: [{ name: "c", context: { cluster: "c", user: "u" } }],
      users: [{ name: "u", user: { tokenFile: "token" } }],
      "current-context": "c",
    };
    writeFileSync(join(folder, "token"), "secret\n");
    writeFileSync(join(folder, "config"), JSON.stringify(config));
    return { kubeconfig: join(folder, "config"), stop };
  }

  it("judges the Lease by the server's clock, and points commands at the same kubeconfig", async () => {
    const { kubeconfig } = await serve([node("a", "hcloud://1", { taints: [TAINT] }), lease(2)]);
    const { stdout } = await doctor(["--kubeconfig", kubeconfig, "-o", "json"]);
    expect(JSON.parse(stdout).findings).toMatchObject([
      { code: "node-uninitialized", commands: [expect.stringContaining(kubeconfig)] },
    ]);
  });

  it("reports one that is down", async () => {
    const { kubeconfig, stop } = await serve([]);
    stop();
    expect(await doctor([], { env: { KUBECONFIG: kubeconfig } })).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^error cluster-unreachable .*\n.*ECONNREFUSED/),
    });
  });
});

it.each([
  [false, "Nodes…\nPods…\n"],
  [true, `\r${ESCAPE}[KNodes…\r${ESCAPE}[KPods…\r${ESCAPE}[K`],
])("shows progress only after a second (terminal: %s)", (isTTY, expected) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const written = [];
  const stderr = { isTTY, write: (text) => written.push(text) };
  const progress = startProgress({ stderr, env: {} });
  for (const step of ["Leases", "Nodes"]) progress.show(step);
  vi.advanceTimersByTime(1_000);
  progress.show("Pods");
  progress.stop();
  expect(written.join("")).toBe(expected);
});

it("prints the sample in docs/doctor.md", async () => {
  const { stdout } = await runCli(["doctor", "-f", example("2-cluster-api-waits")]);
  expect(readFromRoot("docs/doctor.md")).toContain(["```text", stdout.split("\n\n")[0], "```"].join("\n"));
});
