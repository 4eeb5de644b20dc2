import type { Instance } from "./instances.ts";
import type { OwnerLike } from "./kubernetes.ts";
import type { CallOptions, Plan, WaitOptions } from "./plan.ts";

/** A size of server that the cloud offers. OpenStack calls it a flavor. */
export interface ServerType {
  name: string;
  cpus: number;
  memoryMiB: number;
  diskGiB: number;
  /** As in the Node label `kubernetes.io/arch`, such as `amd64` or `arm64`. */
  architecture?: string;
  /** Where it is offered, if the cloud says. Each is a value for a spec's `zone`. */
  zones?: string[];
  /** Before tax, in the account's currency, and in the zone where it costs least. */
  hourlyPrice?: number;
  /** In a combination of providers: the name of the member that offers it. */
  provider?: string;
}

/** One server that should exist. Each cloud extends this with optional fields of its own. */
export interface ServerSpec {
  /** The object that the server is made for. Together with `name`, it names one server. */
  readonly owner: OwnerLike;
  readonly name: string;
  /** A name or an ID. */
  readonly type: string;
  /** A name or an ID. */
  readonly image: string;
  /** Default: the cloud chooses. */
  readonly zone?: string | undefined;
  /** Plain text, such as a cloud-init file. It never appears in a plan, a log or an error. */
  readonly userData?: string | undefined;
  /** The server's own labels or metadata, and not its Node's. They are all that can change once it exists. */
  readonly labels?: Readonly<Record<string, string>> | undefined;
  /** Keys that the cloud already has. */
  readonly sshKeys?: readonly string[] | undefined;
  /** Names or IDs. Default: the network that the provider is set up with. */
  readonly networks?: readonly string[] | undefined;
}

/** Which of this cluster's servers to list. A server must match all that is given. */
export interface ServerFilter {
  readonly owner?: OwnerLike | undefined;
  /** Compared with `details.labels`. */
  readonly labels?: Readonly<Record<string, string>> | undefined;
}

/** One server of an owner, all of them if `name` is left out, or the server with a providerID. */
export type ServerTarget =
  { readonly owner: OwnerLike; readonly name?: string | undefined } | { readonly providerID: string };

/** The last argument of `delete`. */
export interface DeleteServerOptions extends WaitOptions {
  /** With a providerID, allows a server that no cluster has marked. Default `false`. */
  readonly allowUnmarked?: boolean | undefined;
}

/** `reboot` asks the guest, and `reset` does not. `stop` asks first, and cuts the power if the guest stays on. */
export type PowerAction = "start" | "stop" | "reboot" | "reset";

/** What a call did to a server. */
export interface ServerResult extends Plan {
  /** Only ever `false` if the call was told not to wait. */
  done: boolean;
  /** When to call again, if not `done`. */
  retryAfterMs?: number;
  /** The server as last seen. `ensure` and `power` always give it once they are `done`. */
  instance?: Instance;
}

/** A server that has this cluster's mark, and whom it was made for. */
export interface MarkedServer {
  instance: Instance;
  /** The mark has the API group and no version, since versions come and go. The core group is `""`. */
  owner: { group: string; kind: string; namespace?: string; name: string; uid: string };
  /** The words of a command that deletes it with the cloud's own tool. */
  deleteCommand: string[];
}

/** How far the server of one owner and name is. */
export interface OwnedServer {
  /** It stays `built` once it has run, whatever its state. One that has `failed` never ran. */
  phase: "building" | "built" | "failed" | "deleting";
  /** Missing while a create may have made a server that the cloud does not show yet. */
  instance?: Instance;
}

/** Makes, removes and restarts servers. `Spec` has the further fields that one cloud takes. */
export interface Servers<Spec extends ServerSpec = ServerSpec> {
  types(options?: CallOptions): Promise<ServerType[]>;
  /** The servers that this cluster made. `instances.list` has all of the project's. */
  list(filter?: ServerFilter, options?: CallOptions): Promise<Instance[]>;
  /** The same servers with their owners, to find leaks. */
  listMarked(options?: CallOptions): Promise<MarkedServer[]>;
  /** Finds a server by its mark, so also after it was renamed. It throws if it cannot tell that there is none. */
  get(target: Pick<ServerSpec, "owner" | "name">, options?: CallOptions): Promise<OwnedServer | undefined>;
  /** What `ensure` would change. Writes nothing. */
  plan(spec: Spec, options?: CallOptions): Promise<Plan>;
  /** Creates the server, or brings its labels in line. It never replaces a server that has run. */
  ensure(spec: Spec, options?: WaitOptions): Promise<ServerResult>;
  /** Removes only what has this cluster's mark, and ends when the cloud confirms it. What is gone is no error. */
  delete(target: ServerTarget, options?: DeleteServerOptions): Promise<ServerResult>;
  /** Works on any server of the project, and never sends the action twice. */
  power(
    target: { readonly providerID: string },
    action: PowerAction,
    options?: WaitOptions,
  ): Promise<ServerResult>;
}
