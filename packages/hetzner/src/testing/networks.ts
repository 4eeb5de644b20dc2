import { addressAt, cidrContains, rangeContains, rangesOverlap } from "@mooring/core/driver";
import { z } from "zod";
import type { Effect } from "./actions.ts";
import {
  addressesHeld,
  attachmentTo,
  gatewayOf,
  hostAddresses,
  isHostAddress,
  isReserved,
  PRIVATE_RANGES,
  PUBLIC_GATEWAY,
  rangeOf,
} from "./addresses.ts";
import { usesPrivateIP } from "./balancers/targets.ts";
import { LOCATIONS } from "./catalog.ts";
import type { Project } from "./cloud.ts";
import { ApiError, invalidInput, limitExceeded, refuse, refuseIfNameTaken } from "./errors.ts";
import { action, changeProtection, idsOf, type Kind, newRecord, setting, store, where } from "./kit.ts";
import type { FakeLocation, FakeNetwork, FakeRoute, FakeSubnet } from "./records.ts";
import { cidrField, idField, namedBody, parseBody, readChanges, renameBody } from "./requests.ts";

const MAX_ROUTES = 100;
const MAX_SUBNETS = 50;
const EVERYWHERE = "0.0.0.0/0";

const isPrivate = (cidr: string) =>
  PRIVATE_RANGES.some((range) => rangeContains(rangeOf(range), rangeOf(cidr)));

const privateRange = (longestPrefix: number) =>
  cidrField.pipe(
    z
      .string()
      .refine(isPrivate, "must be a private range")
      .refine((cidr) => Number(cidr.split("/")[1]) <= longestPrefix, `must be a /${longestPrefix} or larger`),
  );

const rangeBody = z.strictObject({ ip_range: privateRange(24) });
const routeBody = z.strictObject({ destination: cidrField, gateway: z.ipv4() });
const subnetBody = z
  .strictObject({
    type: z.enum(["cloud", "server", "vswitch"]),
    ip_range: privateRange(30).optional(),
    network_zone: z
      .string()
      .refine((zone) => LOCATIONS.some((each) => each.network_zone === zone), "does not exist"),
    vswitch_id: idField.optional(),
    // hcloud-go sends it empty. It cannot be chosen.
    gateway: z.literal("").optional(),
  })
  .refine(
    ({ type, vswitch_id }) => (type === "vswitch") === (vswitch_id !== undefined),
    "vswitch_id is required for the type vswitch, and allowed for no other",
  );
const updateBody = renameBody.extend({ expose_routes_to_vswitch: z.boolean() });
const createBody = namedBody.extend({
  ...rangeBody.shape,
  subnets: z.array(subnetBody).default([]),
  routes: z.array(routeBody).default([]),
  expose_routes_to_vswitch: z.boolean().default(false),
});

/** How a server or a balancer asks to join a network, and to leave it. */
export const detachBody = z.strictObject({ network: idField });
export const attachBody = detachBody.extend({ ip: z.ipv4().optional(), ip_range: cidrField.optional() });

export const networks: Kind<FakeNetwork> = {
  type: "network",
  records: (project) => project.networks,
  show(network, project) {
    const { servers, balancers } = membersOf(network, project);
    return { ...network, servers: idsOf(servers), load_balancers: idsOf(balancers) };
  },
  create(body, project) {
    const { subnets, routes, ...input } = parseBody(createBody, body);
    refuseIfNameTaken(project.networks, input.name);
    const network = {
      ...newRecord(project, input),
      ...input,
      subnets: [],
      routes: [],
      protection: { delete: false },
    };
    for (const subnet of subnets) addSubnet(network, subnet, project)();
    for (const route of routes) addRoute(network, route)();
    return { record: store(project.networks, network) };
  },
  update: (body) => readChanges(updateBody, body),
  lockedFor: ["update", "delete"],
  remove: (network, project) => () => detachAll(network, project),
  actions: {
    add_route: action("add_route", routeBody, addRoute),
    delete_route: action("delete_route", routeBody, deleteRoute),
    add_subnet: action("add_subnet", subnetBody, addSubnet),
    delete_subnet: action("delete_subnet", z.strictObject({ ip_range: cidrField }), deleteSubnet),
    change_ip_range: action("change_ip_range", rangeBody, extend),
    change_protection: changeProtection(),
  },
};

function membersOf({ id }: FakeNetwork, { servers, loadBalancers }: Project) {
  return {
    servers: where(servers, (server) => attachmentTo(id, server)),
    balancers: where(loadBalancers, (balancer) => attachmentTo(id, balancer)),
  };
}

const heldIn = ({ id }: FakeNetwork, { servers, loadBalancers }: Project) =>
  addressesHeld(id, [...servers.values(), ...loadBalancers.values()]);

function detachAll(network: FakeNetwork, project: Project): void {
  const { servers, balancers } = membersOf(network, project);
  for (const server of servers)
    server.private_net = server.private_net.filter((each) => each.network !== network.id);
  for (const balancer of balancers) {
    balancer.private_net = [];
    balancer.targets = balancer.targets.filter((target) => !usesPrivateIP(target));
  }
}

function extend(network: FakeNetwork, { ip_range }: z.output<typeof rangeBody>): Effect {
  const [old, wanted] = [rangeOf(network.ip_range), rangeOf(ip_range)];
  if (wanted.first !== old.first || wanted.last < old.last)
    refuse("ip_range", `can only extend ${old.cidr} at its end`);
  return setting(network, { ip_range });
}

