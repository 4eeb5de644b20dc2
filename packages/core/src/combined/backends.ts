import type { NodeLike } from "../contract/kubernetes.ts";
import type { NodeListOptions, Plan } from "../contract/plan.ts";
import { skipNode } from "../instances/missing.ts";
import type { NodeFacts } from "../kubernetes/node.ts";
import { type Locator, masked, type Placement } from "./locator.ts";
import type { Member } from "./member.ts";

/** The Nodes of one call, as one member's balancers get them. */
export interface MemberNodes {
  readonly nodes: readonly NodeLike[];
  /** Those that are known to be its own. */
  readonly own: readonly NodeFacts[];
  /** Puts the true reason in place of what the member says of a Node that it was shown as another cloud's. */
  explain<T extends Plan>(plan: T): T;
}

/** Gives each member its own Nodes, and those in doubt, which keep the backends that they have. */
export class Backends {
  readonly #locator: Locator;
  /** A provider reads an unchanging array once, so it must get the same one for every Service. */
  readonly #given = new WeakMap<readonly NodeLike[], Map<Member, readonly NodeLike[]>>();

  constructor(locator: Locator) {
    this.#locator = locator;
  }

  async of(
    member: Member,
    all: readonly NodeLike[],
    { signal, immutableNodes }: NodeListOptions = {},
  ): Promise<MemberNodes> {
    const placements = await this.#locator.place(all, { signal, immutableNodes }, [member]);
    const shown = placements.filter(({ member: owner, possible }) =>
      owner ? owner === member : possible.length === 0 || possible.includes(member),
    );
    const hidden = new Map(shown.filter(needsMask).map((placement) => [placement.facts.name, placement]));
    const nodes = shown.map((placement) => (needsMask(placement) ? masked(placement) : placement.node));
    return {
      nodes: immutableNodes ? this.#sameAsBefore(all, member, nodes) : nodes,
      own: shown.flatMap(({ member: owner, facts }) => (owner ? facts : [])),
      explain: (plan) => ({
        ...plan,
        skipped: plan.skipped.map((item) => {
          const { doubt, facts } = (item.node !== undefined && hidden.get(item.node)) || {};
          return doubt && facts ? skipNode({ ...doubt, node: facts }) : item;
        }),
      }),
    };
  }

  #sameAsBefore(all: readonly NodeLike[], member: Member, nodes: readonly NodeLike[]): readonly NodeLike[] {
    const given = this.#given.get(all) ?? new Map<Member, readonly NodeLike[]>();
    const before = given.get(member);
    if (before?.length === nodes.length && before.every((node, i) => node === nodes[i])) return before;
    this.#given.set(all, given.set(member, nodes));
    return nodes;
  }
}

/** On its own, a member would match such a Node to a server of its name. */
const needsMask = ({ doubt, facts }: Placement) => doubt !== undefined && facts.providerID === undefined;
