import { CloudError } from "@mooring/core";
import { type Call, Connection, describeIssues, refusal, unreadable } from "@mooring/core/internal";
import { z } from "zod";
import type { Cluster, KubeConfigLike, ObjectName } from "./cluster.ts";
import { keyOf, type Resources } from "./objects.ts";

/** A Node with its images can take 20 kB, and a whole page is in memory at once. */
const PAGE_SIZE = 250;

// Below `metadata` the API server has validated its own objects.
const versioned = z.object({ metadata: z.object({ resourceVersion: z.string() }) });
const page = versioned.extend({ items: z.array(versioned) });
const watchEvent = z.object({
  type: z.enum(["ADDED", "MODIFIED", "DELETED", "BOOKMARK"]),
  object: versioned,
});
const watchError = z.object({ type: z.literal("ERROR"), object: z.unknown() });

const clusters = new WeakMap<KubeConfigLike, Cluster>();

/** A `Cluster` as it is, or the one behind a KubeConfig. All users of one KubeConfig share its connections. */
export function clusterOf(source: KubeConfigLike | Cluster): Cluster {
  if (has<Cluster>(source, "watch")) return source;
  if (!has<KubeConfigLike>(source, "applyToHTTPSOptions")) {
    throw new CloudError("Expected a KubeConfig.", {
      code: "invalid-argument",
      hint: "Pass a loaded KubeConfig from @kubernetes/client-node, not a path or an API client.",
    });
  }
  const cluster = clusters.get(source) ?? apiServer(new Connection(source));
  clusters.set(source, cluster);
  return cluster;
}

/** The UID of the `kube-system` namespace, which is what `mooring run` passes as `clusterID`. */
export async function clusterIDOf(
  kubeConfig: KubeConfigLike | Cluster,
  { signal }: { readonly signal?: AbortSignal | undefined } = {},
): Promise<string> {
  const { metadata } = await clusterOf(kubeConfig).get("namespaces", { name: "kube-system" }, signal);
  if (!metadata.uid) throw unreadable("Kubernetes: get namespaces kube-system", "it has no UID");
  return metadata.uid;
}

function has<T>(value: unknown, method: keyof T): value is T {
  return typeof Object(value)[method] === "function";
}

function apiServer(connection: Connection): Cluster {
  async function send<T>(call: Call, schema: z.ZodType, signal: AbortSignal | undefined): Promise<T> {
    return checked(call, schema, await connection.request(call, signal));
  }

  return {
    get: (resource, name, signal) => send(about("GET", resource, name), versioned, signal),
    list(resource, from, signal) {
      const query = new URLSearchParams({ limit: String(PAGE_SIZE), ...(from && { continue: from }) });
      const call = {
        label: `Kubernetes: list ${resource}`,
        method: "GET",
        path: `${pathOf(resource)}?${query}`,
      };
      return send(call, page, signal);
    },
    async *watch(resource, { resourceVersion, timeoutSeconds }, signal) {
      const since = new URLSearchParams({ resourceVersion, timeoutSeconds: String(timeoutSeconds) });
      const path = `${pathOf(resource)}?watch=true&allowWatchBookmarks=true&${since}`;
      const call = { label: `Kubernetes: watch ${resource}`, method: "GET", path };
      for await (const event of connection.stream(call, signal)) {
        const failure = watchError.safeParse(event).data;
        if (failure) throw refusal(call.label, 200, failure.object);
        yield checked(call, watchEvent, event);
      }
    },
    create(resource, body, signal) {
      const path = pathOf(resource, body.metadata.namespace);
      return send({ ...about("POST", resource, body.metadata), path, body }, versioned, signal);
    },
    replace: (resource, body, signal) =>
      send({ ...about("PUT", resource, body.metadata), body }, versioned, signal),
    patch(resource, name, body, signal) {
      const call = about("PATCH", resource, name);
      return send(
        { ...call, path: "status" in body ? `${call.path}/status` : call.path, body },
        versioned,
        signal,
      );
    },
    async delete(resource, target, signal) {
      const preconditions = { uid: target.uid, resourceVersion: target.resourceVersion };
      await connection.request({ ...about("DELETE", resource, target), body: { preconditions } }, signal);
    },
  };
}

function checked<T>({ label }: Call, schema: z.ZodType, reply: unknown): T {
  const { error } = schema.safeParse(reply);
  if (error) throw unreadable(label, describeIssues(error));
  return reply as T;
}

function about(method: string, resource: keyof Resources, { namespace, name }: ObjectName): Call {
  return {
    label: `Kubernetes: ${method} ${resource} ${keyOf({ metadata: { namespace, name } })}`,
    method,
    path: `${pathOf(resource, namespace)}/${encodeURIComponent(name)}`,
  };
}

function pathOf(resource: keyof Resources, namespace?: string): string {
  const group = resource === "leases" ? "/apis/coordination.k8s.io/v1" : "/api/v1";
  return `${group}${namespace ? `/namespaces/${encodeURIComponent(namespace)}` : ""}/${resource}`;
}
