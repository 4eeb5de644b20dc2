import { didYouMean, invalidConfig, quote, valueTypes } from "@mooring/core/driver";
import type { OpenStackConfig } from "../config/types.ts";
import type { WireCatalog } from "./keystone.ts";

export type ServiceType = "compute" | "network" | "load-balancer" | "key-manager";

export interface Endpoint {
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
