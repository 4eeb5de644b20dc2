import { converge } from "./convergence.ts";
import {
  changeLabel,
  HAPPENINGS,
  joinReusing,
  living,
  randomSpec,
  services,
  spoil,
  startFaults,
  stopFaults,
} from "./happenings.ts";
import { addSecondRegion, addStrangers } from "./neighbours.ts";
import { allowRestore, applyHeld, restoreServices, serveAsGo } from "./takeovers.ts";
import { MINUTE, SECOND } from "./world.ts";

/** Faults stop rule 6's clocks, so the stories that are about those clocks mostly have none. */
const FEW_FAULTS = [0, 0, 0, 0, 0, 0.02];

const times = (length, make) => Array.from({ length }, (_, i) => make(i));

/** A spec that the cloud can meet. */
function acceptableSpec(world) {
  const spec = randomSpec(world);
  return world.cloud.enforcesSourceRanges ? spec : { ...spec, sourceRanges: [] };
}

function populate(world, { nodes, services: count, specOf = acceptableSpec, hasStrangers = true }) {
  world.happen("the cluster is set up", () => {
    if (hasStrangers) addStrangers(world);
    times(nodes, () => world.join({ knowsID: true }));
    times(count, (i) => world.createService(i === 0 ? "web" : `app-${i}`, specOf(world)));
  });
}

/** Lets one of these happenings happen, if chance has it. */
function perhaps(world, probability, ...titles) {
  if (!world.random.chance(probability)) return;
  const title = world.random.pick(titles);
  world.happen(title, HAPPENINGS[title]);
}

/**
 * Replaces every machine. Mostly each new one joins first, and an old one goes `gapMs` later. Otherwise they all change
 * within a second, which leaves every balancer without a backend, however quick the controller is.
 */
async function replaceMachines(
  world,
  { gapMs, join = joinReusing, meanwhile = () => {}, pass = (ms) => world.pass(ms) },
) {
  const deletesNodes = world.random.chance(0.6);
  const isRolling = world.random.chance(0.7);
  for (const batch of isRolling ? living(world).map((old) => [old]) : [living(world)]) {
    for (const _ of batch) world.happen("a machine joins", join);
    await pass(isRolling ? gapMs : SECOND);
    for (const old of batch) {
      world.happen(`${old.name} is retired`, () => {
        world.vanish(old);
        if (deletesNodes) for (const { name } of old.nodes) world.evict(old, name);
      });
    }
    meanwhile();
    await pass(gapMs);
  }
}

/** Replaces the machines with restarts in between, and waits for longer than any deadline of a small cluster. */
async function moveOn(world) {
  const gapMs = world.random.pick([5, 30, 200]) * SECOND;
  await replaceMachines(world, { gapMs, meanwhile: () => perhaps(world, 0.3, "the controller is killed") });
  await world.pass(4 * MINUTE);
}

async function settle(world) {
  stopFaults(world);
  await converge(world);
}

/** Whatever a takeover has overlooked is left behind when the Services go. */
function deleteSomeServices(world) {
  for (const service of services(world).filter(() => world.random.chance(0.5)))
    world.happen(`${service.name} is deleted`, () => world.deleteService(service));
}

async function mishaps(world) {
  const { random } = world;
  populate(world, { nodes: random.between(2, 4), services: 1, specOf: () => ({}) });
  await world.pass(random.pick([0, MINUTE]));
  startFaults(world);
  for (let i = random.between(8, 20); i > 0; i--) {
    perhaps(world, 1, ...Object.keys(HAPPENINGS));
    await world.pass(random.between(0, random.pick([1_000, 15_000, 120_000])));
  }
}

async function badEdits(world) {
  const { random } = world;
  populate(world, { nodes: 2, services: random.between(1, 3) });
  await converge(world);
  startFaults(world, FEW_FAULTS);
  for (const service of world.services) world.happen("a bad edit", () => spoil(service, world));
  await world.pass(random.pick([0, 1, 20]) * MINUTE);
  perhaps(world, 0.3, "a Service changes");
  perhaps(world, 0.4, "the controller is killed");
  await moveOn(world);
  perhaps(world, 0.5, "a Service is corrected", "a Service is deleted");
}

async function replacements(world) {
  const { random } = world;
  if (random.chance(0.5)) await addSecondRegion(world);
  populate(world, { nodes: 3, services: random.between(1, 2) });
  await converge(world);
  startFaults(world, FEW_FAULTS);
  for (let i = random.between(3, 5); i > 0; i--) {
    perhaps(
      world,
      0.3,
      "the balancers' API hangs",
      "a write meets a maintenance page",
      "the controller is killed",
    );
    perhaps(world, 1, "a server vanishes", "a server vanishes", "a Node is deleted by hand");
    await world.pass(random.pick([5, 50, 200]) * SECOND);
    perhaps(world, 0.6, "a server gets a lost one's name", "a stranger gets a lost server's address");
    perhaps(world, 1, "a machine joins");
    await world.pass(random.pick([5, 120]) * SECOND);
  }
}

