import { kinds } from "@mooring/controllers";
import { eventsOf } from "../support/objects.ts";
import { isMatchable } from "./deadlines.ts";
import { HAND_MADE_PORT } from "./monitor.ts";
import { MINUTE } from "./world.ts";

const same = (a, b) => String(a.toSorted()) === String(b.toSorted());

/** A lost watch event is made up for within half an hour, and a failed certificate is tried again after one. */
const PATIENCE_MS = 120 * MINUTE;

/** It must look finished twice in a row, since a write can still be on its way. */
export async function converge(world) {
  const { clock, monitor, cloud, machines, services } = world;
  const deadline = clock.now() + PATIENCE_MS;
  for (let calm = 0; calm < 2; ) {
    await world.pass(MINUTE);
    monitor.observe();
    const work = unfinishedWork(world);
    calm = work.length === 0 ? calm + 1 : 0;
    if (calm > 0) continue;
    if (clock.now() > deadline) return monitor.fail("convergence", work.join("; "));
    monitor.excuse(() => {
      cloud.repair(machines.filter(({ isAlive }) => isAlive));
      followEvents(world, work);
    });
  }
  for (const machine of machines) machine.isHeir = false;
  for (const service of services)
    if (!cloud.refuses(service.versions.at(-1))) service.settled = service.versions.length - 1;
}

/**
 * The operator deletes the two kinds of Node that no controller can judge: one that another machine's kubelet has taken
 * over, and one whose server went before it was ever seen. That takes a warning, and no other Node may be waiting for it.
 */
function followEvents(world, work) {
  const { cluster, machines } = world;
  const orphans = machines
    .filter(({ isAlive }) => !isAlive)
    .flatMap((machine) => machine.nodes.map((node) => ({ machine, ...node })))
    .filter(({ name }) => work.includes(outlived(name)));
  const needsOperator = ({ name, takenBy }) =>
    (takenBy || !isMarked(cluster.get(kinds.Node, name))) &&
    eventsOf(cluster, name).some(({ type, message }) => type === "Warning" && /delete/i.test(message));
  if (orphans.every(needsOperator)) for (const { machine, name } of orphans) world.evict(machine, name);
}

const isMarked = ({ metadata }) => metadata.annotations?.["mooring.server-seen"] !== undefined;
const outlived = (name) => `Node ${name} has outlived its server`;

/** Everything in which the cluster and the cloud still differ from what is wanted. */
function unfinishedWork(world): string[] {
  const view = world.cloud.view();
  const nodes = world.machines.flatMap((machine) =>
    world.nodesOf(machine).map((node) => ({ node, machine, isIdentified: Boolean(node.spec.providerID) })),
  );
  const serving = nodes.filter(({ machine, isIdentified }) => machine.isAlive && isIdentified);
  return [
    ...(world.partners?.unfinishedWork() ?? []),
    ...nodes.flatMap(nodeProblems),
    ...routeProblems(view, world.machines, nodes, serving),
    ...world.services.flatMap((service) => serviceProblems(service, view, nodes, serving, world)),
    ...view.extras.filter(({ uid }) => uid === "nobody").map(({ kind }) => `a ${kind} has leaked`),
  ];
}

function nodeProblems({ node, machine, isIdentified }) {
  const { name } = node.metadata;
  const hasTaint = (word) => node.spec.taints?.some(({ key }) => key.endsWith(word)) === true;
  if (!machine.isAlive) return isIdentified ? [outlived(name)] : [];
  // A Node left over from an earlier name rightly loses its server to the new one.
  if (!isIdentified) return isMatchable(machine, { name }) ? [`Node ${name} has no providerID`] : [];
  return [
    node.spec.providerID !== machine.providerID && `Node ${name} has another server's providerID`,
    !isMarked(node) && `Node ${name} has no mark`,
    hasTaint("uninitialized") && `Node ${name} is not initialised`,
    hasTaint("shutdown") === machine.isRunning &&
      machine.name === name &&
      `Node ${name} has the wrong shutdown taint`,
  ].filter(Boolean);
}

