import { readService } from "@mooring/core/driver";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseService } from "../../src/load-balancer/desired/balancer.ts";
import { entries, readLedger, refusalsOf, withLedger } from "../../src/load-balancer/marks.ts";
import { planCreate } from "../../src/load-balancer/plan/create.ts";
import { planEnsure } from "../../src/load-balancer/plan/ensure.ts";
import { planServices } from "../../src/load-balancer/plan/services.ts";
import { planTargets } from "../../src/load-balancer/plan/targets.ts";
import { labelsField } from "../../src/testing/requests.ts";
import { web } from "../support/cluster.ts";

const seeded = { seed: 4711, numRuns: 200 };
const SMALL = { id: 1, name: "lb11", max_services: 3, max_targets: 4, max_assigned_certificates: 1 };
const RETIRED = { ...SMALL, id: 2, name: "lb01", deprecation: { unavailable_after: "2020-01-01T00:00:00Z" } };
const FSN1 = { id: 1, name: "fsn1", network_zone: "eu-central" };

/** A planner that changed its input would throw. */
function frozen(value) {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

function inputOf(annotations = {}, ports = [80]) {
  const service = readService(web(annotations, { ports }));
  return frozen({
    request: { service, clusterID: "cluster-a", backendsOnly: false },
    desired: parseService(service, undefined),
    catalog: { types: [SMALL, RETIRED], locations: [FSN1] },
    certificates: { inUse: [], uploaded: [], managed: [] },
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
function created(input, ids: number[]) {
  const { body } = planCreate(input, backendsOf(ids), undefined).steps[0].write;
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
const update = (balancer, input, ids) =>
  planEnsure({ ...input, ...candidateOf(balancer) }, backendsOf(ids), undefined).steps.flatMap((step) =>
    step.clearing ? [commandOf({ write: step.clearing }), commandOf(step)] : commandOf(step),
  );
const candidateOf = (balancer) => ({ balancer, ownership: "ours", ledger: readLedger(balancer.labels) });

describe("the planners", () => {
  const closed = inputOf({ "disable-public-network": "true", "use-private-ip": "true" }, [22]);

  it("want nothing more of what they have just created", () => {
    for (const input of [inputOf(), closed, inputOf({ protocol: "http", name: "shop" }, [80, 81])]) {
      expect(update(created(input, [1, 2]), input, [1, 2])).toEqual([]);
    }
  });

  it("close the public side after the targets have left it, and before a private port is added", () => {
    expect(update(created(inputOf(), [1]), closed, [1]).join(" ")).toBe(
      "labels remove_target add_target disable_public_interface add_service delete_service",
    );
  });

  it("open the public side only after the private port has gone", () => {
    expect(update(created(closed, [1]), inputOf(), [1]).join(" ")).toBe(
      "labels add_service delete_service enable_public_interface remove_target add_target",
    );
  });

  it("refuse a type that is no longer sold", () => {
    expect(() => created(inputOf({ type: "lb01" }), [1])).toThrow(/no longer sold/);
  });

  it("reach any set of targets within the limit, and remove one early only to make room", () => {
    const some = (maxLength) => fc.uniqueArray(fc.integer({ min: 1, max: 8 }), { maxLength });
    const property = fc.property(some(4), some(8), (before, desired) => {
      const input = inputOf({ location: "fsn1" });
      const targets = new Set(before);
      const plan = () => {
        const candidate = candidateOf(created(input, [...targets]));
        return planTargets({ ...input, ...candidate, type: SMALL, paths: ["public"] }, backendsOf(desired))
          .steps;
      };
      for (let steps = plan(); steps.length > 0; steps = plan()) {
        for (const [i, step] of steps.entries()) {
          const { id } = step.write.body.server;
          const isEarly = steps.slice(i).some((later) => commandOf(later) === "add_target");
          if (commandOf(step) === "add_target") targets.add(id);
          else {
            expect(desired).not.toContain(id);
            if (isEarly) expect(targets.size).toBe(SMALL.max_targets);
            targets.delete(id);
          }
          expect(targets.size).toBeLessThanOrEqual(SMALL.max_targets);
          if (desired.length > 0) expect(targets.size).toBeGreaterThan(0);
        }
      }
      expect(desired.filter((id) => targets.has(id))).toHaveLength(
        Math.min(desired.length, SMALL.max_targets),
      );
      expect(desired).toEqual(expect.arrayContaining([...targets]));
    });
    fc.assert(property, seeded);
  });

  it("reach any set of ports within the limit, and leave the unchanged ones alone", () => {
    const some = fc.uniqueArray(fc.integer({ min: 78, max: 83 }), { minLength: 1, maxLength: 3 });
    const property = fc.property(some, some, (before, desired) => {
      const input = inputOf({}, desired);
      const candidate = candidateOf(created(inputOf({}, before), [1]));
      const { steps } = planServices({ ...input, ...candidate }, input.desired.ports, SMALL);
      const ports = new Set(before);
      for (const step of steps) {
        const port = step.write.body.listen_port;
        expect(before.includes(port) && desired.includes(port)).toBe(false);
        if (step.clearing) {
          expect(ports.size).toBe(SMALL.max_services);
          ports.delete(step.clearing.body.listen_port);
        }
        if (commandOf(step) === "add_service") ports.add(port);
        else ports.delete(port);
        expect(ports.size).toBeLessThanOrEqual(SMALL.max_services);
      }
      expect(ports).toEqual(new Set(desired));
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
