import { setMaxListeners } from "node:events";
import { createControllers } from "@mooring/controllers";

export const CLUSTER_CIDRS = ["10.244.0.0/16"];
const RESTART_MS = 5_000;

/** The real provider and the real controllers, as a process that the kubelet restarts when it dies. */
export class ControllerProcess {
  /** Everything that it has logged, errors included. */
  readonly log: string[] = [];
  /** What the operator has set. A change takes effect at the next start. */
  readonly options = { clusterID: "ours", clusterCIDRs: CLUSTER_CIDRS };
  /** While this is set, the kubelet does not start it again. */
  isSuspended = false;
  readonly world;
  #life = new AbortController();
  #isStopped = false;
  #ended = Promise.resolve();

  constructor(world) {
    this.world = world;
  }

  start() {
    this.#ended = this.#supervise();
  }

  crash() {
    this.world.note("the controller dies");
    this.world.deadlines.pause(RESTART_MS);
    this.#life.abort(new Error("killed"));
  }

  suspend() {
    this.isSuspended = true;
    this.crash();
  }

  restart(options = {}) {
    Object.assign(this.options, options);
    this.isSuspended = false;
    this.crash();
  }

  stop() {
    this.#isStopped = true;
    this.crash();
    return this.#ended;
  }

  async #supervise() {
    while (!this.#isStopped) {
      this.#life = new AbortController();
      setMaxListeners(0, this.#life.signal);
      if (!this.isSuspended)
        await this.#run(this.#life.signal).catch((error) =>
          this.#record({ hint: error.hint }, error.message),
        );
      await this.world.clock.sleep(RESTART_MS);
    }
  }

  async #run(signal) {
    const { clock, cloud, cluster, network, random, sabotage } = this.world;
    const record = (fields, message) => this.#record(fields, message);
    const logger = { debug: (_, message) => this.log.push(message), info: record, warn: record };
    const options = { ...this.options, clock, logger, signal };
    const provider = await (this.world.partners ?? cloud).connect({
      ...options,
      dispatcher: network.dispatcher(signal),
    });
    const kubernetes = cluster.connect({ killed: signal });
    // With one worker, balancer calls are made with `wait: false`.
    const serviceConcurrency = random.pick([1, 8]);
    const cloudAsSeen = sabotage(provider, this.world);
    await createControllers({ cloud: cloudAsSeen, kubernetes, clock, logger, serviceConcurrency }).run(
      signal,
    );
    await provider.close();
  }

  #record(fields, message) {
    this.log.push(`${message} ${JSON.stringify(fields)}`);
    this.world.note(`  log: ${message}`);
    if (fields.code === "internal-error")
      this.world.monitor.fail("convergence", `a bug was logged: ${fields.stack}`);
  }
}
