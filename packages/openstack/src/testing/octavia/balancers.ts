import { randomUUID } from "node:crypto";
import { cidrContains } from "@mooring/core/driver";
import { Refusal } from "@mooring/core/testing";
import { z } from "zod";
import type { Cloud, Scope } from "../cloud.ts";
import { subnetsOf } from "../neutron/networks.ts";
import { createPort, removePort } from "../neutron/ports.ts";
import type { FakePort, FakeSubnet } from "../neutron/records.ts";
import { lookUp, messageOf, NETWORK, PORT, SUBNET } from "../neutron/resource.ts";
import { ipField, textField, unwrap } from "../requests.ts";
import { checkProviderTakes, Job, PROVIDERS } from "./job.ts";
import { addListener, nestedListener } from "./listeners.ts";
import { addPool, nestedPool, purgePool } from "./pools.ts";
import type { FakeLoadBalancer } from "./records.ts";
import {
  asOfVersion,
  BALANCER,
  commonFields,
  forbidden,
  invalid,
  newRecord,
  octaviaError,
  parse,
  type Resource,
  referencesTo,
  resolve,
} from "./resource.ts";

const vipFields = z.object({
  vip_address: ipField.nullish(),
  vip_port_id: z.string().nullish(),
  vip_subnet_id: z.string().nullish(),
  vip_network_id: z.string().nullish(),
  additional_vips: z
    .array(z.strictObject({ subnet_id: z.string(), ip_address: ipField.optional() }))
    .optional(),
});

type DesiredVIP = z.output<typeof vipFields>;
type Owner = Pick<FakeLoadBalancer, "id" | "provider">;

const portName = ({ id, provider }: Owner) => (provider === "ovn" ? `ovn-lb-vip-${id}` : `octavia-lb-${id}`);

function required<Item>(item: Item | undefined, title: string, id: string): Item {
  if (!item) throw octaviaError(400, `${title} ${id} not found.`);
  return item;
}

const findSubnet = (scope: Scope, id: string) => required(lookUp(scope, SUBNET, id), "Subnet", id);
const findNetwork = (scope: Scope, id: string) => required(lookUp(scope, NETWORK, id), "Network", id);

/** Given only a network, Octavia prefers IPv4. */
function chooseSubnet(scope: Scope, { vip_subnet_id, vip_network_id, vip_address }: DesiredVIP): FakeSubnet {
  if (vip_subnet_id) {
    const subnet = findSubnet(scope, vip_subnet_id);
    if (!vip_network_id || findNetwork(scope, vip_network_id).id === subnet.network_id) return subnet;
    throw octaviaError(400, `Subnet ${vip_subnet_id} not found.`);
  }
  if (!vip_network_id) throw invalid("VIP must contain one of: vip_port_id, vip_network_id, vip_subnet_id.");
  const [subnet] = subnetsOf(scope.cloud, findNetwork(scope, vip_network_id))
    .filter(({ cidr }) => !vip_address || cidrContains(cidr, vip_address))
    .sort((a, b) => a.ip_version - b.ip_version);
  if (!subnet) throw invalid("Supplied network does not contain a subnet.");
  return subnet;
}

function createVIPPort(scope: Scope, owner: Owner, desired: DesiredVIP): FakePort {
  const subnet = chooseSubnet(scope, desired);
  const additional = desired.additional_vips ?? [];
  if (additional.some(({ subnet_id }) => findSubnet(scope, subnet_id).network_id !== subnet.network_id))
    throw invalid("All VIP subnets must belong to the same network.");
  if (additional.some(({ subnet_id }) => subnet_id === subnet.id))
    throw invalid(`Duplicate VIP subnet(s) specified. Only one IP can be bound per subnet.`);
  const desiredIPs = [{ subnet_id: subnet.id, ip_address: desired.vip_address ?? undefined }, ...additional];
  const network = findNetwork(scope, subnet.network_id);
  const fields = {
    name: portName(owner),
    device_id: `lb-${owner.id}`,
    device_owner: "Octavia",
    admin_state_up: false,
    // An amphora's group belongs to Octavia's own project.
    security_groups: owner.provider === "ovn" ? undefined : [randomUUID()],
  };
  try {
    return createPort(scope, network, desiredIPs, fields);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // Octavia passes on Neutron's words, and takes the blame for a conflict.
    throw octaviaError(error.reply.status === 409 ? 500 : 400, messageOf(error));
  }
}

function allocateVIP(scope: Scope, owner: Owner, desired: DesiredVIP) {
  const port = desired.vip_port_id
    ? required(lookUp(scope, PORT, desired.vip_port_id), "Port", desired.vip_port_id)
    : createVIPPort(scope, owner, desired);
  const main = port.fixed_ips.find(
    ({ subnet_id, ip_address }) =>
      subnet_id === (desired.vip_subnet_id ?? subnet_id) &&
      ip_address === (desired.vip_address ?? ip_address),
  );
  if (!main) throw invalid("Specified VIP address not found on the specified VIP port.");
  return {
    vip_address: main.ip_address,
    vip_port_id: port.id,
    vip_subnet_id: main.subnet_id,
    vip_network_id: port.network_id,
    additional_vips: desired.vip_port_id ? [] : port.fixed_ips.filter((ip) => ip !== main),
  };
}

