import { CloudError } from "@mooring/core";
import { type Kind, type KubeObject, kinds, type Stored } from "@mooring/core/internal";
import type { Events } from "../cluster/events.ts";
import { type Key, nameOf, selectionOf } from "../cluster/selectors.ts";
import { type Caches, checkKind } from "./caches.ts";
import { type PatchSource, Session } from "./session.ts";
import type { Settings } from "./settings.ts";
import type { CacheReader, ReconcileContext } from "./types.ts";

export function readerOf(caches: Caches, namespace: string): CacheReader {
  return {
    get: (kind, key) => caches.get(kind, nameOf(checkKind(kind), key, namespace)),
    list: (kind, filter) => caches.list(kind, filter),
  };
}

/** The context of one reconcile of `own`. `onWritten` is told of each version that its patches make. */
export function contextFor(
  own: KubeObject,
  { settings, caches, events }: { settings: Settings; caches: Caches; events: Events },
  signal: AbortSignal,
  onWritten: (object: KubeObject) => void,
): ReconcileContext<unknown> {
  const { client, clock, logger } = settings;
  const namespace = own.metadata.namespace ?? settings.namespace ?? "default";
  const reader = readerOf(caches, namespace);
  const session = new Session(client, caches, signal, onWritten);
  session.show([own]);

  /** A whole object stands for its version, and a name for the version that this reconcile has seen. */
  async function target(kind: Kind, key: Key): Promise<KubeObject | undefined> {
    const name = nameOf(checkKind(kind), key, namespace);
    return isStored(key) ? session.original(key) : session.find(kind, name);
  }

  async function patch(...args: [PatchSource] | [Kind, Key, PatchSource]) {
    const [kind, key, source] = args.length === 1 ? [settings.for, own, args[0]] : args;
    if (Object(source) !== source || Array.isArray(source)) {
      throw misuse(
        "Expected a patch.",
        "Call patch(patch) or patch(kind, key, patch), with an object or a function.",
      );
    }
    const object = await target(kind, key);
    return object && session.patch(kind, object, source);
  }

  return {
    signal,
    clock,
    logger,
    now: () => clock.now(),
    get(kind, key) {
      const object = reader.get(kind, key);
      return object && session.show([object])[0];
    },
    list: (kind, filter) => session.show(reader.list(kind, filter)),
    read: async <T>(kind: Kind<T>, key: Key) =>
      (await session.read(kind, nameOf(checkKind(kind), key, namespace))) as Stored<T> | undefined,
    readAll: async (kind, filter) => session.readAll(kind, selectionOf(checkKind(kind), filter)),
    async create(kind, object, { owned = false } = {}) {
      const { namespaced } = checkKind(kind);
      const { name = "", ownerReferences = [], ...rest } = object.metadata ?? {};
      const metadata = { ...rest, name, namespace: namespaced ? (rest.namespace ?? namespace) : undefined };
      const owners = owned ? [...ownerReferences, referenceTo(own, metadata.namespace)] : ownerReferences;
      return session.create(kind, {
        ...object,
        metadata: { ...metadata, ...(owners.length > 0 && { ownerReferences: owners }) },
      });
    },
    patch: patch as ReconcileContext<unknown>["patch"],
    patchStatus: (status) =>
      patch(
        typeof status === "function" ? (current: KubeObject) => ({ status: status(current) }) : { status },
      ),
    async remove(kind, key) {
      const object = await target(kind, key);
      if (object) await session.remove(kind, object);
    },
    async evict(key) {
      const pod = await target(kinds.Pod, key);
      return pod ? session.evict(pod) : true;
    },
    event(type, reason, message, about = own) {
      if (
        (type !== "Normal" && type !== "Warning") ||
        typeof reason !== "string" ||
        typeof message !== "string"
      ) {
        throw misuse(
          "Expected a type, a reason and a message.",
          'Call it like event("Normal", "Scaled", "Added a server").',
        );
      }
      events.record({ kind: about, component: settings.name, type, reason }, about, message);
    },
  };
}

const isStored = (key: Key): key is KubeObject => Boolean(Object(key).metadata?.resourceVersion);

function referenceTo({ apiVersion, kind, metadata }: KubeObject, namespace: string | undefined) {
  if (metadata.namespace === undefined || metadata.namespace === namespace) {
    return { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true };
  }
  // Kubernetes would accept the object, find no such owner beside it, and delete it or keep it for good.
  throw misuse(
    `A ${kind} in the namespace ${metadata.namespace} can own only objects in that namespace.`,
    "Leave out owned, and delete the object in finalize.",
  );
}

function misuse(message: string, hint: string): CloudError {
  return new CloudError(message, { code: "invalid-argument", hint });
}
