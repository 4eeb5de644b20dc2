import { createVirtualClock } from "../support/virtual-clock.ts";
import { openHetzner } from "./clouds/hetzner.ts";
import { openOpenStack } from "./clouds/openstack.ts";
import { unfinishedWork } from "./convergence.ts";
import { HAPPENINGS, startFaults, stopFaults } from "./happenings.ts";
import { addNeighbours } from "./neighbours.ts";
import { createRandom, makeRepeatable } from "./random.ts";
import { World } from "./world.ts";

export const CLOUDS = { hetzner: openHetzner, openstack: openOpenStack };

const MINUTE = 60_000;
/** A lost watch event is made up for within half an hour, and a failed certificate is tried again after one. */
const PATIENCE_MS = 120 * MINUTE;

/** Builds the world of one seed, plays `script` in it, lets it converge, and gives the rules that were broken. */
export async function play({ cloud: name, seed, ...options }, script: (world: World) => Promise<void>) {
  const clock = createVirtualClock();
  const random = createRandom(seed);
  const restore = makeRepeatable(seed, clock.now);
  const cloud = await CLOUDS[name](random);
  try {
    const world = new World({ clock, random, cloud, ...options });
    await clock.finish(addNeighbours(world));
    world.monitor.look();
    world.controller.start();
    await script(world);
    stopFaults(world);
    world.note("faults stop");
    await converge(world);
    await clock.finish(world.controller.stop());
    checkSecrets(world);
    return { violations: world.monitor.violations, requests: world.network.requests };
  } finally {
    restore();
    await cloud.fake.close();
  }
}

/** It must look finished twice in a row, since a write can still be on its way. */
export async function converge(world: World) {
  const { clock, monitor, cloud, machines } = world;
  const deadline = clock.now() + PATIENCE_MS;
  for (let calm = 0; calm < 2; ) {
    await clock.advance(MINUTE);
    monitor.look();
    const work = unfinishedWork(world);
    calm = work.length === 0 ? calm + 1 : 0;
    if (calm === 0 && clock.now() > deadline) return monitor.fail("convergence", work.join("; "));
    if (calm === 0) monitor.excuse(() => cloud.repair(machines.filter(({ isAlive }) => isAlive)));
    if (calm === 0 && world.hasDeniedServers) allowHaltedDeletions(world);
  }
}

/** A server that vanished while the cloud denied them all keeps its Node, until the operator follows the Event's hint. */
function allowHaltedDeletions(world: World) {
  const { cluster, machines } = world;
  const annotation = "mooring.allow-deletion";
  for (const { metadata } of machines.filter(({ isAlive }) => !isAlive).flatMap(world.nodesOf)) {
    if (cluster.eventsOf(metadata.name).some(({ message }) => message.includes(annotation)))
      cluster.patch("nodes", metadata.name, { metadata: { annotations: { [annotation]: "true" } } });
  }
}

function checkSecrets({ controller, cluster, network, monitor }: World) {
  const shown = [...controller.log, ...cluster.all("events").map(({ message }) => message)];
  const leak = shown.find((text) => [...network.secrets].some((secret) => text.includes(secret)));
  if (leak) monitor.fail("secrets", leak);
}

/** One random story. */
export function simulate(options) {
  return play(options, async (world) => {
    const { random, clock, monitor } = world;
    for (let i = random.between(2, 4); i > 0; i--) world.join({ knowsID: true });
    world.createService("web");
    await clock.advance(random.pick([0, MINUTE]));
    startFaults(world);
    for (let i = random.between(8, 20); i > 0; i--) {
      const [title, happen] = random.pick(Object.entries(HAPPENINGS));
      world.note(title.toUpperCase());
      monitor.excuse(() => happen(world));
      await clock.advance(random.between(0, random.pick([1_000, 15_000, 120_000])));
    }
  });
}
