import { type Kind, type Scope, store } from "../cloud.ts";
import type { PartAction } from "../types.ts";
import type { FakeLoadBalancer, FakeOctaviaRecord, FakePool } from "./records.ts";

/** What a write asks of the provider for one record. */
export interface Change<Item = FakeOctaviaRecord> {
  readonly action: PartAction;
  readonly item: Item;
  /** What the provider is told, which for an update is only what the request named. */
  readonly fields: Readonly<Record<string, unknown>>;
  /** Takes a deleted record out of the state. */
  readonly purge?: () => void;
  /** A test has asked for this to end in `ERROR`. */
  fails?: boolean;
}

/** One write to a balancer, as Octavia's API records it before the provider sets to work. */
export class Job {
  readonly scope: Scope;
  readonly balancer: FakeLoadBalancer;
  /** The records that it has made pending. */
  readonly locked = new Set<FakeOctaviaRecord>();
  /** The pool whose whole list of members it gives, if it is a batch. */
  batchOf?: FakePool;
  readonly #changes: { readonly kind: string; readonly change: Change }[] = [];
  readonly #undoSteps: (() => void)[] = [];

  constructor(scope: Scope, balancer: FakeLoadBalancer) {
    this.scope = scope;
    this.balancer = balancer;
  }

  get changes(): Change[] {
    return this.#changes.map(({ change }) => change);
  }

  changesTo<Item extends FakeOctaviaRecord>({ one }: Kind<Item>): Change<Item>[] {
    return this.#changes.filter(({ kind }) => kind === one).map(({ change }) => change as Change<Item>);
  }

  /** Passes a change to the provider, and leaves the record as it is. */
  tell<Item extends FakeOctaviaRecord>(kind: Kind<Item>, change: Change<Item>): void {
    this.#changes.push({ kind: kind.one, change });
  }

  /** Changes fields without making the record pending. */
  set<Item extends FakeOctaviaRecord>(item: Item, changes: Partial<Item>): void {
    const before = { ...item };
    this.#undoSteps.push(() => Object.assign(item, before));
    Object.assign(item, changes);
  }

  /** Makes records pending that the write does not itself change, such as the parents of one that it does. */
  lock(...items: readonly FakeOctaviaRecord[]): void {
    for (const item of items) {
      if (!this.locked.has(item)) this.set(item, { provisioning_status: "PENDING_UPDATE" });
      this.locked.add(item);
    }
  }

  create<Item extends FakeOctaviaRecord>(kind: Kind<Item>, item: Item): Item {
    const records = kind.records(this.scope.cloud);
    this.#undoSteps.push(() => records.delete(item.id));
    this.locked.add(item);
    this.tell(kind, { action: "create", item, fields: item });
    return store(records, item);
  }

  update<Item extends FakeOctaviaRecord>(kind: Kind<Item>, item: Item, fields: Change["fields"]): void {
    this.lock(item);
    this.set<FakeOctaviaRecord>(item, fields);
    this.tell(kind, { action: "update", item, fields });
  }

  remove<Item extends FakeOctaviaRecord>(kind: Kind<Item>, item: Item, purge: () => void): void {
    this.lock(item);
    this.set<FakeOctaviaRecord>(item, { provisioning_status: "PENDING_DELETE" });
    this.tell(kind, { action: "delete", item, fields: {}, purge });
  }

  rollBack(): void {
    for (const undo of this.#undoSteps.toReversed()) undo();
  }
}
