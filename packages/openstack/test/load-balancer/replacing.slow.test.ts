import { describe, expect, it } from "vitest";
import { edited } from "./scenarios.ts";
import { inError, LOCAL, otherSubnet, serving, withTLS } from "./serving.ts";

/** Each gives the Service to ensure, what the port then speaks, and whether its listener is replaced. */
const CHANGES = [
  ["TLS on", {}, (w) => edited(w.service, withTLS(w.fake)), "TERMINATED_HTTPS to HTTP", 1],
  ["TLS off", { before: withTLS }, (w) => edited(w.service), "TCP to TCP", 1],
  [
    "TLS in place of HTTP",
    { before: () => ({ "x-forwarded-for": "true" }) },
    (w) => edited(w.service, withTLS(w.fake)),
    "TERMINATED_HTTPS to HTTP",
    1,
  ],
  ["a listener in ERROR", {}, inError("listeners"), "TCP to TCP", 1],
  ["PROXY", {}, (w) => edited(w.service, { "proxy-protocol": "v2" }), "TCP to PROXYV2", 0],
  ["a pool in ERROR", {}, inError("pools"), "TCP to TCP", 0],
  ["a monitor in ERROR", {}, inError("healthMonitors"), "TCP to TCP", 0],
  ["another kind of monitor", {}, (w) => edited(w.service, {}, { spec: LOCAL }), "TCP to TCP", 0],
  [
    "a member subnet",
    {},
    (w) => edited(w.service, { "member-subnet-id": otherSubnet(w.fake) }),
    "TCP to TCP",
    0,
  ],
  ["another port", {}, (w) => edited(w.service, {}, { ports: [81] }), "TCP to TCP", 0],
];

describe.each(CHANGES)("%s", (_, start, change, protocols, replacesListener) => {
  it.each([false, true])(
    "loses no member to a crash after any write (serial calls: %s)",
    async (serialAPICalls) => {
      const w = await serving({ ...start, loadBalancer: { serialAPICalls } });
      const [{ members }] = w.ports();
      const wanted = change(w);
      expect(await w.ensureWithCrashes(wanted)).toBe(replacesListener);
      expect([w.ports(), w.parts()]).toMatchObject([[{ protocols, members }], [1, 1, 2, 1]]);
      expect((await w.balancers.plan(wanted, w.nodes)).changes).toEqual([]);
    },
  );

  it("leaves the port as it was, whichever new part is refused", async () => {
    let refusals = 0;
    for (; ; refusals++) {
      const w = await serving(start);
      const wanted = change(w);
      const [before] = w.ports();
      let creations = 0;
      const balancers = await w.refusing(
        ({ method, path }) =>
          (method === "POST" || path.endsWith("/members")) &&
          path.includes("/lbaas/") &&
          creations++ === refusals,
      );
      const outcome = await balancers.ensure(wanted, w.nodes).catch((error) => error);
      if (outcome.done) break;
      expect(outcome).toMatchObject({ code: "rejected", message: expect.stringContaining("Not this.") });
      if (wanted.spec.ports[0].port === 80) expect([w.ports(), w.parts()]).toEqual([[before], [1, 1, 2, 1]]);
      else expect(w.ports().map(({ members }) => members)).toContainEqual(before.members);
      await balancers.ensure(wanted, w.nodes);
      expect([w.ports(), w.parts()]).toMatchObject([[{ protocols, members: before.members }], [1, 1, 2, 1]]);
    }
    expect(refusals).toBeGreaterThan(0);
  });
});
