import { allEnded } from "../async/limiter.ts";
import { Turns, withUrgency } from "../async/urgency.ts";
import type { NodeLike } from "../contract/kubernetes.ts";
import type { Plan } from "../contract/plan.ts";
import type { Route, Routes, RoutesOptions, RoutesResult } from "../contract/routes.ts";
import { CloudError } from "../errors/cloud-error.ts";
import { groupBy } from "../group-by.ts";
import { isTransient, skipNode, whyNotFound } from "../instances/missing.ts";
import { readCallOptions } from "../provider/call-options.ts";
import { OTHER_MEMBER } from "../routes/desired.ts";
import { type Locator, masked, type Placement } from "./locator.ts";
import { distinct, fromAll, type Member, type Outcome, type Signal } from "./member.ts";
import { hasCode } from "./verdict.ts";

type MemberPlan = Plan & Partial<RoutesResult>;
type State = RoutesResult["nodes"][number]["state"];

/** Every member is told of every Node, so that it keeps the others' routes on a router that they share. */
export function combineRoutes(members: readonly Member[], locator: Locator): Routes {
  const routers = () => members.filter((member) => member.mayHave("routes"));
  const turns = new Turns();
  /** Members of one cloud may share a router, whose marks are read, changed and written back. */
  const inTurn = <T>(member: Member, signal: Signal, work: (signal: AbortSignal) => Promise<T>) =>
    turns.run({ signal }, work, member.provider?.name ?? member.name);

  async function onEach(method: "plan" | "sync", nodes: readonly NodeLike[], options: RoutesOptions) {
    const { signal, urgent, immutableNodes } = options;
    const placements = await locator.place(nodes, { signal, urgent, immutableNodes, maxAgeMs: 0 }, routers());
    async function run(member: Member): Promise<Outcome<MemberPlan | undefined>> {
      // A sync may rightly take minutes, so a quick read tells whether the member is there at all.
      const probe = await member.promptly("instances", ({ instances }) => instances.list({ signal }), signal);
      if (probe.error) return probe;
      const view = placements.map((placement) => viewOf(placement, member));
      return inTurn(member, signal, (own) =>
        member.attempt(async ({ routes }) => routes?.[method](view, { ...options, signal: own }), own),
      );
    }
    const outcomes = await allEnded(routers().map(async (member) => [member, await run(member)] as const));
    const failures = outcomes.map(([, { error }]) => error);
    if (failures.length > 0 && failures.every(Boolean)) throw failures[0];
    return merge(placements, new Map(outcomes));
  }

  const everywhere =
    (method: "plan" | "sync") => async (nodes: readonly NodeLike[], options?: RoutesOptions) =>
      withUrgency(readCallOptions(options), (signal) => onEach(method, nodes, { ...options, signal }));

  return {
    plan: everywhere("plan"),
    sync: everywhere("sync"),

    async list(options) {
      const { signal } = readCallOptions(options);
      const all = await fromAll(
        routers(),
        "routes",
        async ({ routes }) => routes?.list(options) ?? [],
        signal,
      );
      // Of those that share a router, one may see what holds a next hop where another sees nothing.
      const sees = (route: Route) => Number(route.providerID !== undefined) + Number(!route.blackhole);
      const sightings = groupBy(all, ({ destinationCIDR, nextHop }) => [`${destinationCIDR} ${nextHop}`]);
      return [...sightings.values()].flatMap((same) =>
        same.toSorted((a, b) => sees(b) - sees(a)).slice(0, 1),
      );
    },

    async create(node, destinationCIDR, options) {
      const { signal } = readCallOptions(options);
      const [verdict] = await locator.lookupAll([node], { signal, maxAgeMs: 0 });
      const routes = verdict?.member?.provider?.routes;
      if (routes) return routes.create(node, destinationCIDR, options);
      const reason = verdict && verdict.lookup.kind !== "found" ? whyNotFound(verdict.lookup) : undefined;
      throw new CloudError(
        reason?.message ?? `The Node's provider, ${verdict?.member?.name}, has no routes.`,
        {
          code: "route-refused",
          hint: reason?.hint ?? "Name a router or network in that provider's settings.",
          retryable: reason !== undefined && isTransient(reason),
        },
      );
    },

    async delete(route, options) {
      const { signal } = readCallOptions(options);
      const remove = (member: Member) => async (own: AbortSignal) =>
        (await member.connected(own)).routes?.delete(route, { ...options, signal: own });
      await allEnded(routers().map((member) => inTurn(member, signal, remove(member))));
    },
  };
}

function viewOf(placement: Placement, viewer: Member): NodeLike {
  const { node, member, doubt, possible } = placement;
  if (member) return member === viewer ? node : masked(placement, OTHER_MEMBER);
  // A dead Node's route may give way to a living Node's, but only if every member says that it is dead.
  return !doubt || (doubt.kind === "gone" && possible.includes(viewer)) ? node : masked(placement);
}

function merge(
  placements: readonly Placement[],
  outcomes: ReadonlyMap<Member, Outcome<MemberPlan | undefined>>,
): RoutesResult {
  const plans = [...outcomes.values()].flatMap(({ value }) => value ?? []);
  const byName = new Map(placements.map((placement) => [placement.facts.name, placement]));
  const skippedBy = (member: Member, { value, error }: Outcome<MemberPlan | undefined>) => {
    if (error) return [{ ...member.down("Some routes are left as they are", error), retryable: true }];
    return (value?.skipped ?? []).filter(({ node }) => {
      const placement = node === undefined ? undefined : byName.get(node);
      return !placement?.doubt && (placement?.member ?? member) === member;
    });
  };
  const inDoubt = placements.flatMap(({ facts, doubt }) =>
    doubt && facts.podCIDRs.length > 0 ? skipNode({ ...doubt, node: facts }) : [],
  );

  function stateOf({ facts, member, doubt }: Placement, i: number): State {
    const outcome = member && outcomes.get(member);
    if (doubt?.kind === "foreign" || (member && !outcome?.error && !outcome?.value)) return "foreign";
    if ((member || doubt) && facts.podCIDRs.length === 0) return "no-cidr";
    if (doubt) return hasCode(doubt, "provider-down") ? "unknown" : "failed";
    if (member) return outcome?.value?.nodes?.[i]?.state ?? "unknown";
    return plans.map(({ nodes }) => nodes?.[i]?.state).find((state) => state !== "foreign") ?? "foreign";
  }

  return {
    changes: distinct(plans.flatMap(({ changes }) => changes)),
    skipped: distinct([
      ...[...outcomes].flatMap(([member, outcome]) => skippedBy(member, outcome)),
      ...inDoubt,
    ]),
    warnings: distinct(plans.flatMap(({ warnings }) => warnings)),
    nodes: placements.map((placement, i) => ({ name: placement.facts.name, state: stateOf(placement, i) })),
  };
}
