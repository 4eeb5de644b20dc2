import { setImmediate } from "node:timers/promises";
import { CloudError } from "@mooring/core";
import { createProvider } from "@mooring/core/driver";
import { buildNode } from "@mooring/core/testing";
import { expect, it } from "vitest";

const NAMES = ["0", "1", "2", "3"];
const node = (id, ...podCIDRs) => buildNode({ name: id, providerID: `x://${id}`, podCIDRs });
const allNodes = NAMES.map((id) => node(id, `10.244.${id}.0/24`));
const via = (destinationCIDR, id) => ({ destinationCIDR, nextHop: `10.0.0.${id}` });
const codesOf = (notices) => notices.map(({ code }) => code);

/** Records each write as the third numbers of its ranges. `refuse` may give an error code for a write. */
function arrange({ refuse = () => undefined, filtered = false, names = NAMES, ...table } = {}) {
  const writes = [];
  const recording = (verb) => async (routes) => {
    const write = `${verb} ${routes.map(({ destinationCIDR }) => destinationCIDR.split(".")[2]).join("")}`;
    writes.push(write);
    if (refuse(write)) throw new CloudError("Refused.", { code: refuse(write), hint: "None." });
  };
  const sourceFilter = {
    resource: "pair",
    check: (_, route) => (table.routes?.includes(route) ? "listed" : "blocked"),
    allow: (_, routes) => recording("allow")(routes),
    revoke: (_, routes) => recording("revoke")(routes),
  };
  const read = async () => ({
    routes: [],
    batches: true,
    sourceFilter: filtered ? sourceFilter : undefined,
    nextHopsOf: ({ instance }) => [`10.0.0.${instance.id}`, `10.0.1.${instance.id}`],
    unused: async () => [],
    add: recording("add"),
    remove: recording("remove"),
    ...table,
  });
  const servers = names.map((id) => ({ instance: { id, name: id, addresses: [] } }));
  const instances = { schemes: ["x"], idOf: (text) => text.slice(4), list: async () => ({ servers }) };
  const { routes } = createProvider(
    { name: "x", instances, routes: { read } },
    { clusterCIDRs: ["10.244.0.0/16"] },
  );
  return { routes, writes };
}

it("halves a refused batch until the route at fault is found", async () => {
  const { routes, writes } = arrange({ refuse: (write) => write.includes("2") && "rejected" });
  const { nodes, skipped, changes } = await routes.sync(allNodes);
  expect(writes).toEqual(["add 0123", "add 01", "add 23", "add 2", "add 3"]);
  expect(nodes.map(({ state }) => state)).toEqual(["routed", "routed", "failed", "routed"]);
  expect([skipped, changes.length]).toMatchObject([[{ node: "2", code: "rejected" }], 3]);
});

it("stops asking once the table is full", async () => {
  const { routes, writes } = arrange({
    batches: false,
    refuse: (write) => write !== "add 0" && "quota-exceeded",
  });
  const { skipped } = await routes.sync(allNodes);
  expect([writes, skipped.length]).toEqual([["add 0", "add 1"], 3]);
});

it("throws when the cloud as a whole fails", async () => {
  await expect(arrange({ refuse: () => "unavailable" }).routes.sync(allNodes)).rejects.toThrow("Refused");
});

it("adds a filter entry after its route and removes it before, and cleans up last", async () => {
  const { routes, writes } = arrange({ filtered: true, routes: [via("10.244.9.0/24", 0)] });
  await routes.sync([allNodes[0]]);
  expect(writes).toEqual(["add 0", "allow 0", "revoke 9", "remove 9"]);
});

it("keeps a route whose filter entry cannot be removed, as the only record of that entry", async () => {
  const refuse = (write) => write === "revoke 9" && "forbidden";
  const { routes, writes } = arrange({ filtered: true, refuse, routes: [via("10.244.9.0/24", 0)] });
  await routes.sync([node("0")]);
  expect(writes).toEqual(["revoke 9"]);
});

it("does not report a Node as routed while its old route could not be removed", async () => {
  const refuse = (write) => write === "remove 0" && "rejected";
  const { routes, writes } = arrange({ refuse, routes: [via("10.244.0.0/24", 1)] });
  const { nodes } = await routes.sync([allNodes[0], node("1")]);
  expect([writes, nodes[0].state]).toEqual([["remove 0"], "failed"]);
});

it("routes the Nodes that wait for no removal first, and takes a range back even if its filter entry stays", async () => {
  const refuse = (write) => write === "revoke 0" && "forbidden";
  const old = [via("10.244.9.0/24", 2), via("10.244.0.0/24", 3)];
  const { routes, writes } = arrange({ filtered: true, refuse, routes: old });
  const { nodes, skipped } = await routes.sync([allNodes[0], allNodes[1], node("2"), node("3")]);
  expect(writes).toEqual([
    "add 1",
    "allow 1",
    "revoke 0",
    "remove 0",
    "add 0",
    "allow 0",
    "revoke 9",
    "remove 9",
  ]);
  expect([nodes[0].state, codesOf(skipped)]).toEqual(["routed", ["forbidden"]]);
});

