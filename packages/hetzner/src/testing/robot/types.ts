/** A dedicated server to add. */
export interface RobotServerSpec {
  /** Its name in Robot, which may be empty. */
  readonly name: string;
  /** Its server number. Default: 321 for the first, and so on. */
  readonly id?: number;
  /** What `/reset` says of its power. With `"no reset"` that endpoint answers 404. Default `"running"`. */
  readonly state?: "running" | "shut off" | "not supported" | "no reset";
  /** Default `"AX41-NVMe"`. */
  readonly product?: string;
  /** Default `"FSN1-DC10"`. */
  readonly datacenter?: string;
  /** Its main address, or `null` for none. Default: one from 198.19.128.0/17. */
  readonly ipv4?: string | null;
  /** Its /64, or `null` for none. Default: one from 2001:db8::/32. */
  readonly ipv6?: string | null;
}

/** A dedicated server as it was when added. */
export interface AddedRobotServer {
  /** Its server number. */
  readonly id: number;
  /** Its name. */
  readonly name: string;
  /** What its Node carries in `spec.providerID`. */
  readonly providerID: `hrobot://${number}`;
  /** Its main address, if it has one. */
  readonly ipv4: string | undefined;
  /** Its /64, if it has one. */
  readonly ipv6: string | undefined;
}

/** The fake's Robot webservice. Its requests share the fake's log and faults, under paths that begin `/robot`. */
export interface FakeRobot {
  /** The variables that switch Robot on and point a client at it. Pass them beside the fake's own `env`. */
  readonly env: {
    readonly ROBOT_ENABLED: "true";
    readonly ROBOT_ENDPOINT: string;
    readonly ROBOT_USER: string;
    readonly ROBOT_PASSWORD: string;
    /** Robot cannot be combined with routes. */
    readonly HCLOUD_NETWORK_ROUTES_ENABLED: "false";
  };
  /** Adds a dedicated server, whose addresses a balancer then accepts as `ip` targets. */
  addServer(server: RobotServerSpec): AddedRobotServer;
  /** Renames a dedicated server, or switches it on or off. */
  updateServer(id: number, changes: Partial<Pick<RobotServerSpec, "name" | "state">>): void;
  /** Takes a dedicated server out of the account. Targets with its address stay. */
  removeServer(id: number): void;
}