const rangesIn = ({ subnets, routes }: FakeNetwork) => [
  ...subnets.map((subnet) => subnet.ip_range),
  ...routes.map((route) => route.destination),
];

function addSubnet(network: FakeNetwork, input: z.output<typeof subnetBody>, project: Project): Effect {
  const { type, network_zone, vswitch_id = null, ip_range = firstFreeSubnet(network) } = input;
  if (!rangeContains(rangeOf(network.ip_range), rangeOf(ip_range)))
    refuse("ip_range", `is not in ${network.ip_range}`);
  const clash = rangesIn(network).find((range) => clashes(range, ip_range));
  if (clash) refuse("ip_range", `overlaps with ${clash}`);
  const subnets = [network, ...project.networks.values()].flatMap((each) => each.subnets);
  if (vswitch_id && subnets.some((each) => each.vswitch_id === vswitch_id)) {
    throw new ApiError("vswitch_id_already_used", "the vSwitch is already coupled to a network");
  }
  if (network.subnets.length >= MAX_SUBNETS) throw limitExceeded("subnets_per_network");
  const subnet: FakeSubnet = {
    type,
    ip_range,
    network_zone,
    vswitch_id,
    gateway: gatewayOf(network.ip_range),
  };
  return () => network.subnets.push(subnet);
}

function firstFreeSubnet(network: FakeNetwork): string {
  const whole = rangeOf(network.ip_range);
  const taken = rangesIn(network)
    .filter((range) => range !== EVERYWHERE)
    .map(rangeOf);
  for (let offset = 0; offset < whole.last - whole.first; offset += 256) {
    const candidate = rangeOf(`${addressAt(whole, offset)}/24`);
    if (!taken.some((range) => rangesOverlap(range, candidate))) return candidate.cidr;
  }
  throw new ApiError("no_subnet_available", "the network has no free /24");
}

function deleteSubnet(network: FakeNetwork, { ip_range }: { ip_range: string }, project: Project): Effect {
  const index = network.subnets.findIndex((subnet) => subnet.ip_range === ip_range);
  if (index < 0) throw new ApiError("not_found", `subnet ${ip_range} not found`);
  if (heldIn(network, project).some((ip) => cidrContains(ip_range, ip))) {
    throw new ApiError("service_error", "cannot remove subnet because servers are attached to it");
  }
  return () => network.subnets.splice(index, 1);
}

/** The address that was asked for if it is free, or else the lowest free one in the location's zone. */
export function chooseAddress(
  project: Project,
  network: FakeNetwork,
  { network_zone: zone }: FakeLocation,
  { ip, ip_range }: Omit<z.output<typeof attachBody>, "network">,
  spokenFor: readonly string[] = [],
): string {
  const subnets = network.subnets
    .filter((subnet) => subnet.type !== "vswitch" && subnet.network_zone === zone)
    .filter((subnet) => !ip_range || subnet.ip_range === ip_range);
  const held = new Set([...heldIn(network, project), ...spokenFor]);
  function claim(address: string): string {
    project.claimedAddresses.add(`${network.id}/${address}`);
    return address;
  }
  if (ip && subnets.length > 0) {
    if (!held.has(ip) && subnets.some((subnet) => isHostAddress(network, subnet.ip_range, ip)))
      return claim(ip);
    throw new ApiError("ip_not_available", `IP ${ip} is not available`);
  }
  for (const subnet of subnets) {
    for (const address of hostAddresses(network, subnet.ip_range))
      if (!held.has(address)) return claim(address);
  }
  throw new ApiError("no_subnet_available", `no subnet or IP is available in network zone ${zone}`);
}

function addRoute(network: FakeNetwork, route: FakeRoute): Effect {
  checkDestination(network, route.destination);
  checkGateway(network, route.gateway);
  if (network.routes.length >= MAX_ROUTES) throw limitExceeded("routes_per_network");
  return () => network.routes.push(route);
}

function deleteRoute(network: FakeNetwork, { destination, gateway }: FakeRoute): Effect {
  const index = network.routes.findIndex(
    (route) => route.destination === destination && route.gateway === gateway,
  );
  if (index < 0) throw new ApiError("service_error", "route not found");
  return () => network.routes.splice(index, 1);
}

function checkDestination(network: FakeNetwork, destination: string): void {
  if (!isPrivate(destination) && destination !== EVERYWHERE) {
    throw invalidInput("destination", `must be a private range or ${EVERYWHERE}`);
  }
  const taken = [...rangesIn(network), `${PUBLIC_GATEWAY}/32`];
  const clash = taken.find((range) => clashes(range, destination));
  if (clash) throw invalidInput("destination", `overlaps with ${clash}`);
}

/** The default route overlaps everything and is allowed, so it can clash only with a second one. */
function clashes(a: string, b: string): boolean {
  return a === EVERYWHERE || b === EVERYWHERE ? a === b : rangesOverlap(rangeOf(a), rangeOf(b));
}

function checkGateway(network: FakeNetwork, gateway: string): void {
  if (isReserved(network, gateway)) throw invalidInput("gateway", "is reserved");
  if (network.subnets.some((subnet) => subnet.type === "vswitch" && cidrContains(subnet.ip_range, gateway))) {
    throw invalidInput("gateway", "is behind a vSwitch");
  }
}
