import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { afterEach, expect, it, onTestFinished } from "vitest";
import { labEnv, openLabAccount } from "../support/lab.ts";
import { runTypeScript } from "../support/processes.ts";
import { scratchFolder } from "../support/scratch.ts";

const { KUBECONFIG, KUBECTL } = labEnv("kubernetes");
const kubectl = (args: string[], input?: object) =>
  execFileSync(KUBECTL, ["--kubeconfig", KUBECONFIG, ...args], {
    input: JSON.stringify(input),
    encoding: "utf8",
  });
const get = (...args: string[]) => JSON.parse(kubectl(["get", ...args, "-o", "json"]));

function addNode(name: string, i: number, systemUUID = "") {
  const taints = [
    { key: "node.cloudprovider.kubernetes.io/uninitialized", value: "true", effect: "NoSchedule" },
  ];
  const node = {
    apiVersion: "v1",
    kind: "Node",
    metadata: { name },
    spec: { podCIDR: `10.244.${i}.0/24`, taints },
    status: { nodeInfo: { systemUUID } },
  };
  kubectl(["create", "-f", "-"], node);
}

const addService = () => kubectl(["create", "service", "loadbalancer", "web", "--tcp=80:8080"]);
const deleteService = () => kubectl(["delete", "service", "web", "--wait=false", "--ignore-not-found"]);
const versions = () => get("nodes,services").items.map(({ metadata }) => metadata.resourceVersion);
const isInitialised = (node) => !node.spec.taints?.some(({ key }) => key.endsWith("/uninitialized"));

async function runExample(args: string[], env = {}) {
  const result = await runTypeScript(
    "examples/custom-controller/main.ts",
    ["--kubeconfig", KUBECONFIG, "--cluster-cidr", "10.244.0.0/16", ...args],
    env,
  );
  expect(result).toMatchObject({ code: 0, stderr: "" });
  return result.stdout;
}

afterEach(() => {
  kubectl(["delete", "nodes", "--all"]);
  if (deleteService())
    kubectl(["patch", "service", "web", "--type=merge", "-p", '{"metadata":{"finalizers":null}}']);
});

it("works on a real Kubernetes and a real OpenStack", async () => {
  const account = await openLabAccount();
  onTestFinished(account.close, 300_000);
  const servers = await Promise.all(["control-1", "prod-worker-1-x7"].map(account.addServer));
  addNode("control-1", 0);
  addNode("worker-1", 1, servers[1].id);
  addNode("on-premises", 2);
  addService();
  const cloudConf = join(scratchFolder(), "cloud.conf");
  writeFileSync(cloudConf, account.cloudConf());

  expect(await runExample(["--cloud-config", cloudConf])).toContain("systemUUID");
  for (const [i, name] of ["control-1", "worker-1"].entries()) {
    const node = get("node", name);
    expect([node.spec.providerID, isInitialised(node)]).toEqual([servers[i].providerID, true]);
    expect(node.status.addresses).toEqual([{ type: "InternalIP", address: servers[i].address }]);
    expect(node.metadata.labels).toMatchObject({
      "node.kubernetes.io/instance-type": "m1.small",
      "topology.kubernetes.io/region": "RegionOne",
    });
  }
  expect(isInitialised(get("node", "on-premises"))).toBe(false);
  const router = () => account.list("network", `/routers/${account.ids.router}`);
  expect((await router()).routes).toEqual(
    expect.arrayContaining(
      servers.map(({ address }, i) => ({ destination: `10.244.${i}.0/24`, nexthop: address })),
    ),
  );
  const [balancer] = await account.balancers();
  const [floatingIP] = await account.list("network", `/floatingips?port_id=${balancer.vip_port_id}`);
  expect(get("service", "web").status.loadBalancer.ingress).toEqual([
    { ip: floatingIP.floating_ip_address, ipMode: "VIP" },
  ]);

  const snapshot = async () => [
    versions(),
    await router(),
    await account.balancers(),
    await account.list("network", `/floatingips/${floatingIP.id}`),
  ];
  const before = await snapshot();
  expect(await runExample(["--cloud-config", cloudConf])).not.toMatch(
    /│ (set (addresses|labels)|create|update|delete) /,
  );
  expect(await snapshot()).toEqual(before);

  deleteService();
  await runExample(["--cloud-config", cloudConf]);
  expect(await account.balancers()).toEqual([]);
  expect((await account.send("network", "GET", `/floatingips/${floatingIP.id}`)).status).toBe(404);
  expect((await account.send("network", "GET", `/ports/${balancer.vip_port_id}`)).status).toBe(404);
  expect(get("services").items.map(({ metadata }) => metadata.name)).not.toContain("web");
});

it("works on a real Kubernetes and the fake Hetzner", async () => {
  const fake = await startFakeHetzner();
  onTestFinished(fake.close);
  const servers = [fake.addServer({ name: "control-1" }), fake.addServer({ name: "Worker-1.example.com" })];
  addNode("control-1", 0);
  addNode("worker-1", 1);
  addService();

  await runExample([], fake.env);
  expect(get("nodes").items.map(({ spec }) => spec.providerID)).toEqual(
    servers.map(({ providerID }) => providerID),
  );
  expect(fake.state.networks.get(fake.network.id).routes).toEqual(
    servers.map(({ address }, i) => ({ destination: `10.244.${i}.0/24`, gateway: address })),
  );
  const [balancer] = fake.state.loadBalancers.values();
  expect(balancer.targets).toHaveLength(2);
  expect(get("service", "web").status.loadBalancer.ingress[0].ip).toBe(balancer.public_net.ipv4.ip);

  const before = versions();
  fake.requests.length = 0;
  await runExample([], fake.env);
  expect([versions(), fake.requests.filter(({ method }) => method !== "GET")]).toEqual([before, []]);

  deleteService();
  await runExample([], fake.env);
  expect(fake.state.loadBalancers.size).toBe(0);
});
