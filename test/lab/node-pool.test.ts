// The node pool example as a process of its own, on the real Kubernetes and the real OpenStack.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { buildNode } from "@mooring/core/testing";
import { expect, it, onTestFinished } from "vitest";
import { startOwnCluster } from "../../packages/controllers/test/own-cluster.ts";
import { openLabAccount } from "../support/lab.ts";
import { until } from "../support/openstack-account.ts";
import { ROOT } from "../support/processes.ts";
import { scratchFile } from "../support/scratch.ts";

it("ends with exactly its servers when it is killed while scaling up, and while scaling down", {
  timeout: 600_000,
}, async () => {
  const [cluster, account] = await Promise.all([startOwnCluster(26_720), openLabAccount()]);
  onTestFinished(() => Promise.all([cluster.stop(), account.close()]), 300_000);
  const { kubectl } = cluster;
  const apply = (object) => kubectl("create", "-f", scratchFile("object.json", JSON.stringify(object)));
  const namesOf = async (kind) =>
    (await kubectl("get", kind, "-o", "jsonpath={.items[*].metadata.name}")).split(" ").filter(Boolean);
  const hasStatus = async (status) =>
    (await kubectl("get", "pool", "web", "-o", "jsonpath={.status.servers}/{.status.ready}")) === status;
  const { servers } = account;
  const expectServers = async (...names) => {
    const found = await servers();
    const ports = await account.list("network", `/ports?network_id=${account.ids.network}`);
    expect(found.map(({ name, status }) => `${name} ${status}`).sort()).toEqual(
      ["bystander", ...names].map((name) => `${name} ACTIVE`),
    );
    expect(
      ports
        .filter(({ device_owner }) => !device_owner.startsWith("network:"))
        .map(({ device_id }) => device_id)
        .sort(),
    ).toEqual(found.map(({ id }) => id).sort());
  };

  const cloudConf = scratchFile("cloud.conf", account.cloudConf());
  let output = "";
  function start() {
    const child = spawn(process.execPath, ["--import", "tsx", "examples/node-pool/main.ts", cloudConf], {
      cwd: ROOT,
      env: { KUBECONFIG: cluster.adminKubeconfig },
    });
    child.stderr.on("data", (chunk) => (output += chunk));
    const exited = once(child, "exit");
    onTestFinished(() => void child.kill("SIGKILL"));
    return async (signal: NodeJS.Signals) => child.kill(signal) && exited;
  }

  await account.addServer("bystander");
  await kubectl("apply", "-f", "examples/node-pool/crd.yaml");
  await kubectl("wait", "--for=condition=Established", "crd/pools.example.com");
  await kubectl("create", "secret", "generic", "join", "--from-literal=userData=#cloud-config s3cret");
  await kubectl("create", "serviceaccount", "default");
  const spec = { size: 4, type: "m1.small", image: "dummy", userDataSecret: "join" };
  await apply({ apiVersion: "example.com/v1", kind: "Pool", metadata: { name: "web" }, spec });

  let stop = start();
  await until("the first server", async () => (await servers()).length > 1);
  await stop("SIGKILL");
  expect(await hasStatus("/"), "it had not finished").toBe(true);
  stop = start();
  await until("four servers", () => hasStatus("4/0"));
  await expectServers(...[0, 1, 2, 3].map((i) => `default-web-${i}`));

  for (const { id, name } of await servers())
    await apply(buildNode({ name, providerID: `openstack:///${id}` }));
  await until("their Nodes to count", () => hasStatus("4/4"));
  await apply({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "db" },
    spec: {
      nodeName: "default-web-3",
      terminationGracePeriodSeconds: 0,
      containers: [{ name: "db", image: "db" }],
    },
  });

  await kubectl("scale", "pool", "web", "--replicas=1");
  await until("the first deletion", async () => {
    const found = await servers();
    return found.length < 5 || found.some((server) => server["OS-EXT-STS:task_state"] === "deleting");
  });
  await stop("SIGKILL");
  expect(await hasStatus("4/4"), "it had not finished").toBe(true);
  stop = start();
  await until("one server", () => hasStatus("1/1"));
  await expectServers("default-web-0");
  expect([await namesOf("nodes"), await namesOf("pods")]).toEqual([["bystander", "default-web-0"], []]);

  await kubectl("delete", "pool", "web", "--timeout=120s");
  await expectServers();
  expect(await namesOf("nodes")).toEqual(["bystander"]);
  expect(await stop("SIGTERM")).toEqual([0, null]);
  expect(output).not.toContain("s3cret");
});
