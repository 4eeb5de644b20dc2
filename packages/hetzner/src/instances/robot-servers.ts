import { type Clock, type CloudError, isCloudError } from "@mooring/core";
import {
  type Connection,
  type Doubt,
  type NodeFacts,
  type PowerState,
  quote,
  SharedRead,
  within,
} from "@mooring/core/driver";
import type { Signal } from "../api/client.ts";
import { ROBOT_WAIT_MS, type RobotApi } from "../api/robot.ts";
import type { HetznerConfig } from "../config/types.ts";
import { fromRobot, type HetznerServer } from "./server.ts";

const POWER_MAX_AGE_MS = 30_000;
/** How long a server whose read was answered late waits for the next lookup. */
const LATE_MAX_AGE_MS = 60_000;
const POWER_STATES = new Map<string, PowerState["state"]>([
  ["running", "running"],
  ["shut off", "stopped"],
]);

const NO_ANSWER_YET: Doubt = {
  kind: "unknown",
  code: "cloud-part-down",
  message: "Hetzner Robot has not answered in time.",
  hint: "Robot is slow or down. It is asked again shortly.",
};

interface Power {
  readonly reading: SharedRead<void>;
  last?: string;
}

/**
 * Dedicated servers. When Robot fails, only their Nodes are in doubt, and Cloud Nodes go on.
 * When it is slow, its last answers stand, and the new ones serve a later lookup.
 */
export class RobotServers {
  readonly #api: RobotApi;
  readonly #config: HetznerConfig;
  readonly #clock: Clock;
  readonly #warn: Connection["warn"];
  readonly #list: SharedRead<HetznerServer[]>;
  #lastList: HetznerServer[] = [];
  readonly #power = new Map<number, Power>();
  readonly #late = new Map<number, { readonly server: HetznerServer; readonly at: number }>();
  #lastFailure: CloudError | undefined;

  constructor(api: RobotApi, config: HetznerConfig, { clock, warn }: Connection) {
    this.#api = api;
    this.#config = config;
    this.#clock = clock;
    this.#warn = warn;
    this.#list = new SharedRead(async (signal) => {
      this.#lastList = (await api.list(signal)).map((wire) => fromRobot(wire, config));
      return this.#lastList;
    }, clock);
  }

  async list(signal: Signal): Promise<HetznerServer[]> {
    const servers = await this.#briefly(this.#list.get(this.#config.robot.cacheTimeoutMs), signal);
    if (servers === undefined) return this.#lastList;
    return Array.isArray(servers) ? servers : [];
  }

  /** After a write to Robot. */
  invalidate(): void {
    this.#list.invalidate();
    this.#late.clear();
    for (const { reading } of this.#power.values()) reading.invalidate();
  }

  /** A late "no such server" is not kept, since only an answer given now may count as `gone`. */
  async get(number: number, signal: Signal): Promise<HetznerServer | Doubt | undefined> {
    const late = this.#late.get(number);
    this.#late.delete(number);
    if (late && Math.abs(this.#clock.now() - late.at) < LATE_MAX_AGE_MS) return late.server;
    let isLate = false;
    const reading = this.#api.get(number, undefined).then((wire) => {
      const server = wire && fromRobot(wire, this.#config);
      if (server && isLate) this.#late.set(number, { server, at: this.#clock.now() });
      return { server };
    });
    const answer = await this.#briefly(reading, signal);
    isLate = answer === undefined;
    if (!answer) return NO_ANSWER_YET;
    return "server" in answer ? answer.server : answer;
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
    const power: Power = this.#power.get(id) ?? {
      reading: new SharedRead(async (stop) => {
        power.last = await this.#api.operatingStatus(id, stop);
      }, this.#clock),
    };
    this.#power.set(id, power);
    await this.#briefly(power.reading.get(POWER_MAX_AGE_MS), signal);
    const cloudState = power.last ?? "unknown";
    return { state: POWER_STATES.get(cloudState) ?? "unknown", cloudState };
  }

  /** Gives `undefined` if the answer is late. */
  #briefly<T>(work: Promise<T>, signal: Signal): Promise<T | Doubt | undefined> {
    return within(this.#clock, this.#api.isSlow() ? 0 : ROBOT_WAIT_MS, this.#attempt(work), signal);
  }

  async #attempt<T>(work: Promise<T>): Promise<T | Doubt> {
    try {
      return await work;
    } catch (error) {
      if (!isCloudError(error) || error.code === "closed") throw error;
      // The list then goes first, so that it is the one to find out whether Robot still hangs.
      if (error.code === "timeout" || error.code === "unreachable") this.#list.discard(this.#lastList);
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
