import { spawn } from "node:child_process";
import { once } from "node:events";
import { createWriteStream, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildNode } from "@mooring/core/testing";
import { startOwnCluster } from "../../packages/controllers/test/own-cluster.ts";
import { labFile, openLabAccount } from "./lab.ts";
import { until } from "./openstack-account.ts";
import { plug, runIn, serve } from "./packets.ts";
import { ROOT } from "./processes.ts";

const POD_RANGE = "10.244.0.0/16";
const UNINITIALIZED = {
  key: "node.cloudprovider.kubernetes.io/uninitialized",
  value: "true",
  effect: "NoSchedule",
};

/**
 * A real API server whose Nodes are plugged servers of the OVN lab, on a network with both address families.
 * Each Node answers on `nodePorts` with its name. `neighbour` is a server on that network that is no Node.
 */
export async function startWiredCluster(nodePorts: number[]) {
  const [kubernetes, account] = await Promise.all([startOwnCluster(26_700), openLabAccount()]);
  const { kubectl } = kubernetes;
  const { call, list, ids } = account;
  const folder = dirname(kubernetes.kubeconfig);
  const nodes = new Map();
  let joined = 0;
  let controller: { kill(): Promise<unknown> } | undefined;

  const { subnet } = await call("network", "POST", "/subnets", {
    subnet: { network_id: ids.network, ip_version: 6, cidr: "fd00:20::/64" },
  });
  await call("network", "PUT", `/routers/${ids.router}/add_router_interface`, { subnet_id: subnet.id });
  // A group of its own, because the Nodes' `default` group would let it in whatever Mooring does.
  await call("network", "POST", "/security-groups", { security_group: { name: "neighbour" } });
  const [usual] = await list("network", "/security-groups?name=default");
  await call("network", "POST", "/security-group-rules", {
    security_group_rule: { security_group_id: usual.id, direction: "ingress", remote_ip_prefix: POD_RANGE },
  });
  const neighbour = await account.bootServer("neighbour", { security_groups: [{ name: "neighbour" }] });
  await plug(neighbour.id);

  async function create(object) {
    const file = join(folder, `${object.metadata.name}.json`);
    writeFileSync(file, JSON.stringify(object));
    await kubectl("create", "-f", file);
  }

  /** Boots a server, starts what stands in for kube-proxy and a pod, and registers it as a kubelet would. */
  async function addNode(name: string) {
    const number = ++joined;
    const zone = number % 2 ? "az-a" : "az-b";
    const server = await account.bootServer(name, { availability_zone: zone });
    const podIP = `10.244.${number}.5`;
    await plug(server.id);
    await runIn(server.id, "ip", "address", "add", `${podIP}/32`, "dev", "lo");
    const { port } = await call("network", "GET", `/ports/${server.portID}`);
    const addresses = port.fixed_ips.map(({ ip_address }) => ip_address);
    const node = { ...server, zone, podIP, addresses, stopServing: await serve(server.id, name, nodePorts) };
    nodes.set(name, node);
    await create(buildNode({ name, podCIDRs: [`10.244.${number}.0/24`], taints: [UNINITIALIZED] }));
    return node;
  }

  async function memberAddresses(): Promise<string[]> {
    const pools = await list("load-balancer", "/pools");
    const members = await Promise.all(pools.map(({ id }) => list("load-balancer", `/pools/${id}/members`)));
    return members.flat().map(({ address }) => address);
  }

  /** Deletes the server as soon as Octavia has none of its addresses in any pool. */
  async function removeNodeOnceUnused(name: string) {
    const { id, addresses, stopServing } = nodes.get(name);
    await until(`${name} to leave the pools`, async () =>
      (await memberAddresses()).every((address) => !addresses.includes(address)),
    );
    await account.removeServer(id);
    await stopServing();
    nodes.delete(name);
    await kubectl("delete", "node", name, "--ignore-not-found");
  }

  function startController() {
    const conf = join(folder, "cloud.conf");
    writeFileSync(conf, account.cloudConf("lb-provider=ovn\nmanage-security-groups=true"));
    const flags = [
      "--cloud-provider=openstack",
      `--cloud-config=${conf}`,
      `--kubeconfig=${kubernetes.kubeconfig}`,
      `--cluster-cidr=${POD_RANGE}`,
      "--secure-port=0",
    ];
    const child = spawn(process.execPath, ["--import", "tsx", "packages/cli/src/bin.ts", "run", ...flags], {
      cwd: ROOT,
      env: {},
      stdio: ["ignore", "ignore", "pipe"],
    });
    child.stderr.pipe(createWriteStream(labFile("log", "mooring.log"), { flags: "a" }));
    const exited = once(child, "exit");
    controller = { kill: () => Promise.all([child.kill("SIGKILL"), exited]) };
  }

  const addressesOf = (name: string): Promise<string[]> =>
    until(`the address of ${name}`, async () => {
      const { status } = JSON.parse(await kubectl("get", "service", name, "-o", "json"));
      return status.loadBalancer.ingress?.map(({ ip }) => ip);
    });

  /** Says which Nodes have a ready pod of a Service, as the EndpointSlice controller would. */
  async function setEndpoints(service: string, names: string[]) {
    const file = join(folder, "slice.json");
    const slice = {
      apiVersion: "discovery.k8s.io/v1",
      kind: "EndpointSlice",
      metadata: { name: service, labels: { "kubernetes.io/service-name": service } },
      addressType: "IPv4",
      endpoints: names.map((nodeName) => ({ nodeName, addresses: [nodes.get(nodeName).podIP] })),
    };
    writeFileSync(file, JSON.stringify(slice));
    await kubectl("apply", "-f", file);
  }

  async function close() {
    await controller?.kill();
    await Promise.all([kubernetes.stop(), ...[...nodes.values()].map(({ stopServing }) => stopServing())]);
    await account.close();
  }

  return {
    account,
    kubectl,
    nodes,
    neighbour: neighbour.id,
    addNode,
    removeNodeOnceUnused,
    memberAddresses,
    addService: (name: string, spec: object) =>
      create({
        apiVersion: "v1",
        kind: "Service",
        metadata: { name },
        spec: { type: "LoadBalancer", ...spec },
      }),
    patchService: (name: string, spec: object) =>
      kubectl("patch", "service", name, "--type=merge", "-p", JSON.stringify({ spec })),
    deleteService: (name: string) => kubectl("delete", "service", name, "--timeout=240s"),
    setEndpoints,
    addressesOf,
    startController,
    killController: () => controller.kill(),
    close,
  };
}
