import { kinds } from "@mooring/controllers";
import { apiError } from "../support/objects.ts";
import { HAND_MADE_PORT } from "./monitor.ts";
import { MISHAPS } from "./network.ts";
import { MINUTE, SECOND } from "./world.ts";

const SERVICE_NAMES = ["web", "api", "db"];
/** A watch event that was lost is made up for by the next full list. */
const RELIST_MS = 32 * MINUTE;
/** A silent watch is given up after this long. */
const STALL_MS = 75 * SECOND;

export const living = ({ machines }) =>
  machines.filter(({ isAlive, podCIDRs }) => isAlive && podCIDRs.length > 0);
/** The first machine is left alone: with no other server to be seen, a deleted one cannot be told from an outage. */
const mortal = (world) => living(world).slice(1);
const running = (world) => mortal(world).filter(({ isRunning }) => isRunning);
export const services = (world) => world.services.filter(({ isDeleted }) => !isDeleted);
const balancers = (world) => world.cloud.view().balancers.filter(({ uid }) => world.servicesByUID.has(uid));
/** Machines that are gone, and whose name no later server has. */
const irreplaced = ({ machines }) =>
  machines.filter(
    (machine) =>
      !machine.isAlive &&
      machines.findLast(({ name }) => name === machine.name) === machine &&
      // A successor that was renamed leaves its Node behind under this name.
      !machines.some((other) => other !== machine && other.nodes.some(({ name }) => name === machine.name)),
  );
const freeNames = ({ cluster }) =>
  SERVICE_NAMES.filter((name) => !cluster.get(kinds.Service, `default/${name}`));

/** Something that happens to one of `candidates`, if there is any. */
const toOne = (candidates, act) => (world) => {
  const subject = world.random.pick(candidates(world));
  if (!subject) return;
  world.note(`  to ${subject.name ?? subject.id ?? subject}`);
  act(subject, world);
};

export function randomSpec({ random, cloud }) {
  const ranges =
    cloud.enforcesSourceRanges || random.chance(0.2)
      ? [["192.0.2.0/24"], ["192.0.2.0/25", "198.51.100.0/24"]]
      : [];
  const all = {
    ports: random.pick([[80], [443], [80, 443], [80, 81]]),
    sourceRanges: random.pick([[], ...ranges]),
    internal: random.chance(0.5),
    proxied: random.chance(0.3),
    tuned: random.chance(0.5),
    http: random.chance(0.4),
    local: random.chance(0.4),
    pinned: random.chance(0.4),
  };
  const isChosen = ([setting]) => random.chance(0.4) && !cloud.lacks?.includes(setting);
  return Object.fromEntries(Object.entries(all).filter(isChosen));
}

function changeService(service, world) {
  const changes = { wanted: world.random.chance(0.85), ...randomSpec(world) };
  world.note("  changes", changes);
  world.changeService(service, changes);
}

function rename(machine, { cloud }) {
  machine.serverName = `${machine.serverName}-renamed`;
  cloud.fake.updateServer(machine.id, { name: machine.serverName });
}

function outage(world, fate, isHit = (_request) => true) {
  const { network, clock, random } = world;
  const [usual, end] = [network.fateOf, clock.now() + random.between(10_000, 240_000)];
  world.note(`  every request ${fate}`);
  network.fateOf = (request) => (clock.now() < end && isHit(request) ? fate : usual(request));
}

/** A new machine, which may get the pod range of a deleted Node and the address of a deleted server. */
export function joinReusing(world) {
  const { random } = world;
  const reuse = (free) => (random.chance(0.5) ? random.pick(free) : undefined);
  const [podCIDR, address] = [reuse(world.freeRanges()), reuse(world.freeAddresses())];
  const machine = world.join({ knowsID: random.chance(0.5), podCIDR, address });
  world.note(`  ${machine.name} at ${machine.address} with ${machine.podCIDRs}`);
  return machine;
}

/** An edit that cannot be carried out, and stays until another edit corrects it. */
export function spoil(service, world) {
  const { cloud, random } = world;
  const { ports } = service.versions.at(-1);
  const edit = random.pick([
    ...cloud.mistakes.map((mistake) => ({ mistake })),
    { ports: [...new Set([...ports, 1, 2, 3, 4, 5])] },
    ...(cloud.enforcesSourceRanges ? [] : [{ sourceRanges: ["192.0.2.0/24"] }]),
  ]);
  if (edit.ports) cloud.exhaustQuotas();
  world.note(`  ${service.name} gets`, edit);
  world.changeService(service, edit);
}

