import { isCloudError, type Notice } from "@mooring/core";
import { missingName, quote, type Reference, type ServiceIdentity } from "@mooring/core/driver";
import { isBarbicanReference } from "../api/barbican.ts";
import type { Signal } from "../api/keystone.ts";
import type { NeutronApi } from "../api/neutron.ts";
import { isHidden } from "../api/octavia-version.ts";
import type { Session } from "../api/session.ts";
import type { LoadBalancerClass, LoadBalancerConfig, OpenStackConfig } from "../config/types.ts";
import { type Annotations, keyOf, readLeniently } from "../load-balancer/annotations.ts";
import { parseNameFilter, parseTagFilter } from "../load-balancer/desired/floating-ips.ts";
import type { Apis } from "../load-balancer/observe/cloud.ts";

type Clients = Pick<Apis, "neutron" | "octavia" | "barbican">;

/** cloud.conf, a class and a Service's annotations all use these names. */
interface Source {
  readonly values: Annotations;
  describe(name: keyof Annotations): string;
}

const choicesOf = (items: readonly { id: string; name?: string | null | undefined }[]) =>
  items.map(({ id, name }) => ({ value: id, label: name }));

function unlessAmong(
  reference: Reference | undefined,
  kind: string,
  choices: Parameters<typeof missingName>[2],
) {
  if (!reference || choices.some(({ value }) => value.toLowerCase() === reference.value.toLowerCase()))
    return [];
  return [missingName(reference, kind, choices)];
}

function referenceIn({ values, describe }: Source, name: keyof Annotations): Reference | undefined {
  return values[name] ? { setting: describe(name), value: String(values[name]) } : undefined;
}

/** Looks up all that cloud.conf names. */
export async function checkSettings(
  session: Session,
  config: OpenStackConfig,
  signal: Signal,
): Promise<Notice[]> {
  const { neutron, octavia, barbican } = session;
  const { loadBalancer, routes } = config;
  const notices = await checkNetworkNames(session, config, signal);
  if (neutron && routes.routerID && !(await neutron.routers.get(routes.routerID, signal))) {
    const routers = choicesOf(await neutron.routers.list({}, signal));
    notices.push(missingName({ setting: "router-id in [Route]", value: routes.routerID }, "router", routers));
  }
  if (!neutron || !octavia || !loadBalancer.enabled) return notices;

  const clients = { neutron, octavia, barbican };
  const general = {
    ...placementOf(loadBalancer),
    "flavor-id": loadBalancer.flavorID,
    "availability-zone": loadBalancer.availabilityZone,
    "default-tls-container-ref": loadBalancer.defaultTLSContainerRef,
  };
  const sections = Object.entries(loadBalancer.classes).map(
    ([name, own]) => [`LoadBalancerClass ${quote(name)}`, placementOf(own)] as const,
  );
  for (const [section, values] of [["LoadBalancer", general] as const, ...sections]) {
    const source = { values, describe: (name: string) => `${name} in [${section}]` };
    notices.push(...(await checkSource(clients, source, loadBalancer, signal)));
  }
  const provider = loadBalancer.provider && {
    setting: "lb-provider in [LoadBalancer]",
    value: loadBalancer.provider,
  };
  const ofProvider = await checkOffer(clients, "providers", provider || undefined, signal);
  // Without the setting it is amphora, so removing it would not do.
  return [
    ...notices,
    ...ofProvider.map((notice) => ({
      ...notice,
      hint: notice.hint.replace("Remove the setting, or choose", "Choose"),
    })),
  ];
}

const placementOf = (own: LoadBalancerClass): Annotations => ({
  "subnet-id": own.subnetID,
  "network-id": own.networkID,
  "member-subnet-id": own.memberSubnetID,
  "floating-network-id": own.floatingNetworkID,
  "floating-subnet-id": own.floatingSubnetID,
  "floating-subnet": own.floatingSubnet,
  "floating-subnet-tags": own.floatingSubnetTags,
});

/** Looks up all that a Service's annotations name. Costs nothing if they name nothing. */
export async function checkAnnotations(
  clients: Clients,
  service: ServiceIdentity,
  config: LoadBalancerConfig,
  signal: Signal,
) {
  const source = {
    values: readLeniently(service),
    describe: (name: keyof Annotations) => `The annotation ${keyOf(name)} of Service ${service.key}`,
  };
  return checkSource(clients, source, config, signal);
}

async function checkSource(
  clients: Clients,
  source: Source,
  config: LoadBalancerConfig,
  signal: Signal,
): Promise<Notice[]> {
  const { neutron } = clients;
  const port = referenceIn(source, "port-id");
  const certificate =
    config.containerStore === "barbican" ? referenceIn(source, "default-tls-container-ref") : undefined;
  return [
    ...(await checkPlacement(neutron, source, config, signal)),
    ...(port && !(await neutron.ports.get(port.value, signal)) ? [missingName(port, "port", [])] : []),
    ...(await checkOffer(clients, "flavors", referenceIn(source, "flavor-id"), signal)),
    ...(await checkOffer(clients, "availabilityzones", referenceIn(source, "availability-zone"), signal)),
    ...(certificate ? await checkCertificate(clients, certificate, signal) : []),
  ];
}

