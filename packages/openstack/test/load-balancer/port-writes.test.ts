import { describe, expect, it, vi } from "vitest";
import { webService } from "../../../../test/openstack/balancer-harness.ts";
import { inProcess } from "../../../../test/support/in-process.ts";
import { nodeOf } from "../../../../test/support/objects.ts";
import { setUp } from "../setup.ts";
import { groupsIn } from "./scenarios.ts";

const NAMES = ["a", "b", "c", "d"];

/** Four Services get a new Node. The write of `a` to its port is held until the other three wait behind it. */
async function behindFirstWrite() {
  const { fake, connect, nodes, all } = await setUp({ servers: 1 });
  const late = fake.addServer({ name: "late" });
  const port = () => fake.state.ports.get(late.portIDs[0]);
  const hooks: ((answer: () => unknown, signal: AbortSignal) => unknown)[] = [];
  const dispatcher = inProcess(fake, ({ method, path, signal }, answer) => {
    const hook = method === "PUT" && path.endsWith(port().id) ? hooks.shift() : undefined;
    return hook ? hook(answer, signal) : answer();
  });
  const config = { loadBalancer: { manageSecurityGroups: true } };
  const { loadBalancer } = await connect({ config, dispatcher });
  const services = NAMES.map((name) => webService({ name }));
  for (const service of services) await loadBalancer.ensure(service, nodes);
  const groupOf = (name: string) => groupsIn(all).find((group) => group.name.endsWith(`-${name}`));
  const groupIDs = NAMES.map((name) => groupOf(name).id);

  let release: (() => void) | undefined;
  hooks.push((answer) => new Promise<void>((resolve) => (release = resolve)).then(answer));
  fake.requests.length = 0;
  const stops = services.map(() => new AbortController());
  const update = (index: number) =>
    loadBalancer
      .update(services[index], [...nodes, nodeOf(late)], { signal: stops[index].signal })
      .catch((error) => error);
  const calls = [update(0)];
  await vi.waitFor(() => expect(release).toBeDefined());
  calls.push(...[1, 2, 3].map(update));
  // Nothing here uses a socket or a timer, so by then each call has gone as far as it can.
  await new Promise(setImmediate);

  async function finish() {
    release?.();
    const results = await Promise.all(calls);
    const about = fake.requests.filter(({ path, query }) => `${path}${query}`.includes(port().id));
    return {
      results,
      requests: about.map(({ method, status }) => `${method} ${status}`).sort(),
      onPort: NAMES.filter((_, index) => port().security_groups.includes(groupIDs[index])),
    };
  }
  return { fake, port, hooks, stops, groupOf, finish };
}

const portSteps = ({ changes }) => changes.filter(({ resource }) => resource === "port").length;

describe("the changes that wait for one port", () => {
  it("go out as one write and one read-back, and each call reports its own", async () => {
    const { results, requests, onPort } = await (await behindFirstWrite()).finish();
    expect(requests).toEqual(["GET 200", "GET 200", "PUT 200", "PUT 200"]);
    expect([onPort, results.map(portSteps)]).toEqual([NAMES, [1, 1, 1, 1]]);
  });

  it("are not failed by one whose group has been deleted", async () => {
    const { fake, groupOf, finish } = await behindFirstWrite();
    fake.state.securityGroups.delete(groupOf("c").id);
    const { results, onPort } = await finish();
    expect([onPort, results.map(portSteps)]).toEqual([
      ["a", "b", "d"],
      [1, 1, 0, 1],
    ]);
    expect(results.map(({ skipped }) => skipped)).toMatchObject([[], [], [{ node: "late" }], []]);
  });

  it("leave out that of a call which is aborted before they are sent", async () => {
    const { stops, finish } = await behindFirstWrite();
    stops[1].abort("stop");
    const { results, onPort } = await finish();
    expect([results[1], onPort]).toEqual(["stop", ["a", "c", "d"]]);
  });

  it.each([
    [[1], false],
    [[1, 2, 3], true],
  ])("are cancelled on their way only if all calls are aborted: %j", async (aborted, isCancelled) => {
    const { hooks, stops, finish } = await behindFirstWrite();
    hooks.push(async (answer, signal) => {
      for (const index of aborted) stops[index].abort("stop");
      await new Promise(setImmediate);
      signal.throwIfAborted();
      return answer();
    });
    const { results, onPort } = await finish();
    expect(results.flatMap((result, index) => (result === "stop" ? index : []))).toEqual(aborted);
    expect(onPort).toEqual(isCancelled ? ["a"] : NAMES);
  });

  it("are all written again if another writer undoes them", async () => {
    const { port, hooks, finish } = await behindFirstWrite();
    hooks.push((answer) => {
      const security_groups = [...port().security_groups];
      const reply = answer();
      Object.assign(port(), { security_groups });
      return reply;
    });
    const { requests, onPort } = await finish();
    expect([onPort, requests.filter((request) => request === "PUT 200").length]).toEqual([NAMES, 3]);
  });
});
