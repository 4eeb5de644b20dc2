import { openVersions } from "./monitor.ts";

/** After a fault, a controller may back off for a time that grows with the trouble, between these bounds. */
const BACKOFF_MS = { least: 30_000, most: 330_000 };
/** Nothing announces a change made by hand, so it is found only by the next check for drift. */
const DRIFT_MS = 900_000;

/** Whether the controller has anything by which to find this Node's server. */
export const isMatchable = (machine, { name, knowsID }) =>
  knowsID || (machine.name === name && Boolean(machine.systemUUID || machine.serverName === name));

type Scope = "balancers" | "routes";
const EVERYTHING: Scope[] = ["balancers", "routes"];

/** The time that a controller gets. `changeMs` is what one change costs in the cloud's work and in requests. */
const LIMITS = {
  balancers: ({ changeMs, services, nodes }) => 30_000 + (services + nodes) * changeMs,
  // On a low budget, a route's requests take turns with those of up to eight balancers.
  routes: ({ changeMs, services, waiting, isBudgetLow }) =>
    30_000 + 2 * (waiting + (isBudgetLow ? Math.min(services, 8) : 0)) * changeMs,
};

/** Rule 6's clocks: how long a port has been without a live backend, and a new Node without its route. */
export class Deadlines {
  /** A port or a Node is waiting, so the mere passing of time can break the rule. */
  isWaiting = false;
  /** The largest share of its limit that any wait has taken. */
  readonly closest = { balancers: 0, routes: 0 };
  readonly world;
  /** For each scope, the present or last stretch of trouble. Its clocks start over when that ends. */
  readonly #trouble = { balancers: { from: 0, until: 0 }, routes: { from: 0, until: 0 } };
  /** For each Service on each balancer, the ports that have had a live backend. */
  readonly #served = new Map();
  #budgetLowAt = 0;

  constructor(world) {
    this.world = world;
  }

  /** Stops the clocks for a fault that lasts `ms`, and for the back-off that follows it. */
  excuse(ms = 0, scopes = EVERYTHING) {
    const now = this.world.clock.now();
    for (const trouble of scopes.map((scope) => this.#trouble[scope])) {
      if (trouble.until < now) trouble.from = now;
      const backoffMs = Math.min(BACKOFF_MS.most, BACKOFF_MS.least + 2 * (now - trouble.from));
      trouble.until = Math.max(trouble.until, now + ms + backoffMs);
    }
  }

  /** Stops the clocks for a time after which there is nothing to back off from. */
  pause(ms = 0, scopes = EVERYTHING) {
    const now = this.world.clock.now();
    for (const trouble of scopes.map((scope) => this.#trouble[scope])) {
      if (trouble.until < now) trouble.from = now;
      trouble.until = Math.max(trouble.until, now + ms);
    }
  }

  noteLowBudget() {
    this.#budgetLowAt = this.world.clock.now();
  }

  noteDrift(balancer) {
    this.#servedBy(balancer).notBefore = this.world.clock.now() + DRIFT_MS;
  }

  #servedBy({ id, uid }) {
    const key = `${id} ${this.world.servicesByUID.get(uid).number}`;
    if (!this.#served.has(key)) this.#served.set(key, { ports: new Map(), notBefore: 0 });
    return this.#served.get(key);
  }

  check({ balancers, routes }) {
    const { machines, cloud, controller } = this.world;
    if (controller.isSuspended || cloud.isAiling()) this.excuse();
    const live = machines.filter(({ isRunning, nodes }) => isRunning && nodes.length > 0);
    this.isWaiting = false;
    for (const balancer of balancers) this.#checkPorts(balancer, live);
    this.#checkRoutes(routes, live);
  }

  #checkPorts(balancer, live) {
    const { clock, servicesByUID } = this.world;
    const service = servicesByUID.get(balancer.uid);
    const served = this.#servedBy(balancer);
    // A balancer in ERROR accepts no writes, and a Service that is not yet allowed its balancer may send none.
    if (balancer.isBroken || service.awaitsOperator)
      served.notBefore = Math.max(served.notBefore, clock.now() + BACKOFF_MS.most);

    for (const { port, backends } of balancer.ports) {
      if (!served.ports.has(port) && live.some(({ backend }) => backends.includes(backend)))
        served.ports.set(port, { backends, since: clock.now() });
    }
    for (const [number, port] of served.ports) {
      const backends = balancer.ports.find((other) => other.port === number)?.backends ?? [];
      const isLost = ({ backend }) => port.backends.includes(backend) && !backends.includes(backend);
      if (live.some(isLost)) port.since = clock.now();
      port.backends = backends;
      if (live.some(({ backend }) => backends.includes(backend))) continue;

      const isClosing = openVersions(service).some(({ wanted, ports }) => !wanted || !ports.includes(number));
      if (isClosing) served.ports.delete(number);
      else this.#awaitBackend(`${service.name}:${number}`, Math.max(port.since, served.notBefore), live);
    }
  }

  /** The clock has run since the controller could first have added one of today's live Nodes. */
  #awaitBackend(port, notBefore, live) {
    const usable = live.filter(
      (machine) => !machine.isAnnounced && machine.nodes.some((node) => isMatchable(machine, node)),
    );
    if (usable.length === 0) return;
    const since = Math.max(notBefore, Math.min(...usable.map(({ liveSince }) => liveSince)));
    this.#judge("balancers", since, { nodes: live.length }, `${port} has no live backend`);
  }

  #checkRoutes(routes, live) {
    const waiting = live.flatMap((machine) =>
      machine.nodes.filter((node) => {
        node.wasRouted ||= routes.some(
          ({ cidr, hop, works }) => works && cidr === node.podCIDR && hop === machine.address,
        );
        if (node.wasRouted) return false;
        node.since = Math.max(node.since, machine.liveSince);
        return isMatchable(machine, node);
      }),
    );
    for (const node of waiting) {
      // The Nodes that waited with it may all have come first.
      node.waiting = Math.max(node.waiting ?? 0, waiting.length);
      this.#judge("routes", node.since, node, `the new Node ${node.name} has no route`);
    }
  }

  #judge(scope: Scope, waitingSince, { nodes, waiting }, problem) {
    const { clock, cloud, monitor, services } = this.world;
    this.isWaiting = true;
    const since = Math.max(waitingSince, this.#trouble[scope].until);
    const isBudgetLow = this.#budgetLowAt >= since;
    const limitMs = LIMITS[scope]({
      changeMs: cloud.workMs + (isBudgetLow ? 8_000 : 2_000),
      isBudgetLow,
      services: services.filter(({ isDeleted }) => !isDeleted).length,
      nodes,
      waiting,
    });
    const share = (clock.now() - since) / limitMs;
    this.closest[scope] = Math.max(this.closest[scope], share);
    if (share > 1) monitor.fail("serving", problem, ` after ${limitMs / 1_000} s`);
  }
}
