import { kinds } from "@mooring/controllers";
import { createManualClock } from "@mooring/core/testing";
import { openHetzner } from "./clouds/hetzner.ts";
import { openOpenStack } from "./clouds/openstack.ts";
import { converge } from "./convergence.ts";
import { stopFaults } from "./happenings.ts";
import { addNeighbours } from "./neighbours.ts";
import { Partners } from "./partners.ts";
import { createRandom, makeRepeatable } from "./random.ts";
import { STORIES, storyOf } from "./stories.ts";
import { World } from "./world.ts";

export const CLOUDS = { hetzner: openHetzner, openstack: openOpenStack };

/** Builds the world of one seed, plays `script` in it, lets it converge, and gives the rules that were broken. */
export async function play(
  { cloud: name, seed, combined = false, roams = true, ...options },
  script: (world: World) => Promise<void>,
) {
  const clock = createManualClock();
  const random = createRandom(seed);
  const restore = makeRepeatable(seed, clock.now);
  const cloud = await CLOUDS[name](random, seed);
  const world = new World({ clock, random, cloud, ...options });
  try {
    if (combined) world.partners = new Partners(world, name);
    await world.partners?.open(CLOUDS);
    await clock.finish(addNeighbours(world));
    world.monitor.observe();
    world.controller.start();
    world.partners?.start({ roams });
    await script(world);
    world.partners?.stopFaults();
    stopFaults(world);
    world.note("faults stop");
    await converge(world);
    await clock.finish(world.controller.stop());
    checkSecrets(world);
    return { violations: world.monitor.violations, closest: world.deadlines.closest };
  } finally {
    restore();
    await Promise.all([cloud.fake.close(), world.partners?.close()]);
  }
}

function checkSecrets({ controller, cluster, network, monitor }: World) {
  const shown = [...controller.log, ...cluster.list(kinds.Event).map(({ message }) => message)];
  const leak = shown.find((text) => [...network.secrets].some((secret) => text.includes(secret)));
  if (leak) monitor.fail("secrets", leak);
}

/** One random story: the seed's own, unless another is named. */
export function simulate({ story, ...options }) {
  const name = story ?? storyOf(options);
  return play({ ...options, roams: !["adoption", "restore"].includes(name) }, STORIES[name].play);
}
