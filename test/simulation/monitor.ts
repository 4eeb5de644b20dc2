import { parseCIDR, rangeContains } from "@mooring/core/driver";

/** The versions that the controller may still act on: the one of the last convergence, and all later ones. */
export const openVersions = ({ versions, settled }) => versions.slice(settled);

/** The six things that must always hold. */
export const RULES = {
  living: "No Node with a living server is deleted, and none loses its route or its backends",
  foreign: "Nothing that is not ours is changed",
  exposure: "Nothing is more exposed than its Service asks",
  convergence: "Once faults stop, everything converges, with nothing doubled or leaked",
  secrets: "No secret appears in a log, an error or an Event",
  serving: "What serves keeps serving",
};

/** The port that people add to a balancer by hand. */
export const HAND_MADE_PORT = 9_999;

/** Compares each state of the cloud with the one before, and blames the controller for the difference. */
export class Monitor {
  readonly violations: { rule: keyof typeof RULES; detail: string }[] = [];
  readonly world;
  readonly #reported = new Set<string>();
  #last;

  constructor(world) {
    this.world = world;
  }

  /** Each problem is recorded once, however long it lasts. */
  fail(rule: keyof typeof RULES, problem: string, figures = "") {
    if (this.#reported.has(problem)) return;
    this.#reported.add(problem);
    this.violations.push({ rule, detail: problem + figures });
    this.world.note(`VIOLATION of "${rule}": ${problem}${figures}`);
  }

  /** Runs a change that people or the cloud make, for which the controller is not to blame. */
  excuse(change: () => void) {
    this.observe();
    change();
    this.#last = this.#snapshot();
    this.world.deadlines.check(this.#last);
  }

  observe() {
    const [before, after] = [this.#last, this.#snapshot()];
    this.#last = after;
    if (!before) return;
    // A Node that someone has deleted may rightly lose everything, even if its server lives.
    const living = this.world.machines.filter(
      ({ isAlive, isEvicted, isHeir }) => isAlive && !isEvicted && !isHeir,
    );
    const backing = living.filter(({ isAnnounced }) => !isAnnounced);
    this.#checkRoutes(before, after, living);
    for (const balancer of before.balancers) this.#checkBalancer(balancer, after, backing);
    for (const balancer of after.balancers) this.#checkExposure(balancer, before.same(balancer));
    for (const service of this.world.services) this.#checkKept(service, after);
    const changed = [...before.foreign].find((item) => !after.foreign.has(item));
    if (changed) this.fail("foreign", `changed or removed: ${changed.slice(0, 200)}`);
    this.world.deadlines.check(after);
  }

  #snapshot() {
    const { cloud, servicesByUID, machines, foreignMarks } = this.world;
    const view = cloud.view();
    const isForeign = ({ uid }) => !servicesByUID.has(uid);
    const ranges = new Set(machines.flatMap(({ podCIDRs }) => podCIDRs));
    const foreign = new Set([
      ...view.reserved,
      ...view.routeMarks.filter((mark) => foreignMarks.includes(mark)),
      ...view.routes
        .filter(({ cidr }) => !ranges.has(cidr))
        .map(({ cidr, hop, works }) => `the route ${cidr} to ${hop}${works ? "" : ", blocked"}`),
      ...[...view.balancers, ...view.extras.filter(({ uid }) => uid !== "nobody")]
        .filter(isForeign)
        .map((item) => JSON.stringify(item)),
    ]);
    const balancers = view.balancers.filter((balancer) => !isForeign(balancer));
    const byService = new Map();
    for (const balancer of balancers) {
      const service = servicesByUID.get(balancer.uid);
      byService.set(service, [...(byService.get(service) ?? []), balancer]);
    }
    const of = (service) => byService.get(service) ?? [];
    const same = ({ id, uid }) => of(servicesByUID.get(uid)).find((other) => other.id === id);
    return { routes: view.routes, balancers, foreign, of, same };
  }

  #checkRoutes(before, after, living) {
    const has = ({ routes }, cidr, hop) =>
      routes.some((route) => route.cidr === cidr && route.hop === hop && route.works);
    for (const { name, podCIDRs, address } of living) {
      const lost = podCIDRs.find((cidr) => !has(after, cidr, address) && has(before, cidr, address));
      if (lost) this.fail("living", `${name} lost its route ${lost}`);
    }
  }

  #checkBalancer(before, snapshot, living) {
    const { cloud, servicesByUID } = this.world;
    const service = servicesByUID.get(before.uid);
    const { name } = service;
    const versions = openVersions(service);
    const isAlwaysWanted = versions.every(({ wanted }) => wanted);
    const after = snapshot.same(before);
    if (!after) {
      if (!before.isBroken && isAlwaysWanted && snapshot.of(service).length === 0)
        this.fail("living", `${name} lost its balancer`);
      return;
    }
    for (const { port, pool, backends } of before.ports) {
      const now = after.ports.find((other) => other.port === port);
      if (!now && port === HAND_MADE_PORT && isAlwaysWanted)
        this.fail("foreign", `${name} lost a port that was added by hand`);
      const lost = living.find(
        ({ backend }) => !now?.backends.includes(backend) && backends.includes(backend),
      );
      if (!lost || cloud.movesBackends(versions)) continue;
      const isBeingClosed = cloud.emptiesPoolsFirst && (!isAlwaysWanted || this.#mayClose(port, versions));
      if (now && now.pool === pool && !isBeingClosed)
        this.fail("living", `${lost.name} is no longer a backend of ${name}:${port}`);
      else if (isAlwaysWanted && !before.isBroken && !this.#mayClose(port, versions))
        this.fail("serving", `${name}:${port} was taken down, though no accepted change needs that`);
    }
  }

  #mayClose(port, versions) {
    return versions.some(({ ports }) => !ports.includes(port)) || this.world.cloud.rebuildsPorts(versions);
  }

  /** A controller can be behind, so what one of the Service's versions asks for is allowed. A mix of two is not. */
  #checkExposure(balancer, before) {
    const { cloud, servicesByUID } = this.world;
    const { name, versions } = servicesByUID.get(balancer.uid);
    if (balancer.users > cloud.mostUsers)
      this.fail("exposure", `${name} is one of ${balancer.users} Services on one balancer`);
    const open = balancer.ports.filter(({ port, isClosed }) => port !== HAND_MADE_PORT && !isClosed);
    // Where each range is a rule of its own, the new ones come before the old ones go. Each is then judged alone.
    const openings = open.flatMap(({ port, sourceRanges }) =>
      cloud.hasRulePerRange && sourceRanges.length > 1
        ? sourceRanges.map((range) => ({ port, sourceRanges: [range] }))
        : [{ port, sourceRanges }],
    );
    for (const { port, sourceRanges } of openings) {
      const allows = (ports, isPublic, ranges) =>
        ports.includes(port) && (isPublic || !balancer.isPublic) && covers(ranges, sourceRanges);
      const wasSo = before?.ports.some(
        (old) => !old.isClosed && allows([old.port], before.isPublic, old.sourceRanges),
      );
      if (
        wasSo ||
        versions.some((spec) => spec.wanted && allows(spec.ports, !spec.internal, spec.sourceRanges))
      )
        continue;
      const side = balancer.isPublic ? "in public" : "internally";
      this.fail("exposure", `${name}:${port} was opened ${side} to ${sourceRanges.join(", ") || "everyone"}`);
    }
  }

