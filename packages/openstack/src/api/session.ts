import {
  ApiClient,
  type Connection,
  didYouMean,
  invalidConfig,
  quote,
  type ReloadingCredentials,
  valueTypes,
} from "@mooring/core/driver";
import type { OpenStackAuth, OpenStackConfig } from "../config/types.ts";
import { barbicanApi } from "./barbican.ts";
import { REQUEST_ID_HEADER, type Signal, Tokens, type WireCatalog } from "./keystone.ts";
import { neutronApi } from "./neutron.ts";
import { chooseMicroversion, novaApi } from "./nova.ts";
import { octaviaApi } from "./octavia.ts";
import { kindOf } from "./services.ts";

/** Signs in, and gives a client for each service that the region has. Only Nova is required. */
export async function openSession(
  connection: Connection,
  config: OpenStackConfig,
  logins: ReloadingCredentials<OpenStackAuth>,
  signal: Signal,
) {
  const tokens = new Tokens(connection, logins);
  const { projectID, isAdmin, catalog } = await tokens.current(signal);
  const { region, compute, find, types } = readCatalog(catalog, config);
  function client(type: string, baseURL: string) {
    const { name, readFault } = kindOf(type);
    return new ApiClient(connection, {
      service: name,
      // Signing in must not queue behind the calls that wait for it.
      pool: type === "identity" ? "Keystone calls" : name,
      baseURL,
      readFault,
      requestIDHeader: REQUEST_ID_HEADER,
      credentials: (stop) => tokens.credentials(stop),
    });
  }
  function clientFor(type: string) {
    const endpoint = find(type);
    return endpoint && client(type, endpoint.versioned);
  }

  const [network, balancer, keyManager] = [
    clientFor("network"),
    find("load-balancer"),
    clientFor("key-manager"),
  ];
  const microversion = await chooseMicroversion(client("compute", compute.root), signal);
  return {
    projectID,
    region,
    /** The types of service that the region has. */
    types,
    has: (type: string) => find(type) !== undefined,
    clientFor,
    nova: novaApi(client("compute", compute.versioned), microversion),
    neutron: network && neutronApi(network, { projectID, isAdmin }),
    octavia:
      balancer &&
      octaviaApi(client("load-balancer", balancer.versioned), client("load-balancer", balancer.root)),
    barbican: keyManager && barbicanApi(keyManager),
  };
}

export type Session = Awaited<ReturnType<typeof openSession>>;

interface Endpoint {
  /** Where requests go. */
  readonly versioned: string;
  /** Where the list of versions is. */
  readonly root: string;
}

type WireEndpoint = WireCatalog[number]["endpoints"][number];

const regionOf = (endpoint: WireEndpoint) => endpoint.region_id ?? endpoint.region ?? "";

/** Picks the region's endpoints. The region may be left out if Nova is in only one. */
export function readCatalog(catalog: WireCatalog, config: Pick<OpenStackConfig, "region" | "interface">) {
  const endpointsOf = (type: string) =>
    catalog
      .flatMap((service) => (service.type === type ? service.endpoints : []))
      .filter((endpoint) => endpoint.interface === config.interface);
  const regions = [...new Set(endpointsOf("compute").map(regionOf))];
  const region = config.region ?? regions[0];
  const inRegion = (type: string) =>
    endpointsOf(type).find((endpoint) => regionOf(endpoint) === region || endpoint.region === region) ??
    // One Keystone serves all regions, and is often listed in only one.
    (type === "identity" ? endpointsOf(type)[0] : undefined);
  const types = [...new Set(catalog.map(({ type }) => type))].filter(inRegion).sort();

  function find(type: string): Endpoint | undefined {
    const { types: aliases, version } = kindOf(type);
    const listed = aliases.map(inRegion).find(Boolean);
    if (!listed) return undefined;
    const url = valueTypes.url.parse(listed.url);
    if (!url)
      throw invalidConfig(
        `The catalog's ${type} endpoint is not a usable URL.`,
        "Ask the cloud's operator to correct it.",
      );
    const { origin, pathname } = new URL(url);
    // Some catalogs end in the version, and some in the version and the project.
    const root = /^(.*?)\/v\d+(\.\d+)?(\/[^/]+)?$/.exec(pathname)?.[1];
    if (root === undefined) return { root: url, versioned: version ? `${url}/${version}` : url };
    // Old catalogs still list Keystone's v2.0, which is long gone.
    return { root: origin + root, versioned: type === "identity" ? `${origin}${root}/${version}` : url };
  }

  const choices = `Set region (OS_REGION_NAME) to one of ${regions.join(", ")}.`;
  if (config.region === undefined && regions.length > 1)
    throw invalidConfig("The cloud has several regions, and none is chosen.", choices);
  const compute = find("compute");
  if (compute) return { region: region || undefined, compute, find, types };
  if (regions.length > 0)
    throw invalidConfig(
      `The catalog has no Nova in the region ${quote(region ?? "")}.`,
      didYouMean(region ?? "", regions) + choices,
    );
  throw invalidConfig(
    `The catalog has no ${config.interface} endpoint of Nova.`,
    "Set os-endpoint-type (OS_INTERFACE) to one that it has.",
  );
}