async function scaleDown(world) {
  const { cloud, random } = world;
  const size = random.between(6, 9);
  populate(world, { nodes: 2 + size, services: 1 });
  // The table has room for one pool, but not for two.
  world.happen("static routes fill the table", () => {
    const [{ hop }, ...others] = cloud.view().routes;
    const spare = cloud.mostRoutes - (others.length + 1) - (2 + size) - random.between(0, 2);
    times(spare, (i) => cloud.addRoute(`10.98.${i}.0/24`, hop));
  });
  await converge(world);
  startFaults(world, FEW_FAULTS);
  const pool = living(world).slice(2);
  if (random.chance(0.5))
    world.happen("the autoscaler taints a pool", () => pool.map((one) => world.announce(one)));
  await world.pass(30 * SECOND);
  world.happen("the pool's servers are deleted", () => pool.map((one) => world.vanish(one)));
  await world.pass(random.pick([10, 100, 600]) * SECOND);
  perhaps(world, 0.3, "the controller is killed");
  world.happen("the pool is scaled up", () => times(size, () => joinReusing(world)));
  await world.pass(5 * MINUTE);
}

async function crowd(world) {
  const { cloud, random } = world;
  // A Node that matches no server makes every Service try again on a timer, which can hide an unfair order.
  populate(world, {
    nodes: random.between(4, 8),
    services: random.between(24, 40),
    specOf: () => ({}),
    hasStrangers: random.chance(0.2),
  });
  await converge(world);
  if (random.chance(0.8)) world.happen("the budget runs low", () => cloud.lowerBudget());
  const churns = random.chance(0.5);
  const pass = async (ms) => {
    for (let left = ms; left > 0; left -= 10 * SECOND) {
      if (churns) changeLabel(world);
      await world.pass(Math.min(left, 10 * SECOND));
    }
  };
  await replaceMachines(world, { gapMs: 30 * SECOND, join: () => world.join(), pass });
  await pass(10 * MINUTE);
}

async function sharing(world) {
  const { cloud, monitor, random } = world;
  populate(world, { nodes: 2, services: 1, specOf: () => ({}) });
  await converge(world);
  startFaults(world, FEW_FAULTS);
  const [first] = world.services;
  const { id: shares } = cloud.view().balancers.find(({ uid }) => uid === first.uid);
  monitor.keep(first);
  world.happen("Services join together", () =>
    times(random.between(1, 3), (i) => world.createService(`sharer-${i}`, { shares, ports: [8_000 + i] })),
  );
  await settle(world);
  for (const service of world.services) monitor.keep(service);
  startFaults(world, FEW_FAULTS);
  world.happen("the first Service leaves", () => world.deleteService(first));
  await settle(world);
  // If it is still there, that has been reported.
  if (world.objectOf(first)) return;
  world.happen("a namesake is created", () => world.createService(first.name, acceptableSpec(world)));
  await moveOn(world);
  await settle(world);
  deleteSomeServices(world);
}

async function adoption(world) {
  const { cloud, clock, controller, monitor, random } = world;
  controller.suspend();
  const specOf = () => {
    const misspelled = random.pick([undefined, ...cloud.misspellable]);
    return {
      ...acceptableSpec(world),
      ...(misspelled && { misspelled, internal: false, pinned: false, proxied: false, http: false }),
    };
  };
  populate(world, { nodes: 2, services: random.between(1, 3), specOf });
  await clock.finish(serveAsGo(world));
  world.happen("Mooring takes over", () => {
    for (const service of world.services) {
      service.hasConsoleEdit = random.chance(0.5);
      const balancer = cloud.view().balancers.find(({ uid }) => uid === service.uid);
      if (service.hasConsoleEdit) cloud.editAtConsole(balancer);
      monitor.keep(service);
    }
    controller.restart();
  });
  startFaults(world, [0, 0, 0.1]);
  await world.pass(random.between(5, 20) * SECOND);
  perhaps(world, 0.5, "the controller is killed");
  await moveOn(world);
  await settle(world);
  if (random.chance(0.5)) world.happen("the held changes are allowed", applyHeld);
  else deleteSomeServices(world);
}

async function restore(world) {
  const { controller, monitor, random } = world;
  populate(world, { nodes: 2, services: random.between(1, 3) });
  await converge(world);
  const earlier = controller.options.clusterID;
  world.happen("the cluster is restored from a backup", () => {
    for (const service of world.services) monitor.keep(service);
    controller.suspend();
    restoreServices(world);
    controller.options.clusterID = random.pick([earlier, "rebuilt"]);
  });
  startFaults(world, [0, 0, 0.1]);
  if (random.chance(0.5)) {
    world.happen("the controller starts without the operator's step", () => controller.restart());
    await world.pass(3 * MINUTE);
  }
  world.happen("the operator names the earlier cluster", () => allowRestore(world, earlier));
  await world.pass(random.between(5, 20) * SECOND);
  perhaps(world, 0.5, "the controller is killed");
  await moveOn(world);
  await settle(world);
  deleteSomeServices(world);
}

/** `share` is how many of each 50 seeds tell the story. The costly ones have few. */
export const STORIES = {
  mishaps: { play: mishaps, share: 24 },
  "bad-edits": { play: badEdits, share: 7 },
  replacements: { play: replacements, share: 6 },
  adoption: { play: adoption, share: 4 },
  restore: { play: restore, share: 3 },
  sharing: { play: sharing, share: 3, only: "openstack" },
  "scale-down": { play: scaleDown, share: 2 },
  crowd: { play: crowd, share: 1 },
};

export const storiesOf = (cloud) =>
  Object.keys(STORIES).filter((name) => (STORIES[name].only ?? cloud) === cloud);

export function storyOf({ cloud, seed }) {
  const deck = Object.entries(STORIES).flatMap(([name, { share }]) => times(share, () => name));
  const story = deck[seed % deck.length];
  return storiesOf(cloud).includes(story) ? story : "mishaps";
}
