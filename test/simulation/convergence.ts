import { HAND_MADE_PORT } from "./monitor.ts";

const same = (a, b) => String(a.toSorted()) === String(b.toSorted());

/** Everything in which the cluster and the cloud still differ from what is wanted. */
export function unfinishedWork(world): string[] {
  const view = world.cloud.view();
  const nodes = world.machines.flatMap((machine) =>
    world.nodesOf(machine).map((node) => ({ node, machine, isIdentified: Boolean(node.spec.providerID) })),
  );
  const serving = nodes.filter(({ machine, isIdentified }) => machine.isAlive && isIdentified);
  return [
    ...nodes.flatMap(nodeProblems),
    ...routeProblems(view, world.machines, nodes, serving),
    ...[...world.services.values()].flatMap((service) =>
      serviceProblems(service, view, nodes, serving, world),
    ),
    ...view.extras.filter(({ uid }) => uid === "nobody").map(({ kind }) => `a ${kind} has leaked`),
  ];
}

function nodeProblems({ node, machine, isIdentified }) {
  const { name } = node.metadata;
  const hasTaint = (word) => node.spec.taints?.some(({ key }) => key.endsWith(word)) === true;
  // No controller can judge a Node whose server went before it was ever seen.
  const isMarked = node.metadata.annotations?.["mooring.server-seen"] !== undefined;
  if (!machine.isAlive) return isIdentified && isMarked ? [`Node ${name} has outlived its server`] : [];
  // A Node left over from an earlier name rightly loses its server to the new one.
  const isMatchable = machine.name === name && (machine.systemUUID || machine.serverName === name);
  if (!isIdentified) return isMatchable ? [`Node ${name} has no providerID`] : [];
  return [
    node.spec.providerID !== machine.providerID && `Node ${name} has another server's providerID`,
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
  // A route to a living server that is no Node may be another cluster's, so it rightly stays.
  const isStale = ({ cidr, hop }) =>
    machines.some(({ podCIDRs }) => podCIDRs.includes(cidr)) &&
    !nodes.some(({ node }) => node.spec.podCIDR === cidr) &&
    !machines.some(
      (machine) =>
        machine.isAlive && machine.address === hop && !serving.some((item) => item.machine === machine),
    );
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
    items.filter((item) => item.uid === uid),
  );
  const ingress = object?.status?.loadBalancer?.ingress ?? [];
  if (!spec.wanted) {
    return [
      ...[...balancers, ...extras].map(({ kind = "balancer" }) => `a ${kind} of ${name} has leaked`),
      ...(object?.metadata.finalizers?.length ? [`${name} still has its finalizer`] : []),
    ];
  }
  // The Service is refused, and its balancer stays as it was.
  if (spec.sourceRanges.length > 0 && !world.cloud.enforcesSourceRanges) return [];
  if (balancers.length !== 1) return [`${name} has ${balancers.length} balancers`];

  const [{ isPublic, address, isBroken, ports: allPorts }] = balancers;
  const pinnedIP = object.spec.loadBalancerIP;
  const ports = allPorts.filter(({ port }) => port !== HAND_MADE_PORT);
  const hasRightBackends = ({ backends }) =>
    serving.every(({ machine }) => backends.includes(machine.backend)) &&
    backends.every((backend) => nodes.some(({ machine }) => machine.backend === backend));
  return [
    isBroken && "is in ERROR",
    isPublic === spec.internal && "is on the wrong side",
    !same(
      ports.map(({ port }) => port),
      spec.ports,
    ) && "has the wrong ports",
    !ports.every(({ sourceRanges }) => same(sourceRanges, spec.sourceRanges)) &&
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
