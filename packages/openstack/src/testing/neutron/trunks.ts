import type { Endpoints } from "@mooring/core/testing";
import { z } from "zod";
import { type Call, type Cloud, ok, type Scope, store, where } from "../cloud.ts";
import { integerField, textField } from "../requests.ts";
import type { FakePort, FakeSubport, FakeTrunk } from "./records.ts";
import {
  find,
  findForWrite,
  neutronError,
  newRecord,
  PORT,
  parse,
  type Resource,
  revise,
  TRUNK,
} from "./resource.ts";

const subportFields = z.strictObject({
  port_id: z.string(),
  segmentation_type: z.literal("vlan"),
  segmentation_id: integerField(1, 4094),
});

const changeable = z
  .strictObject({ name: textField, description: textField, admin_state_up: z.boolean() })
  .partial();
const newTrunk = changeable.extend({ port_id: z.string(), sub_ports: z.array(subportFields).default([]) });

const isParent = ({ trunk_details }: FakePort) => trunk_details !== undefined;
const isSubport = ({ device_owner }: FakePort) => device_owner === "trunk:subport";

/** Keeps the ports in step with the trunk. A subport has an owner, but no device. */
function setSubports({ state }: Cloud, trunk: FakeTrunk, subports: readonly FakeSubport[]): void {
  const own = (list: readonly FakeSubport[], device_owner: string) => {
    for (const { port_id } of list) Object.assign(state.ports.get(port_id) ?? {}, { device_owner });
  };
  own(trunk.sub_ports, "");
  own(subports, "trunk:subport");
  trunk.sub_ports = [...subports];
  const sub_ports = subports.map((subport) => ({
    ...subport,
    mac_address: state.ports.get(subport.port_id)?.mac_address,
  }));
  Object.assign(state.ports.get(trunk.port_id) ?? {}, { trunk_details: { trunk_id: trunk.id, sub_ports } });
}

function checkNewSubports(
  scope: Scope,
  present: readonly FakeSubport[],
  added: readonly FakeSubport[],
): void {
  const vlans = new Set(present.map(({ segmentation_id }) => segmentation_id));
  for (const { port_id, segmentation_id } of added) {
    const port = find(scope, PORT, port_id);
    if (isParent(port) || isSubport(port))
      throw neutronError(409, "TrunkPortInUse", `Port ${port_id} is in use by another trunk.`);
    if (vlans.has(segmentation_id))
      throw neutronError(
        409,
        "DuplicateSubPort",
        `segmentation_type vlan and segmentation_id ${segmentation_id} already in use.`,
      );
    vlans.add(segmentation_id);
  }
}

/** Makes a trunk without the checks on a user's request. */
export function createTrunk(scope: Scope, { sub_ports, ...fields }: z.output<typeof newTrunk>): FakeTrunk {
  const trunk = {
    ...newRecord(scope),
    name: "",
    admin_state_up: true,
    status: "DOWN",
    sub_ports: [],
    ...fields,
  };
  setSubports(scope.cloud, trunk, sub_ports);
  return store(scope.cloud.state.trunks, trunk);
}

function removeTrunk(cloud: Cloud, trunk: FakeTrunk): void {
  setSubports(cloud, trunk, []);
  delete cloud.state.ports.get(trunk.port_id)?.trunk_details;
  cloud.state.trunks.delete(trunk.id);
}

/** For a port that a test takes away. Neutron itself never deletes one that is in a trunk. */
export function removeTrunkOf(cloud: Cloud, portID: string): void {
  for (const trunk of where(cloud.state.trunks, ({ port_id }) => port_id === portID))
    removeTrunk(cloud, trunk);
}

export function refuseIfInTrunk(port: FakePort): void {
  if (isParent(port))
    throw neutronError(
      409,
      "PortInUseAsTrunkParent",
      `Port ${port.id} is currently a parent port for a trunk.`,
    );
  if (isSubport(port))
    throw neutronError(409, "PortInUseAsSubPort", `Port ${port.id} is currently a subport for a trunk.`);
}

export const trunks: Resource<FakeTrunk> = {
  kind: TRUNK,
  filters: ["name", "port_id", "status", "admin_state_up"],
  create(scope, body) {
    const fields = parse(newTrunk, body);
    const parent = find(scope, PORT, fields.port_id);
    if (isParent(parent) || isSubport(parent))
      throw neutronError(
        409,
        "ParentPortInUse",
        `Port ${parent.id} is currently in use and is not eligible for use as a parent port.`,
      );
    checkNewSubports(scope, [], fields.sub_ports);
    return createTrunk(scope, fields);
  },
  changes: (_scope, _trunk, body) => parse(changeable, body),
  remove: ({ cloud }, trunk) => removeTrunk(cloud, trunk),
};

/** These two answer with the bare trunk, and not with `{ trunk }`. */
function replaceSubports({ cloud }: Call, trunk: FakeTrunk, subports: readonly FakeSubport[]) {
  setSubports(cloud, trunk, subports);
  revise(cloud, trunk);
  return ok(trunk);
}

export const subportEndpoints: Endpoints<Call> = {
  "PUT /trunks/:id/add_subports"(call, id) {
    const trunk = findForWrite(call, TRUNK, id);
    const { sub_ports } = parse(z.object({ sub_ports: z.array(subportFields) }), call.body);
    checkNewSubports(call, trunk.sub_ports, sub_ports);
    return replaceSubports(call, trunk, [...trunk.sub_ports, ...sub_ports]);
  },
  "PUT /trunks/:id/remove_subports"(call, id) {
    const trunk = findForWrite(call, TRUNK, id);
    const { sub_ports } = parse(
      z.object({ sub_ports: z.array(z.object({ port_id: z.string() })) }),
      call.body,
    );
    const left = new Map(trunk.sub_ports.map((subport) => [subport.port_id, subport]));
    for (const { port_id } of sub_ports)
      if (!left.delete(port_id))
        throw neutronError(
          404,
          "SubPortNotFound",
          `SubPort on trunk ${id} with parent port ${port_id} could not be found.`,
        );
    return replaceSubports(call, trunk, [...left.values()]);
  },
};
