import { type ApiClient, type ApiFault, type Query, type RouteEntry, urlPath } from "@mooring/core/driver";
import { z } from "zod";
import { orBadToken, type Signal } from "./keystone.ts";
import { type ListOptions, reader, send, type Write, writer } from "./resources.ts";

const id = z.string();
const text = z.string().nullish();
const revision_number = z.int().optional();
const fixedIPs = z.array(z.object({ ip_address: z.string(), subnet_id: id }));

const portSchema = z.compile(
  z.object({
    id,
    revision_number,
    device_id: text,
    network_id: id,
    status: z.string(),
    fixed_ips: fixedIPs,
    tags: z.array(z.string()).nullish(),
    port_security_enabled: z.boolean().nullish(),
    security_groups: z.array(id).nullish(),
    /** Missing where Neutron lacks the extension. */
    allowed_address_pairs: z.array(z.object({ ip_address: z.string(), mac_address: text })).nullish(),
    trunk_details: z.object({ sub_ports: z.array(z.object({ port_id: id })) }).nullish(),
  }),
);

const networkSchema = z.object({
  id,
  name: z.string(),
  subnets: z.array(id),
  project_id: text,
  "router:external": z.boolean().nullish(),
});

const subnetSchema = z.object({
  id,
  name: z.string(),
  network_id: id,
  project_id: text,
  cidr: z.string(),
  tags: z.array(z.string()).nullish(),
  allocation_pools: z.array(z.object({ start: z.string(), end: z.string() })),
});

const routerSchema = z.object({
  id,
  revision_number,
  /** Missing where Neutron lacks the extension. */
  tags: z.array(z.string()).nullish(),
  routes: z.array(z.object({ destination: z.string(), nexthop: z.string() })).nullish(),
  external_gateway_info: z.object({ network_id: text, external_fixed_ips: fixedIPs.nullish() }).nullish(),
});

const floatingIPSchema = z.compile(
  z.object({
    id,
    revision_number,
    floating_ip_address: z.string(),
    floating_network_id: id,
    port_id: text,
    description: text,
  }),
);

const ruleSchema = z.object({
  id,
  direction: z.string(),
  ethertype: z.string(),
  protocol: text,
  port_range_min: z.int().nullish(),
  port_range_max: z.int().nullish(),
  remote_ip_prefix: text,
  remote_group_id: text,
  remote_address_group_id: text,
});

const groupSchema = z.compile(
  z.object({
    id,
    name: z.string(),
    description: text,
    security_group_rules: z.array(ruleSchema),
  }),
);

export type WirePort = z.output<typeof portSchema>;
export type WireSubnet = z.output<typeof subnetSchema>;
export type WireRouter = z.output<typeof routerSchema>;
export type WireFloatingIP = z.output<typeof floatingIPSchema>;
export type WireRule = z.output<typeof ruleSchema>;
export type WireGroup = z.output<typeof groupSchema>;

export const hasGroup = (port: WirePort, group: WireGroup) =>
  port.security_groups?.includes(group.id) === true;
export const isIngress = ({ direction }: Pick<WireRule, "direction">) => direction === "ingress";

export const NEUTRON = {
  ports: { path: "/ports", many: "ports", one: "port", schema: portSchema },
  networks: { path: "/networks", many: "networks", one: "network", schema: networkSchema },
  subnets: { path: "/subnets", many: "subnets", one: "subnet", schema: subnetSchema },
  routers: { path: "/routers", many: "routers", one: "router", schema: routerSchema },
  floatingIPs: { path: "/floatingips", many: "floatingips", one: "floatingip", schema: floatingIPSchema },
  groups: { path: "/security-groups", many: "security_groups", one: "security_group", schema: groupSchema },
  addressGroups: {
    path: "/address-groups",
    many: "address_groups",
    one: "address_group",
    schema: z.object({ id, addresses: z.array(z.string()) }),
  },
  rules: {
    path: "/security-group-rules",
    many: "security_group_rules",
    one: "security_group_rule",
    schema: ruleSchema,
  },
};

export const toWireRoute = ({ destinationCIDR, nextHop }: RouteEntry) => ({
  destination: destinationCIDR,
  nexthop: nextHop,
});

