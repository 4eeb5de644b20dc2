import { describe, expect, it } from "vitest";
import { CUTS, cutEverywhere, FLOWS } from "./simulation/flows.ts";
import { describeFailure } from "./simulation/monitor.ts";
import { CLOUDS } from "./simulation/run.ts";

// A crash at a read leaves the cloud as the write before it did. `main.ts --flows` cuts there too.
const CRASHES_AT_WRITES = { cuts: CUTS.filter((cut) => cut.startsWith("kills")), onlyWrites: true };

it.each(["create a Service", "exchange a port", "delete a Service", "lose a server"])(
  "on OVN, a crash before or after any write breaks no rule: %s",
  async (flow) => {
    const { runs, failures } = await cutEverywhere({ cloud: "openstack", seed: 3, flow }, CRASHES_AT_WRITES);
    expect(failures.map(describeFailure)).toEqual([]);
    expect(runs).toBeGreaterThan(1);
  },
);

describe.each(Object.keys(CLOUDS))("on %s, a crash before or after any write breaks no rule", (cloud) => {
  it.each(Object.keys(FLOWS))("%s", async (flow) => {
    const { runs, failures } = await cutEverywhere({ cloud, seed: 1, flow }, CRASHES_AT_WRITES);
    expect(failures.map(describeFailure)).toEqual([]);
    // Hetzner has neither source ranges nor reserved addresses, and so writes nothing.
    if (cloud !== "hetzner" || !/sources|reserved/.test(flow)) expect(runs).toBeGreaterThan(1);
  });
});
