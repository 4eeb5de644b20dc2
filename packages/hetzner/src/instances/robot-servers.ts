import { type Clock, type CloudError, isCloudError } from "@mooring/core";
import type { Connection, Doubt, NodeFacts, PowerState } from "@mooring/core/driver";
import { quote, SharedRead } from "@mooring/core/internal";
import type { Signal } from "../api/client.ts";
import type { RobotApi } from "../api/robot.ts";
import type { HetznerConfig } from "../config/types.ts";
import { fromRobot, type HetznerServer } from "./server.ts";

const POWER_MAX_AGE_MS = 30_000;
const POWER_STATES = new Map<string, PowerState["state"]>([
  ["running", "running"],
  ["shut off", "stopped"],
]);

/** Dedicated servers. When Robot fails, only their Nodes are in doubt, and Cloud Nodes go on. */
export class RobotServers {
  readonly #api: RobotApi;
  readonly #config: HetznerConfig;
  readonly #clock: Clock;
  readonly #warn: Connection["warn"];
  readonly #list: SharedRead<HetznerServer[]>;
  readonly #power = new Map<number, { reading: SharedRead<string>; last?: string }>();
  #lastFailure: CloudError | undefined;

  constructor(api: RobotApi, config: HetznerConfig, { clock, warn }: Connection) {
    this.#api = api;
    this.#config = config;
    this.#clock = clock;
    this.#warn = warn;
    this.#list = new SharedRead(
      async (signal) => (await api.list(signal)).map((wire) => fromRobot(wire, config)),
      clock,
    );
  }

  async list(signal: Signal): Promise<HetznerServer[]> {
    const servers = await this.#attempt(this.#list.get(this.#config.robot.cacheTimeoutMs, signal));
    return Array.isArray(servers) ? servers : [];
  }

  get(number: number, signal: Signal): Promise<HetznerServer | Doubt | undefined> {
    return this.#attempt(this.#api.get(number, signal).then((wire) => wire && fromRobot(wire, this.#config)));
  }

  /** The list is minutes old, and Cluster API hands names from one machine to the next. */
  async confirmName({ id, instance }: HetznerServer, signal: Signal): Promise<Doubt | undefined> {
    const now = await this.get(id, signal);
    if (now && !("instance" in now)) return now;
    if (now?.instance.name === instance.name) return undefined;
    return {
      kind: "unknown",
      code: "no-match",
      message: `The dedicated server ${id} is no longer called ${quote(instance.name)}.`,
      hint: "The server that has the name now is found once ROBOT_CACHE_TIMEOUT has passed.",
    };
  }

  /** A Ready Node proves that its server is on, which saves the 500 requests an hour for those that are not. */
  async stateOf({ id }: HetznerServer, node: NodeFacts, signal: Signal): Promise<PowerState> {
    if (node.ready) {
      this.#power.delete(id);
      return { state: "running", cloudState: "running" };
    }
    const power = this.#power.get(id) ?? {
      reading: new SharedRead((stop) => this.#api.operatingStatus(id, stop), this.#clock),
    };
    this.#power.set(id, power);
    const status = await this.#attempt(power.reading.get(POWER_MAX_AGE_MS, signal));
    if (typeof status === "string") power.last = status;
    const cloudState = power.last ?? "unknown";
    return { state: POWER_STATES.get(cloudState) ?? "unknown", cloudState };
  }

  async #attempt<T>(work: Promise<T>): Promise<T | Doubt> {
    try {
      return await work;
    } catch (error) {
      if (!isCloudError(error) || error.code === "closed") throw error;
      const hint =
        error.code === "unauthorized"
          ? "Correct ROBOT_USER and ROBOT_PASSWORD. A failed login is not tried again, because three block this address for ten minutes."
          : error.hint;
      const notice = { code: "cloud-part-down", message: error.message, hint };
      if (error.message !== this.#lastFailure?.message) this.#warn(notice);
      this.#lastFailure = error;
      return { kind: "unknown", ...notice };
    }
  }
}
