import { STATUS_CODES } from "node:http";
import { createRouter, type Endpoints } from "@mooring/core/testing";
import type { Call } from "../cloud.ts";
import { ok, type Service } from "../cloud.ts";
import { floatingIPs } from "./floating-ips.ts";
import { networks } from "./networks.ts";
import { ports } from "./ports.ts";
import type { FakeNeutronRecord } from "./records.ts";
import { neutronErrorBody, type Resource, resourceEndpoints } from "./resource.ts";
import { interfaceEndpoints, routeEndpoints, routers } from "./routers.ts";
import { securityGroupRules, securityGroups } from "./security-groups.ts";
import { subnetPools, subnets } from "./subnets.ts";
import { tagEndpoints } from "./tags.ts";
import { subportEndpoints, trunks } from "./trunks.ts";

const showExtension = (alias: string) => ({
  alias,
  name: alias,
  description: "",
  updated: "2013-02-01T10:00:00-00:00",
  links: [],
});

const withTags = <Item extends FakeNeutronRecord>(resource: Resource<Item>) => ({
  ...resourceEndpoints(resource),
  ...tagEndpoints(resource.kind),
});

const endpoints: Endpoints<Call> = {
  ...withTags(networks),
  ...withTags(subnets),
  ...withTags(subnetPools),
  ...withTags(ports),
  ...withTags(routers),
  ...withTags(floatingIPs),
  ...withTags(securityGroups),
  ...resourceEndpoints(securityGroupRules),
  ...withTags(trunks),
  ...subportEndpoints,
  ...interfaceEndpoints,
  ...routeEndpoints,
  "GET /extensions": ({ cloud }) => ok({ extensions: cloud.options.neutronExtensions.map(showExtension) }),
  "GET /extensions/:alias"({ cloud }, alias) {
    if (cloud.options.neutronExtensions.includes(alias)) return ok({ extension: showExtension(alias) });
    const message = `Extension with alias ${alias} does not exist`;
    return { status: 404, body: { code: "404 Not Found", title: "Not Found", message } };
  },
};

export const neutron: Service = {
  name: "neutron",
  versions: ["v2.0"],
  errorBody: (status, message) =>
    neutronErrorBody(`HTTP${STATUS_CODES[status]?.replaceAll(" ", "")}`, message),
  discover(cloud, path) {
    const links = [{ rel: "self", href: `${cloud.url}/network/v2.0/` }];
    return path === "" ? ok({ versions: [{ id: "v2.0", status: "CURRENT", links }] }) : undefined;
  },
  endpoints,
  answer: createRouter(endpoints),
};
