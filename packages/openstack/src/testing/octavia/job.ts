import type { Kind } from "../cloud.ts";
import { type Scope, store } from "../cloud.ts";
import type { FakeLoadBalancer, FakeOctaviaRecord } from "./records.ts";
import { octaviaError, resolve } from "./resource.ts";

/** One write to a balancer. Refused, it leaves nothing behind. Accepted, it is pending for a while. */
export class Job {
  readonly scope: Scope;
  readonly balancer: FakeLoadBalancer;
  /** Accepted, and never finished. */
  hangs = false;
  readonly #touched: FakeOctaviaRecord[];
  readonly #created = new Map<FakeOctaviaRecord, string>();
  readonly #undoSteps: (() => void)[] = [];
  readonly #finishSteps: (() => void)[] = [];

  constructor(scope: Scope, balancer: FakeLoadBalancer) {
    this.scope = scope;
    this.balancer = balancer;
    this.#touched = [balancer];
  }

  create<Item extends FakeOctaviaRecord>(kind: Kind<Item>, item: Item): Item {
    const records = kind.records(this.scope.cloud);
    this.onRefusal(() => records.delete(item.id));
    this.#touched.push(item);
    this.#created.set(item, kind.one);
    return store(records, item);
  }

  /** Changes fields without making the record pending. */
  set<Item extends FakeOctaviaRecord>(item: Item, changes: Partial<Item>): void {
    const before = { ...item };
    this.onRefusal(() => Object.assign(item, before));
    Object.assign(item, changes);
  }

  update(item: FakeOctaviaRecord, changes: object): void {
    this.set(item, { ...changes, provisioning_status: "PENDING_UPDATE" });
    this.#touched.push(item);
  }

  remove(item: FakeOctaviaRecord, purge: () => void): void {
    this.set(item, { provisioning_status: "PENDING_DELETE" });
    this.#touched.push(item);
    this.onSuccess(purge);
  }

  onSuccess(finish: () => void): void {
    this.#finishSteps.push(finish);
  }

  onRefusal(undo: () => void): void {
    this.#undoSteps.push(undo);
  }

  run<Result>(write: (job: Job) => Result): Result {
    try {
      const result = write(this);
      this.#accept();
      return result;
    } catch (error) {
      for (const undo of this.#undoSteps.toReversed()) undo();
      throw error;
    }
  }

  #accept(): void {
    if (this.hangs) return;
    const { cloud } = this.scope;
    const fails = cloud.balancerFailures > 0;
    if (fails) cloud.balancerFailures -= 1;
    const doomed = [...this.#created].filter(([, kind]) => kind === cloud.partFailures[0]);
    if (doomed.length > 0) cloud.partFailures.shift();
    cloud.pending.add(() => {
      const outcome = { provisioning_status: fails ? "ERROR" : "ACTIVE", updated_at: cloud.timestamp() };
      for (const item of this.#touched) Object.assign(item, outcome);
      for (const [item] of doomed) item.provisioning_status = "ERROR";
      if (!fails) for (const finish of this.#finishSteps) finish();
    });
  }
}

/** A write to any part of a balancer locks the whole of it. */
export function changePart<Result>(
  scope: Scope,
  balancer: FakeLoadBalancer,
  write: (job: Job) => Result,
): Result {
  if (balancer.provisioning_status !== "ACTIVE")
    throw octaviaError(409, `Load Balancer ${balancer.id} is immutable and cannot be updated.`);
  return new Job(scope, balancer).run((job) => {
    job.update(balancer, {});
    const result = write(job);
    // Octavia's worker loads every listener's certificate first, except to delete a listener, and gives up if it cannot.
    const listeners = resolve(scope.cloud.state.listeners, balancer.listeners);
    job.hangs =
      listeners.every(({ provisioning_status }) => provisioning_status !== "PENDING_DELETE") &&
      listeners.some(
        ({ default_tls_container_ref: reference }) => reference && isCertificateGone(scope, reference),
      );
    return result;
  });
}

export const secretKeyOf = (reference: string) => reference.split("/").slice(-2).join("/");

export const isCertificateGone = ({ cloud, projectID }: Scope, reference: string) =>
  cloud.options.services.includes("key-manager") && cloud.secrets.get(secretKeyOf(reference)) !== projectID;

export const PROVIDERS = [
  { name: "amphora", description: "The Octavia Amphora driver." },
  { name: "octavia", description: "Deprecated alias of the Octavia Amphora driver." },
  { name: "ovn", description: "Octavia OVN driver." },
];

type Limits = Readonly<Record<string, (value: unknown) => boolean>>;

const oneOf =
  (...allowed: unknown[]) =>
  (value: unknown) =>
    allowed.includes(value);
const never = () => false;

/** For each field that a provider limits, the values it takes. */
const AMPHORA: Limits = { lb_algorithm: (value) => value !== "SOURCE_IP_PORT" };
const OVN: Limits = {
  protocol: oneOf("TCP", "UDP", "SCTP"),
  lb_algorithm: oneOf("SOURCE_IP_PORT"),
  type: oneOf("TCP", "UDP-CONNECT", "SCTP"),
  allowed_cidrs: never,
  monitor_address: never,
  monitor_port: never,
  flavor_id: never,
  availability_zone: never,
};

export function checkProviderTakes({ provider }: Pick<FakeLoadBalancer, "provider">, fields: object): void {
  const limits = provider === "ovn" ? OVN : AMPHORA;
  for (const [name, value] of Object.entries(fields)) {
    if (value === null || limits[name]?.(value) !== false) continue;
    const message = `Provider '${provider}' does not support a requested option: ${name} ${value}`;
    throw octaviaError(501, message);
  }
}
