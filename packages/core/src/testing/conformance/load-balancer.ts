import assert from "node:assert/strict";
import type { Change } from "../../contract/plan.ts";
import type { ProviderOptions } from "../../contract/provider.ts";
import { isCloudError } from "../../errors/cloud-error.ts";
import { buildService, type ServiceSpec } from "../builders.ts";
import { type Bench, type Checks, frozen, nodeOf, rejectsWith, required } from "./bench.ts";
import type { HarnessServer } from "./harness.ts";

const serviceOf = (spec?: ServiceSpec) => frozen(buildService(spec));

async function arrange(bench: Bench) {
  const [a, b] = await Promise.all([bench.server("a"), bench.server("b")]);
  const view = required(bench.cloud.balancers, "the harness to have balancers");
  const connect = async (options?: ProviderOptions) =>
    required((await bench.connect(options)).loadBalancer, "the provider to have a loadBalancer");
  const nameOf = (backend: string | number) =>
    [a, b].find(({ id, address }) => [String(id), address].includes(String(backend)))?.name ?? backend;

  /** Each balancer is given as its ports and its backends. */
  async function cloudHas(...expected: [number[], HarnessServer<unknown>[]][]) {
    const spell = (ports: readonly number[], names: readonly unknown[]) =>
      `ports ${ports.toSorted()} to ${[...new Set(names)].sort()}`;
    const actual = (await view.list()).map(({ ports, backends }) => spell(ports, backends.map(nameOf)));
    const wanted = expected.map(([ports, servers]) =>
      spell(
        ports,
        servers.map(({ name }) => name),
      ),
    );
    assert.deepEqual(actual.sort(), wanted.sort());
  }
  return { a, b, view, connect, cloudHas, balancer: await connect() };
}

