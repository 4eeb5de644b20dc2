import { isCloudError } from "@mooring/core";
import { z } from "zod";
import { collect } from "../objects/collect.ts";
import { at, textAt } from "../objects/fields.ts";
import { type Snapshot, SUBJECTS } from "../snapshot.ts";

/** Read access to one API server. The doctor sends nothing but these requests. */
export interface ClusterReader {
  /** Sends a GET for a path with its query. Resolves on any answer, and rejects if there is none. */
  get(path: string, signal: AbortSignal | undefined): Promise<ClusterReply>;
  /** The flags that point kubectl at this cluster, for the commands in findings. */
  readonly kubectlFlags?: readonly string[] | undefined;
}

/** An API server's answer. */
export interface ClusterReply {
  readonly status: number;
  /** The parsed JSON. */
  readonly body: unknown;
  /** Its `Date` header, so that a Lease is judged by the cluster's clock and not by ours. */
  readonly date?: string | undefined;
}

const PAGE_SIZE = 500;
const pageSchema = z.object({
  apiVersion: z.string().optional(),
  items: z.array(z.looseObject({})).nullable(),
  metadata: z.object({ continue: z.string().nullish() }).nullish(),
});

/** Puts what it reads of one cluster, and what it cannot, into the snapshot. */
export class ClusterCollector {
  readonly #reader: ClusterReader;
  readonly #label: string;
  readonly #snapshot: Snapshot;
  readonly #signal: AbortSignal | undefined;
  #failure: string | undefined;
  /** The time on the API server's clock at its first answer, so that slow reading ages no Lease. */
  startedAt: number | undefined;

  constructor(reader: ClusterReader, label: string, snapshot: Snapshot, signal: AbortSignal | undefined) {
    this.#reader = reader;
    this.#label = label;
    this.#snapshot = snapshot;
    this.#signal = signal;
  }

  /** The body, or `undefined` if there is no such thing or `subject` has been noted as not checked. */
  async get(subject: string, path: string): Promise<unknown> {
    const reply = this.#failure === undefined ? await this.#send(path) : undefined;
    if (reply?.status === 200) return reply.body;
    if (reply?.status === 404) return undefined;
    const said = at(reply?.body, "message") ?? "no reason";
    this.#snapshot.skip(subject, this.#failure ?? `The ${this.#label} answered ${reply?.status}: ${said}`);
    return undefined;
  }

  /** Reads every page of a list, and says whether that worked. */
  async list(
    subject: string,
    kind: string,
    path: string,
    fieldSelector = "",
    take = (object: unknown) => this.take(object),
  ): Promise<boolean> {
    let token = "";
    do {
      const query = new URLSearchParams({ limit: String(PAGE_SIZE), fieldSelector, continue: token });
      const page = pageSchema.safeParse(await this.get(subject, `${path}?${query}`)).data;
      if (!page) {
        this.#snapshot.skip(subject, `The ${this.#label} has no list at ${path}.`);
        return false;
      }
      for (const item of page.items ?? []) take({ apiVersion: page.apiVersion, ...item, kind });
      token = page.metadata?.continue ?? "";
    } while (token);
    return true;
  }

  take(object: unknown): void {
    const name = ["namespace", "name"].map((key) => textAt(object, "metadata", key));
    const locate = () => [at(object, "kind"), ...name].filter(Boolean).join("/");
    collect(this.#snapshot, object, { locate });
  }

  async #send(path: string): Promise<ClusterReply | undefined> {
    try {
      const reply = await this.#reader.get(path, this.#signal);
      this.startedAt ??= Date.parse(reply.date ?? "") || Date.now();
      if (reply.status !== 401) return reply;
      this.#giveUp(
        "does not accept the credentials",
        "Sign in again, or choose another context of the kubeconfig.",
      );
    } catch (error) {
      this.#signal?.throwIfAborted();
      const reason = String(Object(error).message || Object(error).code).replace(/\.$/, "");
      this.#giveUp(
        `cannot be reached (${reason})`,
        isCloudError(error)
          ? error.hint
          : "Check the kubeconfig's server and context, and that the API server and its load balancer are up.",
      );
    }
    return undefined;
  }

  #giveUp(problem: string, fix: string): void {
    this.#failure = `The ${this.#label} could not be read.`;
    this.#snapshot.diagnostics.push({
      code: "cluster-unreachable",
      severity: "error",
      object: this.#label,
      message: `The ${this.#label} ${problem}.`,
      fix,
      variant: fix,
    });
  }
}

const MACHINE_APIS = ["cluster.x-k8s.io", "machine.openshift.io"];
const SYSTEM = "/api/v1/namespaces/kube-system";

/** Reads all that the checks use from the cluster of the Nodes, the Machines aside. */
export async function readWorkload(
  collector: ClusterCollector,
  snapshot: Snapshot,
  onProgress: (step: string) => void,
) {
  async function readAll(subject: string, kind: string, path: string, selector?: string) {
    onProgress(`Reading ${kind}s`);
    if (await collector.list(subject, kind, path, selector)) snapshot.complete.add(kind);
  }
  const otherThanNodes = "metadata.namespace!=kube-node-lease";
  await readAll(SUBJECTS.leases, "Lease", "/apis/coordination.k8s.io/v1/leases", otherThanNodes);
  await readAll(SUBJECTS.nodes, "Node", "/api/v1/nodes");
  await readAll(SUBJECTS.services, "Service", "/api/v1/services");
  await readAll(SUBJECTS.events, "Event", "/api/v1/events", "involvedObject.kind=Service");
  await readAll(SUBJECTS.pods, "Pod", `${SYSTEM}/pods`);
  // Listing every Pod of a large cluster is slow, so it is left for when the usual place has no controller.
  if (snapshot.complete.has("Pod") && ![...snapshot.pods.values()].some((pod) => pod.isController)) {
    snapshot.complete.delete("Pod");
    await readAll(SUBJECTS.pods, "Pod", "/api/v1/pods", "metadata.namespace!=kube-system");
  }
  collector.take(await collector.get(SUBJECTS.leaks, SYSTEM));
  collector.take(await collector.get(SUBJECTS.kubelet, `${SYSTEM}/configmaps/kubelet-config`));
  snapshot.readAt = collector.startedAt;
}

/** Reads the Machines of whichever platform the cluster has, in the version that it prefers. */
export async function readMachines(collector: ClusterCollector, snapshot: Snapshot): Promise<void> {
  for (const group of MACHINE_APIS) {
    const version = at(
      await collector.get(SUBJECTS.machines, `/apis/${group}`),
      "preferredVersion",
      "version",
    );
    if (typeof version !== "string") continue;
    // OpenShift prefers v1, which has no Machines.
    const served = group === "machine.openshift.io" ? "v1beta1" : encodeURIComponent(version);
    if (await collector.list(SUBJECTS.machines, "Machine", `/apis/${group}/${served}/machines`)) {
      snapshot.complete.add("Machine");
    }
  }
}