function routeProblems({ routes }, machines, nodes, serving) {
  const missing = serving.filter(
    ({ node, machine }) =>
      !routes.some(({ cidr, hop, works }) => works && cidr === node.spec.podCIDR && hop === machine.address),
  );
  const isStale = ({ cidr }) =>
    machines.some(({ podCIDRs }) => podCIDRs.includes(cidr)) &&
    !nodes.some(({ node }) => node.spec.podCIDR === cidr);
  return [
    ...missing.map(({ node }) => `Node ${node.metadata.name} has no route`),
    ...routes.filter(isStale).map(({ cidr }) => `the route ${cidr} has leaked`),
  ];
}

function serviceProblems(service, view, nodes, serving, world) {
  const { name, uid, versions } = service;
  const spec = versions.at(-1);
  const object = world.objectOf(service);
  const [balancers, extras] = [view.balancers, view.extras].map((items) =>
    items.filter((item) => world.servicesByUID.get(item.uid) === service),
  );
  const ingress = object?.status?.loadBalancer?.ingress ?? [];
  if (!spec.wanted) {
    return [
      ...[...balancers, ...extras].map(({ kind = "balancer" }) => `a ${kind} of ${name} has leaked`),
      ...(object?.metadata.finalizers?.length ? [`${name} still has its finalizer`] : []),
    ];
  }
  const isBackend = (backends) => (item) => backends.includes(item.machine.backend);
  // Nobody knows which Nodes a broken selector means, so one is enough.
  const quantifier = spec.mistake === "a broken node selector" ? "some" : "every";
  const hasRightBackends = ({ backends }) =>
    serving[quantifier](isBackend(backends)) &&
    backends.every((backend) => nodes.some(({ machine }) => machine.backend === backend));
  // The balancer of a refused Service stays as it was, but for its backends. A port may be left half made.
  if (world.cloud.refuses(spec)) {
    const ports = balancers.flatMap(({ ports }) => ports).filter(({ isComplete }) => isComplete);
    return ports.every(hasRightBackends)
      ? []
      : [`the balancer of the refused ${name} has the wrong backends`];
  }
  const { kept } = service;
  if (kept?.version === spec && !ingress.some(({ ip }) => ip === kept.address))
    return [`${name} does not publish the address that it had`];
  const shared = view.balancers.find(({ id }) => id === spec.shares);
  if (spec.shares && balancers.length === 0 && (!shared || shared.users >= world.cloud.mostUsers)) return [];
  if (balancers.length !== 1) return [`${name} has ${balancers.length} balancers`];

  const [{ isPublic, address, isBroken, ports: allPorts }] = balancers;
  const pinnedIP = object.spec.loadBalancerIP;
  const ports = allPorts.filter(({ port }) => port !== HAND_MADE_PORT);
  const isHeld = service.hasConsoleEdit;
  return [
    isBroken && "is in ERROR",
    [...balancers, ...extras].some((item) => item.uid !== uid) &&
      "has a part that is marked for its predecessor",
    !balancers[0].isMarked && "has no mark",
    !isHeld &&
      !ports.every(({ proxied, tuned }) => proxied === spec.proxied && tuned === spec.tuned) &&
      "has the wrong settings",
    isPublic === spec.internal && "is on the wrong side",
    !same(
      ports.map(({ port }) => port),
      spec.ports,
    ) && "has the wrong ports",
    !ports.every(({ isClosed, sourceRanges }) => !isClosed && same(sourceRanges, spec.sourceRanges)) &&
      "has the wrong source ranges",
    !ports.every(hasRightBackends) && "has the wrong backends",
    !ingress.some(({ ip }) => ip === address) && "is not in its Service's status",
    new Set(extras.map(({ kind }) => kind)).size < extras.length && "has a part twice",
    pinnedIP && address !== pinnedIP && "does not have the reserved address",
    !spec.http && extras.some(({ kind }) => kind === "certificate") && "has left a certificate behind",
    (spec.internal || pinnedIP) &&
      extras.some(({ kind }) => kind === "floating IP") &&
      "has left a floating IP behind",
  ].flatMap((problem) => (problem ? [`the balancer of ${name} ${problem}`] : []));
}