export const neutronWrites = {
  port: writer(NEUTRON.ports),
  router: writer(NEUTRON.routers),
  floatingIP: writer(NEUTRON.floatingIPs),
  group: writer(NEUTRON.groups),
  rule: writer(NEUTRON.rules),
  createRules: (rules: readonly object[]): Write => ({
    operation: "create security group rules",
    method: "POST",
    path: NEUTRON.rules.path,
    body: { [NEUTRON.rules.many]: rules },
  }),
  untagPort: (portID: string, tag: string): Write => ({
    operation: "remove port tag",
    method: "DELETE",
    path: urlPath`/ports/${portID}/tags/${tag}`,
  }),
  routerTag: (routerID: string, verb: "add" | "remove", tag: string): Write => ({
    operation: `${verb} router tag`,
    method: verb === "add" ? "PUT" : "DELETE",
    path: urlPath`/routers/${routerID}/tags/${tag}`,
  }),
  /** Takes no precondition: Neutron answers any `If-Match` here with a 500. */
  routerTags: (routerID: string, tags: readonly string[]): Write => ({
    operation: "replace router tags",
    method: "PUT",
    path: urlPath`/routers/${routerID}/tags`,
    body: { tags },
  }),
  extraRoutes: (routerID: string, verb: "add" | "remove", routes: readonly RouteEntry[]): Write => ({
    operation: `${verb} routes`,
    method: "PUT",
    path: urlPath`/routers/${routerID}/${verb}_extraroutes`,
    body: { router: { routes: routes.map(toWireRoute) } },
  }),
};

const ONCE = { repeatable: false };

const extensionsReply = z.object({ extensions: z.array(z.object({ alias: z.string() })) });

export function neutronApi(
  client: ApiClient,
  project: { readonly projectID: string; readonly isAdmin: boolean },
) {
  const ports = reader(client, NEUTRON.ports);
  return {
    projectID: project.projectID,
    isAdmin: project.isAdmin,
    /** Narrows a list to the project, where that does not also hide other projects' ports on its networks. */
    visible: project.isAdmin ? { project_id: project.projectID } : {},
    ports: {
      ...ports,
      list: (query: Query, signal: Signal, options?: ListOptions<WirePort>) =>
        ports.list({ ...query, fields: Object.keys(portSchema.shape) }, signal, options),
    },
    /** With their names, which the frequent lists do without. */
    namedPorts: reader(client, { ...NEUTRON.ports, schema: portSchema.extend({ name: text }) }),
    networks: reader(client, NEUTRON.networks),
    subnets: reader(client, NEUTRON.subnets),
    routers: reader(client, NEUTRON.routers),
    floatingIPs: reader(client, NEUTRON.floatingIPs),
    groups: reader(client, NEUTRON.groups),
    addressGroups: reader(client, NEUTRON.addressGroups),
    send: (write: Write, signal: Signal) => send(client, write, signal),
    /** For a write that something more urgent is waiting behind. */
    sendOnce: (write: Write, signal: Signal) => send(client, { ...write, ...ONCE }, signal),
    async extensions(signal: Signal): Promise<Set<string>> {
      const { extensions } = await client.request({
        operation: "list extensions",
        path: "/extensions",
        schema: extensionsReply,
        signal,
      });
      return new Set(extensions.map(({ alias }) => alias));
    },
  };
}

export type NeutronApi = ReturnType<typeof neutronApi>;

const neutronErrorBody = z.object({ NeutronError: z.object({ type: z.string(), message: z.string() }) });

const NEUTRON_MEANINGS = new Map<string, Pick<ApiFault, "code" | "hint">>([
  ["OverQuota", { code: "quota-exceeded" }],
  [
    "RoutesExhausted",
    { code: "quota-exceeded", hint: "Ask the cloud's operator to raise Neutron's max_routes." },
  ],
  [
    "AllowedAddressPairExhausted",
    { code: "quota-exceeded", hint: "Remove unused address pairs from the port." },
  ],
  [
    "IpAddressGenerationFailure",
    { code: "quota-exceeded", hint: "The network has no free address. Release one, or use another network." },
  ],
  [
    "ExternalGatewayForFloatingIPNotFound",
    {
      code: "rejected",
      hint: "Connect the balancer's subnet to the floating network with a router, or make the Service internal.",
    },
  ],
]);

export const neutronFault = orBadToken((body) => {
  const error = neutronErrorBody.safeParse(body).data?.NeutronError;
  if (!error || error.type === "HTTPNotFound") return undefined;
  return { cloudCode: error.type, message: error.message, ...NEUTRON_MEANINGS.get(error.type) };
});