export const balancerChecks: Checks = {
  async "creates a balancer, has nothing more to do after a restart, and deletes it"(bench) {
    const { a, balancer, connect, cloudHas } = await arrange(bench);
    const [service, nodes] = [serviceOf(), [nodeOf(a)]];
    const plan = await bench.withoutWrites("plan", () => balancer.plan(service, nodes));
    assert.ok(plan.changes.some(({ action }) => action === "create"));
    const { done, status, changes } = await balancer.ensure(service, nodes);
    assert.ok(done && changes.length > 0 && status?.ingress.length, "expected changes and an address");
    await cloudHas([[80], [a]]);

    const restarted = await connect();
    const again = await bench.withoutWrites("a second ensure", () => restarted.ensure(service, nodes));
    assert.deepEqual([again.changes, again.status], [[], status]);
    assert.deepEqual((await restarted.plan(service, nodes)).changes, []);
    assert.deepEqual(await restarted.get(service), status);

    await restarted.delete(service);
    await cloudHas();
    assert.equal(await restarted.get(service), undefined);
    await bench.withoutWrites("a second delete", () => restarted.delete(service));
  },

  async "plans a deletion as it then carries it out"(bench) {
    const { a, balancer, cloudHas } = await arrange(bench);
    const service = serviceOf();
    // A balancer that is written by hand need not have the method.
    if (!balancer.planDelete) return;
    const planned = () => bench.withoutWrites("planDelete", async () => balancer.planDelete?.(service));
    await balancer.ensure(service, [nodeOf(a)]);
    const plan = await planned();
    await cloudHas([[80], [a]]);
    const { changes } = await balancer.delete(service);
    assert.ok(changes.some(({ action }) => action === "delete"));
    const kindsOf = (list: readonly Change[] = []) =>
      list.map((item) => `${item.action} ${item.resource}`).sort();
    assert.deepEqual(kindsOf(plan?.changes), kindsOf(changes));
    assert.deepEqual((await planned())?.changes, []);
  },

  async "follows the ports in ensure, and only the Nodes in update"(bench) {
    const { a, b, balancer, cloudHas } = await arrange(bench);
    const { uid } = serviceOf().metadata;
    const withPorts = (...ports: number[]) => serviceOf({ uid, ports });
    await balancer.ensure(withPorts(80, 81), [nodeOf(a)]);
    await balancer.update(withPorts(80, 81, 82), [nodeOf(b)]);
    await cloudHas([[80, 81], [b]]);
    await balancer.ensure(withPorts(80, 82), [nodeOf(a), nodeOf({ name: b.name, address: b.address })]);
    await cloudHas([
      [80, 82],
      [a, b],
    ]);
  },

  async "follows the Nodes in update while ensure refuses the Service"(bench) {
    const { a, b, balancer, cloudHas } = await arrange(bench);
    const service = serviceOf();
    await balancer.ensure(service, [nodeOf(a)]);
    const refused = serviceOf({ uid: service.metadata.uid, ports: [80, { port: 81, nodePort: 0 }] });
    await rejectsWith("invalid-service", balancer.ensure(refused, [nodeOf(a)]));
    await balancer.update(refused, [nodeOf(b)]);
    await cloudHas([[80], [b]]);
  },

  async "keeps the backends of a doubtful Node, in an outage and for an empty list"(bench) {
    const { a, b, balancer, cloudHas } = await arrange(bench);
    const service = serviceOf();
    await balancer.ensure(service, [nodeOf(a), nodeOf(b)]);
    const { skipped } = await balancer.update(service, [nodeOf(a), nodeOf(b, { providerID: "no scheme" })]);
    assert.ok(skipped.some(({ node, hint }) => node === b.name && hint));
    await balancer.update(service, []);
    await bench.during({ status: 503, skip: 1 }, () => balancer.ensure(service, [nodeOf(a), nodeOf(b)]));
    await cloudHas([[80], [a, b]]);
    await balancer.update(service, [], { allowEmpty: true });
    await cloudHas([[80], []]);
  },

  async "leaves the balancer of another cluster that has the same names"(bench) {
    const { a, b, balancer, connect, cloudHas } = await arrange(bench);
    const [ours, theirs] = [serviceOf(), serviceOf()];
    await (await connect({ clusterID: "another-cluster" })).ensure(theirs, [nodeOf(b)]);
    await balancer.ensure(ours, [nodeOf(a)]);
    await cloudHas([[80], [a]], [[80], [b]]);
    await balancer.delete(ours);
    // A cluster that was restored from the other's backup has its UIDs too.
    await rejectsWith("not-owned", balancer.ensure(theirs, [nodeOf(a)]));
    await balancer.delete(theirs).catch((error) => assert.ok(isCloudError(error, "not-owned")));
    await cloudHas([[80], [b]]);
  },

  async "makes no second balancer when an answer is lost"(bench) {
    const { a, balancer, cloudHas } = await arrange(bench);
    const service = serviceOf();
    await bench.losingAnswers(() => balancer.ensure(service, [nodeOf(a)]));
    await balancer.ensure(service, [nodeOf(a)]);
    await cloudHas([[80], [a]]);
  },

  async "finishes what a call with wait: false has begun"(bench) {
    const { a, balancer, connect, cloudHas } = await arrange(bench);
    const service = serviceOf();
    const { done, retryAfterMs, status } = await balancer.ensure(service, [nodeOf(a)], { wait: false });
    assert.ok(done ? status : retryAfterMs, "expected a status, or a time to call again");
    await (await connect()).ensure(service, [nodeOf(a)]);
    await cloudHas([[80], [a]]);
  },

  async "enforces source ranges, or exposes nothing"(bench) {
    const { a, balancer, view, cloudHas } = await arrange(bench);
    const sourceRanges = ["192.0.2.0/24"];
    try {
      await balancer.ensure(serviceOf({ sourceRanges }), [nodeOf(a)]);
    } catch (error) {
      if (!isCloudError(error, "unsupported")) throw error;
      return cloudHas();
    }
    assert.deepEqual((await view.list())[0]?.sourceRanges, sourceRanges);
  },

  async "writes nothing without a clusterID, a valid Service or a balancer to update"(bench) {
    const { a, balancer, connect } = await arrange(bench);
    const anonymous = await connect({ clusterID: undefined });
    await bench.withoutWrites("a refused call", async () => {
      await rejectsWith("invalid-config", anonymous.ensure(serviceOf(), [nodeOf(a)]));
      await rejectsWith("invalid-service", balancer.ensure(serviceOf({ ports: [] }), [nodeOf(a)]));
      await rejectsWith("not-found", balancer.update(serviceOf(), [nodeOf(a)]));
    });
  },
};
