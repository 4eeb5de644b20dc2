import { readService } from "@mooring/core/driver";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { entries, readLedger, refusalsOf, withLedger } from "../../src/load-balancer/ledger.ts";
import { planCreation } from "../../src/load-balancer/plan/create.ts";
import { planServices } from "../../src/load-balancer/plan/services.ts";
import { planTargets } from "../../src/load-balancer/plan/targets.ts";
import { planUpdate } from "../../src/load-balancer/plan/update.ts";
import { parseBalancerSpec } from "../../src/load-balancer/spec.ts";
import { labelsField } from "../../src/testing/labels.ts";
import { web } from "../support/cluster.ts";

const seeded = { seed: 4711, numRuns: 200 };
const SMALL = { id: 1, name: "lb11", max_services: 3, max_targets: 4, max_assigned_certificates: 1 };
const RETIRED = { ...SMALL, id: 2, name: "lb01", deprecation: { unavailable_after: "2020-01-01T00:00:00Z" } };
const FSN1 = { id: 1, name: "fsn1", network_zone: "eu-central" };
const NO_CERTIFICATES = { ids: [], before: [], after: [], warnings: [] };

/** A planner that changed its input would throw. */
function frozen(value) {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

function goalOf(annotations = {}, ports = [80]) {
  const service = readService(web(annotations, { ports }));
  return frozen({
    request: { service, clusterID: "cluster-a", backendsOnly: false },
    spec: parseBalancerSpec(service, undefined),
    catalog: { types: [SMALL, RETIRED], locations: [FSN1] },
    networkID: 7,
    now: Date.parse("2026-01-01"),
  });
}

function backendsOf(ids: number[]) {
  const found = ids.map((id) => ({
    node: { name: `n${id}`, labels: {}, ips: [], internalIPs: [] },
    server: { kind: "cloud", id, location: "fsn1", publicIPv4: "192.0.2.1", privateIPs: ["10.0.0.2"] },
  }));
  return frozen({ found, kept: [], skipped: [], servers: [] });
}

/** The balancer that the cloud would make from the planned request. */
function created(goal, ids: number[]) {
  const { body } = planCreation(backendsOf(ids), NO_CERTIFICATES, goal).steps[0].write;
  return frozen({
    targets: [],
    ...body,
    id: 1,
    load_balancer_type: SMALL,
    location: FSN1,
    public_net: { enabled: body.public_interface },
    private_net: [{ network: body.network, ip: "10.0.0.9" }],
  });
}

const commandOf = ({ write }) => (write.method === "PUT" ? "labels" : write.path.split("/").at(-1));
const update = (balancer, goal, ids) =>
  planUpdate({ balancer, ownership: "ours" }, backendsOf(ids), NO_CERTIFICATES, goal).steps.flatMap((step) =>
    step.clearing ? [commandOf({ write: step.clearing }), commandOf(step)] : commandOf(step),
  );
const situationOf = (balancer) => ({ balancer, ledger: readLedger(balancer.labels), type: SMALL });

describe("the planners", () => {
  const closed = goalOf({ "disable-public-network": "true", "use-private-ip": "true" }, [22]);

  it("want nothing more of what they have just created", () => {
    for (const goal of [goalOf(), closed, goalOf({ protocol: "http", name: "shop" }, [80, 81])]) {
      expect(update(created(goal, [1, 2]), goal, [1, 2])).toEqual([]);
    }
  });

  it("close the public side after the targets have left it, and before a private port is added", () => {
    expect(update(created(goalOf(), [1]), closed, [1]).join(" ")).toBe(
      "labels remove_target add_target disable_public_interface add_service delete_service",
    );
  });

  it("open the public side only after the private port has gone", () => {
    expect(update(created(closed, [1]), goalOf(), [1]).join(" ")).toBe(
      "labels add_service delete_service enable_public_interface remove_target add_target",
    );
  });

  it("refuse a type that is no longer sold", () => {
    expect(() => created(goalOf({ type: "lb01" }), [1])).toThrow(/no longer sold/);
  });

  it("reach any set of targets within the limit, and remove one early only to make room", () => {
    const some = (maxLength) => fc.uniqueArray(fc.integer({ min: 1, max: 8 }), { maxLength });
    const property = fc.property(some(4), some(8), (before, wanted) => {
      const goal = goalOf({ location: "fsn1" });
      const targets = new Set(before);
      const look = () => {
        const situation = situationOf(created(goal, [...targets]));
        return planTargets({ ...situation, paths: ["public"], backends: backendsOf(wanted) }, goal).steps;
      };
      for (let steps = look(); steps.length > 0; steps = look()) {
        for (const [i, step] of steps.entries()) {
          const { id } = step.write.body.server;
          const isEarly = steps.slice(i).some((later) => commandOf(later) === "add_target");
          if (commandOf(step) === "add_target") targets.add(id);
          else {
            expect(wanted).not.toContain(id);
            if (isEarly) expect(targets.size).toBe(SMALL.max_targets);
            targets.delete(id);
          }
          expect(targets.size).toBeLessThanOrEqual(SMALL.max_targets);
          if (wanted.length > 0) expect(targets.size).toBeGreaterThan(0);
        }
      }
      expect(wanted.filter((id) => targets.has(id))).toHaveLength(Math.min(wanted.length, SMALL.max_targets));
      expect(wanted).toEqual(expect.arrayContaining([...targets]));
    });
    fc.assert(property, seeded);
  });

  it("reach any set of ports within the limit, and leave the unchanged ones alone", () => {
    const some = fc.uniqueArray(fc.integer({ min: 78, max: 83 }), { minLength: 1, maxLength: 3 });
    const property = fc.property(some, some, (before, wanted) => {
      const goal = goalOf({}, wanted);
      const { steps } = planServices(situationOf(created(goalOf({}, before), [1])), goal.spec.services, goal);
      const ports = new Set(before);
      for (const step of steps) {
        const port = step.write.body.listen_port;
        expect(before.includes(port) && wanted.includes(port)).toBe(false);
        if (step.clearing) {
          expect(ports.size).toBe(SMALL.max_services);
          ports.delete(step.clearing.body.listen_port);
        }
        if (commandOf(step) === "add_service") ports.add(port);
        else ports.delete(port);
        expect(ports.size).toBeLessThanOrEqual(SMALL.max_services);
      }
      expect(ports).toEqual(new Set(wanted));
    });
    fc.assert(property, seeded);
  });
});

it("any ledger fits in valid labels, and is read back whole", () => {
  const entry = fc.oneof(
    fc.nat(65_535).map(entries.port),
    fc.oneof(fc.ipV4(), fc.ipV6(), fc.constant("2001:db8::")).map(entries.ipTarget),
    fc.maxSafeNat().map(entries.network),
    fc.domain().map(entries.pointer),
    fc.string().map((change) => refusalsOf(new Set(), change, Date.parse("2026-01-01")).next),
  );
  const property = fc.property(fc.array(entry, { maxLength: 60, size: "max" }), (ledger) => {
    const labels = withLedger({ team: "shop", "mooring.made.99": "p1" }, ledger);
    expect(labelsField.parse(labels).team).toBe("shop");
    expect(readLedger(labels)).toEqual(new Set(ledger));
  });
  fc.assert(property, { ...seeded, numRuns: 50 });
});
