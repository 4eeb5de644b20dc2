import { randomUUID } from "node:crypto";
import { type Cloud, isAtQuota, type Scope, where } from "../cloud.ts";
import type { QuotaResource } from "../types.ts";
import { forbidden, octaviaError } from "./errors.ts";
import type * as Records from "./records.ts";

/** Where one kind of record is kept. */
export interface Kind<Item> {
  readonly one: QuotaResource;
  /** As error messages spell it. */
  readonly title: string;
  records(cloud: Cloud): Map<string, Item>;
}

export const BALANCER: Kind<Records.FakeLoadBalancer> = {
  one: "loadbalancer",
  title: "Load Balancer",
  records: ({ state }) => state.loadBalancers,
};
export const LISTENER: Kind<Records.FakeListener> = {
  one: "listener",
  title: "Listener",
  records: ({ state }) => state.listeners,
};
export const POOL: Kind<Records.FakePool> = {
  one: "pool",
  title: "Pool",
  records: ({ state }) => state.pools,
};
export const MEMBER: Kind<Records.FakeMember> = {
  one: "member",
  title: "Member",
  records: ({ state }) => state.members,
};
export const MONITOR: Kind<Records.FakeHealthMonitor> = {
  one: "healthmonitor",
  title: "Health Monitor",
  records: ({ state }) => state.healthMonitors,
};

export const notFound = ({ title }: Kind<unknown>, id: string) =>
  octaviaError(404, `${title} ${id} not found.`);

/** Unlike Nova and Neutron, Octavia admits that another project's record exists. */
export function find<Item extends Records.FakeOctaviaRecord>(scope: Scope, kind: Kind<Item>, id = ""): Item {
  const item = kind.records(scope.cloud).get(id);
  if (!item) throw notFound(kind, id);
  if (item.project_id !== scope.projectID) throw forbidden();
  return item;
}

export const balancerOf = (scope: Scope, part: Records.FakeListener | Records.FakePool) =>
  find(scope, BALANCER, part.loadbalancers[0]?.id);

/** Skips references that lead nowhere, so a test may delete a record and leave its parent alone. */
export const resolve = <Item>(records: Map<string, Item>, references: readonly { id: string }[]) =>
  references.flatMap(({ id }) => records.get(id) ?? []);

export const referencesTo = (items: readonly { id: string }[]) => items.map(({ id }) => ({ id }));

export const without = (references: readonly { id: string }[], { id }: { id: string }) =>
  references.filter((reference) => reference.id !== id);

function requireQuota(scope: Scope, kind: Kind<Records.FakeOctaviaRecord>): void {
  const isLeaving = ({ provisioning_status }: Records.FakeOctaviaRecord) =>
    kind === MEMBER && provisioning_status === "PENDING_DELETE";
  const counted = where(kind.records(scope.cloud), (item) => !isLeaving(item));
  if (isAtQuota(scope, kind.one, counted))
    throw octaviaError(403, `Quota has been met for resources: ${kind.title}`);
}

/** Refuses when the quota has no room for it. */
export function newRecord(
  scope: Scope,
  kind: Kind<Records.FakeOctaviaRecord>,
  needsRoom = true,
): Records.FakeOctaviaRecord {
  if (needsRoom) requireQuota(scope, kind);
  return {
    id: randomUUID(),
    name: "",
    project_id: scope.projectID,
    tenant_id: scope.projectID,
    provisioning_status: "PENDING_CREATE",
    operating_status: "OFFLINE",
    admin_state_up: true,
    tags: [],
    created_at: scope.cloud.timestamp(),
    updated_at: null,
  };
}
