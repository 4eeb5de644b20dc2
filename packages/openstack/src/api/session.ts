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
import { barbicanApi, barbicanFault } from "./barbican.ts";
import { type FaultReader, REQUEST_ID_HEADER, type Signal, Tokens, type WireCatalog } from "./keystone.ts";
import { neutronApi, neutronFault } from "./neutron.ts";
import { chooseMicroversion, novaApi, novaFault } from "./nova.ts";
import { octaviaApi, octaviaFault } from "./octavia.ts";

/** Signs in, and gives a client for each service that the region has. Only Nova is required. */
export async function openSession(
  connection: Connection,
  config: OpenStackConfig,
  logins: ReloadingCredentials<OpenStackAuth>,
  signal: Signal,
) {
  const tokens = new Tokens(connection, logins);
  const { projectID, isAdmin, catalog } = await tokens.current(signal);
  const { region, compute, find } = readCatalog(catalog, config);
  const client = (service: string, baseURL: string, readFault: FaultReader) =>
    new ApiClient(connection, {
      service,
      baseURL,
      readFault,
      requestIDHeader: REQUEST_ID_HEADER,
      credentials: (stop) => tokens.credentials(stop),
    });

  const [network, balancer, keyManager] = [find("network"), find("load-balancer"), find("key-manager")];
  const microversion = await chooseMicroversion(client("Nova", compute.root, novaFault), signal);
  return {
    projectID,
    region,
    nova: novaApi(client("Nova", compute.versioned, novaFault), microversion),
    neutron:
      network && neutronApi(client("Neutron", network.versioned, neutronFault), { projectID, isAdmin }),
    octavia:
      balancer &&
      octaviaApi(
        client("Octavia", balancer.versioned, octaviaFault),
        client("Octavia", balancer.root, octaviaFault),
      ),
    barbican: keyManager && barbicanApi(client("Barbican", keyManager.versioned, barbicanFault)),
  };
}

export type Session = Awaited<ReturnType<typeof openSession>>;

type ServiceType = "compute" | "network" | "load-balancer" | "key-manager";

interface Endpoint {
  /** Where requests go. */
  readonly versioned: string;
  /** Where the list of versions is. */
  readonly root: string;
}

const DEFAULT_VERSIONS: Record<ServiceType, string> = {
  compute: "v2.1",
  network: "v2.0",
  "load-balancer": "v2.0",
  "key-manager": "v1",
};

type WireEndpoint = WireCatalog[number]["endpoints"][number];

const regionOf = (endpoint: WireEndpoint) => endpoint.region_id ?? endpoint.region ?? "";

/** Picks the region's endpoints. The region may be left out if Nova is in only one. */
export function readCatalog(catalog: WireCatalog, config: Pick<OpenStackConfig, "region" | "interface">) {
  const endpointsOf = (type: ServiceType) =>
    catalog
      .flatMap((service) => (service.type === type ? service.endpoints : []))
      .filter((endpoint) => endpoint.interface === config.interface);
  const regions = [...new Set(endpointsOf("compute").map(regionOf))];
  const region = config.region ?? regions[0];
  const inRegion = (type: ServiceType) =>
    endpointsOf(type).find((endpoint) => regionOf(endpoint) === region || endpoint.region === region);

  function find(type: ServiceType): Endpoint | undefined {
    const listed = inRegion(type);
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
    return root === undefined
      ? { root: url, versioned: `${url}/${DEFAULT_VERSIONS[type]}` }
      : { root: origin + root, versioned: url };
  }

  const choices = `Set region (OS_REGION_NAME) to one of ${regions.join(", ")}.`;
  if (config.region === undefined && regions.length > 1)
    throw invalidConfig("The cloud has several regions, and none is chosen.", choices);
  const compute = find("compute");
  if (compute) return { region: region || undefined, compute, find };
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
