import type { Clock } from "../async/clock.ts";
import { SharedRead } from "../async/shared-read.ts";
import type { ServiceLike } from "../contract/kubernetes.ts";
import type { CloudError } from "../errors/cloud-error.ts";
import type { ServiceIdentity } from "../kubernetes/service.ts";
import type { Member, Signal } from "./member.ts";

/** Where a Service has a balancer, or a part of one. */
export interface Whereabouts {
  readonly holders: readonly Member[];
  /** The members that have never answered, and so may hold something too. */
  readonly unsure: ReadonlyMap<Member, CloudError>;
}

/** One member's balancers. */
interface Holdings {
  /** The UIDs that its marks show, and those for which it has been asked to make a balancer since. */
  readonly uids: Set<string>;
  readonly marks: SharedRead<boolean>;
  isRead: boolean;
}

/** Only the leader makes balancers, so it knows of every change. The marks are read again just in case. */
const USUAL_MAX_AGE_MS = 3_600_000;

/**
 * Finds a Service's balancers by the marks in each member, whatever its annotation says now or has said before. One
 * list of each member's marks serves all Services.
 */
export class Holders {
  readonly #holdings: ReadonlyMap<Member, Holdings>;

  constructor(members: readonly Member[], clock: Clock) {
    this.#holdings = new Map(members.map((member) => [member, holdingsOf(member, clock)]));
  }

  /** As far as is known without a request. */
  known(uid: string): Member[] {
    return [...this.#holdings].flatMap(([member, { uids }]) => (uids.has(uid) ? member : []));
  }

  /** Called before the first write, since that may take effect even if it fails. */
  add(member: Member, uid: string): void {
    this.#holdings.get(member)?.uids.add(uid);
  }

  remove(member: Member, uid: string): void {
    this.#holdings.get(member)?.uids.delete(uid);
  }

  /** A member that has just failed is asked again only with `maxAgeMs`, or for a Service whose balancer is missing. */
  async find(
    input: ServiceLike,
    service: ServiceIdentity,
    signal: Signal,
    maxAgeMs?: number,
  ): Promise<Whereabouts> {
    const unsure = new Map<Member, CloudError>();
    const isUnexplained = () => isPublished(service) && this.known(service.uid).length === 0;
    const insists = maxAgeMs !== undefined || isUnexplained();
    const withoutList: Member[] = [];
    const members = [...this.#holdings].filter(([member]) => member.mayHave("loadBalancer"));
    await Promise.all(
      members.map(async ([member, holdings]) => {
        const read = () => holdings.marks.get(maxAgeMs ?? USUAL_MAX_AGE_MS, signal);
        const known = insists ? undefined : member.recentFailure("balancers");
        const { error } = known ?? (await member.promptly("balancers", read, signal));
        if (holdings.isRead) return;
        if (error?.retryable) unsure.set(member, error);
        else withoutList.push(member);
      }),
    );
    // An address that no mark accounts for may be that of a balancer which a Go controller made.
    const asked = isUnexplained()
      ? members.map(([member]) => member).filter((member) => !unsure.has(member))
      : withoutList;
    await Promise.all(
      asked.map(async (member) => {
        const { value, error } = await member.promptly(
          "balancers",
          async ({ loadBalancer }) => loadBalancer?.get(input, { signal }),
          signal,
        );
        if (value) this.add(member, service.uid);
        // Any other refusal is about this Service, such as an annotation that names another project's balancer.
        if (error && (error.retryable || !member.provider || ["unauthorized", "tls"].includes(error.code)))
          unsure.set(member, error);
      }),
    );
    return { holders: this.known(service.uid), unsure };
  }
}

export const isPublished = ({ publishedIPs, publishesHostname }: ServiceIdentity) =>
  publishedIPs.length > 0 || publishesHostname;

function holdingsOf(member: Member, clock: Clock): Holdings {
  async function read(signal: AbortSignal): Promise<boolean> {
    const resources = await member.provider?.loadBalancer?.listMarked?.({ signal });
    for (const uid of resources?.flatMap(({ serviceUIDs }) => serviceUIDs) ?? []) holdings.uids.add(uid);
    holdings.isRead = resources !== undefined;
    return holdings.isRead;
  }
  const holdings: Holdings = { uids: new Set(), marks: new SharedRead(read, clock), isRead: false };
  return holdings;
}
