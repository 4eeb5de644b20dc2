import assert from "node:assert/strict";
import { inspect } from "node:util";
import type { ProviderOptions } from "../../contract/provider.ts";
import type { ServerSpec } from "../../contract/servers.ts";
import { type Bench, type Checks, FRESH, frozen, nodeOf, rejectsWith, required } from "./bench.ts";

type Source = Pick<ServerSpec, "type" | "image">;

const NAME = "conformance-made";

const ownerOf = (name: string) =>
  frozen({
    apiVersion: "example.com/v1",
    kind: "Pool",
    metadata: { namespace: "default", name, uid: `uid-${name}` },
  });

async function arrange(bench: Bench, source: Source) {
  async function connect(options?: ProviderOptions) {
    const { instances, servers } = await bench.connect(options);
    return { instances, servers: required(servers, "the provider to have servers") };
  }
  // Another provider's list, which the checks of `instances` vouch for, knows nothing of this one's writes.
  const outsider = await connect();
  const inCloud = async (name = NAME) =>
    (await outsider.instances.list(FRESH)).filter((each) => each.name === name);
  const owner = ownerOf("workers");
  const specOf = (changes: Partial<ServerSpec> = {}) => frozen({ ...source, owner, name: NAME, ...changes });
  return { ...(await connect()), connect, inCloud, owner, specOf };
}

type Check = (world: Awaited<ReturnType<typeof arrange>>, bench: Bench) => Promise<void>;