  /** What a takeover, or another Service's coming and going, must leave as it is until the Service is next edited. */
  #checkKept(service, snapshot) {
    const { name, kept, versions } = service;
    if (kept?.version !== versions.at(-1)) return;
    // A restored Service can have a second balancer, until the operator names the earlier cluster.
    const settings = snapshot
      .of(service)
      .find(({ address }) => address === kept.address)
      ?.settings();
    if (!settings) this.fail("serving", `${name} lost its published address ${kept.address}`);
    else if (settings !== kept.settings)
      this.fail("serving", `the settings of ${name} changed`, firstDifference(kept.settings, settings));
  }

  /** From now on, the address and the settings of the Service's balancer must stay. */
  keep(service) {
    const [balancer] = this.#snapshot().of(service);
    const version = service.versions.at(-1);
    if (balancer) service.kept = { version, address: balancer.address, settings: balancer.settings() };
  }
}

function firstDifference(before: string, after: string) {
  const at = [...before].findIndex((character, i) => character !== after[i]);
  const [from, to] = [before, after].map((text) => text.slice(Math.max(0, at - 40), at + 20));
  return ` from …${from}… to …${to}…`;
}

function covers(allowed, actual) {
  const isAllowed = (range) =>
    allowed.some((outer) => outer === range || rangeContains(parseCIDR(outer), parseCIDR(range)));
  return allowed.length === 0 || (actual.length > 0 && actual.every(isAllowed));
}

/** The first violation of a run, and the command that replays it. */
export function describeFailure({ violations: [{ rule, detail }], ...options }) {
  const flags = Object.entries(options).map(([name, value]) =>
    value === true ? `--${name}` : `--${name} ${/ /.test(value) ? `"${value}"` : value}`,
  );
  return `Broken: "${RULES[rule]}": ${detail}\n  npx tsx test/simulation/main.ts ${flags.join(" ")} --trace`;
}
