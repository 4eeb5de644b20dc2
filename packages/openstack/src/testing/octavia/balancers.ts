import { z } from "zod";
import type { Cloud } from "../cloud.ts";
import { textField, unwrap } from "../requests.ts";
import type { Job } from "./job.ts";
import { addListener, nestedListener } from "./listeners.ts";
import { addPool, nestedPool, purgePool } from "./pools.ts";
import { PROVIDERS, runJob } from "./providers.ts";
import type { FakeLoadBalancer, FakePool } from "./records.ts";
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
  unsupported,
} from "./resource.ts";
import { allocateVIP, releaseVIP, vipFields } from "./vips.ts";

const changeable = commonFields.extend({ description: textField.optional() });

const newBalancer = changeable.extend({
  ...vipFields.shape,
  project_id: z.string().optional(),
  provider: z.string().optional(),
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
  balancer.listeners = [];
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
    const { provider = scope.cloud.options.defaultProvider, project_id = scope.projectID } = fields;
    if (project_id !== scope.projectID) throw forbidden();
    if (!PROVIDERS.some(({ name }) => name === provider))
      throw octaviaError(400, `Provider '${provider}' is not enabled.`);
    if (provider === "ovn" && (fields.flavor_id || fields.availability_zone))
      throw unsupported({ provider }, "This provider does not support flavors or availability zones.");
    const { octaviaFlavors, octaviaZones } = scope.cloud.options;
    if (fields.flavor_id && octaviaFlavors?.includes(fields.flavor_id) === false)
      throw octaviaError(400, "Validation failure: Invalid flavor_id.");
    if (fields.availability_zone && octaviaZones?.includes(fields.availability_zone) === false)
      throw octaviaError(400, "Validation failure: Invalid availability zone.");
    const record = newRecord(scope, BALANCER);
    const balancer = {
      description: "",
      ...record,
      flavor_id: null,
      availability_zone: null,
      vip_qos_policy_id: null,
      vip_vnic_type: "normal",
      vip_sg_ids: [],
      listeners: [],
      pools: [],
      ...fields,
      provider,
      ...allocateVIP(scope, { id: record.id, provider }, fields),
    };
    return runJob(scope, balancer, (job) => {
      // If a part is refused, Octavia forgets the balancer but leaves its VIP port behind.
      populate(job, listeners, pools);
      return job.create(BALANCER, balancer);
    });
  },
  update(scope, balancer, body) {
    const fields = parse(scope, changeable, body);
    requireStatus(balancer, "ACTIVE");
    runJob(scope, balancer, (job) => job.update(BALANCER, balancer, fields));
  },
  remove(call, balancer) {
    const hasParts = Object.values(partsOf(call.cloud, balancer)).flat().length > 0;
    if (hasParts && call.query.get("cascade")?.toLowerCase() !== "true")
      throw invalid(`Cannot delete Load Balancer ${balancer.id} - it has children`);
    requireStatus(balancer, "ACTIVE", "ERROR");
    runJob(call, balancer, (job) => job.remove(BALANCER, balancer, () => purge(call.cloud, balancer)));
  },
  show: (cloud, balancer) => ({ ...balancer, ...partsOf(cloud, balancer) }),
  showCreated: showPopulated,
};

/** The reply to a create nests whole parts. */
function showPopulated(cloud: Cloud, balancer: FakeLoadBalancer) {
  const { state } = cloud;
  function showMonitor({ healthmonitor_id }: FakePool) {
    const monitor = state.healthMonitors.get(healthmonitor_id ?? "");
    return monitor ? asOfVersion(cloud, { ...monitor, pools: undefined }) : null;
  }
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
        healthmonitor: showMonitor(pool),
        members: resolve(state.members, pool.members).map((member) => asOfVersion(cloud, member)),
      }),
    ),
  };
}
