/** Something a person should know. `code` is stable and listed in the docs; `hint` says what to do. */
export interface Notice {
  code: string;
  message: string;
  hint: string;
}

/** A notice about a provider's settings. */
export interface ConfigNotice extends Notice {
  /** The file and line that it is about, such as `cloud.conf:7`. */
  place?: string | undefined;
  /** With `feature-off`: the capability that the provider lacks. */
  feature?: "routes" | "loadBalancer" | undefined;
}

/** One write to the cloud. */
export interface Change {
  action: "create" | "update" | "delete";
  /** The kind of thing written, such as `route` or `floating-ip`. */
  resource: string;
  name: string;
  summary: string;
  /**
   * What a change to a balancer or a route means for clients. `mark` writes only our own records, `interrupts` cuts
   * connections or shuts clients out, and `releases-address` gives an address up for good. Unset for any other.
   */
  impact?: "mark" | "interrupts" | "releases-address";
}

/** An item that was left as it is while the rest went on. */
export interface Skipped extends Notice {
  node?: string;
  /** Whether trying again later may help, with nothing changed by hand. */
  retryable: boolean;
}

/** What a call would change or, in a result, did change. `changes` is empty once converged. */
export interface Plan {
  changes: Change[];
  skipped: Skipped[];
  warnings: Notice[];
}

/** The last argument of every asynchronous method. */
export interface CallOptions {
  /** Cancels the call, which then rejects with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
}

/** The last argument of the calls that wait for the cloud. */
export interface WaitOptions extends CallOptions {
  /**
   * With `false`, return as soon as the cloud is busy, and be called again until `done`. A function is asked
   * before each pause. Default `true`.
   */
  readonly wait?: boolean | (() => boolean) | undefined;
}

/** The last argument of the methods that take a list of Nodes. */
export interface NodeListOptions extends CallOptions {
  /**
   * Promises that neither this array nor its Nodes will ever be changed, as in a watch's cache. Each is then read
   * only once, however many calls bring it. Default `false`.
   */
  readonly immutableNodes?: boolean | undefined;
}
