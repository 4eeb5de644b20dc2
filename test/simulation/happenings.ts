import { apiError } from "../support/memory-cluster.ts";
import { HAND_MADE_PORT } from "./monitor.ts";
import { MISHAPS } from "./network.ts";

const SERVICE_NAMES = ["web", "api", "db"];
/** More Nodes without a server would rightly halt deletion. */
const MOST_ORPHANS = 5;

const living = ({ machines }) => machines.filter(({ isAlive }) => isAlive);
/** The first machine is left alone: with no other server to be seen, a deleted one cannot be told from an outage. */
const mortal = (world) => living(world).slice(1);
const running = (world) => mortal(world).filter(({ isRunning }) => isRunning);
const services = (world) => [...world.services.values()].filter(({ isDeleted }) => !isDeleted);
const balancers = (world) => world.cloud.view().balancers.filter(({ uid }) => world.services.has(uid));
const freeNames = ({ cluster }) =>
  SERVICE_NAMES.filter((name) => !cluster.get("services", `default/${name}`));

/** Something that happens to one of `candidates`, if there is any. */
const toOne = (candidates, act) => (world) => {
  const subject = world.random.pick(candidates(world));
  if (!subject) return;
  world.note(`  to ${subject.name ?? subject.id ?? subject}`);
  act(subject, world);
};

function wishes({ random, cloud }) {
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
  return Object.fromEntries(Object.entries(all).filter(() => random.chance(0.4)));
}

function changeService(service, world) {
  const changes = { wanted: world.random.chance(0.85), ...wishes(world) };
  world.note("  changes", changes);
  world.changeService(service, changes);
}

function rename(machine, { cloud }) {
  machine.serverName = `${machine.serverName}-renamed`;
  cloud.fake.updateServer(machine.id, { name: machine.serverName });
}

function outage(world, fate) {
  const { network, clock, random } = world;
  const [usual, end] = [network.fateOf, clock.now() + random.between(10_000, 240_000)];
  world.note(`  every request ${fate}`);
  network.fateOf = (request) => (clock.now() < end ? fate : usual(request));
}

/** Each is picked with the same chance. */
export const HAPPENINGS = {
  "a machine joins": (world) => void world.join({ knowsID: world.random.chance(0.5) }),
  "a machine is switched": toOne(mortal, (machine, world) => world.setPower(machine, !machine.isRunning)),
  "a server is renamed": toOne(mortal, rename),
  "a machine registers under a new name": toOne(running, (machine, world) => {
    rename(machine, world);
    machine.name = machine.serverName;
    world.register(machine, true);
  }),
  "a server vanishes": toOne(mortal, (machine, world) => {
    const lost = [machine, ...world.machines.filter(({ isAlive }) => !isAlive)];
    if (lost.flatMap(world.nodesOf).length <= MOST_ORPHANS) world.vanish(machine);
  }),
  "a Node is deleted by hand": toOne(mortal, (machine, world) => {
    const [node] = world.nodesOf(machine);
    if (node) world.evict(machine, node.metadata.name);
  }),

  "a Service is created": toOne(freeNames, (name, world) =>
    world.note("  as", world.createService(name, wishes(world)).versions),
  ),
  "a Service changes": toOne(services, changeService),
  "a Service changes again": toOne(services, changeService),
  "a Service is deleted": toOne(services, (service, world) => world.deleteService(service)),

  "a route is removed by hand": toOne(living, ({ podCIDRs }, { cloud }) =>
    cloud.removeRoute(podCIDRs.at(-1)),
  ),
  "a balancer is removed by hand": toOne(balancers, (balancer, { cloud }) => cloud.removeBalancer(balancer)),
  "a backend is removed by hand": toOne(balancers, (balancer, { cloud }) => cloud.removeBackend(balancer)),
  "a port is added by hand": toOne(balancers, (balancer, { cloud }) => {
    if (balancer.ports.every(({ port }) => port !== HAND_MADE_PORT)) cloud.addPort(balancer, HAND_MADE_PORT);
  }),

  "the cloud has an outage": (world) => outage(world, world.random.pick(MISHAPS)),
  "the cloud denies all servers": (world) => {
    world.hasDeniedServers = true;
    outage(world, "finds no server");
  },
  "the cloud has trouble": toOne(mortal, (machine, { cloud, random, note }) => {
    const [title, cause] = random.pick(Object.entries(cloud.troubles));
    note(`  ${title}`);
    cause(machine);
  }),
  "the watches stall": ({ cluster }) => cluster.stallWatches(),
  "the watches expire": ({ cluster }) => cluster.expireWatches(),
  "the controller is killed": ({ controller }) => controller.crash(),
};

/** Starts the faults that go on in the background, each at a rate of this run's own. */
export function startFaults({ network, cluster, random }) {
  const [cloudRate, clusterRate, watchRate] = [0, 1, 2].map(() => random.pick([0, 0.02, 0.1, 0.25]));
  network.fateOf = () => (random.chance(cloudRate) ? random.pick(MISHAPS) : undefined);
  cluster.watchDelay = () =>
    random.chance(watchRate) ? random.pick([3_000, 40_000, Number.POSITIVE_INFINITY]) : 0;
  cluster.intercept = (_, perform) => {
    if (!random.chance(clusterRate)) return perform();
    if (random.chance(0.5)) perform();
    throw apiError(503, "etcd is unavailable");
  };
}

export function stopFaults({ network, cluster }) {
  network.fateOf = () => undefined;
  cluster.watchDelay = () => 0;
  cluster.intercept = (_, perform) => perform();
}
