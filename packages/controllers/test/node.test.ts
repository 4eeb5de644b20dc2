import { kinds } from "@mooring/controllers";
import { buildNode } from "@mooring/core/testing";
import { describe, expect, it } from "vitest";
import { apiError } from "../../../test/support/objects.ts";
import { addressesFor } from "../src/node/addresses.ts";
import { createWorld, HOUR, MINUTE, SECOND, UNINITIALIZED } from "./world.ts";

const alone = { controllers: ["node"] };
const PROVIDED_IP = "alpha.kubernetes.io/provided-node-ip";

describe("the node controller", () => {
  it("matches by system UUID, and never shows the taint gone while anything else is missing", async () => {
    const world = createWorld();
    const other = { key: "dedicated", value: "db", effect: "NoExecute" };
    const server = world.cloud.addServer({
      name: "prod-worker-1-x7",
      labels: { "example.com/rack": "r1", "a.k8s.io/x": "no" },
    });
    world.cluster.create(
      buildNode({ name: "worker-1", systemUUID: server.systemUUID, taints: [UNINITIALIZED, other] }),
    );
    const untainted = [];
    world.cluster.observe(
      ({ object }) => object.kind === "Node" && object.spec.taints.length < 2 && untainted.push(object),
    );
    await world.start(alone);

    expect(untainted[0].spec).toEqual({ providerID: server.providerID, taints: [other] });
    expect(untainted[0].status.addresses).toContainEqual({ type: "InternalIP", address: server.address });
    expect(untainted[0].metadata.labels).toEqual({
      "example.com/rack": "r1",
      "node.kubernetes.io/instance-type": "small",
      "beta.kubernetes.io/instance-type": "small",
      "topology.kubernetes.io/zone": "zone-a",
      "failure-domain.beta.kubernetes.io/zone": "zone-a",
      "topology.kubernetes.io/region": "region-1",
      "failure-domain.beta.kubernetes.io/region": "region-1",
    });
    expect(world.reasonsOf("worker-1")).toEqual(["Synced"]);
  });

  it("takes 200 Nodes that join together with one list and two writes each", async () => {
    const world = createWorld();
    await world.start(alone);
    for (let i = 0; i < 200; i++) world.join(`n${i}`);
    await world.pass(MINUTE);
    expect(world.cluster.list(kinds.Node).filter(({ spec }) => spec.taints.length > 0)).toEqual([]);
    expect(world.cloud.requests).toHaveLength(1);
    expect(world.writes("nodes")).toHaveLength(400);
  });

  it("fills in the ID of a Node that never had the taint", async () => {
    const world = createWorld();
    const { providerID } = world.join("a", { taints: [] });
    await world.start(alone);
    expect(world.node("a").spec.providerID).toBe(providerID);
  });

  it("writes no ID from a list that was read before the Node came", async () => {
    const world = createWorld();
    world.addNode("a");
    const old = world.cloud.addServer({ name: "b" });
    await world.start(alone);
    world.cloud.removeServer(old.id);
    const { providerID } = world.join("b");
    await world.pass(2 * SECOND);
    expect(world.node("b").spec.providerID).toBe(providerID);
  });

  it("writes no ID to a Node that was replaced after its lookup", async () => {
    const world = createWorld();
    world.join("a");
    world.cluster.intercept = ({ verb }, perform) => {
      if (verb !== "patch") return perform();
      world.cluster.intercept = (_, next) => next();
      world.cluster.patch(kinds.Node, "a", {
        status: { nodeInfo: { systemUUID: world.cloud.addServer({ name: "z" }).systemUUID } },
      });
      return perform();
    };
    await world.start(alone);
    await world.pass(MINUTE);
    expect(world.node("a").spec.providerID).toBeUndefined();
    expect(world.messagesOf("a")).toContain("conflicting-evidence");
  });

  it("keeps a taint that someone adds between its read and its write", async () => {
    const world = createWorld();
    world.join("a");
    let patches = 0;
    world.cluster.intercept = ({ verb }, perform) => {
      if (verb === "patch" && ++patches === 2) {
        world.cluster.patch(kinds.Node, "a", {
          spec: { taints: [UNINITIALIZED, { key: "new", effect: "NoSchedule" }] },
        });
      }
      return perform();
    };
    await world.start(alone);
    expect(world.taintsOf("a")).toEqual(["new"]);
  });

  it("names near matches in one folded Event, and initialises the Node when its server shows", async () => {
    const world = createWorld();
    world.cloud.addServer({ name: "worker-11" });
    world.cluster.create(buildNode({ name: "worker-1", taints: [UNINITIALIZED] }));
    await world.start(alone);
    await world.pass(HOUR);
    const events = world.eventsOf("worker-1");
    expect(events).toMatchObject([
      {
        type: "Warning",
        reason: "NodeSkipped",
        message: expect.stringMatching(/"worker-11".*--provider-id/),
      },
    ]);
    expect(events[0].count).toBeGreaterThan(world.writes("events").length);

    world.cloud.addServer({ name: "worker-1" });
    await world.pass(5 * MINUTE);
    expect(world.taintsOf("worker-1")).toEqual([]);
  });

  it("follows a resize, a move and a new address, and leaves an edited extra label", async () => {
    const world = createWorld();
    const { id } = world.join("a", { labels: { rack: "mine" } }, { labels: { rack: "r1" } });
    await world.start(alone);
    world.cloud.updateServer(id, { instanceType: "large", zone: "zone-b", address: "10.0.9.9" });
    await world.pass(5 * MINUTE);
    expect(world.node("a").metadata.labels).toMatchObject({
      rack: "mine",
      "node.kubernetes.io/instance-type": "large",
      "beta.kubernetes.io/instance-type": "large",
      "topology.kubernetes.io/zone": "zone-b",
    });
    expect(world.node("a").status.addresses).toContainEqual({ type: "InternalIP", address: "10.0.9.9" });
  });

  it("keeps the taint and writes no ID while --node-ip is not the server's", async () => {
    const world = createWorld();
    const { address } = world.join("a", { annotations: { [PROVIDED_IP]: "192.0.2.1" } });
    await world.start(alone);
    expect(world.writes("nodes")).toEqual([]);
    expect(world.messagesOf("a")).toContain("node-ip-mismatch");
    world.cluster.patch(kinds.Node, "a", { metadata: { annotations: { [PROVIDED_IP]: address } } });
    await world.pass(2 * SECOND);
    expect(world.taintsOf("a")).toEqual([]);
  });

  it("never writes to a foreign or unselected Node", async () => {
    const world = createWorld();
    world.join("foreign", { providerID: "rke2://foreign", podCIDRs: ["10.244.1.0/24"], ready: false });
    world.join(
      "edge",
      { labels: { edge: "" }, podCIDRs: ["10.244.2.0/24"], ready: false },
      { state: "stopped" },
    );
    await world.start({ nodeSelector: "!edge" });
    await world.pass(HOUR);
    expect(world.writes("nodes")).toEqual([]);
    expect(world.messagesOf("foreign")).toContain("disable-cloud-controller");
    expect(world.reasonsOf("edge")).toEqual([]);
  });

  it("reports an outage on the waiting Node, and recovers", async () => {
    const world = createWorld();
    world.join("a");
    world.cloud.failNext({ times: 3 });
    await world.start(alone);
    expect(world.reasonsOf("a")).toEqual(["SyncNodeFailed"]);
    await world.pass(MINUTE);
    expect(world.taintsOf("a")).toEqual([]);
  });

  it("goes on with the rest when one Node's write is refused", async () => {
    const world = createWorld();
    for (const name of ["a", "b"]) world.join(name);
    world.cluster.intercept = ({ verb, key }, perform) => {
      if (verb === "patch" && key === "a") throw apiError(400, "denied by the webhook");
      return perform();
    };
    await world.start(alone);
    expect(world.messagesOf("a")).toContain("denied by the webhook");
    expect(world.taintsOf("b")).toEqual([]);
  });
});