it.each([
  ["add 0", { batches: false }],
  ["add 0", { repeatable: true }],
  ["allow 0", { filtered: true }],
])("goes on when %s meets a fault, given %j", async (failing, table) => {
  const { routes } = arrange({ ...table, refuse: (write) => write.startsWith(failing) && "timeout" });
  const { nodes, skipped } = await routes.sync(allNodes);
  expect(nodes.map(({ state }) => state)).toEqual(["failed", "routed", "routed", "routed"]);
  expect(skipped).toMatchObject([{ node: "0", code: "timeout", retryable: true }]);
});

it("still reports the routed Nodes when its one write meets a fault", async () => {
  const { routes } = arrange({ refuse: () => "unavailable", routes: [via("10.244.0.0/24", 0)] });
  const { nodes } = await routes.sync(allNodes.slice(0, 2));
  expect(nodes.map(({ state }) => state)).toEqual(["routed", "failed"]);
});

it("has a bounded number of writes to source filters under way, however many Nodes are new", async () => {
  const names = Array.from({ length: 200 }, (_, i) => String(i));
  const counts = { begun: 0, ended: 0, most: 0 };
  async function allow() {
    counts.most = Math.max(counts.most, ++counts.begun - counts.ended);
    await setImmediate();
    counts.ended += 1;
  }
  const { routes } = arrange({ names, sourceFilter: { resource: "pair", check: () => "blocked", allow } });
  await routes.sync(names.map((id) => node(id, `10.244.${id}.0/24`)));
  expect(counts).toEqual({ begun: 200, ended: 200, most: 32 });
});

it("never sends a batch again that may have been applied, unless the cloud allows that", async () => {
  const { routes, writes } = arrange({ refuse: () => "unavailable" });
  await expect(routes.sync(allNodes)).rejects.toThrow("Refused");
  expect(writes).toEqual(["add 0123"]);
});

it("stops after three faults in a row, and next time starts with the routes that it did not try", async () => {
  const { routes, writes } = arrange({
    batches: false,
    refuse: (write) => write !== "add 3" && "unavailable",
  });
  await expect(routes.sync(allNodes)).rejects.toThrow("Refused");
  expect(writes.splice(0)).toEqual(["add 0", "add 1", "add 2"]);
  expect((await routes.sync(allNodes)).nodes[3].state).toBe("routed");
  expect(writes[0]).toBe("add 3");
});

it("leaves a working route on a server's second address", async () => {
  const { routes } = arrange({ routes: [{ destinationCIDR: "10.244.0.0/24", nextHop: "10.0.1.0" }] });
  expect((await routes.plan([allNodes[0]])).changes).toEqual([]);
});

it.each([
  ["invalid-pod-cidr", {}, [node("0", "10.244.0/24")]],
  ["no-next-hop", {}, [node("0", "fd00::/64")]],
  ["family-unroutable", { families: ["IPv4"] }, [node("0", "fd00::/64")]],
  ["pod-cidr-overlap", {}, [node("0", "10.244.0.0/23"), allNodes[1]]],
  ["pod-cidr-outside", {}, [node("0", "10.9.0.0/24")]],
  ["pod-cidr-outside-network", { reach: "10.0.0.0/16" }, [allNodes[0]]],
  ["route-conflict", { forbidsOverlap: true, routes: [via("10.0.0.0/8", 3)] }, [allNodes[0]]],
  ["route-kept", { routes: [via("10.244.9.0/24", 77)] }, [allNodes[0]]],
  ["route-kept", { routes: [via("10.244.9.0/24", 0)] }, [allNodes[0], { spec: { podCIDRs: 5 } }]],
  ["route-unmanaged", { routes: [via("0.0.0.0/0", 0)] }, [allNodes[0]]],
])("reports %s, and removes nothing", async (code, table, nodes) => {
  const { skipped, warnings, changes } = await arrange(table).routes.plan(nodes);
  expect(codesOf([...skipped, ...warnings])).toContain(code);
  expect(changes.filter(({ action }) => action === "delete")).toEqual([]);
});

it("refuses to create a route that would take another Node's", async () => {
  const { routes, writes } = arrange({ routes: [via("10.244.0.0/24", 1)] });
  await expect(routes.create(allNodes[0], "10.244.0.0/24")).rejects.toMatchObject({ code: "route-refused" });
  await expect(routes.create(allNodes[0], "10.244")).rejects.toMatchObject({ code: "invalid-argument" });
  await expect(routes.sync([], { allowEmpty: "false" })).rejects.toMatchObject({ code: "invalid-argument" });
  expect(writes).toEqual([]);
});