/** A port that the caller supplied is left alone. */
function releaseVIP(cloud: Cloud, balancer: FakeLoadBalancer): void {
  if (cloud.state.ports.get(balancer.vip_port_id)?.name === portName(balancer))
    removePort(cloud, balancer.vip_port_id);
}

const changeable = commonFields.extend({ description: textField.optional() });

const newBalancer = changeable.extend({
  ...vipFields.shape,
  project_id: z.string().optional(),
  provider: z.string().default("amphora"),
  flavor_id: z.string().nullish(),
  availability_zone: textField.nullish(),
  listeners: z.array(z.unknown()).default([]),
  pools: z.array(z.unknown()).default([]),
});

/** In a fully populated create, a pool is defined once and may be referred to by its name alone. */
function populate(job: Job, listenerBodies: readonly unknown[], poolBodies: readonly unknown[]): void {
  const desired = listenerBodies.map((body) => parse(job.scope, nestedListener, body));
  const definitions = desired
    .map((listener) => listener.default_pool)
    .filter((pool) => Object.keys(pool ?? {}).length > 1);
  const poolIDs = new Map<unknown, string>();
  for (const body of [...poolBodies, ...definitions]) {
    const fields = parse(job.scope, nestedPool, body);
    if (!fields.name) throw invalid("Pools must be named when creating a fully populated loadbalancer.");
    if (poolIDs.has(fields.name))
      throw invalid("Pool names must be unique when creating a fully populated loadbalancer.");
    poolIDs.set(fields.name, addPool(job, fields).id);
  }
  for (const { default_pool, ...fields } of desired) {
    const name = unwrap(default_pool, "name");
    if (default_pool && !poolIDs.has(name))
      throw invalid(`Pool "${name}" was referenced but no full definition was found.`);
    addListener(job, { ...fields, default_pool_id: poolIDs.get(name) });
  }
}

function requireStatus({ id, provisioning_status }: FakeLoadBalancer, ...allowed: string[]): void {
  if (!allowed.includes(provisioning_status))
    throw octaviaError(409, `Invalid state ${provisioning_status} of loadbalancer resource ${id}`);
}

const partsOf = ({ state }: Cloud, balancer: FakeLoadBalancer) => ({
  listeners: referencesTo(resolve(state.listeners, balancer.listeners)),
  pools: referencesTo(resolve(state.pools, balancer.pools)),
});

function purge(cloud: Cloud, balancer: FakeLoadBalancer): void {
  const { state } = cloud;
  for (const pool of resolve(state.pools, balancer.pools)) purgePool(cloud, balancer, pool);
  for (const { id } of balancer.listeners) state.listeners.delete(id);
  releaseVIP(cloud, balancer);
  state.loadBalancers.delete(balancer.id);
}

export const balancers: Resource<FakeLoadBalancer> = {
  kind: BALANCER,
  filters: [
    "provider",
    "flavor_id",
    "availability_zone",
    "vip_address",
    "vip_port_id",
    "vip_subnet_id",
    "vip_network_id",
  ],
  create(scope, body) {
    const { listeners, pools, ...fields } = parse(scope, newBalancer, body);
    const { provider, project_id = scope.projectID } = fields;
    if (project_id !== scope.projectID) throw forbidden();
    if (!PROVIDERS.some(({ name }) => name === provider))
      throw octaviaError(400, `Provider '${provider}' is not enabled.`);
    checkProviderTakes({ provider }, fields);
    const record = newRecord(scope, BALANCER);
    const balancer = {
      ...record,
      description: "",
      flavor_id: null,
      availability_zone: null,
      vip_qos_policy_id: null,
      listeners: [],
      pools: [],
      ...fields,
      ...allocateVIP(scope, { id: record.id, provider }, fields),
    };
    return new Job(scope, balancer).run((job) => {
      // If a part is refused, Octavia forgets the balancer but leaves its VIP port behind.
      populate(job, listeners, pools);
      return job.create(BALANCER, balancer);
    });
  },
  update(scope, balancer, body) {
    const fields = parse(scope, changeable, body);
    requireStatus(balancer, "ACTIVE");
    new Job(scope, balancer).run((job) => job.update(balancer, fields));
  },
  remove(call, balancer) {
    const hasParts = Object.values(partsOf(call.cloud, balancer)).flat().length > 0;
    if (hasParts && call.query.get("cascade")?.toLowerCase() !== "true")
      throw invalid(`Cannot delete Load Balancer ${balancer.id} - it has children`);
    requireStatus(balancer, "ACTIVE", "ERROR");
    new Job(call, balancer).run((job) => job.remove(balancer, () => purge(call.cloud, balancer)));
  },
  show: (cloud, balancer) => ({ ...balancer, ...partsOf(cloud, balancer) }),
  showCreated: showPopulated,
};

/** The reply to a create nests whole parts. It never shows their monitors. */
function showPopulated(cloud: Cloud, balancer: FakeLoadBalancer) {
  const { state } = cloud;
  return {
    ...balancer,
    listeners: resolve(state.listeners, balancer.listeners).map((listener) =>
      asOfVersion(cloud, { ...listener, loadbalancers: undefined }),
    ),
    pools: resolve(state.pools, balancer.pools).map((pool) =>
      asOfVersion(cloud, {
        ...pool,
        loadbalancers: undefined,
        healthmonitor_id: undefined,
        healthmonitor: null,
        members: resolve(state.members, pool.members).map((member) => asOfVersion(cloud, member)),
      }),
    ),
  };
}