describe("a Node's addresses", () => {
  const parse = (text) =>
    text
      ? text.split(", ").map((entry) => ({ type: entry.split(" ")[0], address: entry.split(" ")[1] }))
      : [];
  const CLOUD = "Int 10.0.0.1, Int 10.0.0.2, Int fd00::1, Ext 192.0.2.1, Hostname h";
  const addressesOf = (provided, cloud, present = "") =>
    addressesFor(
      { metadata: { annotations: { [PROVIDED_IP]: provided } }, status: { addresses: parse(present) } },
      { name: "s", addresses: parse(cloud) },
    );

  it.each([
    [undefined, CLOUD, "Hostname old", CLOUD],
    [undefined, "Int 10.0.0.1, Int 10.0.0.1", "Int 10.9.9.9, Hostname old", "Int 10.0.0.1, Hostname old"],
    [undefined, "Hostname h", "Int 10.9.9.9", "Int 10.9.9.9"],
    ["10.0.0.2", CLOUD, "", "Int 10.0.0.2, Ext 192.0.2.1, Hostname h"],
    ["192.0.2.1", CLOUD, "", "Ext 192.0.2.1, Int 10.0.0.1, Int 10.0.0.2, Int fd00::1, Hostname h"],
    ["FD00:0::1,10.0.0.1", CLOUD, "", "Int fd00::1, Int 10.0.0.1, Ext 192.0.2.1, Hostname h"],
    ["::", CLOUD, "", CLOUD],
  ])("with --node-ip %s, the cloud's [%s] and its own [%s]", (provided, cloud, present, expected) => {
    expect(addressesOf(provided, cloud, present)).toEqual(parse(expected));
  });

  it.each(["", "10.0.0.1, fd00::1", "10.0.0.1,10.0.0.2", "10.0.0.1,::", "h"])(
    "refuse --node-ip %j",
    (provided) => {
      expect(addressesOf(provided, CLOUD)).toMatchObject({ code: "invalid-node-ip" });
    },
  );

  it("are awaited while nobody knows one", () => {
    expect(addressesOf(undefined, "Hostname h")).toMatchObject({ code: "no-addresses" });
  });
});
