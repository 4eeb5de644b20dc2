import type { BalancerOwner } from "@mooring/core";
import { z } from "zod";
import { at } from "../objects/fields.ts";
import { Snapshot } from "../snapshot.ts";
import { ClusterCollector, type ClusterReader } from "./cluster.ts";

/** What became of the object in a mark. `replaced` means that another of its name has taken its place. */
export type Fate = "present" | "replaced" | "gone" | "not-checked";

/** Every object of one kind. */
interface Census {
  readonly uids: Set<unknown>;
  readonly keys: Set<string>;
}

/** A mark is anyone's text, and this much of it goes into a path. */
const GROUP = /^([a-z0-9][a-z0-9.-]*)?$/;

const groupSchema = z.object({ versions: z.array(z.object({ version: z.string() })) });
const resourcesSchema = z.object({ resources: z.array(z.object({ name: z.string(), kind: z.string() })) });

const keyOf = (namespace: unknown, name: unknown) => `${namespace ?? ""}/${name}`;

/**
 * Finds the owners of marked servers and balancers, with one list for each kind. Make it after the cloud has been
 * listed, so that no owner is newer than the list of its kind.
 */
export class Owners {
  readonly #clusters: readonly ClusterReader[];
  readonly #snapshot: Snapshot;
  readonly #signal: AbortSignal | undefined;
  readonly #censuses = new Map<string, Promise<Census | undefined>>();

  /** An owner may be in any of the clusters, as a Machine is in the management cluster. */
  constructor(clusters: readonly ClusterReader[], snapshot: Snapshot, signal: AbortSignal | undefined) {
    this.#clusters = clusters;
    this.#snapshot = snapshot;
    this.#signal = signal;
  }

  async fateOf({ group, kind, namespace, name, uid }: BalancerOwner): Promise<Fate> {
    const type = group ? `${kind}.${group}` : kind;
    const key = JSON.stringify([group, kind]);
    const reading =
      this.#censuses.get(key) ?? this.#count(group, kind, `Cloud resources whose owner is a ${type}`);
    this.#censuses.set(key, reading);
    const census = await reading;
    if (!census) return "not-checked";
    if (census.uids.has(uid)) return "present";
    // Without its name, a successor cannot be ruled out while any object of the kind exists.
    return (name === undefined ? census.keys.size > 0 : census.keys.has(keyOf(namespace, name)))
      ? "replaced"
      : "gone";
  }

  /** `undefined` unless some cluster has the kind, and every cluster could be read. */
  async #count(group: string | undefined, kind: string, subject: string): Promise<Census | undefined> {
    const skip = (reason: string) => void this.#snapshot.skip(subject, reason);
    if (group === undefined || !GROUP.test(group)) return skip("Their marks do not give its API group.");
    const census: Census = { uids: new Set(), keys: new Set() };
    const take = (object: unknown) => {
      census.uids.add(at(object, "metadata", "uid"));
      census.keys.add(keyOf(at(object, "metadata", "namespace"), at(object, "metadata", "name")));
    };
    let isServed = false;
    for (const cluster of this.#clusters) {
      const notes = new Snapshot();
      const collector = new ClusterCollector(cluster, "cluster", notes, this.#signal);
      const path = await discover(collector, subject, group, kind);
      if (path) isServed = await collector.list(subject, kind, path, "", take);
      const [failure] = notes.notChecked;
      if (failure) return skip(failure.reason);
    }
    return isServed
      ? census
      : skip("The cluster does not have this kind. It may be in another, or not installed yet.");
  }
}

/** The path that lists a kind. Not every version of a group has every kind, and any that has it shows all objects. */
async function discover(collector: ClusterCollector, subject: string, group: string, kind: string) {
  async function rootsOfGroup() {
    const { versions = [] } =
      groupSchema.safeParse(await collector.get(subject, `/apis/${group}`)).data ?? {};
    return versions.map(({ version }) => `/apis/${group}/${encodeURIComponent(version)}`);
  }
  for (const root of group === "" ? ["/api/v1"] : await rootsOfGroup()) {
    const { resources = [] } = resourcesSchema.safeParse(await collector.get(subject, root)).data ?? {};
    const plural = resources.find((each) => each.kind === kind && !each.name.includes("/"))?.name;
    if (plural) return `${root}/${encodeURIComponent(plural)}`;
  }
  return undefined;
}
