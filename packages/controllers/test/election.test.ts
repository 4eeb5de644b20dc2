import { kinds, runAsLeader } from "@mooring/controllers";
import { expect, it } from "vitest";
import { apiError } from "../../../test/support/objects.ts";
import { createStage, HOUR, MINUTE, SECOND } from "./world.ts";

const KEY = "kube-system/cloud-controller-manager";

function election() {
  const { clock, cluster } = createStage();
  const leading = new Set();
  const seen = { mostAtOnce: 0 };
  const stops = [];

  /** Its work takes `windDownMs` to stop. `cutOff` ends its access to the cluster. */
  function candidate(identity, { windDownMs = 0, ...options } = {}) {
    const [stop, killed] = [new AbortController(), new AbortController()];
    const kubernetes = cluster.connect({ killed: killed.signal });
    const work = async (signal) => {
      seen.mostAtOnce = Math.max(seen.mostAtOnce, leading.add(identity).size);
      await clock.sleep(24 * HOUR, signal).catch(() => clock.sleep(windDownMs));
      leading.delete(identity);
    };
    const ended = runAsLeader({ kubernetes, identity, clock, signal: stop.signal, ...options }, work).catch(
      (error) => error,
    );
    stops.push(() => stop.abort() ?? ended);
    return { ended, stop: () => stop.abort(), cutOff: () => killed.abort(apiError(503, "cut off")) };
  }

  const end = () => clock.finish(Promise.all(stops.map((stop) => stop())));
  return { clock, cluster, leading, seen, candidate, end, lease: () => cluster.get(kinds.Lease, KEY).spec };
}

it("elects one of three, and writes the Lease as the Go controllers do", async () => {
  const { clock, candidate, seen, lease, end } = election();
  for (const name of "abc") candidate(name);
  await clock.advance(5 * MINUTE);
  expect(seen.mostAtOnce).toBe(1);
  expect(lease()).toEqual({
    holderIdentity: "a",
    leaseDurationSeconds: 15,
    leaseTransitions: 0,
    acquireTime: "2030-01-01T00:00:00.000000Z",
    renewTime: "2030-01-01T00:05:00.000000Z",
  });
  await end();
});

it("holds the Lease while the work winds down, then hands over at once", async () => {
  const { clock, candidate, leading, seen, lease, end } = election();
  const first = candidate("a", { windDownMs: 30 * SECOND });
  candidate("b");
  await clock.advance(MINUTE);
  first.stop();
  await clock.advance(32 * SECOND);
  expect([await first.ended, [...leading], seen.mostAtOnce, lease().leaseTransitions]).toEqual([
    undefined,
    ["b"],
    1,
    1,
  ]);
  await end();
});

it.each(["fails", "hangs"])("stops the work before another may start when the API server %s", async (how) => {
  const { clock, cluster, candidate, leading, seen, end } = election();
  const first = candidate("a");
  await clock.advance(MINUTE);
  if (how === "fails") first.cutOff();
  else cluster.intercept = () => new Promise(() => {});
  await clock.advance(10 * SECOND);
  expect(await first.ended).toMatchObject({
    code: "conflict",
    message: expect.stringContaining("not renewed for 10 s"),
  });
  cluster.intercept = (_, perform) => perform();
  candidate("b");
  await clock.advance(18 * SECOND);
  expect([[...leading], seen.mostAtOnce]).toEqual([["b"], 1]);
  await end();
});

it("rides out one request that hangs", async () => {
  const { clock, cluster, candidate, leading, end } = election();
  candidate("a");
  await clock.advance(MINUTE);
  let requests = 0;
  cluster.intercept = (_, perform) => (requests++ === 0 ? new Promise(() => {}) : perform());
  await clock.advance(MINUTE);
  expect([...leading]).toEqual(["a"]);
  await end();
});

it("waits the holder's own duration on its own clock, whatever times the record has", async () => {
  const { clock, cluster, candidate, leading, end } = election();
  const spec = { holderIdentity: "go", leaseDurationSeconds: 137, renewTime: "1999-01-01T00:00:00.000000Z" };
  cluster.create({
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    metadata: { namespace: "kube-system", name: "cloud-controller-manager", labels: { a: "b" } },
    spec,
  });
  candidate("a");
  await clock.advance(136 * SECOND);
  expect(leading.size).toBe(0);
  await clock.advance(3 * SECOND);
  expect(leading.size).toBe(1);
  expect(cluster.get(kinds.Lease, KEY).metadata.labels).toEqual({ a: "b" });
  await end();
});

it("stops at once when another has taken the Lease, and leaves it to them", async () => {
  const { clock, cluster, candidate, lease } = election();
  const first = candidate("a");
  await clock.advance(SECOND);
  cluster.patch(kinds.Lease, KEY, { spec: { holderIdentity: "go" } });
  await clock.advance(2 * SECOND);
  expect((await first.ended).message).toContain("go holds it now");
  expect(lease().holderIdentity).toBe("go");
});

it("lets two Leases have two leaders", async () => {
  const { clock, candidate, leading, end } = election();
  for (const name of ["hcloud", "openstack"]) candidate(name, { name });
  await clock.advance();
  expect(leading.size).toBe(2);
  await end();
});

it("releases the Lease when the work throws", async () => {
  const { clock, cluster, lease } = election();
  const failing = runAsLeader({ kubernetes: cluster.connect(), clock }, () =>
    Promise.reject(new Error("mine")),
  );
  await expect(clock.finish(failing)).rejects.toThrow("mine");
  expect(lease().holderIdentity).toBe("");
});

it("refuses timings under which two could lead", async () => {
  const { ended } = election().candidate("a", { renewDeadlineMs: 15 * SECOND });
  expect(await ended).toMatchObject({
    code: "invalid-config",
    message: expect.stringContaining("longer than the renew deadline"),
  });
});
