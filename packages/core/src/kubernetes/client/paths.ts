import { CloudError } from "../../errors/cloud-error.ts";
import { quote } from "../../text/format.ts";
import { groupOf, type KindDefinition } from "./kinds.ts";

/** Names one object. An object's `metadata` fits. */
export interface ObjectName {
  readonly name: string;
  readonly namespace?: string | undefined;
}

/** Which objects of a kind, in the API server's terms. */
export interface Selection {
  readonly namespace?: string | undefined;
  readonly labelSelector?: string | undefined;
  readonly fieldSelector?: string | undefined;
}

/** One page of a list. */
export interface Page<T> {
  readonly items: readonly T[];
  readonly metadata: { readonly resourceVersion: string; readonly continue?: string | undefined };
}

export function objectPath(kind: KindDefinition, { namespace, name }: ObjectName): string {
  return `${collectionPath(kind, { namespace })}/${segment(name)}`;
}

/** The path of a list or a watch, with its query. Empty parameters are left out. */
export function collectionPath(
  kind: KindDefinition,
  { namespace, labelSelector, fieldSelector }: Selection,
  parameters: Readonly<Record<string, string | number | undefined>> = {},
): string {
  const given = Object.entries({ ...parameters, labelSelector, fieldSelector }).filter(([, value]) => value);
  const query = new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)]));
  const within = kind.namespaced && namespace !== undefined ? `/namespaces/${segment(namespace)}` : "";
  const path = `/${groupOf(kind) ? "apis" : "api"}/${kind.apiVersion}${within}/${kind.plural}`;
  return given.length > 0 ? `${path}?${query}` : path;
}

/** Follows a list to its last page. `read` is given the `continue` of the page before. */
export async function* pagesOf<
  P extends { readonly metadata?: { readonly continue?: string | null } | null },
>(read: (from: string | undefined) => Promise<P>): AsyncIterable<P> {
  let from: string | undefined;
  do {
    const page = await read(from);
    yield page;
    from = page.metadata?.continue || undefined;
  } while (from);
}

/** An empty name would address the whole collection, and `..` what lies above it. */
export function checkName(name: unknown): string {
  if (typeof name === "string" && !/^\.{0,2}$|[/%]/.test(name)) return name;
  throw new CloudError(`${quote(String(name))} cannot be the name of an object or a namespace.`, {
    code: "invalid-argument",
    hint: 'Name an object as "worker-1" or, if its kind has namespaces, as "default/web".',
  });
}

const segment = (name: string) => encodeURIComponent(checkName(name));
