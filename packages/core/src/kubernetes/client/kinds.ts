import { z } from "zod";
import { validate } from "../../errors/validate.ts";
import type {
  ConfigMap,
  KubeEvent,
  Lease,
  Node,
  Pod,
  PodDisruptionBudget,
  Secret,
  Service,
} from "./objects.ts";

/** Where the API server keeps a kind. `kubectl api-resources` shows all four fields. */
export interface KindDefinition {
  /** Such as `v1` or `example.com/v1`. */
  readonly apiVersion: string;
  /** Such as `Pool`. */
  readonly kind: string;
  /** Such as `pools`. */
  readonly plural: string;
  readonly namespaced: boolean;
}

/** A kind whose objects have the type `T`. */
export interface Kind<T = unknown> extends KindDefinition {
  /** Never set. It only carries the type. */
  readonly objectType?: T;
}

export const kindSchema = z.object(
  {
    apiVersion: z
      .string()
      .regex(/^([a-z0-9][a-z0-9.-]*\/)?[a-z][a-z0-9-]*$/, "expected a version such as v1 or example.com/v1"),
    kind: z.string().regex(/^[A-Za-z][A-Za-z0-9-]*$/, "expected a name such as Pool"),
    plural: z.string().regex(/^[a-z][a-z0-9-]*$/, "expected a name in lower case, such as pools"),
    namespaced: z.boolean(),
  },
  "expected a kind, such as kinds.Node or what defineKind gives",
);

/**
 * Names a kind, and gives its objects a type. The type is trusted and not checked.
 *
 * @example const Pools = defineKind<Pool>({ apiVersion: "example.com/v1", kind: "Pool", plural: "pools", namespaced: true });
 * @example const Nodes = defineKind<V1Node>(kinds.Node);
 */
export function defineKind<T extends object = Record<string, unknown>>(definition: KindDefinition): Kind<T> {
  const hint = "Copy the four fields from the CustomResourceDefinition, or from kubectl api-resources.";
  return Object.freeze(validate(kindSchema, definition, { subject: "kind", code: "invalid-argument", hint }));
}

function builtIn<T>(apiVersion: string, kind: string, namespaced = true): Kind<T> {
  return Object.freeze({ apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced });
}

/** The built-in kinds that controllers of a cloud commonly need. `defineKind` names any other. */
export const kinds = {
  ConfigMap: builtIn<ConfigMap>("v1", "ConfigMap"),
  Event: builtIn<KubeEvent>("v1", "Event"),
  Lease: builtIn<Lease>("coordination.k8s.io/v1", "Lease"),
  Namespace: builtIn<object>("v1", "Namespace", false),
  Node: builtIn<Node>("v1", "Node", false),
  Pod: builtIn<Pod>("v1", "Pod"),
  PodDisruptionBudget: builtIn<PodDisruptionBudget>("policy/v1", "PodDisruptionBudget"),
  Secret: builtIn<Secret>("v1", "Secret"),
  Service: builtIn<Service>("v1", "Service"),
} as const;

/** The API group, which is empty for `v1`. */
export const groupOf = ({ apiVersion }: { readonly apiVersion: string }) =>
  apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));

export const isSameKind = (a: KindDefinition, b: KindDefinition) =>
  a.apiVersion === b.apiVersion && a.plural === b.plural;
