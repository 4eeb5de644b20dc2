import assert from "node:assert/strict";
import type { Instance, Lookup } from "../../contract/instances.ts";
import { isCloudError } from "../../errors/cloud-error.ts";
import { LABEL_VALUE } from "../../kubernetes/labels.ts";
import type { Fault } from "../faults.ts";
import { type Checks, FRESH, nodeOf } from "./bench.ts";

const OUTAGES: readonly Fault[] = [
  { status: 503 },
  { status: 401 },
  { status: 404, body: "<html>A proxy has no such page</html>" },
  { connection: "drop" },
];

const kindsOf = (lookups: readonly Lookup[]) => lookups.map(({ kind }) => kind);

function instanceIn(lookup: Lookup): Instance {
  assert.ok(lookup.kind === "found", `expected "found", not ${JSON.stringify(lookup)}`);
  return lookup.instance;
}

export const instanceChecks: Checks = {
  async "describes the server that a providerID names"(bench) {
    const server = await bench.server("a");
    const { instances, zones } = await bench.connect();
    const instance = instanceIn(await instances.lookup(nodeOf(server, { name: "another-name" })));
    const { providerID, name, state, addresses, instanceType, zone, region, labels } = instance;
    assert.deepEqual([providerID, name, state], [server.providerID, server.name, "running"]);
    assert.ok(addresses.some(({ type, address }) => type === "InternalIP" && address === server.address));
    for (const value of [instanceType, zone, region, ...Object.values(labels)]) {
      if (value) assert.match(value, LABEL_VALUE);
    }
    assert.deepEqual(await zones.of(nodeOf(server)), { zone, region });
    const listed = (await instances.list(FRESH)).filter((other) => other.providerID === providerID);
    assert.deepEqual(listed, [instance], "list must describe a server as lookup does");
  },

  async "matches a Node without a providerID by name and by host name"(bench) {
    const server = await bench.server("a");
    const { instances } = await bench.connect();
    const names = { name: server.name, hostname: `${server.name.toUpperCase()}.example.com` };
    for (const [matchedBy, name] of Object.entries(names)) {
      const lookup = await instances.lookup(nodeOf({ name }));
      assert.equal(instanceIn(lookup).providerID, server.providerID);
      assert.deepEqual(lookup, { ...lookup, matchedBy });
    }
  },

  async "does not match a Node to a server that another Node holds"(bench) {
    const server = await bench.server("a");
    const { instances } = await bench.connect();
    const nodes = [nodeOf({ name: server.name }), nodeOf(server, { name: "the-holder" })];
    assert.deepEqual(kindsOf(await instances.lookupAll(nodes)), ["unknown", "found"]);
  },

  async "answers for each Node in order, and calls no doubtful one gone"(bench) {
    const server = await bench.server("a");
    const { instances } = await bench.connect({ trustScope: true });
    const lookups = await instances.lookupAll([
      nodeOf({ name: "matches-nothing" }),
      nodeOf({ name: "elsewhere", providerID: "another-cloud://1" }),
      nodeOf(server),
      nodeOf({ name: "unreadable", providerID: "no scheme" }),
    ]);
    assert.deepEqual(kindsOf(lookups), ["unknown", "foreign", "found", "unknown"]);
    for (const doubt of lookups.filter((lookup) => lookup.kind === "unknown" || lookup.kind === "foreign")) {
      assert.ok(doubt.code && doubt.message && doubt.hint, "a doubt needs a code, a message and a hint");
    }
  },

  async "finds a stopped server"(bench) {
    const server = await bench.server("c");
    const { instances } = await bench.connect();
    await instances.lookup(nodeOf(server));
    await bench.cloud.setState(server.id, "stopped");
    assert.equal(instanceIn(await instances.lookup(nodeOf(server), FRESH)).state, "stopped");
  },

  async "calls a deleted server gone, but only with a witness or trustScope"(bench) {
    const [witness, deleted] = await Promise.all([bench.server("a"), bench.server("c")]);
    await bench.cloud.removeServer(deleted.id);
    const gone = { kind: "gone", providerID: deleted.providerID };
    const { instances } = await bench.connect();
    assert.equal((await instances.lookup(nodeOf(deleted))).kind, "unknown", "it may be the wrong project");
    assert.deepEqual((await instances.lookupAll([nodeOf(deleted), nodeOf(witness)]))[0], gone);
    const trusting = await bench.connect({ trustScope: true });
    assert.deepEqual(await trusting.instances.lookup(nodeOf(deleted)), gone);
  },

  async "never takes an outage for a deleted server"(bench) {
    const [living, deleted] = await Promise.all([bench.server("a"), bench.server("c")]);
    await bench.cloud.removeServer(deleted.id);
    const { instances } = await bench.connect({ trustScope: true });
    const lookUpBoth = () => instances.lookupAll([nodeOf(living), nodeOf(deleted)], FRESH);
    await lookUpBoth();
    const before = bench.cloud.requests.length;
    await lookUpBoth();
    // The last request is the read by ID. Without its answer, not even the deleted server is known to be gone.
    const allButLast = bench.cloud.requests.length - before - 1;
    for (const outage of OUTAGES.flatMap((fault) => [fault, { ...fault, skip: allButLast }])) {
      const outcome = await bench.during(outage, lookUpBoth);
      const isGone = !isCloudError(outcome) && kindsOf(outcome).includes("gone");
      assert.ok(!isGone, `a server read "gone" during the outage ${JSON.stringify(outage)}`);
    }
    assert.deepEqual(kindsOf(await lookUpBoth()), ["found", "gone"], "a failure must not be cached");
  },

  async "throws rather than list a part of the servers"(bench) {
    await bench.server("a");
    const { instances } = await bench.connect();
    for (const outage of [...OUTAGES, { malformed: true }]) {
      const outcome = await bench.during(outage, () => instances.list(FRESH));
      assert.ok(isCloudError(outcome), `list answered during the outage ${JSON.stringify(outage)}`);
    }
  },
};
