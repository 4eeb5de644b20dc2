import { CloudError, isCloudError } from "@mooring/core";
import {
  Connection,
  groupOf,
  isAnonymous,
  type Kind,
  type KindDefinition,
  type KubeConfigLike,
  type KubeObject,
  kinds,
  type ObjectName,
  type Page,
  pagesOf,
  type Selection,
  type Stored,
  unreadable,
} from "@mooring/core/internal";
import { apiServer, NO_SUCH_RESOURCE } from "./api-server.ts";
import type { Cluster, DeleteTarget, Kubernetes, WatchEvent } from "./cluster.ts";
import type { Identified } from "./objects.ts";

type Signal = AbortSignal | undefined;

const clients = new WeakMap<Kubernetes, Client>();

/** All users of one `kubernetes` get one client, and so share its connections and its watches. */
export function clientOf(kubernetes: Kubernetes): Client {
  const client = clients.get(kubernetes) ?? new Client(clusterOf(kubernetes));
  clients.set(kubernetes, client);
  return client;
}

function clusterOf(source: Kubernetes): Cluster {
  if (has<Cluster>(source, "watch")) return source;
  if (has<KubeConfigLike>(source, "applyToHTTPSOptions")) return apiServer(new Connection(source));
  if (has<{ connect(): Cluster }>(source, "connect")) return source.connect();
  throw new CloudError("Expected a KubeConfig.", {
    code: "invalid-argument",
    hint: "Pass what `await loadKubeConfig()` gives, a loaded KubeConfig from @kubernetes/client-node or a fake cluster, not a path or an API client.",
  });
}

function has<T>(value: unknown, method: keyof T): value is T {
  return typeof Object(value)[method] === "function";
}

/** The UID of the `kube-system` namespace, which is what `mooring run` passes as `clusterID`. */
export async function clusterIDOf(
  kubernetes: Kubernetes,
  { signal }: { readonly signal?: Signal } = {},
): Promise<string> {
  const { metadata } = await clientOf(kubernetes).get(kinds.Namespace, { name: "kube-system" }, signal);
  if (!metadata.uid) throw unreadable("Kubernetes: get namespaces kube-system", "it has no UID");
  return metadata.uid;
}

/** Typed calls for any kind. `not-found` always means the object: a kind that the cluster lacks is `unsupported`. */
export class Client {
  readonly #cluster: Cluster;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  get<T>(kind: Kind<T>, name: ObjectName, signal?: Signal): Promise<Stored<T>> {
    return one(kind, "get", this.#cluster.get(kind.plural, name, signal, { kind }));
  }

  pages<T>(kind: Kind<T>, selection: Selection, signal?: Signal): AsyncIterable<Page<Stored<T>>> {
    return pagesOf(async (from) => {
      const listing = this.#cluster.list(kind.plural, from, signal, { ...selection, kind });
      const { items, metadata } = await explained(kind, "list", listing);
      return { items: items.map((item) => typed(kind, item)), metadata };
    });
  }

  async *watch<T>(
    kind: Kind<T>,
    selection: Selection,
    since: Parameters<Cluster["watch"]>[1],
    signal: AbortSignal,
  ): AsyncIterable<WatchEvent<Stored<T>>> {
    try {
      const events = this.#cluster.watch(kind.plural, since, signal, { ...selection, kind });
      for await (const { type, object } of events) yield { type, object: typed(kind, object) };
    } catch (error) {
      throw explain(error, kind, "watch");
    }
  }

  create<T>(kind: Kind<T>, object: NoInfer<T> & Identified, signal?: Signal): Promise<Stored<T>> {
    return one(kind, "create", this.#cluster.create(kind.plural, typed(kind, object), signal, { kind }));
  }

  replace<T>(kind: Kind<T>, object: NoInfer<T> & Identified, signal?: Signal): Promise<Stored<T>> {
    return one(kind, "update", this.#cluster.replace(kind.plural, typed(kind, object), signal, { kind }));
  }

  /** A patch with a `status` changes nothing else. */
  patch<T>(kind: Kind<T>, name: ObjectName, patch: object, signal?: Signal): Promise<Stored<T>> {
    const resource = "status" in patch ? `${kind.plural}/status` : kind.plural;
    return one(kind, "patch", this.#cluster.patch(kind.plural, name, patch, signal, { kind }), resource);
  }

  delete(kind: Kind, target: DeleteTarget, signal?: Signal): Promise<void> {
    return explained(kind, "delete", this.#cluster.delete(kind.plural, target, signal, { kind }));
  }

  /** Gives `false` if a disruption budget refuses. */
  async evict({ namespace, name, uid }: DeleteTarget, signal?: Signal): Promise<boolean> {
    const [resource, kind] = ["pods/eviction", kinds.Pod];
    const eviction = {
      apiVersion: "policy/v1",
      kind: "Eviction",
      metadata: { namespace, name },
      deleteOptions: { preconditions: { uid } },
    };
    try {
      await this.#cluster.create(resource, eviction, signal, { kind });
      return true;
    } catch (error) {
      // An API server that sheds load answers 429 too.
      if (isCloudError(error, "rate-limited") && error.message.includes("disruption budget")) return false;
      throw explain(error, kind, "create", resource);
    }
  }
}

/** The items of a list come without their kind. */
function typed<T>({ apiVersion, kind }: Kind<T>, object: Identified): Stored<T> {
  const isTyped = (object as Partial<KubeObject>).kind === kind && "apiVersion" in object;
  return (isTyped ? object : { ...object, apiVersion, kind }) as Stored<T>;
}

async function one<T>(kind: Kind<T>, verb: string, call: Promise<Identified>, resource?: string) {
  return typed(kind, await explained(kind, verb, call, resource));
}

function explained<T>(kind: KindDefinition, verb: string, call: Promise<T>, resource?: string): Promise<T> {
  return call.catch((error: unknown) => {
    throw explain(error, kind, verb, resource);
  });
}

/** Names the permission or the kind that is missing. */
function explain(error: unknown, kind: KindDefinition, verb: string, resource = kind.plural): unknown {
  if (!isCloudError(error)) return error;
  const [group, { status }] = [groupOf(kind), error];
  if (error.code === "forbidden" && !isAnonymous(error)) {
    const rule = `{ apiGroups: ["${group}"], resources: [${resource}], verbs: [${verb}] }`;
    const hint = `Give the account a role with the rule ${rule}. deploy/rbac.yaml has the rules for Mooring's own controllers.`;
    return new CloudError(error.message, { code: "forbidden", hint, status });
  }
  const isOfKind = verb === "list" || verb === "watch" || error.message.includes(NO_SUCH_RESOURCE);
  if (error.code !== "not-found" || !isOfKind) return error;
  const name = group ? `${kind.plural}.${group}` : kind.plural;
  return new CloudError(
    `Kubernetes has no kind ${kind.kind}: it does not serve ${name} in ${kind.apiVersion}.`,
    {
      code: "unsupported",
      hint: `Apply the CustomResourceDefinition ${name}, or correct apiVersion, plural and namespaced from kubectl api-resources.`,
      status,
    },
  );
}
