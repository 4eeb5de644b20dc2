import { createController, defineKind, type Kubernetes, kinds, type Node } from "mooring/controllers";
import type { Clock, Logger } from "mooring/core";
import type { HetznerProvider } from "mooring/hetzner";
import type { OpenStackProvider } from "mooring/openstack";
import { z } from "zod";

type Cloud = HetznerProvider | OpenStackProvider;
/** `address` is a floating IP that the project already has. */
export type FloatingIP = { spec: { address: string }; status?: { node: string } };

export const FloatingIPs = defineKind<FloatingIP>({
  apiVersion: "example.com/v1",
  kind: "FloatingIP",
  plural: "floatingips",
  namespaced: false,
});

const isReady = (node?: Node) =>
  node?.status.conditions?.some((c) => c.type === "Ready" && c.status === "True");

/** Keeps each floating IP on a Ready Node, and moves it only when it must. */
export function floatingIPController(options: {
  kubernetes: Kubernetes;
  cloud: Cloud;
  clock?: Clock;
  logger?: Logger;
}) {
  const { cloud, ...rest } = options;
  return createController({
    ...rest,
    name: "floating-ips",
    for: FloatingIPs,
    watches: [
      {
        kind: kinds.Node,
        keysOf: (_, { list, get }) =>
          list(FloatingIPs).filter(({ status }) => !isReady(status && get(kinds.Node, status.node))),
      },
    ],
    resyncMs: 5 * 60_000,
    async reconcile({ spec, status }, { list, patchStatus, signal }) {
      const nodes = list(kinds.Node).filter(isReady);
      const lookups = await cloud.instances.lookupAll(nodes, { signal });
      const holders = lookups.flatMap((lookup, i) =>
        lookup.kind === "found" ? { node: nodes[i]?.metadata.name, server: lookup.instance.id } : [],
      );
      const holder = holders.find(({ node }) => node === status?.node) ?? holders[0];
      if (!holder) throw new Error("No Node of this cloud is Ready.");
      if (cloud.name === "hcloud") await assign(cloud, spec.address, Number(holder.server), signal);
      else await associate(cloud, spec.address, holder.server, signal);
      await patchStatus({ node: holder.node });
    },
  });
}

async function assign({ api }: HetznerProvider, address: string, server: number, signal: AbortSignal) {
  const schema = z.object({ id: z.number(), ip: z.string(), server: z.number().nullable() });
  const found = (await api.list({ path: "/floating_ips", schema, signal })).find(({ ip }) => ip === address);
  if (!found) throw new Error(`The project has no floating IP ${address}.`);
  if (found.server === server) return;
  const call = {
    method: "POST",
    path: "/floating_ips/{id}/actions/assign",
    params: { id: found.id },
    body: { server },
    signal,
  } as const;
  const { action } = await api.request({
    ...call,
    schema: z.object({ action: z.object({ id: z.number() }) }),
  });
  await api.waitForAction(action.id, { signal });
}

async function associate({ api }: OpenStackProvider, address: string, server: string, signal: AbortSignal) {
  const neutron = { service: "network", signal };
  const schema = z.object({ id: z.string(), port_id: z.string().nullish() });
  const [found] = await api.list({
    ...neutron,
    path: "/floatingips",
    query: { floating_ip_address: address },
    schema,
  });
  if (!found) throw new Error(`The project has no floating IP ${address}.`);
  const ports = await api.list({ ...neutron, path: "/ports", query: { device_id: server }, schema });
  if (!ports[0]) throw new Error(`The server ${server} has no port.`);
  if (ports.some(({ id }) => id === found.port_id)) return;
  const body = { floatingip: { port_id: ports[0].id } };
  await api.request({ ...neutron, method: "PUT", path: "/floatingips/{id}", params: { id: found.id }, body });
}
