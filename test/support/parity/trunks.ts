import { type Probe, UNKNOWN_ID } from "./probe.ts";

export async function probeTrunks({ neutron, ids, fact, asStranger }: Probe) {
  const addPort = async () =>
    (await neutron.ask("POST /ports", { port: { network_id: ids.network } })).body.port.id;
  const [parent, first, second] = [await addPort(), await addPort(), await addPort()];
  const vlan = (port_id: string, segmentation_id: number) => ({
    port_id,
    segmentation_type: "vlan",
    segmentation_id,
  });
  const create = (label, expected, trunk) => neutron(label, expected, "POST /trunks", { trunk });
  const deviceOf = async (label, id) => {
    const { port } = await neutron(label, 200, `GET /ports/${id}`);
    return [port.device_owner, port.device_id];
  };

  await neutron("extension", 200, "GET /extensions/trunk");
  await create("trunk on an unknown port", "404 PortNotFound", { port_id: UNKNOWN_ID });
  const { trunk } = await create("create trunk", 201, {
    name: "parity",
    port_id: parent,
    sub_ports: [vlan(first, 100)],
  });
  const path = `/trunks/${trunk.id}`;
  await neutron("parent", `200 "trunk_id":"${trunk.id}"`, `GET /ports/${parent}`);
  fact("device of a subport", await deviceOf("subport", first), ["trunk:subport", ""]);
  await neutron("trunks of a port", `200 ${trunk.id}`, `GET /trunks?port_id=${parent}`);
  await neutron("another project's trunk", "404 TrunkNotFound", `GET ${path}`, undefined, asStranger);
  await create("second trunk on a port", "409 ParentPortInUse", { port_id: parent });
  const change = (label, expected, verb, sub_ports) =>
    neutron(label, expected, `PUT ${path}/${verb}_subports`, { sub_ports });
  await change("VLAN in use", "409 DuplicateSubPort", "add", [vlan(second, 100)]);
  await change("subport again", "409 TrunkPortInUse", "add", [vlan(first, 102)]);
  await change("add subport", `200 ${second}`, "add", [vlan(second, 101)]);
  await neutron("delete a parent", "409 PortInUseAsTrunkParent", `DELETE /ports/${parent}`);
  await neutron("delete a subport", "409 PortInUseAsSubPort", `DELETE /ports/${first}`);
  await change("remove subport", 200, "remove", [{ port_id: first }]);
  await change("remove it again", "404 SubPortNotFound", "remove", [{ port_id: first }]);
  fact("device of a former subport", await deviceOf("former subport", first), ["", ""]);
  await neutron("delete trunk", 204, `DELETE ${path}`);
  await neutron("former parent", 200, `GET /ports/${parent}`);
  for (const id of [parent, first, second]) await neutron.ask(`DELETE /ports/${id}`);
}