export function changeLabel(world) {
  const { name } = world.random.pick(living(world).flatMap(({ nodes }) => nodes));
  world.cluster.patch(kinds.Node, name, { metadata: { labels: { tick: String(world.clock.now()) } } });
}

/** Each is picked with the same chance. */
export const HAPPENINGS = {
  "a machine joins": joinReusing,
  "a machine is switched": toOne(mortal, (machine, world) => world.setPower(machine, !machine.isRunning)),
  "a server is renamed": toOne(mortal, rename),
  "a machine registers under a new name": toOne(running, (machine, world) => {
    rename(machine, world);
    machine.name = machine.serverName;
    world.register(machine, true);
  }),
  "a server vanishes": toOne(mortal, (machine, world) => world.vanish(machine)),
  "a server gets a lost one's name": toOne(irreplaced, (machine, world) => world.reuseName(machine)),
  "a stranger gets a lost server's address": toOne(
    (world) => world.freeAddresses(),
    (address, world) => world.addMachine({ name: `database-${world.machines.length}`, address }),
  ),
  "a label changes": changeLabel,
  "a Node is deleted by hand": toOne(mortal, (machine, world) => {
    const [node] = machine.nodes;
    if (node) world.evict(machine, node.name);
  }),

  "a Service is created": toOne(freeNames, (name, world) =>
    world.note("  as", world.createService(name, randomSpec(world)).versions),
  ),
  "a Service changes": toOne(services, changeService),
  "a Service changes again": toOne(services, changeService),
  "a Service gets a bad edit": toOne(services, spoil),
  "a Service is corrected": toOne(services, (service, world) =>
    world.changeService(service, { mistake: undefined }),
  ),
  "a Service is deleted": toOne(services, (service, world) => world.deleteService(service)),

  "a route is removed by hand": toOne(living, ({ podCIDRs }, { cloud }) =>
    cloud.removeRoute(podCIDRs.at(-1)),
  ),
  "a balancer is removed by hand": toOne(balancers, (balancer, { cloud }) => cloud.removeBalancer(balancer)),
  "a backend is removed by hand": toOne(balancers, (balancer, { cloud, deadlines }) => {
    cloud.removeBackend(balancer);
    deadlines.noteDrift(balancer);
  }),
  "a port is added by hand": toOne(balancers, (balancer, { cloud }) => {
    if (balancer.ports.every(({ port }) => port !== HAND_MADE_PORT)) cloud.addPort(balancer, HAND_MADE_PORT);
  }),

  "the cloud has an outage": (world) => outage(world, world.random.pick(MISHAPS)),
  "the cloud denies all servers": (world) => outage(world, "finds no server"),
  "the balancers' API hangs": (world) => outage(world, "times out", world.cloud.isAboutBalancers),
  "a write meets a maintenance page"({ network }) {
    const usual = network.fateOf;
    let isDue = true;
    network.fateOf = (request) => {
      if (!isDue || request.method === "GET") return usual(request);
      isDue = false;
      return "is told to come back in an hour";
    };
  },
  "the cloud has trouble": toOne(mortal, (machine, { cloud, random, note }) => {
    const [title, cause] = random.pick(Object.entries(cloud.troubles));
    note(`  ${title}`);
    cause(machine);
  }),
  "the watches stall": ({ cluster, deadlines }) => {
    cluster.stallWatches();
    deadlines.excuse(STALL_MS);
  },
  "the watches expire": ({ cluster, deadlines }) => {
    cluster.expireWatches();
    deadlines.excuse();
  },
  "the controller is killed": ({ controller }) => controller.crash(),
};

/** Starts the faults that go on in the background, each at a rate of this run's own. */
export function startFaults({ network, cluster, random, deadlines }, rates = [0, 0.02, 0.1, 0.25]) {
  const [cloudRate, clusterRate, watchRate] = [0, 1, 2].map(() => random.pick(rates));
  network.fateOf = () => (random.chance(cloudRate) ? random.pick(MISHAPS) : undefined);
  cluster.watchDelay = () => {
    if (!random.chance(watchRate)) return 0;
    const delayMs = random.pick([3_000, 40_000, Number.POSITIVE_INFINITY]);
    deadlines.pause(Math.min(delayMs, RELIST_MS));
    return delayMs;
  };
  cluster.intercept = (_, perform) => {
    if (!random.chance(clusterRate)) return perform();
    deadlines.excuse();
    if (random.chance(0.5)) perform();
    throw apiError(503, "etcd is unavailable");
  };
}

export function stopFaults({ network, cluster }) {
  network.fateOf = () => undefined;
  cluster.watchDelay = () => 0;
  cluster.intercept = (_, perform) => perform();
}
