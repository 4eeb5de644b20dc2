import type { Pending } from "../async/poll.ts";
import type { TaskState } from "../async/tasks.ts";
import type { PowerAction, ServerSpec, ServerType } from "../contract/servers.ts";
import type { CloudError } from "../errors/cloud-error.ts";
import type { Schema } from "../errors/validate.ts";
import type { Server } from "../instances/driver.ts";

type Signal = AbortSignal | undefined;
type Labels = Readonly<Record<string, string>>;

/** What a cloud can hold. A spec is checked against these before any request. */
export interface ServerRules {
  /** Begins the key of each label of our mark, such as `mooring.`. The values are valid Kubernetes label values. */
  readonly markPrefix: string;
  /** The cloud refuses a second server of the same name, so a create whose answer was lost can be sent again. */
  readonly hasUniqueNames: boolean;
  /** How long after its create was sent a server may be missing from lists. For so long, a miss proves nothing. */
  readonly listLagMs: number;
  /** Of the text as UTF-8, before any encoding that the request needs. */
  readonly maxUserDataBytes: number;
  /** The labels of the mark count too. */
  readonly maxLabels?: number | undefined;
  /** The rule that a name breaks, as a sentence that says what to write, or `undefined` if it is fine. */
  checkName(name: string): string | undefined;
  /** The same for a label. */
  checkLabel(key: string, value: string): string | undefined;
}

/** A checked spec. `Extras` are the cloud's own fields. */
export interface DesiredServer<Extras = unknown> extends Omit<ServerSpec, "owner" | "labels"> {
  /** The spec's labels and our mark. All of them must go in the request that creates the server. */
  readonly labels: Labels;
  readonly extras: Extras;
  /** Takes every trace of the user data out of a text. Give it to the `ApiRequest` that carries the user data. */
  redact(text: string): string;
}

/** Where a server is in its life. */
export type ServerPhase =
  | "building"
  /** It has run. It stays `built` whatever happens to it later, even in a state of error. */
  | "built"
  /** It has never run and never will, so it is removed. */
  | "failed"
  | "deleting"
  /** The cloud shows it only so that it can be restored. */
  | "deleted";

/** What core needs to know of a server beyond its `Instance`, whose `details.labels` hold the mark. */
export interface ServerFacts {
  readonly phase: ServerPhase;
  /** Why it `failed`: `no-capacity`, `quota-exceeded` or `action-failed`. Core takes the user data out of it. */
  readonly fault?: CloudError | undefined;
  /** The names and IDs of what it has. A spec that changes from one of them to another needs no new server. */
  readonly spellings?: Readonly<Partial<Record<"type" | "image" | "zone", readonly string[]>>> | undefined;
}

/** A write that the cloud has accepted. */
export interface Accepted {
  /**
   * What `poll` is asked about until all have ended, such as the IDs of actions. Empty if the work is done already.
   * Left out, core pauses and then watches the server itself.
   */
  readonly tasks?: readonly string[] | undefined;
}

/** Something that was made for a server and has outlived it, such as a boot volume. */
export interface Leftover {
  /** Its kind, such as `volume`. */
  readonly resource: string;
  readonly id: string;
  /** A copy of its server's labels, of which core reads the mark. */
  readonly labels: Labels;
  /** Lets `delete` by providerID find it once the server is gone. */
  readonly serverID?: string | undefined;
  /** For one that a server may still hold, where it takes a request to tell. It is asked only of a call's own. */
  isHeld?(signal: Signal): Promise<boolean>;
  /** Sends the deletion, and never waits. Succeeds if it is gone already, and throws `busy` if it is too early. */
  delete(signal: Signal): Promise<Pending | undefined>;
}

/** One reading of everything marked that no server holds any more. */
export interface Leftovers {
  readonly found: readonly Leftover[];
  /**
   * Why they could not be looked for, though this driver knows of none. Servers are made all the same. A `delete` throws
   * it if its servers were gone already, since an earlier process may have left something.
   */
  readonly outage?: CloudError | undefined;
}

/**
 * A cloud's plain writes to servers, none of which waits. Core reads servers through the `InstanceDriver`, and does the
 * marks, the planning and the waiting. A write that throws `busy` is sent again later. `Request` is the driver's own.
 */
export interface ServerDriver<S extends Server = Server, Extras = unknown, Request = unknown> {
  readonly rules: ServerRules;
  /** The cloud's own fields of a spec, and the schema of an object that has just those. Any other field is refused. */
  readonly extras?: { readonly fields: readonly string[]; readonly schema: Schema<Extras> } | undefined;
  types(signal: Signal): Promise<ServerType[]>;
  /** It runs for each server in each survey, so any request that it makes must be shared or rare. */
  factsOf(server: S, signal: Signal): ServerFacts | Promise<ServerFacts>;
  /** The words of a command that deletes the server with the cloud's own tool. */
  deleteCommand(server: S): string[];
  /**
   * Turns names into IDs, and throws `invalid-argument` for what the cloud would refuse. Writes nothing. It runs for
   * every server that is missing, so it reads through a `Catalog`.
   */
  prepare(desired: DesiredServer<Extras>, signal: Signal): Promise<Request>;
  /** Sends the request once, and gives the new server's `instance.id`. */
  create(request: Request, signal: Signal): Promise<Accepted & { readonly id: string }>;
  /** Leaves all other labels as they are. If that takes several writes, `set` must be the last. */
  relabel(
    server: S,
    labels: { readonly set: Labels; readonly remove: readonly string[] },
    signal: Signal,
  ): Promise<void>;
  /** Succeeds if the server is gone already. What may outlive it must have the mark by then, for `leftovers`. */
  delete(server: S, signal: Signal): Promise<Accepted>;
  /** Sends the action once. */
  power(server: S, action: PowerAction, signal: Signal): Promise<Accepted>;
  /** For a cloud whose `stop` only asks the guest. It is sent if the server is still on a minute later. */
  cutPower?(server: S, signal: Signal): Promise<Accepted>;
  /** Asks about the tasks of all waiting calls together. One that the answer lacks counts as `running`. */
  poll?(tasks: readonly string[], signal: Signal): Promise<ReadonlyMap<string, TaskState>>;
  /** Calls share the read, which is made before a server is created and after one is deleted. */
  leftovers?(signal: Signal): Promise<Leftovers>;
}
