import type { MarkedResource } from "@mooring/core";
import type { BalancersApi, WireBalancer, WireCertificate } from "../api/balancers.ts";
import type { Signal } from "../api/client.ts";
import { clusterSelector, identifyingAddresses, readMark } from "./marks.ts";

/** The balancers and certificates that carry one cluster's mark. */
export async function listMarked(api: BalancersApi, clusterID: string, signal: Signal) {
  const query = { label_selector: clusterSelector(clusterID) };
  const [balancers, certificates] = await Promise.all([
    api.balancers.list(query, signal),
    api.certificates.list(query, signal),
  ]);
  return [
    ...balancers.map((balancer) => ({
      ...marked("load-balancer", balancer),
      addresses: identifyingAddresses(balancer),
    })),
    ...certificates.map((certificate) => marked("certificate", certificate)),
  ];
}

function marked(resource: string, { id, name, labels }: WireBalancer | WireCertificate): MarkedResource {
  const mark = readMark(labels);
  return {
    resource,
    id: String(id),
    name,
    serviceUIDs: [mark?.uid ?? ""],
    serviceKeys: mark?.name ? [`${mark.namespace}/${mark.name}`] : [],
    deleteCommand: ["hcloud", resource, "delete", String(id)],
  };
}
