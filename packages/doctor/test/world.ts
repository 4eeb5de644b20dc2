import { buildNode, buildService } from "@mooring/core/testing";
import { examine } from "@mooring/doctor";
import { hetzner } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { openstack } from "@mooring/openstack";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { onTestFinished } from "vitest";
import { scratchFile } from "../../../test/support/scratch.ts";
import { clouds, clusterOf, lease } from "./support.ts";

export const HZ = "load-balancer.hetzner.cloud/";
export const OS = "loadbalancer.openstack.org/";
/** On the clock of `clusterOf`. */
export const JUST_NOW = "2026-03-02T09:59:40Z";

export const flat = ({ findings }) => findings.flatMap((finding) => [finding, ...finding.consequences]);

/** A healthy cluster of two Nodes on a fake cloud. A test may change any of its fields before the next look. */
export async function openWorld(cloud: "openstack" | "hcloud", fakeOptions = {}) {
  const definition = cloud === "openstack" ? openstack : hetzner;
  const fake = await (cloud === "openstack" ? startFakeOpenStack : startFakeHetzner)(fakeOptions);
  onTestFinished(() => fake.close());
  const servers = ["a", "b"].map((name) => fake.addServer({ name }));
  const nodes = servers.map((server) => buildNode(server));
  const access = () => ({
    env: world.env,
    cloudConfig: world.conf ? scratchFile("cloud.conf", world.conf) : undefined,
    clock: fake.clock,
    ...world.settings,
  });
  const world = {
    fake,
    servers,
    nodes,
    env: { ...fake.env },
    conf: "",
    /** The controller's options. */
    settings: {},
    /** The doctor's. */
    options: {},
    endpointNodes: undefined,
    objects: [lease(2), { kind: "Namespace", metadata: { name: "kube-system", uid: "c1" } }, ...nodes],
    add: (object) => world.objects[world.objects.push(object) - 1],
    remove: (object) => void world.objects.splice(world.objects.indexOf(object), 1),
    all: (kind) => world.objects.filter((object) => object.kind === kind),
    look: () =>
      examine({
        clouds,
        cluster: clusterOf(world.objects),
        cloud: { definition, ...access() },
        ...world.options,
      }),
    connect: (more = {}) =>
      definition.connect({ clusterID: "c1", ...access(), clusterCIDRs: world.options.clusterCIDRs, ...more }),
    /** Does what the service and route controllers would. */
    async reconcile() {
      await using provider = await world.connect();
      for (const service of world.all("Service").filter(({ spec }) => spec.type === "LoadBalancer")) {
        const { status, annotations } = await provider.loadBalancer.ensure(service, world.all("Node"), {
          endpointNodes: world.endpointNodes,
        });
        Object.assign(service.metadata.annotations, annotations);
        service.status = { loadBalancer: status };
      }
      await provider.routes?.sync(world.all("Node"));
    },
    async serve(spec = {}, more = {}) {
      const service = world.add(buildService(spec));
      Object.assign(service.spec, more);
      await world.reconcile();
      return service;
    },
    balancer: () => [...fake.state.loadBalancers.values()][0],
    /** Leaves only the marks that the Go controller writes. */
    asGoMadeIt() {
      const { loadBalancers, floatingIPs, securityGroups } = fake.state;
      for (const item of [loadBalancers, floatingIPs, securityGroups].flatMap((all) => [
        ...(all?.values() ?? []),
      ])) {
        if (item.tags) item.tags = item.tags.filter((tag) => !tag.startsWith("mooring"));
        if (item.labels)
          item.labels = Object.fromEntries(
            Object.entries(item.labels).filter(([key]) => !key.startsWith("mooring")),
          );
        if (item.description) item.description = item.description.replace(/ mooring\S+/g, "");
      }
    },
  };
  return world;
}
