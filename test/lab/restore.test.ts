import { kinds } from "@mooring/controllers";
import { buildNode } from "@mooring/core/testing";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { runCli, startCli } from "../../packages/cli/test/run-cli.ts";
import { startOwnCluster } from "../../packages/controllers/test/own-cluster.ts";
import { openLabAccount } from "../support/lab.ts";
import { scratchFile } from "../support/scratch.ts";

let lab: Awaited<ReturnType<typeof startOwnCluster>>;
beforeAll(async () => {
  lab = await startOwnCluster(26_560);
  return lab.stop;
});

const eventually = (check) => vi.waitFor(check, { timeout: 200_000, interval: 200 });

async function realOpenStack() {
  const account = await openLabAccount();
  onTestFinished(account.close);
  return {
    server: await account.addServer(`worker-${account.ids.network.slice(0, 6)}`),
    args: ["--cloud-provider=openstack", `--cloud-config=${scratchFile("cloud.conf", account.cloudConf())}`],
    env: {},
    otherAlgorithm: { "loadbalancer.openstack.org/lb-method": "LEAST_CONNECTIONS" },
  };
}

async function fakeHetzner() {
  const fake = await startFakeHetzner();
  onTestFinished(fake.close);
  return {
    server: fake.addServer({ name: "worker" }),
    args: ["--cloud-provider=hcloud"],
    env: { ...fake.env, HCLOUD_LOAD_BALANCERS_LOCATION: "fsn1" },
    otherAlgorithm: { "load-balancer.hetzner.cloud/algorithm-type": "least_connections" },
  };
}

it.each([
  ["the real OpenStack", realOpenStack],
  ["Hetzner", fakeHetzner],
])("on %s, the hints lead a restored Service back to its address", async (_, openCloud) => {
  const { server, args, env, otherAlgorithm } = await openCloud();
  const place = { namespace: "default", name: `restored-${crypto.randomUUID().slice(0, 6)}` };
  const read = () => lab.admin.get(kinds.Service, place);
  const address = async () => (await read()).status.loadBalancer.ingress?.[0].ip;
  const events = () => lab.kubectl("get", "events", `--field-selector=involvedObject.name=${place.name}`);
  const flags = [...args, `--kubeconfig=${lab.kubeconfig}`];
  const output = async (command, ...more) => (await runCli([command, ...flags, ...more], { env })).stdout;
  async function runUntil(more, check) {
    const quiet = ["--secure-port=0", "--leader-elect=false", "--controllers=service"];
    const cli = startCli(["run", ...flags, ...quiet, ...more], { env });
    await eventually(check).finally(() => cli.interrupt() ?? cli.finished);
  }
  async function removeService() {
    await lab.admin.patch(kinds.Service, place, { metadata: { finalizers: null } });
    await lab.admin.delete(kinds.Service, place);
  }

  await lab.admin.create(kinds.Node, buildNode({ name: server.name, providerID: server.providerID }));
  onTestFinished(() => lab.admin.delete(kinds.Node, { name: server.name }));
  await lab.admin.create(kinds.Service, {
    metadata: place,
    spec: { type: "LoadBalancer", ports: [{ port: 80 }] },
  });
  onTestFinished(removeService);
  await runUntil(["--cluster-id=earlier"], async () => expect(await address()).toBeDefined());
  const [backup, ip] = [await read(), await address()];

  await removeService();
  await lab.admin.create(kinds.Service, {
    metadata: { ...place, annotations: { ...backup.metadata.annotations, ...otherAlgorithm } },
    spec: { type: "LoadBalancer", ports: backup.spec.ports },
  });
  const restore = "--restored-from=earlier";
  for (const report of [await output("doctor"), await output("doctor", "--cluster-id=earlier")]) {
    expect(report).toContain(restore);
    expect(report).not.toMatch(/(openstack|hcloud) .* delete /);
  }
  expect(await output("plan")).toContain(restore);
  await runUntil([], async () => expect(await events()).toContain(restore));

  const apply = `--apply-held=default/${place.name}`;
  expect(await output("plan", restore)).toContain(apply);
  await runUntil([restore], async () => {
    expect(await address()).toBe(ip);
    expect(await events()).toContain(apply);
  });

  const plan = (...more) => output("plan", "--controllers=service", ...more);
  expect(await plan()).toContain("Nothing would change.");
  expect(await plan(apply)).toMatch(/~ cloud /);
  await runUntil([apply], async () => expect(await plan()).toBe("Nothing would change.\n"));
  expect(await address()).toBe(ip);
});
