import type { CloudDefinition, ConfigNotice, Notice } from "@mooring/core";
import { type IPRange, parseCIDR } from "@mooring/core/driver";
import type { FindingCode } from "./codes.ts";
import { isTemplate, type KubeletSettings } from "./kubelet/settings.ts";
import type { Lease, Pod } from "./objects/controller.ts";
import type { Machine } from "./objects/machine.ts";
import type { Node } from "./objects/node.ts";
import type { Event, Service } from "./objects/service.ts";
import type { Diagnostic, NotChecked } from "./report.ts";

/** What can be listed as not checked. */
export const SUBJECTS = {
  nodes: "Nodes",
  machines: "Machines",
  services: "Services",
  events: "Events of Services",
  pods: "The controller's Pods",
  leases: "The controller's Lease",
  servers: "Servers",
  balancers: "Load balancers",
  routes: "Routes",
  clusterCIDR: "The cluster CIDR",
  leaks: "Leaked cloud resources",
  kubelet: "The kubelet's feature gates",
  kubeletFlags: "The kubelet's flags",
} as const;

const FINDING_OF_NOTICE = new Map<string, FindingCode>([
  ["name-not-found", "setting-not-found"],
  ["feature-off", "feature-off"],
  ["ignored-by-go", "ignored-by-go"],
]);

/** All that was read from files and clusters. Objects are held by name, so one that is given twice counts once. */
export class Snapshot {
  readonly nodes = new Map<string, Node>();
  readonly machines = new Map<string, Machine>();
  readonly services = new Map<string, Service>();
  readonly events = new Map<string, Event>();
  readonly pods = new Map<string, Pod>();
  readonly leases = new Map<string, Lease>();
  /** The kinds of which every object is known, so that a missing one does not exist. */
  readonly complete = new Set<string>();
  /** The kinds that were given and that no check reads. */
  readonly otherKinds = new Set<string>();
  readonly kubelets: KubeletSettings[] = [];
  /** The Kubernetes versions that configurations name. */
  readonly declaredVersions: string[] = [];
  readonly cloudConfigs: { cloud: CloudDefinition; config: unknown }[] = [];
  /** What went wrong while reading. */
  readonly diagnostics: Diagnostic[] = [];
  readonly notChecked: NotChecked[] = [];
  /** The UID of `kube-system`. A live cluster's counts before a file's. */
  clusterID: string | undefined;
  /** When a live cluster was read, by its own clock. */
  readAt: number | undefined;
  readonly #warnedOf = new Set<string>();
  readonly #skipped = new Set<string>();

  unreadable(
    object: string,
    { message, hint }: Pick<Notice, "message" | "hint">,
    command?: readonly string[],
  ): void {
    this.diagnostics.push({
      code: "input-unreadable",
      severity: "error",
      object,
      message,
      fix: hint,
      command,
      variant: hint,
    });
  }

  /** Notes what a cloud says of its settings in `source`. The same file may be an input and the cloud's too. */
  warnOfSetting({ code, message, hint: fix, place, feature }: ConfigNotice, source: string): void {
    if (code === "ignored-by-go" && runsMooring(this)) return;
    const isMisnamed = code === "name-not-found";
    if (this.#warnedOf.has(message)) return;
    this.#warnedOf.add(message);
    this.diagnostics.push({
      code: FINDING_OF_NOTICE.get(code) ?? "cloud-config-suspect",
      severity: isMisnamed ? "error" : "warning",
      object: place ?? source,
      message,
      fix,
      variant: fix,
      explains: isMisnamed ? ["misnamed-setting"] : feature === "loadBalancer" ? ["no-balancers"] : [],
    });
  }

  /** The first reason given for a subject stands. */
  skip(subject: string, reason: string): void {
    if (!this.#skipped.has(subject)) this.notChecked.push({ subject, reason });
    this.#skipped.add(subject);
  }
}

/** The value of one of the cloud controller's flags, as its Pod shows it. */
export function controllerFlag({ pods }: Pick<Snapshot, "pods">, name: string): string | undefined {
  return Array.from(pods.values(), ({ flags }) => flags.get(name)).find(
    (value) => value && !isTemplate(value),
  );
}

/** During a move the Go controller's Pod may still be there, and would hide that Mooring's has another name. */
export function clusterNameIn({ pods }: Snapshot): string | undefined {
  const own = new Map([...pods].filter(([, { isMooring }]) => isMooring));
  return controllerFlag({ pods: own.size > 0 ? own : pods }, "cluster-name");
}

export function routesAreOff(snapshot: Snapshot): boolean {
  return controllerFlag(snapshot, "configure-cloud-routes") === "false";
}

/** The ranges that were given, or else the controller's own. */
export function clusterRanges(given: readonly IPRange[], snapshot: Snapshot): readonly IPRange[] {
  if (given.length > 0 || routesAreOff(snapshot)) return given;
  return (controllerFlag(snapshot, "cluster-cidr") ?? "").split(",").flatMap((text) => parseCIDR(text) ?? []);
}

/** Whether the move from a Go controller, if there was one, is over. */
export const runsMooring = ({ pods }: Pick<Snapshot, "pods">) =>
  [...pods.values()].some(({ isMooring, running }) => isMooring && running);
