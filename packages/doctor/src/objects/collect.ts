import { isCloudError } from "@mooring/core";
import { quote } from "@mooring/core/driver";
import { describeIssues } from "@mooring/core/internal";
import { z } from "zod";
import { collectKubeletObject } from "../kubelet/manifests.ts";
import type { Origin } from "../kubelet/settings.ts";
import type { Snapshot } from "../snapshot.ts";
import { toLease, toPod } from "./controller.ts";
import { at, isRecord, textAt } from "./fields.ts";
import { toMachine } from "./machine.ts";
import { toNode } from "./node.ts";
import { toEvent, toService } from "./service.ts";

type Collector = (snapshot: Snapshot, object: unknown) => void;

const put = <T extends { key: string }>(map: Map<string, T>, item: T) => void map.set(item.key, item);

/** Other APIs have kinds of the same names, such as Knative's Service. */
const KINDS = new Map<string, [apiVersions: RegExp, collect: Collector]>([
  ["Node", [/^v1$/, ({ nodes }, object) => put(nodes, toNode(object))]],
  ["Service", [/^v1$/, ({ services }, object) => put(services, toService(object))]],
  ["Pod", [/^v1$/, ({ pods }, object) => put(pods, toPod(object))]],
  ["Event", [/^(events\.k8s\.io\/)?v1$/, ({ events }, object) => put(events, toEvent(object))]],
  ["Lease", [/^coordination\.k8s\.io\//, ({ leases }, object) => put(leases, toLease(object))]],
  [
    "Machine",
    [
      /^(cluster\.x-k8s|machine\.openshift)\.io\//,
      ({ machines }, object) => put(machines, toMachine(object)),
    ],
  ],
  ["Namespace", [/^v1$/, collectClusterID]],
]);

const SPELLINGS = new Map(
  [...KINDS.keys(), "KubeletConfiguration"].map((kind) => [kind.toLowerCase(), kind]),
);

/** Takes in an object, a List or an array of them. False if it is none of these. */
export function collect(snapshot: Snapshot, value: unknown, origin: Origin, impliedKind?: string): boolean {
  if (Array.isArray(value)) return collectItems(snapshot, value, origin, impliedKind);
  if (!isRecord(value)) return false;
  const written = (typeof value.kind === "string" && value.kind.trim()) || impliedKind;
  if ("items" in value && /(^|list)$/i.test(written ?? "")) {
    // The items of the API's own lists do not say what they are.
    const itemKind = written?.slice(0, -"List".length) || undefined;
    const isPage = Boolean(at(value, "metadata", "continue"));
    if (isPage)
      snapshot.skip(
        `The rest of the ${written ?? "List"}`,
        "This is one page of it. kubectl get prints all.",
      );
    else if (itemKind === "Node") snapshot.complete.add(itemKind);
    return collect(snapshot, value.items ?? [], origin, itemKind);
  }
  if (written === "Status" && value.status === "Failure") {
    const place = origin.locate("Failure");
    const message = `${place}: this is an error of the API server in place of objects: ${quote(String(value.message))}.`;
    snapshot.unreadable(place, { message, hint: "Get the objects again, as a user who may list them." });
    return true;
  }
  const kind = SPELLINGS.get(written?.toLowerCase() ?? "") ?? written;
  try {
    const [apiVersions, collector] = KINDS.get(kind ?? "") ?? [];
    const isOurs =
      apiVersions &&
      (typeof value.apiVersion !== "string" || apiVersions.test(value.apiVersion.trim().toLowerCase()));
    if (isOurs) collector?.(snapshot, value);
    else if (!collectKubeletObject(snapshot, { ...value, kind }, origin)) {
      if (kind === undefined) return false;
      snapshot.otherKinds.add(apiVersions ? `${kind} of ${value.apiVersion}` : kind);
    }
  } catch (error) {
    if (!isCloudError(error) && !(error instanceof z.ZodError)) throw error;
    const name = textAt(value, "metadata", "name");
    const place = origin.locate(name);
    const problem = isCloudError(error)
      ? error.message
      : `${kind} ${name || "without a name"} cannot be read: ${describeIssues(error)}.`;
    snapshot.unreadable(place, {
      message: `${place}: ${problem}`,
      hint: "Give the object as kubectl get prints it.",
    });
  }
  return true;
}

function collectItems(
  snapshot: Snapshot,
  items: readonly unknown[],
  origin: Origin,
  impliedKind?: string,
): boolean {
  const kindless = items.filter((item) => !isRecord(item) || !collect(snapshot, item, origin, impliedKind));
  if (kindless.length === items.length) return items.length === 0;
  if (kindless.length > 0) {
    const place = origin.locate(textAt(kindless[0], "metadata", "name"));
    const message = `${place}: ${kindless.length} of this list's items cannot be read, for lack of a kind.`;
    snapshot.unreadable(place, { message, hint: "Give each item an apiVersion and a kind." });
  }
  return true;
}

function collectClusterID(snapshot: Snapshot, namespace: unknown): void {
  const uid = at(namespace, "metadata", "uid");
  if (at(namespace, "metadata", "name") === "kube-system" && typeof uid === "string")
    snapshot.clusterID ??= uid;
}
