import { randomUUID } from "node:crypto";
import { type Cloud, isAtQuota, type Scope } from "../cloud.ts";
import type { QuotaResource } from "../types.ts";
import { neutronError } from "./errors.ts";
import type * as Records from "./records.ts";

/** Where one kind of record is kept, and who may see it. */
export interface Kind<Item> {
  readonly one: QuotaResource;
  /** As error messages spell it. */
  readonly title: string;
  records(cloud: Cloud): Map<string, Item>;
  /** Whether a project sees a record that is not its own. */
  isShared?(scope: Scope, item: Item): boolean;
}

export const NETWORK: Kind<Records.FakeNetwork> = {
  one: "network",
  title: "Network",
  records: ({ state }) => state.networks,
  isShared: (_, network) => network.shared || network["router:external"],
};

export const SUBNET: Kind<Records.FakeSubnet> = {
  one: "subnet",
  title: "Subnet",
  records: ({ state }) => state.subnets,
  isShared: ({ cloud }, subnet) => cloud.state.networks.get(subnet.network_id)?.shared === true,
};

export const PORT: Kind<Records.FakePort> = {
  one: "port",
  title: "Port",
  records: ({ state }) => state.ports,
  isShared: ({ cloud, projectID }, port) =>
    cloud.state.networks.get(port.network_id)?.project_id === projectID,
};

export const ROUTER: Kind<Records.FakeRouter> = {
  one: "router",
  title: "Router",
  records: ({ state }) => state.routers,
};

export const FLOATING_IP: Kind<Records.FakeFloatingIP> = {
  one: "floatingip",
  title: "Floating IP",
  records: ({ state }) => state.floatingIPs,
};

export const GROUP: Kind<Records.FakeSecurityGroup> = {
  one: "security_group",
  title: "Security Group",
  records: ({ state }) => state.securityGroups,
};

export const RULE: Kind<Records.FakeSecurityGroupRule> = {
  one: "security_group_rule",
  title: "Security Group Rule",
  records: ({ state }) =>
    new Map(
      [...state.securityGroups.values()].flatMap((group) =>
        group.security_group_rules.map((rule) => [rule.id, rule] as const),
      ),
    ),
};

export const isVisible = <Item extends Records.FakeNeutronRecord>(
  scope: Scope,
  kind: Kind<Item>,
  item: Item,
) => (scope.projectID !== "" && item.project_id === scope.projectID) || kind.isShared?.(scope, item) === true;

export const notFound = ({ title }: Kind<unknown>, id: string) =>
  neutronError(404, `${title.replaceAll(" ", "")}NotFound`, `${title} ${id} could not be found.`);

export function lookUp<Item extends Records.FakeNeutronRecord>(scope: Scope, kind: Kind<Item>, id: string) {
  const item = kind.records(scope.cloud).get(id);
  return item && isVisible(scope, kind, item) ? item : undefined;
}

/** Another project's record is as missing as a deleted one. */
export function find<Item extends Records.FakeNeutronRecord>(
  scope: Scope,
  kind: Kind<Item>,
  id: string,
): Item {
  const item = lookUp(scope, kind, id);
  if (!item) throw notFound(kind, id);
  return item;
}

export function checkQuota(scope: Scope, kind: Kind<Records.FakeNeutronRecord>): void {
  if (scope.cloud.quotas.has(kind.one) && isAtQuota(scope, kind.one, kind.records(scope.cloud).values()))
    throw neutronError(409, "OverQuota", `Quota exceeded for resources: ['${kind.one}'].`);
}

export function newRecord({ cloud, projectID }: Scope): Records.FakeNeutronRecord {
  const now = `${cloud.timestamp()}Z`;
  return {
    id: randomUUID(),
    project_id: projectID,
    tenant_id: projectID,
    description: "",
    tags: [],
    revision_number: 1,
    created_at: now,
    updated_at: now,
  };
}

/** Makes the changes, and counts a new revision. */
export function revise(cloud: Cloud, record: Records.FakeNeutronRecord, changes: object = {}): void {
  Object.assign(record, changes);
  record.revision_number += 1;
  record.updated_at = `${cloud.timestamp()}Z`;
}
