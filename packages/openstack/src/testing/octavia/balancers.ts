import { z } from "zod";
import type { Cloud } from "../cloud.ts";
import { textField, unwrap } from "../fields.ts";
import { forbidden, invalid, octaviaError } from "./errors.ts";
import { Job } from "./job.ts";
import { BALANCER, newRecord, referencesTo, resolve } from "./kinds.ts";
import { addListener, nestedListener } from "./listeners.ts";
import { addPool, nestedPool, purgePool } from "./pools.ts";
import { checkProviderTakes, PROVIDERS } from "./providers.ts";
import type { FakeLoadBalancer } from "./records.ts";
import type { Resource } from "./resource.ts";
import { showPopulated } from "./trees.ts";
import { commonFields, parse } from "./versions.ts";
import { allocateVIP, releaseVIP, vipFields } from "./vip.ts";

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
  const wanted = listenerBodies.map((body) => parse(job.scope, nestedListener, body));
  const definitions = wanted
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
  for (const { default_pool, ...fields } of wanted) {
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