const CHECKS: Readonly<Record<string, Check>> = {
  async "creates a server, has nothing more to do after a restart, and deletes it"(
    { servers, connect, inCloud, owner, specOf },
    bench,
  ) {
    const plan = await bench.withoutWrites("plan", () => servers.plan(specOf()));
    const { done, instance, changes } = await servers.ensure(specOf());
    assert.deepEqual([done, instance?.state, changes], [true, "running", plan.changes]);
    assert.deepEqual(
      (await inCloud()).map(({ id }) => id),
      [instance?.id],
    );

    const restarted = (await connect()).servers;
    const again = await bench.withoutWrites("a second ensure", () => restarted.ensure(specOf()));
    assert.deepEqual([again.changes, again.warnings, again.instance?.id], [[], [], instance?.id]);
    const found = await restarted.get({ owner, name: NAME });
    assert.deepEqual([found?.phase, found?.instance?.id], ["built", instance?.id]);
    assert.ok((await restarted.delete({ owner, name: NAME })).changes.length > 0, "expected a deletion");
    assert.deepEqual([await inCloud(), await restarted.get({ owner, name: NAME })], [[], undefined]);
    for (const target of [{ owner }, { providerID: required(instance, "an instance").providerID }]) {
      const gone = await bench.withoutWrites("deleting what is gone", () => restarted.delete(target));
      assert.deepEqual([gone.done, gone.changes], [true, []]);
    }
  },

  async "shows each change to the next lookup"({ servers, instances, owner, specOf }) {
    const look = async () => {
      const lookup = await instances.lookup(nodeOf({ name: NAME }));
      return lookup.kind === "found" ? lookup.instance.state : lookup.kind;
    };
    assert.equal(await look(), "unknown");
    const instance = required((await servers.ensure(specOf())).instance, "an instance");
    assert.equal(await look(), "running");
    await servers.power(instance, "stop");
    assert.equal(await look(), "stopped");
    await servers.power(instance, "start");
    assert.equal(await look(), "running");
    await servers.delete({ owner });
    assert.deepEqual([await look(), await servers.list()], ["unknown", []]);
  },

  async "makes no second server when an answer is lost"({ servers, inCloud, owner, specOf }, bench) {
    await bench.losingAnswers(() => servers.ensure(specOf()));
    await servers.ensure(specOf());
    assert.equal((await inCloud()).length, 1);
    await servers.delete({ owner });
  },

  async "lets labels follow the spec, and replaces no server for another change"({
    servers,
    inCloud,
    owner,
    specOf,
  }) {
    const made = await servers.ensure(specOf({ labels: { role: "web", old: "yes" } }));
    const { warnings } = await servers.ensure(
      specOf({ labels: { role: "db" }, userData: "#cloud-config\n" }),
    );
    assert.deepEqual(
      warnings.map(({ code }) => code),
      ["needs-new-server"],
    );
    const [{ id, details } = { id: "none" }] = await inCloud();
    assert.deepEqual([id, details?.labels.role, details?.labels.old], [made.instance?.id, "db", undefined]);
    const count = async (role: string) => (await servers.list({ owner, labels: { role } })).length;
    assert.deepEqual([await count("db"), await count("web")], [1, 0]);
    await servers.delete({ owner });
  },

  async "leaves the servers of other owners and other clusters alone"(
    { servers, connect, inCloud, owner, specOf },
    bench,
  ) {
    const { providerID } = required((await servers.ensure(specOf())).instance, "an instance");
    const other = (await connect({ clusterID: "another" })).servers;
    await bench.withoutWrites("deleting for someone else", async () => {
      await servers.delete({ owner: ownerOf("others") });
      await other.delete({ owner });
      await rejectsWith("not-owned", other.delete({ providerID }, { allowUnmarked: true }));
    });
    assert.deepEqual([await other.list(), await servers.list({ owner: ownerOf("others") })], [[], []]);
    assert.deepEqual(
      (await servers.listMarked()).map((each) => each.owner),
      [{ group: "example.com", kind: "Pool", ...owner.metadata }],
    );
    await servers.delete({ providerID });
    assert.deepEqual(await inCloud(), []);
  },

  async "deletes a server without a mark only if that is allowed"({ servers, inCloud, owner }, bench) {
    const { name, providerID } = await bench.cloud.addServer({ name: "conformance-unmarked" });
    await bench.withoutWrites("deleting an unmarked server", async () => {
      await servers.delete({ owner, name });
      await rejectsWith("not-owned", servers.delete({ providerID }));
    });
    await servers.delete({ providerID }, { allowUnmarked: true });
    assert.deepEqual(await inCloud(name), []);
  },

  async "sends a reboot or a reset once, even if the answer is lost"({ servers }, bench) {
    const { providerID } = await bench.server("a");
    const writes = () => bench.cloud.requests.filter(({ method }) => method !== "GET").length;
    const before = writes();
    assert.equal((await servers.power({ providerID }, "reset")).instance?.state, "running");
    await bench.losingAnswers(() => servers.power({ providerID }, "reboot"));
    assert.equal(writes() - before, 2);
  },

  async "refuses an unknown type or image before anything is made"({ servers, specOf }, bench) {
    assert.ok(
      (await servers.types()).some(({ cpus, memoryMiB }) => cpus > 0 && memoryMiB > 0),
      "expected a type",
    );
    await bench.withoutWrites("a bad spec", async () => {
      await rejectsWith("invalid-argument", servers.ensure(specOf({ type: "no-such-type" })));
      await rejectsWith("invalid-argument", servers.ensure(specOf({ image: "no-such-image" })));
    });
  },

  async "shows no user data in a plan, a result, a log line or an error"({ connect, owner, specOf }, bench) {
    const secret = "k7f3q9.x2m8v5w1z4b6n0c3";
    const spec = specOf({ userData: `#cloud-config\nruncmd: [join --token ${secret}]\n` });
    const shown: unknown[] = [];
    const log = (...line: unknown[]) => void shown.push(line);
    const { servers } = await connect({ logger: { debug: log, info: log, warn: log } });
    shown.push(await servers.plan(spec));
    shown.push(
      await bench.during({ method: "POST", status: 400, body: spec.userData }, () => servers.ensure(spec)),
    );
    shown.push(await servers.ensure(spec), await servers.list(), servers, await servers.delete({ owner }));
    const text = inspect(shown, { depth: null, showHidden: true, maxArrayLength: null });
    assert.ok(
      ![secret, btoa(spec.userData ?? "")].some((part) => text.includes(part)),
      "user data was shown",
    );
  },
};

/** `source` is what the project can make a server from. */
export function serverChecks(source: Source): Checks {
  return Object.fromEntries(
    Object.entries(CHECKS).map(([title, check]) => [
      title,
      async (bench: Bench) => check(await arrange(bench, source), bench),
    ]),
  );
}
