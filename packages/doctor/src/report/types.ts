import type { FindingCode } from "./codes.ts";

/** An `error` is broken now, a `warning` will or may break, and `info` needs no action. */
export type Severity = "error" | "warning" | "info";

/** One trouble, on one object or on many. No text in it holds a control character. */
export interface Finding {
  code: FindingCode;
  /** The worst of its own and its consequences'. */
  severity: Severity;
  /** The first object that has it, such as `Node/worker-1`, `Service/default/web` or `kubelet.env:3`. */
  object: string;
  /** What was seen on `object`. */
  message: string;
  fix: string;
  /** Shell commands that apply the fix or show more, ready to paste. */
  commands: string[];
  /** The other objects with the same trouble, and what was seen on each. */
  others: { object: string; message: string }[];
  /** Findings that should clear once this one is fixed. They have no consequences of their own. */
  consequences: Finding[];
}

/** Something that the doctor could not look at, and so does not vouch for. */
export interface NotChecked {
  subject: string;
  reason: string;
}

/** What the doctor found. */
export interface Report {
  /** Root causes, the most severe first. */
  findings: Finding[];
  notChecked: NotChecked[];
  /** How many of each kind of thing were looked at. */
  checked: Record<"nodes" | "machines" | "services" | "kubeletSettings" | "cloudConfigs", number>;
}

/** What a check says of one object, before it is folded into a finding. */
export interface Trouble extends Pick<Finding, "code" | "severity" | "object" | "message" | "fix"> {
  /** The words of a command, unquoted. */
  readonly command?: readonly string[] | undefined;
  /** Troubles of one code fold together only if this is the same too. */
  readonly variant?: string | undefined;
  /** Orders findings of one severity before their code does, lowest first. Default 0. */
  readonly rank?: number | undefined;
  /** The states of affairs that this accounts for. */
  readonly explains?: readonly Cause[] | undefined;
  /** It is a consequence of the first of these that another trouble explains. The links form no circle. */
  readonly causedBy?: readonly Cause[] | undefined;
}

export type Cause =
  /** No controller can be running. */
  | "no-controller"
  /** No controller is at work, whatever the reason. */
  | "idle-controller"
  | "dns-deadlock"
  | "wrong-scope"
  | "unusable-provider-id"
  | "no-balancers"
  | "unmanaged-routes"
  | "full-route-table"
  /** The Node of this name lacks the right providerID. */
  | `identity:${string}`
  /** The Node of this name cannot be initialised or routed. */
  | `node:${string}`
  | `service:${string}`
  | `control-plane:${string}`;
