import { kinds } from "@mooring/controllers";
import { buildNode } from "@mooring/core/testing";
import type { Client } from "../src/cluster/client.ts";
import { budgetOf, podOf, poolOf } from "./pools.ts";

/** Sends one series of calls, and notes each answer in terms that do not depend on the cluster. Names end in `tag`. */
export async function playScript(client: Client, Pools, tag: string) {
  const answers: Record<string, unknown> = {};
  const versions = new Map<string, string[]>();
  const at = (name: string) => ({ namespace: "default", name: `${name}-${tag}` });

  function outline({ apiVersion, kind, metadata, spec, status }) {
    const seen = versions.get(metadata.uid) ?? [];
    versions.set(metadata.uid, seen);
    if (!seen.includes(metadata.resourceVersion)) seen.push(metadata.resourceVersion);
    const { namespace, labels, annotations, finalizers, generation, deletionGracePeriodSeconds } = metadata;
    const times = [metadata.creationTimestamp, metadata.deletionTimestamp].map((time) =>
      time?.replace(/\d/g, "0"),
    );
    const common = {
      apiVersion,
      kind,
      namespace,
      labels,
      annotations,
      finalizers,
      generation,
      deletionGracePeriodSeconds,
      times,
    };
    // The built-in kinds get many more defaults from the real API server.
    const body =
      kind === "Pool"
        ? { spec, status }
        : { phase: kind === "Pod" && status.phase, cordoned: spec?.unschedulable };
    return { ...common, ...body, version: seen.indexOf(metadata.resourceVersion) };
  }
  async function note(step: string, call: Promise<unknown>) {
    const answer = await call.catch(({ code, status }) => ({ refused: `${code} ${status}` }));
    answers[step] = Object(answer).metadata ? outline(answer) : answer;
    return answer;
  }
  const firstPage = async (kind, selection) => (await client.pages(kind, selection).next()).value;
  const names = async (kind, selection) =>
    (await firstPage(kind, selection)).items.map(({ metadata }) => metadata.name);
  const pool = (name: string, metadata = {}) => ({
    ...poolOf(name, { ...at(name), ...metadata }),
    apiVersion: Pools.apiVersion,
  });
  const patch = (body: object, name = "a") => client.patch(Pools, at(name), body);

  const { resourceVersion } = (await firstPage(Pools, {})).metadata;
  const first = await note(
    "create",
    client.create(Pools, { ...pool("a", { labels: {} }), status: { ready: 9 } }),
  );
  await note("create again", client.create(Pools, pool("a")));
  await note("create with a version", client.create(Pools, pool("v", { resourceVersion: "1" })));
  await note("create with a bad name", client.create(Pools, pool("Not_A_Name")));
  await note("create with no name", client.create(Pools, pool("", { name: "" })));
  const generated = await note(
    "generate a name",
    client.create(Pools, pool("", { name: "", generateName: "g-" })),
  );
  answers["the generated name"] = generated.metadata.name.replace(/\w{5}$/, "?");
  await client.delete(Pools, generated.metadata);
  await note("get what is absent", client.get(Pools, at("absent")));
  await note("patch what is absent", patch({ spec: {} }, "absent"));
  await note("get by a wrong plural", client.get({ ...Pools, plural: "poolz" }, at("a")));
  await note("get in a wrong scope", client.get({ ...kinds.Node, namespaced: true }, at("a")));
  await note(
    "patch the spec",
    patch({ spec: { size: 2, zones: ["x", "y"], disk: { size: 1, type: "ssd" } } }),
  );
  await note("patch to the same", patch({ spec: { size: 2 } }));
  await note("replace a list and remove a field", patch({ spec: { zones: ["z"], disk: { type: null } } }));
  await note("label", patch({ metadata: { labels: { tier: "edge" }, annotations: { "a.io/b": "c d" } } }));
  await note(
    "patch the status",
    patch({ status: { ready: 1 }, spec: { size: 9 }, metadata: { labels: { x: "y" } } }),
  );
  const stale = { resourceVersion: first.metadata.resourceVersion };
  await note("patch an old version", patch({ metadata: stale, spec: { size: 3 } }));
  await note("patch the status of an old version", patch({ metadata: stale, status: { ready: 2 } }));
  await note("replace an old version", client.replace(Pools, first));
  await note(
    "replace",
    client.replace(Pools, { ...(await client.get(Pools, at("a"))), spec: { size: 4 }, status: {} }),
  );
  await note("set the generation", patch({ metadata: { generation: 77 } }));
  await note("rename", patch({ metadata: { name: "other" } }));
  await note("give a bad label", patch({ metadata: { labels: { pool: "default/a" } } }));
  await note("give a bad key", patch({ metadata: { annotations: { "a b": "c" } } }));
  await note("remove the labels", patch({ metadata: { labels: { tier: null } } }));
  await note("label again", patch({ metadata: { labels: { tier: "edge" }, finalizers: ["a.io/b"] } }));

  await client.create(Pools, pool("0", { labels: { tier: "core" } }));
  for (const labelSelector of ["", "tier=edge", "tier!=edge", "tier in (edge,core)", "!tier"])
    await note(`select by the labels ${labelSelector}`, names(Pools, { labelSelector }));
  await note("select by name", names(Pools, { fieldSelector: `metadata.name!=${at("a").name}` }));
  await note("select another namespace", names(Pools, { namespace: "kube-system" }));
  await note("select by an unsupported field", names(kinds.Node, { fieldSelector: "spec.providerID=x" }));

  await note("delete another UID", client.delete(Pools, { ...at("a"), uid: generated.metadata.uid }));
  await note("delete an old version", client.delete(Pools, { ...at("a"), ...stale }));
  for (const time of ["once", "twice"])
    await note(
      `delete ${time}, with a finalizer`,
      client.delete(Pools, at("a")).then(() => client.get(Pools, at("a"))),
    );
  await note("add a finalizer too late", patch({ metadata: { finalizers: ["a.io/b", "a.io/c"] } }));
  await note("remove the finalizer", patch({ metadata: { finalizers: [] } }));
  await note("get what was finalized", client.get(Pools, at("a")));
  await note("delete what is gone", client.delete(Pools, at("a")));
  await client.delete(Pools, at("0"));

  for (const [labelSelector, length] of [
    ["", 16],
    ["tier=edge", 8],
  ] as const) {
    const events = [];
    const since = { resourceVersion, timeoutSeconds: 1 };
    for await (const { type, object } of client.watch(
      Pools,
      { labelSelector },
      since,
      AbortSignal.timeout(20_000),
    ))
      if (type !== "BOOKMARK" && events.push({ type, ...outline(object) }) === length) break;
    answers[`watch ${labelSelector}`] = events;
  }

  const node = { name: at("node").name };
  await note(
    "register a Node",
    client.create(kinds.Node, buildNode({ ...node, providerID: "a://1", ready: false })),
  );
  await note("cordon", client.patch(kinds.Node, node, { spec: { unschedulable: true } }));
  await note("uncordon", client.patch(kinds.Node, node, { spec: { unschedulable: false } }));
  await note("change the providerID", client.patch(kinds.Node, node, { spec: { providerID: "a://2" } }));

  // The Node is not Ready, so no kubelet acts in either cluster.
  const labels = { app: tag };
  const running = { status: { phase: "Running", conditions: [{ type: "Ready", status: "True" }] } };
  for (const name of ["p", "q", "pending"]) {
    await note(
      `create the Pod ${name}`,
      client.create(
        kinds.Pod,
        podOf(name, name === "pending" ? undefined : node.name, { ...at(name), labels }),
      ),
    );
    if (name !== "pending") await client.patch(kinds.Pod, at(name), running);
  }
  await note("list the Pods on a Node", names(kinds.Pod, { fieldSelector: `spec.nodeName=${node.name}` }));
  await client.create(kinds.PodDisruptionBudget, {
    ...budgetOf({ minAvailable: 1, selector: { matchLabels: labels } }),
    metadata: at("budget"),
  });
  // What the disruption controller would write, which the lab does not run.
  const sums = {
    observedGeneration: 1,
    disruptionsAllowed: 1,
    currentHealthy: 2,
    desiredHealthy: 1,
    expectedPods: 3,
  };
  await client.patch(kinds.PodDisruptionBudget, at("budget"), { status: sums });
  for (const [step, name] of Object.entries({
    first: "p",
    again: "p",
    last: "q",
    pending: "pending",
    absent: "absent",
  })) {
    await note(`evict: ${step}`, client.evict(at(name)));
    await note(`after evicting: ${step}`, client.get(kinds.Pod, at(name)));
  }
  await client.delete(kinds.PodDisruptionBudget, at("budget"));
  await note("evict another UID", client.evict({ ...at("q"), uid: generated.metadata.uid }));
  await note("evict with no budget", client.evict(at("q")));
  await client.delete(kinds.Node, node);

  const secret = await client.create(kinds.Secret, { metadata: at("s"), stringData: { a: "é" } });
  answers["create a Secret"] = [secret.type, secret.data, secret.stringData, secret.metadata.generation];
  await client.delete(kinds.Secret, at("s"));
  return answers;
}
