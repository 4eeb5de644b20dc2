import type { BackendHealth, BalancerInspection, Notice, UnmarkedResource } from "@mooring/core";
import { type Claimant, isOwned, missingName, type Reference, readAnnotations } from "@mooring/core/driver";
import type { BalancersApi, WireBalancer, WireService, WireTarget } from "../api/balancers.ts";
import { parseID, type Signal } from "../api/client.ts";
import type { LoadBalancersConfig } from "../config/types.ts";
import { ANNOTATIONS, type AnnotationName, keyOf } from "./annotations.ts";
import { entryNamed } from "./desired/catalog.ts";
import { GO_LABEL, readMark } from "./marks.ts";
import { findBalancers } from "./observe.ts";
import { identifyingAddresses } from "./ownership.ts";

// What only the doctor asks for. No controller spends a request on any of this.

/** Whether each kind of name exists. Hetzner takes a type or a location by its ID too, and in any letter case. */
const LOOKUPS = {
  async type(api: BalancersApi, reference: Reference, signal: Signal) {
    const types = await api.types.list({}, signal);
    return entryNamed(types, reference.value) ? [] : [missingName(reference, "balancer type", byName(types))];
  },
  async location(api: BalancersApi, reference: Reference, signal: Signal) {
    const locations = await api.locations.list({}, signal);
    return entryNamed(locations, reference.value)
      ? []
      : [missingName(reference, "location", byName(locations))];
  },
  async zone(api: BalancersApi, reference: Reference, signal: Signal) {
    const zones = (await api.locations.list({}, signal)).map(({ network_zone }) => ({ value: network_zone }));
    return unlessAmong(zones, { ...reference, value: reference.value.toLowerCase() }, "network zone");
  },
  async certificate(api: BalancersApi, reference: Reference, signal: Signal) {
    const all = await api.certificates.list({}, signal);
    const exists = all.some(({ id, name }) => id === parseID(reference.value) || name === reference.value);
    return exists ? [] : [missingName(reference, "certificate", byName(all))];
  },
};

const byName = (entries: readonly { name: string }[]) => entries.map(({ name }) => ({ value: name }));

const unlessAmong = (choices: readonly { value: string }[], reference: Reference, kind: string) =>
  choices.some(({ value }) => value === reference.value) ? [] : [missingName(reference, kind, choices)];

type Named = readonly [kind: keyof typeof LOOKUPS, setting: string, value: string | undefined];

async function lookUp(api: BalancersApi, names: readonly Named[], signal: Signal): Promise<Notice[]> {
  const notices = names.map(([kind, setting, value]) =>
    value ? LOOKUPS[kind](api, { setting, value }, signal) : [],
  );
  return (await Promise.all(notices)).flat();
}

/** The network itself is looked up when connecting. */
export async function checkVariables(
  api: BalancersApi,
  { enabled, type, location, networkZone, privateSubnetIPRange }: LoadBalancersConfig,
  networkID: number | undefined,
  signal: Signal,
): Promise<Notice[]> {
  if (!enabled) return [];
  const variable = (suffix: string) => `HCLOUD_LOAD_BALANCERS_${suffix}`;
  const names: Named[] = [
    ["type", variable("TYPE"), type],
    ["location", variable("LOCATION"), location],
    ["zone", variable("NETWORK_ZONE"), networkZone],
  ];
  const subnet = { setting: variable("PRIVATE_SUBNET_IP_RANGE"), value: privateSubnetIPRange ?? "" };
  return [...(await lookUp(api, names, signal)), ...(await lookUpSubnet(api, subnet, networkID, signal))];
}

async function lookUpSubnet(
  api: BalancersApi,
  reference: Reference,
  networkID: number | undefined,
  signal: Signal,
) {
  if (!reference.value || networkID === undefined) return [];
  const { subnets } = await api.getSubnets(networkID, signal);
  const ranges = subnets.flatMap(({ type, ip_range }) =>
    ip_range && type !== "vswitch" ? { value: ip_range } : [],
  );
  return unlessAmong(ranges, reference, "subnet in the network");
}

export async function inspect(
  api: BalancersApi,
  claimant: Claimant,
  networkID: number | undefined,
  signal: Signal,
): Promise<BalancerInspection> {
  const { values } = readAnnotations(ANNOTATIONS, claimant.service, "lenient");
  const setting = (name: AnnotationName) =>
    `The annotation ${keyOf(name)} of Service ${claimant.service.key}`;
  const certificates = values["certificate-type"] === "managed" ? [] : (values["http-certificates"] ?? []);
  const names: Named[] = [
    ["type", setting("type"), values.type],
    ["location", setting("location"), values.location],
    ["zone", setting("network-zone"), values["network-zone"]],
    ...certificates.map((text): Named => ["certificate", setting("http-certificates"), text]),
  ];
  const subnet = {
    setting: setting("private-subnet-ip-range"),
    value: values["private-subnet-ip-range"] ?? "",
  };
  const warnings = [
    ...(await lookUp(api, names, signal)),
    ...(await lookUpSubnet(api, subnet, networkID, signal)),
  ];
  const { candidates } = await findBalancers(api, claimant, signal);
  const balancer = candidates.find(({ ownership }) => isOwned(ownership))?.balancer;
  if (
    balancer &&
    !balancer.public_net.enabled &&
    balancer.targets.some(({ server, use_private_ip }) => server && !use_private_ip)
  ) {
    warnings.push({
      code: "balancer-disabled",
      message: `The balancer of Service ${claimant.service.key} has its public interface switched off, and reaches its targets through it.`,
      hint: `Set ${keyOf("disable-public-network")} to "false" or, to keep it private, ${keyOf("use-private-ip")} to "true".`,
    });
  }
  const ports = balancer?.services.map((service) => ({
    port: service.listen_port,
    protocol: "TCP" as const,
    backends: balancer.targets.flatMap((target) => backendsOf(target, service)),
  }));
  return { ...(ports && { ports }), busy: false, warnings };
}

function backendsOf(target: WireTarget, { listen_port, destination_port }: WireService): BackendHealth[] {
  const name = target.ip?.ip ?? String(target.server?.id ?? "a server that a label selects");
  return (target.targets ?? [target]).map(({ health_status }) => {
    const status = health_status?.find((entry) => entry.listen_port === listen_port)?.status;
    return {
      name,
      nodePort: destination_port,
      health: status === "healthy" || status === "unhealthy" ? status : "unknown",
    };
  });
}

/** Go's label names no cluster, so this gives those of every cluster in the project. */
export async function listUnmarked(api: BalancersApi, signal: Signal): Promise<UnmarkedResource[]> {
  const query = { label_selector: GO_LABEL };
  const [balancers, certificates] = await Promise.all([
    api.balancers.list(query, signal),
    api.certificates.list(query, signal),
  ]);
  const ofGo = (resource: string, { id, name, labels }: Pick<WireBalancer, "id" | "name" | "labels">) => ({
    resource,
    id: String(id),
    name,
    madeBy: "go" as const,
    serviceUIDs: [labels[GO_LABEL] ?? ""],
    serverIDs: [],
    deleteCommand: ["hcloud", resource, "delete", String(id)],
  });
  return [
    ...balancers
      .filter(({ labels }) => !readMark(labels))
      .map((balancer) => ({
        ...ofGo("load-balancer", balancer),
        addresses: identifyingAddresses(balancer),
        serverIDs: balancer.targets.flatMap(({ server }) => (server ? String(server.id) : [])),
      })),
    ...certificates
      .filter(({ labels, used_by }) => !readMark(labels) && used_by.length === 0)
      .map((certificate) => ofGo("certificate", certificate)),
  ];
}
