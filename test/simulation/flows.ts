import { converge } from "./convergence.ts";
import { addStrangers } from "./neighbours.ts";
import { play } from "./run.ts";

const RANGES = ["192.0.2.0/24"];

/** A flow starts from a Service that has converged, or from none, and makes one change. */
const changing = (from, to) => ({ from, change: (world, service) => world.changeService(service, to) });

export const FLOWS = {
  "create a Service": { change: (world) => world.createService("web", { ports: [80, 443] }) },
  "create an internal Service": { change: (world) => world.createService("web", { internal: true }) },
  "change the ports": changing({ ports: [80, 81] }, { ports: [80, 443], tuned: true }),
  "exchange a port": changing({ ports: [80, 81] }, { ports: [80, 443], local: true }),
  "turn on the PROXY protocol": changing({}, { proxied: true }),
  "go internal, with a new port": changing({}, { internal: true, ports: [80, 443] }),
  "go public, without a port": changing(
    { internal: true, ports: [80, 81] },
    { internal: false, ports: [80] },
  ),
  "go public, to some sources": changing({ internal: true }, { internal: false, sourceRanges: RANGES }),
  "turn on HTTP": changing({}, { http: true, local: true }),
  "turn off HTTP": changing({ http: true }, { http: false }),
  "move to a reserved address": changing({}, { pinned: true }),
  "delete a Service with extras": {
    from: { http: true, pinned: true },
    change: (world, service) => world.deleteService(service),
  },
  "become a NodePort": changing({}, { wanted: false }),
  "delete a Service": { from: {}, change: (world, service) => world.deleteService(service) },
  "add a Node": { from: {}, change: (world) => world.join() },
  "replace a Node of a refused Service": {
    from: {},
    change(world, service) {
      world.changeService(service, { mistake: "an unusable certificate" });
      world.join();
      world.vanish(world.machines[1]);
    },
  },
  "reuse a pod range": {
    from: {},
    change(world) {
      const [, old] = world.machines;
      world.evict(old, old.name);
      world.join({ podCIDR: old.podCIDRs[0] });
    },
  },
  "lose a server": { from: {}, change: (world) => world.vanish(world.machines[1]) },
};

export const CUTS = [
  "kills the controller",
  "kills the controller after taking effect",
  "times out before taking effect",
  "is dropped after taking effect",
];

/** Plays a flow in which request number `at` meets the fate `cut`. `methods` are those of all its requests. */
export async function cutOff({ flow, cut, at, ...options }) {
  const { from, change } = FLOWS[flow];
  const methods = [];
  const { violations } = await play(options, async (world) => {
    addStrangers(world);
    world.join({ knowsID: true });
    world.join({ knowsID: true });
    const service = from && world.createService("web", from);
    await converge(world);
    world.network.fateOf = ({ method }) => (methods.push(method) === at ? cut : undefined);
    world.happen(flow, () => change(world, service));
    await converge(world);
  });
  return { violations, methods };
}

/** Cuts a flow off at each of its requests in turn, and gives the failures with the options that replay them. */
export async function cutEverywhere(options, { cuts = CUTS, onlyWrites = false } = {}) {
  const whole = await cutOff({ ...options, at: 0 });
  const runs = [{ ...options, at: 0, ...whole }];
  for (let at = 1; at <= whole.methods.length; at++) {
    if (onlyWrites && whole.methods[at - 1] === "GET") continue;
    for (const cut of cuts) runs.push({ ...options, at, cut, ...(await cutOff({ ...options, at, cut })) });
  }
  const failures = runs
    .filter(({ violations }) => violations.length > 0)
    .map(({ methods: _, ...run }) => run);
  return { runs: runs.length, failures };
}
