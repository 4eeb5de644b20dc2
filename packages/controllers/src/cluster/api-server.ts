import { isCloudError } from "@mooring/core";
import {
  type Call,
  type Connection,
  collectionPath,
  describeIssues,
  groupOf,
  isSameKind,
  type KindDefinition,
  kinds,
  type ObjectName,
  objectPath,
  refusal,
  unreadable,
} from "@mooring/core/internal";
import { z } from "zod";
import type { Cluster } from "./cluster.ts";
import { keyOf } from "./objects.ts";

/** A Node with its images can take 20 kB, and a whole page is in memory at once. */
export const PAGE_SIZE = 250;

/** What the API server says of a path that it does not serve, as opposed to an object that it lacks. */
export const NO_SUCH_RESOURCE = "the server could not find the requested resource";

// Below `metadata` the API server has validated its own objects.
const versioned = z.compile(z.object({ metadata: z.object({ resourceVersion: z.string() }) }));
const page = versioned.extend({ items: z.array(versioned) });
const watchEvent = z.compile(
  z.object({ type: z.enum(["ADDED", "MODIFIED", "DELETED", "BOOKMARK"]), object: versioned }),
);
const resourceList = z.object({
  kind: z.literal("APIResourceList"),
  resources: z.array(z.object({ name: z.string(), namespaced: z.boolean() })),
});
const groupList = z.object({
  kind: z.literal("APIGroupList"),
  groups: z.array(z.object({ versions: z.array(z.object({ groupVersion: z.string() })) })),
});

/**
 * The field `managedFields` with its array, which holds no other array. It is half of a Node's text, and names the pod
 * range in a key. V8 then runs out of room for hidden classes, and parsing any Node leaves garbage in the old generation.
 */
const MANAGED_FIELDS = /,"managedFields":\[(?:"[^"\\]*(?:\\.[^"\\]*)*"|[^"[\]])*\]/g;

const omittedFrom = (kind: KindDefinition) => (isSameKind(kind, kinds.Node) ? MANAGED_FIELDS : undefined);

/** The `Cluster` that a real API server is. */
export function apiServer(connection: Connection): Cluster {
  async function send<T>(
    kind: KindDefinition,
    call: Call,
    schema: z.ZodType,
    signal?: AbortSignal,
  ): Promise<T> {
    const reply = await connection
      .request({ ...call, omit: omittedFrom(kind) }, signal)
      .catch(async (error: unknown) => {
        throw (await isUnserved(kind, error, signal))
          ? refusal(call.label, 404, { kind: "Status", code: 404, message: NO_SUCH_RESOURCE })
          : error;
      });
    return checked(call, schema, reply);
  }

  /** A custom kind that is missing gets a 404 in plain text, which a proxy might send too. Discovery tells which. */
  async function isUnserved(kind: KindDefinition, error: unknown, signal: AbortSignal | undefined) {
    if (!isCloudError(error, "bad-response") || !groupOf(kind)) return false;
    const discover = (path: string) =>
      connection
        .request({ label: "Kubernetes: discovery", method: "GET", path }, signal)
        .catch(() => undefined);
    const resources = resourceList.safeParse(await discover(`/apis/${kind.apiVersion}`)).data?.resources;
    if (resources)
      return !resources.some(
        ({ name, namespaced }) => name === kind.plural && namespaced === kind.namespaced,
      );
    const groups = groupList.safeParse(await discover("/apis")).data?.groups;
    return groups?.every(({ versions }) =>
      versions.every(({ groupVersion }) => groupVersion !== kind.apiVersion),
    );
  }

  return {
    get: (_, name, signal, { kind }) => send(kind, about("GET", kind, name), versioned, signal),
    list(resource, from, signal, { kind, ...selection }) {
      const path = collectionPath(kind, selection, { limit: PAGE_SIZE, continue: from });
      return send(kind, { label: `Kubernetes: list ${resource}`, method: "GET", path }, page, signal);
    },
    async *watch(resource, since, signal, { kind, ...selection }) {
      const path = collectionPath(kind, selection, { watch: "true", allowWatchBookmarks: "true", ...since });
      const call = { label: `Kubernetes: watch ${resource}`, method: "GET", path, omit: omittedFrom(kind) };
      for await (const event of connection.stream(call, signal)) {
        const { type, object } = Object(event);
        if (type === "ERROR") throw refusal(call.label, 200, object);
        yield checked(call, watchEvent, event);
      }
    },
    create(resource, body, signal, { kind }) {
      const [, subresource] = resource.split("/");
      const { namespace, name } = body.metadata;
      const label = `Kubernetes: POST ${resource} ${name ? keyOf(body) : "with a generated name"}`;
      const path = subresource
        ? `${objectPath(kind, body.metadata)}/${subresource}`
        : collectionPath(kind, { namespace });
      // A subresource answers with a `Status`.
      return send(
        kind,
        { label, method: "POST", path, body },
        subresource ? z.object({}) : versioned,
        signal,
      );
    },
    replace: (_, body, signal, { kind }) =>
      send(kind, { ...about("PUT", kind, body.metadata), body }, versioned, signal),
    patch(_, name, body, signal, { kind }) {
      const call = about("PATCH", kind, name);
      const path = "status" in body ? `${call.path}/status` : call.path;
      return send(kind, { body, ...call, path }, versioned, signal);
    },
    async delete(_, target, signal, { kind }) {
      const preconditions = { uid: target.uid, resourceVersion: target.resourceVersion };
      // As kubectl does. Left to itself, the API server orphans the Pods of a Job.
      const body = { preconditions, propagationPolicy: "Background" };
      await send(kind, { ...about("DELETE", kind, target), body }, z.object({}), signal);
    },
  };
}

function checked<T>({ label }: Call, schema: z.ZodType, reply: unknown): T {
  const { error } = schema.safeParse(reply);
  if (error) throw unreadable(label, describeIssues(error));
  return reply as T;
}

function about(method: string, kind: KindDefinition, metadata: ObjectName): Call {
  const label = `Kubernetes: ${method} ${kind.plural} ${keyOf({ metadata })}`;
  return { label, method, path: objectPath(kind, metadata) };
}
