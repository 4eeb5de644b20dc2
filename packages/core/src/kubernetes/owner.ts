import { z } from "zod";
import { validate } from "../errors/validate.ts";

/** The object that a server or a balancer is made for, as a mark records it. */
export interface Owner {
  /** Without a version, since versions come and go. The core group is `""`. */
  readonly group: string;
  readonly kind: string;
  /** Unset for a kind that has no namespaces. */
  readonly namespace?: string;
  readonly name: string;
  readonly uid: string;
}

/** Kubernetes allows no longer name, and a mark has limited room. */
const text = z.string().min(1).max(253);

const ownerSchema = z.object({
  apiVersion: z.string().regex(/^([^/]{1,253}\/)?[^/]+$/, "expected a version such as example.com/v1"),
  kind: text,
  metadata: z.object({ namespace: z.string().max(253).nullish(), name: text, uid: text }),
});

export function readOwner(input: unknown): Owner {
  const { apiVersion, kind, metadata } = validate(ownerSchema, input, {
    subject: "owner",
    code: "invalid-argument",
    hint: "Pass the object as Kubernetes returned it, with its UID. The items of a list may lack apiVersion and kind, so add those.",
  });
  const { namespace, name, uid } = metadata;
  const group = apiVersion.includes("/") ? apiVersion.slice(0, apiVersion.indexOf("/")) : "";
  return { group, kind, ...(namespace && { namespace }), name, uid };
}

/** `Pool default/workers`. */
export function describeOwner({ kind, namespace, name }: Pick<Owner, "kind" | "namespace" | "name">): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}
