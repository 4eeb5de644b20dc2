import { type Cloud, store } from "../../cloud.ts";
import type { Change, Job } from "../job.ts";
import type {
  FakeHealthMonitor,
  FakeListener,
  FakeLoadBalancer,
  FakeMember,
  FakeOctaviaRecord,
  FakePool,
} from "../records.ts";
import { BALANCER, LISTENER, MEMBER, MONITOR, POOL, purgeMember, resolve } from "../resource.ts";
import { isCheckable, isMonitored, subnetInOVN, updateMonitorPorts } from "./monitor-ports.ts";

type Step = () => void;

/**
 * The provider cuts a write into steps, and reports after each. Every report calls the balancer `ACTIVE`, whatever is
 * left to do and whatever has been asked since. Each write has a worker of its own, so writes run side by side.
 */
class Worker {
  readonly #job: Job;
  readonly #cloud: Cloud;
  readonly #balancer: FakeLoadBalancer;

  constructor(job: Job) {
    this.#job = job;
    this.#cloud = job.scope.cloud;
    this.#balancer = job.balancer;
  }

  steps(): Step[] {
    const job = this.#job;
    return [
      ...job.changesTo(BALANCER).flatMap((change) => this.#balancerSteps(change)),
      ...job.changesTo(LISTENER).map((change) => () => this.#changeListener(change)),
      ...job.changesTo(POOL).flatMap((change) => this.#poolSteps(change)),
      ...job.changesTo(MONITOR).map((change) => () => this.#changeMonitor(change)),
      ...this.#memberSteps(job.changesTo(MEMBER)),
    ];
  }

  #set(items: readonly FakeOctaviaRecord[], provisioning_status: string): void {
    for (const item of items)
      Object.assign(item, { provisioning_status, updated_at: this.#cloud.timestamp() });
  }

  /** Octavia keeps the row of a deleted balancer, so a late report brings it back. */
  #report(...parts: readonly FakeOctaviaRecord[]): void {
    this.#set([store(this.#cloud.state.loadBalancers, this.#balancer), ...parts], "ACTIVE");
  }

  #carryOut({ action, item, fails, purge }: Change): void {
    this.#set([item], fails ? "ERROR" : "ACTIVE");
    if (fails) return;
    if (action === "create") {
      this.#cloud.northbound.missing.delete(item);
      item.operating_status = item.admin_state_up ? "ONLINE" : "OFFLINE";
    }
    purge?.();
  }

  #knows(...items: readonly FakeOctaviaRecord[]): boolean {
    return [this.#balancer, ...items].every((item) => this.#cloud.northbound.has(item));
  }

  #listenersOf(pool: FakePool): FakeListener[] {
    return resolve(this.#cloud.state.listeners, pool.listeners).filter((listener) => this.#knows(listener));
  }

  #membersOf(pool: FakePool): FakeMember[] {
    return resolve(this.#cloud.state.members, pool.members).filter((member) => this.#knows(member));
  }

  /** OVN has one balancer for each protocol, and some reports cover all that is in it. */
  #reportAll({ protocol }: FakePool, { withMembers }: { withMembers: boolean }): void {
    const { state } = this.#cloud;
    const isInside = (part: FakeListener | FakePool) => part.protocol === protocol && this.#knows(part);
    const pools = resolve(state.pools, this.#balancer.pools).filter(isInside);
    this.#report(...pools, ...resolve(state.listeners, this.#balancer.listeners).filter(isInside));
    if (!withMembers) return;
    for (const pool of pools)
      for (const member of this.#membersOf(pool)) {
        // A failure that a test has staged lasts until that member is written to.
        if (member.provisioning_status === "ERROR") continue;
        this.#set([member], "ACTIVE");
        member.operating_status = this.#healthOf(pool, member);
      }
  }

  #healthOf(pool: FakePool, member: FakeMember): string {
    if (!member.admin_state_up) return "OFFLINE";
    if (!isMonitored(this.#cloud, pool)) return "NO_MONITOR";
    return isCheckable(this.#cloud, this.#balancer, member) ? "ONLINE" : "ERROR";
  }

  #balancerSteps(change: Change<FakeLoadBalancer>): Step[] {
    if (change.action !== "delete") return [() => this.#carryOut(change)];
    const remove = () => {
      this.#cloud.northbound.missing.add(this.#balancer);
      this.#carryOut(change);
    };
    // Taking it apart comes first, and is not reported.
    return [() => {}, remove];
  }

  #changeListener(change: Change<FakeListener>): void {
    if (change.action !== "delete" && !this.#knows()) return;
    this.#carryOut(change);
    const pool = this.#cloud.state.pools.get(String(change.fields.default_pool_id));
    this.#report(...(pool && change.action === "update" ? [pool] : []));
  }

  #poolSteps(change: Change<FakePool>): Step[] {
    const { action, item: pool } = change;
    if (action !== "delete") return [() => this.#changePool(change)];
    // Octavia has not marked these as pending, so each is ACTIVE until it is gone.
    const { state } = this.#cloud;
    const monitors = resolve(state.healthMonitors, [{ id: pool.healthmonitor_id ?? "" }]);
    const purgeMonitor = () => state.healthMonitors.delete(pool.healthmonitor_id ?? "");
    return [
      ...monitors.map((item) => () => this.#changeMonitor({ action, item, fields: {}, purge: purgeMonitor })),
      ...resolve(state.members, pool.members).map(
        (member) => () => this.#changeMember(pool, this.#removal(pool, member)),
      ),
      () => this.#changePool(change),
    ];
  }

  #changePool(change: Change<FakePool>): void {
    const { action, item: pool, fields } = change;
    if (action !== "delete" && !this.#knows()) return;
    const listeners = this.#listenersOf(pool);
    const namesState = "admin_state_up" in fields;
    // The provider reads `admin_state_up` whenever there is anything to do, and fails if it was not sent.
    const trips = action === "update" && "session_persistence" in fields && !namesState;
    this.#carryOut(trips ? { ...change, fails: true } : change);
    // With nothing to do it forgets the listeners, which stay pending until another report covers them.
    this.#report(...(action === "update" && !trips && !namesState ? [] : listeners));
  }

  #changeMonitor(change: Change<FakeHealthMonitor>): void {
    const { action, item: monitor } = change;
    const pool = this.#cloud.state.pools.get(monitor.pools[0]?.id ?? "");
    if (!pool || !this.#knows(pool)) {
      this.#carryOut({ ...change, fails: action !== "delete" });
      return;
    }
    this.#carryOut(change);
    if (action === "create") this.#reportAll(pool, { withMembers: true });
    // After an update, the listeners are forgotten here too.
    else this.#report(pool, ...(action === "update" ? [] : this.#listenersOf(pool)));
    const sound = this.#membersOf(pool).filter(({ provisioning_status }) => provisioning_status !== "ERROR");
    for (const member of sound) member.operating_status = this.#healthOf(pool, member);
  }

  #removal(pool: FakePool, member: FakeMember): Change<FakeMember> {
    return {
      action: "delete",
      item: member,
      fields: {},
      purge: () => purgeMember(this.#cloud, pool, member),
    };
  }

  /** Members are added, then updated, then deleted. */
  #memberSteps(changes: readonly Change<FakeMember>[]): Step[] {
    const pools = resolve(this.#cloud.state.pools, this.#balancer.pools);
    const poolOf = new Map(pools.flatMap((pool) => pool.members.map(({ id }) => [id, pool] as const)));
    const work = changes.flatMap((change) => {
      const pool = poolOf.get(change.item.id);
      if (!pool) return [];
      return (this.#job.batchOf ? this.#compared(pool, change) : [change]).map((each) => ({ pool, each }));
    });
    return ["create", "update", "delete"].flatMap((action) =>
      work
        .filter(({ each }) => each.action === action)
        .map(
          ({ pool, each }) =>
            () =>
              this.#changeMember(pool, each),
        ),
    );
  }

  /** The provider holds a batch against what OVN has, and not against what Octavia has. */
  #compared(pool: FakePool, change: Change<FakeMember>): Change<FakeMember>[] {
    const { action, item: member, fields } = change;
    if (!this.#knows(member)) return action === "delete" ? [] : [{ ...change, action: "create" }];
    const subnetID = fields.subnet_id ?? this.#balancer.vip_subnet_id;
    if (action === "delete" || subnetID === subnetInOVN(this.#cloud, this.#balancer, member)) return [change];
    // With another subnet it is another member. Deleting the old one then deletes the record of both.
    return [{ ...change, action: "create" }, this.#removal(pool, member)];
  }

  #changeMember(pool: FakePool, change: Change<FakeMember>): void {
    const { action, item: member, fields } = change;
    const { state, northbound } = this.#cloud;
    // Without its pool the step breaks off, and reports nothing.
    if (!state.pools.has(pool.id) || !this.#knows(pool)) return;
    if (action === "create") {
      northbound.missing.delete(member);
      northbound.subnets.set(member, String(fields.subnet_id ?? this.#balancer.vip_subnet_id));
    }
    this.#carryOut(change);
    if (!change.fails) member.operating_status = this.#healthOf(pool, member);
    else if (action === "create") member.operating_status = "ERROR";
    this.#reportAll(pool, { withMembers: action === "create" });
  }
}

/** Each step takes `pendingMs`. */
export function startOVNWorker(job: Job): void {
  const { northbound, pending } = job.scope.cloud;
  for (const { action, item } of job.changes) if (action === "create") northbound.missing.add(item);
  for (const [index, step] of new Worker(job).steps().entries())
    pending.add(() => {
      step();
      updateMonitorPorts(job.scope);
    }, index + 1);
}
