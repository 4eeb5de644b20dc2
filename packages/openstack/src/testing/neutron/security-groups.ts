import { z } from "zod";
import { type Scope, store, where } from "../cloud.ts";
import { textField } from "../fields.ts";
import { neutronError, parse } from "./errors.ts";
import { GROUP, newRecord } from "./kinds.ts";
import type { FakeSecurityGroup } from "./records.ts";
import type { Resource } from "./resource.ts";
import { newRule } from "./security-group-rules.ts";

const ETHERTYPES = ["IPv4", "IPv6"];

const groupFields = z
  .strictObject({ name: textField, description: textField, stateful: z.boolean() })
  .partial();

function createGroup(scope: Scope, fields: z.output<typeof groupFields>): FakeSecurityGroup {
  const record = newRecord(scope);
  const security_group_rules = ETHERTYPES.map((ethertype) =>
    newRule(scope, { security_group_id: record.id, direction: "egress", ethertype, description: null }),
  );
  const group = { ...record, name: "", stateful: true, shared: false, security_group_rules, ...fields };
  return store(scope.cloud.state.securityGroups, group);
}

/** The group that a project's ports get unless they name others. It lets its members reach each other. */
export function defaultGroup(scope: Scope): FakeSecurityGroup {
  for (const group of scope.cloud.state.securityGroups.values())
    if (group.name === "default" && group.project_id === scope.projectID) return group;
  const group = createGroup(scope, { name: "default", description: "Default security group" });
  const fromMembers = { security_group_id: group.id, direction: "ingress", remote_group_id: group.id };
  group.security_group_rules.push(
    ...ETHERTYPES.map((ethertype) => newRule(scope, { ...fromMembers, ethertype })),
  );
  return group;
}

export const securityGroups: Resource<FakeSecurityGroup> = {
  kind: GROUP,
  filters: ["name", "stateful", "shared"],
  create: (scope, fields) => createGroup(scope, parse(groupFields, fields)),
  changes: (_scope, _group, fields) => parse(groupFields, fields),
  remove({ cloud: { state } }, { id, name }) {
    if (where(state.ports, (port) => port.security_groups.includes(id)).length > 0)
      throw neutronError(409, "SecurityGroupInUse", `Security Group ${id} in use.`);
    if (name === "default") {
      const message = "Insufficient rights for removing default security group.";
      throw neutronError(409, "SecurityGroupCannotRemoveDefault", message);
    }
    state.securityGroups.delete(id);
  },
};