async function checkCertificate(
  { barbican }: Clients,
  reference: Reference,
  signal: Signal,
): Promise<Notice[]> {
  const missing = missingName(reference, "certificate", []);
  if (!barbican || !isBarbicanReference(reference.value)) {
    const hint =
      "It is no reference to this cloud's Barbican. Remove the setting or, if the certificate is kept elsewhere, set container-store = external in cloud.conf.";
    return [{ ...missing, hint }];
  }
  // Octavia may be allowed to read what we may not.
  const unlessForbidden = (error: unknown) => isCloudError(error, "forbidden") || Promise.reject(error);
  return (await barbican.has(reference.value, signal).catch(unlessForbidden)) ? [] : [missing];
}

const OFFERS = { flavors: "balancer flavor", availabilityzones: "balancer zone", providers: "provider" };

async function checkOffer(
  { octavia }: Clients,
  kind: keyof typeof OFFERS,
  reference: Reference | undefined,
  signal: Signal,
) {
  if (!reference) return [];
  // An old Octavia lacks these lists, and an operator may hide them.
  const offers = await octavia
    .offers(kind, signal)
    .catch((error) => (isHidden(error) ? undefined : Promise.reject(error)));
  if (!offers) return [];
  const choices = offers.map(({ id, name }) => (id ? { value: id, label: name } : { value: name }));
  return unlessAmong(reference, OFFERS[kind], choices);
}

async function checkPlacement(
  neutron: NeutronApi,
  source: Source,
  config: LoadBalancerConfig,
  signal: Signal,
) {
  const named = (name: keyof Annotations) => referenceIn(source, name);
  if (!Object.keys(placementOf(config)).some((name) => named(name as keyof Annotations))) return [];
  const [networks, subnets] = await Promise.all([
    neutron.networks.list({}, signal),
    neutron.subnets.list({}, signal),
  ]);
  // A project may be shown only the IDs of an external network's subnets.
  const subnetsOf = (some: typeof networks) =>
    choicesOf(
      some.flatMap((network) =>
        network.subnets.map((id) => subnets.find((each) => each.id === id) ?? { id }),
      ),
    );
  const external = networks.filter((network) => network["router:external"]);
  const ownFirst = [...networks.filter((network) => !external.includes(network)), ...external];
  const chosen = external.filter(({ id }) => id === source.values["floating-network-id"]);
  const floating = chosen.length > 0 ? chosen : external;
  const visible = subnets.filter(({ network_id }) => floating.some(({ id }) => id === network_id));

  function unlessMatching(
    name: keyof Annotations,
    parse: typeof parseNameFilter,
    choices: readonly string[],
  ) {
    const reference = source.values["floating-subnet-id"] ? undefined : named(name);
    const matches = reference && parse(reference.value);
    if (!matches || visible.some(matches)) return [];
    return [
      missingName(
        reference,
        "external subnet",
        choices.filter(Boolean).map((value) => ({ value })),
      ),
    ];
  }
  return [
    ...unlessAmong(named("network-id"), "network", choicesOf(ownFirst)),
    ...unlessAmong(named("subnet-id"), "subnet", subnetsOf(ownFirst)),
    ...unlessAmong(named("member-subnet-id"), "subnet", subnetsOf(ownFirst)),
    ...unlessAmong(named("floating-network-id"), "external network", choicesOf(external)),
    ...unlessAmong(named("floating-subnet-id"), "subnet of the floating network", subnetsOf(floating)),
    ...unlessMatching(
      "floating-subnet",
      parseNameFilter,
      visible.map(({ name }) => name),
    ),
    ...unlessMatching(
      "floating-subnet-tags",
      parseTagFilter,
      visible.flatMap(({ tags }) => tags ?? []),
    ),
  ];
}

/** Nova files a server's addresses under the names of its networks, in their exact spelling. */
async function checkNetworkNames(
  { nova, neutron }: Session,
  { networking }: OpenStackConfig,
  signal: Signal,
): Promise<Notice[]> {
  const { internalNetworkNames: internal, publicNetworkNames: external } = networking;
  if (internal.length + external.length === 0) return [];
  const [servers, networks = [], ports = []] = await Promise.all([
    nova.listServers(signal),
    neutron?.networks.list({}, signal),
    neutron?.ports.list(neutron.visible, signal),
  ]);
  const subportIDs = new Set(
    ports.flatMap(({ trunk_details }) => trunk_details?.sub_ports.map(({ port_id }) => port_id) ?? []),
  );
  const trunked = new Set(ports.flatMap(({ id, network_id }) => (subportIDs.has(id) ? network_id : [])));
  const inUse = new Set([
    ...servers.flatMap(({ addresses }) => Object.keys(addresses ?? {})),
    ...networks.flatMap(({ id, name }) => (trunked.has(id) ? name : [])),
  ]);
  const existing = new Set([...inUse, ...networks.map(({ name }) => name)]);
  function check(key: string, names: readonly string[], known: ReadonlySet<string>, kind: string): Notice[] {
    const choices = [...known].filter(Boolean).map((value) => ({ value }));
    return names
      .filter((value) => !known.has(value))
      .map((value) => missingName({ setting: `${key} in [Networking]`, value }, kind, choices));
  }
  const harmless = (notice: Notice) => ({ ...notice, code: "suspect-setting" });
  const ofInternal =
    inUse.size > 0
      ? check("internal-network-name", internal, inUse, "network with a server on it")
      : check("internal-network-name", internal, existing, "network");
  return [
    // Only if none fits is every Node left without an InternalIP.
    ...(ofInternal.length < internal.length ? ofInternal.map(harmless) : ofInternal),
    ...check("public-network-name", external, existing, "network").map(harmless),
  ];
}
