import { parseCIDR, rangeContains } from "@mooring/core/internal";

/** The five things that must always hold. */
export const RULES = {
  living: "No Node with a living server is deleted, and none loses its route or its backends",
  foreign: "Nothing that is not ours is changed",
  exposure: "Nothing is more exposed than its Service asks",
  convergence: "Once faults stop, everything converges, with nothing doubled or leaked",
  secrets: "No secret appears in a log, an error or an Event",
};

/** The port that people add to a balancer by hand. */
export const HAND_MADE_PORT = 9_999;

/** Compares each state of the cloud with the one before, and blames the controller for the difference. */
export class Monitor {
  readonly violations: { rule: keyof typeof RULES; detail: string }[] = [];
  readonly world;
  #last;

  constructor(world) {
    this.world = world;
  }

  fail(rule: keyof typeof RULES, detail: string) {
    this.violations.push({ rule, detail });
    this.world.note(`VIOLATION of "${rule}": ${detail}`);
  }

  /** Runs a change that people or the cloud make, for which the controller is not to blame. */
  excuse(change: () => void) {
    this.look();
    change();
    this.#last = this.#snapshot();
  }

  look() {
    const [before, after] = [this.#last, this.#snapshot()];
    this.#last = after;
    if (!before) return;
    this.#checkRoutes(before, after);
    for (const balancer of before.balancers) this.#checkBalancer(balancer, after.balancers);
    for (const balancer of after.balancers) this.#checkExposure(balancer, before.balancers);
    const changed = before.foreign.find((item) => !after.foreign.includes(item));
    if (changed) this.fail("foreign", `changed or removed: ${changed.slice(0, 200)}`);
  }

  #snapshot() {
    const { cloud, services, machines } = this.world;
    const view = cloud.view();
    const isForeign = ({ uid }) => !services.has(uid);
    const foreign = [
      ...view.reserved,
      ...view.routes.filter(({ cidr }) => !machines.some(({ podCIDRs }) => podCIDRs.includes(cidr))),
      ...[...view.balancers, ...view.extras.filter(({ uid }) => uid !== "nobody")].filter(isForeign),
    ];
    const balancers = view.balancers.filter((balancer) => !isForeign(balancer));
    return { routes: view.routes, balancers, foreign: foreign.map((item) => JSON.stringify(item)) };
  }

  /** A Node that someone has deleted may rightly lose everything, even if its server lives. */
  get #protected() {
    return this.world.machines.filter(({ isAlive, evicted }) => isAlive && evicted.length === 0);
  }

  #checkRoutes(before, after) {
    const has = ({ routes }, cidr, hop) =>
      routes.some((route) => route.works && route.cidr === cidr && route.hop === hop);
    for (const { name, podCIDRs, address } of this.#protected) {
      const lost = podCIDRs.find((cidr) => has(before, cidr, address) && !has(after, cidr, address));
      if (lost) this.fail("living", `${name} lost its route ${lost}`);
    }
  }

  #checkBalancer(before, balancers) {
    const { name, versions } = this.world.services.get(before.uid);
    const after = balancers.find(({ id }) => id === before.id);
    if (!after) {
      const isExplained = before.isBroken || versions.some(({ wanted }) => !wanted);
      if (!isExplained && !balancers.some(({ uid }) => uid === before.uid))
        this.fail("living", `${name} lost its balancer`);
      return;
    }
    for (const { port, pool, backends } of before.ports) {
      const now = after.ports.find((other) => other.port === port);
      if (!now && port === HAND_MADE_PORT && versions.every(({ wanted }) => wanted))
        this.fail("foreign", `${name} lost a port that was added by hand`);
      if (!now || now.pool !== pool || this.world.cloud.movesBackends(versions)) continue;
      const lost = this.#protected.find(
        ({ backend }) => backends.includes(backend) && !now.backends.includes(backend),
      );
      if (lost) this.fail("living", `${lost.name} is no longer a backend of ${name}:${port}`);
    }
  }

  /** A controller can be behind, so what one of the Service's versions asks for is allowed. A mix of two is not. */
  #checkExposure(balancer, earlier) {
    const { name, versions } = this.world.services.get(balancer.uid);
    const before = earlier.find(({ id }) => id === balancer.id);
    for (const { port, sourceRanges } of balancer.ports.filter(({ port }) => port !== HAND_MADE_PORT)) {
      const allows = (ports, isPublic, ranges) =>
        ports.includes(port) && (isPublic || !balancer.isPublic) && covers(ranges, sourceRanges);
      const wasSo = before?.ports.some((old) => allows([old.port], before.isPublic, old.sourceRanges));
      if (
        wasSo ||
        versions.some((spec) => spec.wanted && allows(spec.ports, !spec.internal, spec.sourceRanges))
      )
        continue;
      const side = balancer.isPublic ? "in public" : "internally";
      this.fail("exposure", `${name}:${port} was opened ${side} to ${sourceRanges.join(", ") || "everyone"}`);
    }
  }
}

function covers(allowed, actual) {
  const isAllowed = (range) => allowed.some((outer) => rangeContains(parseCIDR(outer), parseCIDR(range)));
  return allowed.length === 0 || (actual.length > 0 && actual.every(isAllowed));
}

/** The first violation of a run, and the command that replays it. */
export function describeFailure({ violations: [{ rule, detail }], ...options }) {
  const flags = Object.entries(options).map(
    ([name, value]) => `--${name} ${/ /.test(value) ? `"${value}"` : value}`,
  );
  return `Broken: "${RULES[rule]}": ${detail}\n  npx tsx test/simulation/main.ts ${flags.join(" ")} --trace`;
}
