import { matchMachine } from "@mooring/core";
import { isSameServer } from "@mooring/core/internal";
import { hetznerID } from "@mooring/hetzner";
import { openstackID } from "@mooring/openstack";
import { describe, expect, it } from "vitest";
import { codesOf } from "../../../../test/support/objects.ts";

const UUID = "7b9c4f1e-52d3-4a86-9e07-3c1d8a6b2f40";
const ID = `openstack:///${UUID}`;
const OTHER_ID = "openstack:///00000000-0000-4000-8000-000000000001";

const typed = (addresses) => addresses.map(([type, address]) => ({ type, address }));

const nodeWith = ({ name = "node", providerID = undefined, addresses = [], systemUUID = "" } = {}) => ({
  metadata: { name },
  spec: { providerID },
  status: { addresses: typed(addresses), nodeInfo: { systemUUID } },
});

const machineWith = ({ apiVersion = "cluster.x-k8s.io/v1beta1", addresses = [], nodeRef = "", ...spec }) => ({
  apiVersion,
  kind: "Machine",
  metadata: { name: "cp-1" },
  spec,
  status: { addresses: typed(addresses), nodeRef: nodeRef ? { name: nodeRef } : undefined },
});

const verdictOf = (machine, nodes) => {
  const { node, linkedByPlatform, problems } = matchMachine(machine, nodes);
  return [node?.metadata.name, linkedByPlatform, ...codesOf(problems)];
};

describe.each(["v1beta1", "v1beta2"])("a Cluster API %s Machine (founding failure 2)", (version) => {
  const machine = machineWith({
    apiVersion: `cluster.x-k8s.io/${version}`,
    providerID: ID,
    addresses: [
      ["InternalIP", "192.168.40.18"],
      ["ExternalIP", "10.8.0.25"],
    ],
  });
  const addresses = [["InternalIP", "192.168.40.18"]];

  it("is linked to the very object that has its ID", () => {
    const node = nodeWith({ providerID: ID });
    const match = matchMachine(machine, [nodeWith({ name: "cp-1", providerID: OTHER_ID }), node]);
    expect(match).toEqual({ node, linkedByPlatform: true, problems: [] });
    expect(match.node).toBe(node);
  });

  it.each([
    ["no Node has joined", undefined, [undefined, false, "machine-no-node"]],
    ["its address, and no ID", { addresses }, ["node", false, "machine-node-without-id"]],
    ["its UUID in capitals", { systemUUID: UUID.toUpperCase() }, ["node", false, "machine-node-without-id"]],
    [
      "its name and a domain",
      { name: "cp-1.example.com" },
      ["cp-1.example.com", false, "machine-node-without-id"],
    ],
    [
      "the regional ID",
      { providerID: `openstack://RegionOne/${UUID}` },
      ["node", false, "machine-id-spelling"],
    ],
    ["k3s's ID", { providerID: "k3s://node", addresses }, ["node", false, "machine-distribution-id"]],
    [
      "its UUID and a wrong ID",
      { providerID: OTHER_ID, systemUUID: UUID },
      ["node", false, "machine-id-differs"],
    ],
    [
      "its name on another server",
      { name: "cp-1", providerID: OTHER_ID },
      [undefined, false, "machine-stale-node"],
    ],
    [
      "its address on another server",
      { providerID: OTHER_ID, addresses },
      [undefined, false, "machine-no-node"],
    ],
    ["a longer name", { name: "cp-10" }, [undefined, false, "machine-no-node"]],
  ])("tells apart a Node with %s", (_, node, expected) => {
    expect(verdictOf(machine, node ? [nodeWith(node)] : [])).toEqual(expected);
  });

  it("picks none of two Nodes that fit equally well", () => {
    const twins = ["a", "b"].map((name) => nodeWith({ name, providerID: ID }));
    expect(verdictOf(machine, twins)).toEqual([undefined, false, "machine-ambiguous"]);
  });
});

describe("an OpenShift Machine (founding failure 3)", () => {
  const openShift = (fields) => machineWith({ apiVersion: "machine.openshift.io/v1beta1", ...fields });
  const node = nodeWith({
    providerID: ID,
    addresses: [
      ["ExternalIP", "172.16.5.46"],
      ["InternalIP", "10.0.3.2"],
      ["InternalIP", "10.0.9.2"],
    ],
  });

  it("finds the Node, says that the platform will not, and names the misfiled address", () => {
    const machine = openShift({ addresses: [["InternalIP", "172.16.5.46"]] });
    expect(verdictOf(machine, [node])).toEqual(["node", false, "machine-address-misfiled"]);
    expect(matchMachine(machine, [node]).problems[0].message).toMatch(
      /172\.16\.5\.46 as InternalIP.*10\.0\.3\.2/,
    );
  });

  it("is linked by the Node's first InternalIP, and by no other", () => {
    expect(verdictOf(openShift({ addresses: [["InternalIP", "10.0.3.2"]] }), [node])).toEqual(["node", true]);
    const second = openShift({ addresses: [["InternalIP", "10.0.9.2"]] });
    expect(verdictOf(second, [node])).toEqual(["node", false, "machine-address-differs"]);
  });

  it("is linked by providerID whatever its addresses", () => {
    const machine = openShift({ providerID: ID, addresses: [["InternalIP", "172.16.5.46"]] });
    expect(verdictOf(machine, [node])).toEqual(["node", true]);
  });
});

describe("spellings of a providerID", () => {
  it("explains hcloud://bm-321 against hrobot://321, and does not take the Cloud server 321", () => {
    const nodes = [
      nodeWith({ name: "cloud", providerID: "hcloud://321" }),
      nodeWith({ providerID: "hrobot://321" }),
    ];
    const machine = machineWith({ providerID: "hcloud://bm-321" });
    expect(verdictOf(machine, nodes)).toEqual(["node", false, "machine-id-spelling"]);
    expect(matchMachine(machine, nodes).problems[0].message).toMatch(/"hcloud:\/\/bm-321".*"hrobot:\/\/321"/);
  });

  it.each([
    [hetznerID, ["hcloud://7", "hcloud://007", "hcloud://70", "hcloud://bm-7", "hrobot://7", "hrobot://8"]],
    [
      openstackID,
      [ID, OTHER_ID, ...["one/", "two/"].map((region) => `openstack://${region}${UUID.toUpperCase()}`)],
    ],
  ])("agrees with the cloud's own codec on every pair", (codec, ids) => {
    for (const a of ids) for (const b of ids) expect(isSameServer(a, b), `${a} ${b}`).toBe(codec.same(a, b));
  });
});

it("tells a Machine without an ID from one whose Node is gone", () => {
  expect(verdictOf(machineWith({}), [nodeWith({ name: "cp-1" })])).toEqual([
    "cp-1",
    false,
    "machine-without-id",
  ]);
  const linked = machineWith({ providerID: ID, nodeRef: "node" });
  expect(verdictOf(linked, [])).toEqual([undefined, false, "machine-node-gone"]);
});

it("reports an object that is no Machine, passes over one that is no Node, and refuses a non-array", () => {
  const node = nodeWith({ providerID: ID });
  for (const bad of [null, {}, { ...node, kind: "Node" }]) {
    expect(verdictOf(bad, [node])).toEqual([undefined, false, "invalid-machine"]);
  }
  expect(verdictOf(machineWith({ providerID: ID }), [null, { spec: 5 }, node])).toEqual(["node", true]);
  expect(() => matchMachine(machineWith({}), { items: [] })).toThrow(/array of Nodes/);
});
