import { keyOf, type Node, type Service } from "../cluster/objects.ts";
import type { Context, ServiceTroubles } from "../runtime/controller.ts";
import type { AddOptions } from "../runtime/work-queue.ts";
import { type BackendNodes, canServe, picks, type Selection } from "./backends.ts";
import type { ServiceEndpoints } from "./endpoints.ts";
import { ingressOf } from "./plan.ts";
import { Schedule } from "./schedule.ts";

/** What is remembered of a Service for as long as it may have a balancer. */
export interface Tracked {
  /** As last seen. If it vanishes in spite of the finalizer, this is all there is to delete by. */
  service: Service;
  readonly schedule: Schedule;
  /** Of the Service as the last `ensure` saw or left it. */
  fingerprint?: string | undefined;
  /** Whether that `ensure` brought the balancer in line with it. */
  isCurrent?: boolean;
  selection: Selection;
  /** The Nodes that the latest call was given or is owed for. */
  offered?: readonly Node[];
  /** Those that it picked in the latest call that finished. */
  served?: readonly Node[];
  /** Whether the latest call that finished left Nodes out for lack of room. */
  isFull?: boolean;
  /** The names of the Nodes that it skipped. */
  skippedNodes?: ReadonlySet<string | undefined>;
  /** Set while its balancer is being removed. */
  removal?: { retries: number; hasDeleted: boolean; hasFailed?: boolean } | undefined;
}

export const isServing = ({ service }: Tracked) => ingressOf(service).length > 0;
/** A Node may be all that a Service without a balancer was waiting for. */
const oweBackends = (tracked: Tracked, at?: number) =>
  tracked.schedule.owe(tracked.isCurrent || isServing(tracked) ? "update" : "ensure", at);

/** Knows which Services may have a balancer, and which calls each is owed as the cluster changes. It sends nothing. */
export class Tracker {
  readonly #context: Context;
  readonly #backends: BackendNodes;
  readonly #endpoints: ServiceEndpoints;
  readonly #tracked = new Map<string, Tracked>();
  /** When each Service that waits for a job was last seen to change. */
  readonly #changedAt = new Map<string, number>();

  constructor(context: Context, backends: BackendNodes, endpoints: ServiceEndpoints) {
    this.#context = context;
    this.#backends = backends;
    this.#endpoints = endpoints;
  }

  get(key: string): Tracked | undefined {
    return this.#tracked.get(key);
  }

  /** Begins to track a Service, or notes its latest version. */
  track(service: Service): Tracked {
    const { clock, serviceResyncMs } = this.#context;
    const tracked = this.#tracked.get(keyOf(service)) ?? {
      service,
      schedule: new Schedule(clock, serviceResyncMs),
      selection: "unknown",
    };
    tracked.service = service;
    this.#tracked.set(keyOf(service), tracked);
    return tracked;
  }

  forget(key: string): void {
    this.#tracked.delete(key);
  }

  isFailing(key: string): boolean {
    const tracked = this.#tracked.get(key);
    return (tracked?.removal ? tracked.removal.hasFailed : tracked?.schedule.isFailing) ?? false;
  }

  troubles(): ServiceTroubles {
    const live = this.#context.observer.managedNodes().filter(canServe);
    const isStarved = ({ removal, selection, skippedNodes }: Tracked) =>
      !removal && !live.some((node) => picks(selection, node) && !skippedNodes?.has(node.metadata.name));
    return {
      failingServices: [...this.#tracked.keys()].filter((key) => this.isFailing(key)),
      servicesWithoutBackends: [...this.#tracked].flatMap(([key, tracked]) =>
        isStarved(tracked) ? key : [],
      ),
    };
  }

  /** Notes which balancers the changes to the Nodes concern, and gives all that lag behind, the longest first. */
  followNodes(): string[] {
    const nodes = this.#backends.list();
    const lagging: { key: string; since: number }[] = [];
    for (const [key, tracked] of this.#tracked) {
      const { offered, schedule, selection, isFull = false } = tracked;
      if (!offered || tracked.removal) continue;
      const isAffected = this.#backends.changesSince(offered).affect(selection, isFull);
      if (isAffected) oweBackends(tracked, this.#backends.changedAt);
      else if (tracked.served === offered) tracked.served = nodes;
      tracked.offered = nodes;
      if (isAffected || schedule.owes("update")) lagging.push({ key, since: schedule.dueAt("update") });
    }
    return lagging.sort((a, b) => a.since - b.since).map(({ key }) => key);
  }

  /** Notes that a Service is new or has changed. Its job may be a while in coming. */
  followService(key: string): void {
    this.#changedAt.set(key, this.#context.clock.now());
  }

  /** When the Service last changed, if it has since its last job. */
  takeChange(key: string): number | undefined {
    const changedAt = this.#changedAt.get(key);
    this.#changedAt.delete(key);
    return changedAt;
  }

  /** Notes that a Service's pods are on other Nodes than its provider was told. */
  followPods(key: string): void {
    const tracked = this.#tracked.get(key);
    if (tracked) oweBackends(tracked);
  }

  /** Notes that every balancer is to be checked for drift. `isLate` says that the last check is still owed. */
  checkAll(): { key: string; isLate: boolean }[] {
    return [...this.#tracked].map(([key, { schedule }]) => {
      const isLate = schedule.owes("ensure");
      schedule.owe("ensure");
      return { key, isLate };
    });
  }

  /** When the Service next needs a job, and how pressing that is. */
  nextJob(key: string): AddOptions | undefined {
    const tracked = this.#tracked.get(key);
    if (!tracked || tracked.removal) return undefined;
    const urgent = this.isShort(tracked);
    const next = tracked.schedule.next(urgent);
    return next && { delayMs: next.delayMs, urgent };
  }

  /** Whether the balancer is short of live backends. One that no call has finished with yet may well be. */
  isShort({ service, schedule, served, selection }: Tracked): boolean {
    if (!schedule.owes("update")) return false;
    if (!served || this.#endpoints.isLosing(keyOf(service))) return true;
    return this.#backends.leaveShort(served, selection);
  }
}
