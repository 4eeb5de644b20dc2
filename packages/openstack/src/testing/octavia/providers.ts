import { fetchCertificate } from "../barbican.ts";
import type { Cloud, Scope } from "../cloud.ts";
import { Job } from "./job.ts";
import { checkOVNTakes } from "./ovn/limits.ts";
import { startOVNWorker } from "./ovn/worker.ts";
import type { FakeLoadBalancer, FakeOctaviaRecord, FakePool } from "./records.ts";
import {
  balancerOf,
  LISTENER,
  MEMBER,
  MONITOR,
  octaviaError,
  POOL,
  resolve,
  unsupported,
} from "./resource.ts";

export const PROVIDERS = [
  { name: "amphora", description: "The Octavia Amphora driver." },
  { name: "octavia", description: "Deprecated alias of the Octavia Amphora driver." },
  { name: "ovn", description: "Octavia OVN driver." },
];

function checkAmphoraTakes({ balancer, changes }: Job): void {
  if (changes.some(({ fields }) => fields.lb_algorithm === "SOURCE_IP_PORT"))
    throw unsupported(balancer, "Amphora provider does not support SOURCE_IP_PORT algorithm.");
}

function finish(cloud: Cloud, items: Iterable<FakeOctaviaRecord>, provisioning_status: string): void {
  for (const item of items) Object.assign(item, { provisioning_status, updated_at: cloud.timestamp() });
}

/** The worker loads every listener's certificate first, and gives up if it cannot. A listener can still be updated or deleted. */
function lacksCertificate(job: Job): boolean {
  const listeners = resolve(job.scope.cloud.state.listeners, job.balancer.listeners);
  const isOldListener = (item: object) =>
    listeners.some((listener) => listener === item && listener.provisioning_status === "PENDING_UPDATE");
  return (
    job.changes.every(({ item }) => item !== job.balancer) &&
    !job.changes.every(({ item }) => isOldListener(item)) &&
    listeners.every(({ provisioning_status }) => provisioning_status !== "PENDING_DELETE") &&
    listeners.some(
      ({ default_tls_container_ref: reference }) =>
        reference && fetchCertificate(job.scope, reference) === "gone",
    )
  );
}

/** Amphora does the whole of a write, and only then reports. */
function startAmphoraWorker(job: Job): void {
  const { cloud } = job.scope;
  if (lacksCertificate(job)) return;
  cloud.pending.add(() => {
    finish(cloud, job.locked, "ACTIVE");
    for (const { item, fails, purge } of job.changes) {
      if (fails) finish(cloud, [item], "ERROR");
      else purge?.();
    }
  });
}

/** A write meets at most one of the failures that a test has staged: the first that fits it. */
function stagePartFailure(job: Job): void {
  const { partFailures } = job.scope.cloud;
  for (const [index, staged] of partFailures.entries()) {
    const doomed = [LISTENER, POOL, MEMBER, MONITOR]
      .filter(({ one }) => one === staged.kind)
      .flatMap((kind) => job.changesTo<FakeOctaviaRecord>(kind))
      .filter(({ action }) => action === staged.action);
    if (doomed.length === 0) continue;
    for (const change of doomed) change.fails = true;
    partFailures.splice(index, 1);
    return;
  }
}

/** Refused, by the API or by the provider, a write leaves nothing in Octavia. Accepted, it is pending for a while. */
export function runJob<Result>(
  scope: Scope,
  balancer: FakeLoadBalancer,
  write: (job: Job) => Result,
): Result {
  const { cloud } = scope;
  const job = new Job(scope, balancer);
  const [check, start] =
    balancer.provider === "ovn" ? [checkOVNTakes, startOVNWorker] : [checkAmphoraTakes, startAmphoraWorker];
  let result: Result;
  try {
    result = write(job);
    check(job);
  } catch (error) {
    job.rollBack();
    throw error;
  }
  if (job.changes.length === 0) {
    job.rollBack();
  } else if (cloud.balancerFailures > 0) {
    cloud.balancerFailures -= 1;
    cloud.pending.add(() => finish(cloud, job.locked, "ERROR"));
  } else {
    stagePartFailure(job);
    start(job);
  }
  return result;
}

const immutable = (title: string, { id }: FakeOctaviaRecord) =>
  octaviaError(409, `${title} ${id} is immutable and cannot be updated.`);

/** A write to any part of a balancer locks the whole of it. */
export function changePart<Result>(
  scope: Scope,
  balancer: FakeLoadBalancer,
  write: (job: Job) => Result,
): Result {
  if (balancer.provisioning_status !== "ACTIVE") throw immutable("Load Balancer", balancer);
  return runJob(scope, balancer, (job) => {
    job.lock(balancer);
    return write(job);
  });
}

/** A write to a pool locks its listeners too. */
export function changePool<Result>(scope: Scope, pool: FakePool, write: (job: Job) => Result): Result {
  return changePart(scope, balancerOf(scope, pool), (job) => {
    job.lock(pool, ...resolve(scope.cloud.state.listeners, pool.listeners));
    return write(job);
  });
}

/** A pool that is pending or in `ERROR` can itself be changed, but its members and its monitor cannot. */
export function changeInPool<Result>(scope: Scope, pool: FakePool, write: (job: Job) => Result): Result {
  if (pool.provisioning_status !== "ACTIVE") throw immutable("Pool", pool);
  return changePool(scope, pool, write);
}
