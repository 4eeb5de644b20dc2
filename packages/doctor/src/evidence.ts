import type { CloudDefinition, ConfigNotice, Notice } from "@mooring/core";
import type { KubeletSettings } from "./kubelet/settings.ts";
import type { Lease } from "./objects/lease.ts";
import type { Machine } from "./objects/machine.ts";
import type { Node } from "./objects/node.ts";
import type { Pod } from "./objects/pod.ts";
import type { Event, Service } from "./objects/service.ts";
import type { NotChecked, Trouble } from "./report/types.ts";

/** All that was read from files and clusters. Objects are held by name, so one that is given twice counts once. */
export class Evidence {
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
  readonly troubles: Trouble[] = [];
  readonly notChecked: NotChecked[] = [];
  /** The UID of `kube-system`. A live cluster's counts before a file's. */
  clusterID: string | undefined;
  /** When a live cluster was read, by its own clock. */
  readAt: number | undefined;

  unreadable(object: string, { message, hint }: Pick<Notice, "message" | "hint">): void {
    this.troubles.push({
      code: "input-unreadable",
      severity: "error",
      object,
      message,
      fix: hint,
      variant: hint,
    });
  }

  /** Notes what a cloud says of its settings in `source`. The same file may be an input and the cloud's too. */
  warnOfSetting({ code, message, hint: fix, place, feature }: ConfigNotice, source: string): void {
    if (this.troubles.some((other) => other.message === message)) return;
    this.troubles.push({
      code: code === "feature-off" ? code : "cloud-config-suspect",
      severity: "warning",
      object: place ?? source,
      message,
      fix,
      variant: fix,
      explains: feature === "loadBalancer" ? ["no-balancers"] : [],
    });
  }

  /** The first reason given for a subject stands. */
  skip(subject: string, reason: string): void {
    if (!this.notChecked.some((other) => other.subject === subject))
      this.notChecked.push({ subject, reason });
  }
}
