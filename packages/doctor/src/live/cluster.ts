import { z } from "zod";
import type { Evidence } from "../evidence.ts";
import { collect } from "../objects/collect.ts";
import { at } from "../objects/fields.ts";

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

/** One visit to a cluster, which puts what it reads, and what it cannot, into the evidence. */
export class ClusterVisit {
  readonly #reader: ClusterReader;
  readonly #label: string;
  readonly #evidence: Evidence;
  readonly #signal: AbortSignal | undefined;
  #failure: string | undefined;
  /** The time on the API server's clock at its first answer, so that a slow visit ages no Lease. */
  startedAt: number | undefined;

  constructor(reader: ClusterReader, label: string, evidence: Evidence, signal: AbortSignal | undefined) {
    this.#reader = reader;
    this.#label = label;
    this.#evidence = evidence;
    this.#signal = signal;
  }

  /** The body, or `undefined` if there is no such thing or `subject` has been noted as not checked. */
  async get(subject: string, path: string): Promise<unknown> {
    const reply = this.#failure === undefined ? await this.#send(path) : undefined;
    if (reply?.status === 200) return reply.body;
    if (reply?.status === 404) return undefined;
    const said = at(reply?.body, "message") ?? "no reason";
    this.#evidence.skip(subject, this.#failure ?? `The ${this.#label} answered ${reply?.status}: ${said}`);
    return undefined;
  }

  /** Reads every page of a list, and says whether that worked. */
  async list(subject: string, kind: string, path: string, fieldSelector = ""): Promise<boolean> {
    let token = "";
    do {
      const query = new URLSearchParams({ limit: String(PAGE_SIZE), fieldSelector, continue: token });
      const page = pageSchema.safeParse(await this.get(subject, `${path}?${query}`)).data;
      if (!page) {
        this.#evidence.skip(subject, `The ${this.#label} has no list at ${path}.`);
        return false;
      }
      for (const item of page.items ?? []) this.take({ apiVersion: page.apiVersion, ...item, kind });
      token = page.metadata?.continue ?? "";
    } while (token);
    return true;
  }

  take(object: unknown): void {
    const name = ["namespace", "name"].map((key) => at(object, "metadata", key));
    const locate = () => [at(object, "kind"), ...name].filter(Boolean).join("/");
    collect(this.#evidence, object, { locate });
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
      this.#giveUp(
        `cannot be reached (${Object(error).message || Object(error).code})`,
        "Check the kubeconfig's server and context, and that the API server and its load balancer are up.",
      );
    }
    return undefined;
  }

  #giveUp(problem: string, fix: string): void {
    this.#failure = `The ${this.#label} could not be read.`;
    this.#evidence.troubles.push({
      code: "cluster-unreachable",
      severity: "error",
      object: this.#label,
      message: `The ${this.#label} ${problem}.`,
      fix,
      variant: fix,
    });
  }
}
