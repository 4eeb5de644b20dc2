import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createController, defineKind, kinds, loadKubeConfig } from "@mooring/controllers";
import { createFakeCluster } from "@mooring/controllers/testing";
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { labEnv } from "../../../test/support/lab.ts";
import { failureOf, scratchFile } from "../../../test/support/scratch.ts";
import { clientOf } from "../src/cluster/client.ts";
import { playScript } from "./script.ts";

const env = labEnv("kubernetes");
const tag = randomUUID().slice(0, 8);
const group = `t${tag}.example.com`;
const kindOf = (kind: string) =>
  defineKind({ apiVersion: `${group}/v1`, kind, plural: `${kind.toLowerCase()}s`, namespaced: true });
const [Pools, Plains] = [kindOf("Pool"), kindOf("Plain")];
const kubernetes = await loadKubeConfig({}, env);
const admin = clientOf(kubernetes);

const kubectl = (words: string, input?: object) =>
  execFileSync(env.KUBECTL, [`--kubeconfig=${env.KUBECONFIG}`, ...words.split(" ")], {
    input: JSON.stringify(input),
    encoding: "utf8",
    stdio: "pipe",
  });
const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 100 });

function definitionOf({ kind, plural }, subresources: object) {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const versions = [{ name: "v1", served: true, storage: true, schema, subresources }];
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: "Namespaced", names: { kind, plural }, versions },
  };
}

beforeAll(async () => {
  const items = [definitionOf(Pools, { status: {} }), definitionOf(Plains, {})];
  kubectl("create --validate=false -f -", { apiVersion: "v1", kind: "List", items });
  for (const kind of [Pools, Plains]) await eventually(() => admin.pages(kind, {}).next());
  // The API server admits no Pod without this account, which a controller that the lab lacks would make.
  const Accounts = defineKind({
    apiVersion: "v1",
    kind: "ServiceAccount",
    plural: "serviceaccounts",
    namespaced: true,
  });
  await admin
    .create(Accounts, { metadata: { namespace: "default", name: "default" } })
    .catch((error) => expect(error.code).toBe("conflict"));
});

afterAll(() => {
  kubectl(`delete pods -l app=${tag} --force --grace-period=0`);
  kubectl(`delete crd pools.${group} plains.${group} --wait=false`);
});

function start(definition: object) {
  const life = new AbortController();
  const warnings = [];
  const logger = { debug() {}, info() {}, warn: (fields, message) => warnings.push({ ...fields, message }) };
  const running = createController({
    name: "lab",
    kubernetes,
    for: Pools,
    logger,
    reconcile() {},
    ...definition,
  }).run(AbortSignal.any([life.signal, AbortSignal.timeout(60_000)]));
  onTestFinished(async () => {
    life.abort();
    await Promise.allSettled([running]);
  });
  return { running, warnings };
}

it("the fake cluster answers a script of calls as the API server does", async () => {
  const real = await playScript(admin, Pools, tag);
  expect(real).toMatchObject({
    "evict: first": true,
    "evict: last": false,
    "create again": { refused: "conflict 409" },
  });
  expect(await playScript(clientOf(createFakeCluster()), Pools, tag)).toEqual(real);
});

it("a controller serves a custom resource from its creation to its end", async () => {
  const name = { namespace: "default", name: `pool-${tag}` };
  const sizes = [];
  const { warnings } = start({
    namespace: "default",
    finalizer: "example.com/settings",
    watches: [{ kind: kinds.ConfigMap, labelSelector: { test: tag }, keysOf: () => [] }],
    async reconcile({ spec, status }, { get, create, patchStatus }) {
      sizes.push(spec.size);
      if (!get(kinds.ConfigMap, name))
        await create(kinds.ConfigMap, { metadata: { ...name, labels: { test: tag } } }, { owned: true });
      await patchStatus({ runs: (status?.runs ?? 0) + 1, hasSettings: Boolean(get(kinds.ConfigMap, name)) });
    },
    async finalize(_, { remove, list, event }) {
      await remove(kinds.ConfigMap, name);
      event("Normal", "Emptied", `${list(kinds.ConfigMap).length} left`);
    },
  });
  const hasRun = (runs) =>
    eventually(async () =>
      expect((await admin.get(Pools, name)).status).toEqual({ runs, hasSettings: true }),
    );
  await admin.create(Pools, { metadata: name, spec: { size: 1 } });
  await hasRun(1);
  await admin.patch(Pools, name, { spec: { size: 2 } });
  await hasRun(2);
  await admin.delete(Pools, name);
  await eventually(() => expect(admin.get(Pools, name)).rejects.toMatchObject({ code: "not-found" }));
  await eventually(() =>
    expect(kubectl(`events --for=pools.v1.${group}/${name.name}`)).toMatch(/Emptied.*0 left/),
  );
  expect([sizes, warnings]).toEqual([[1, 2], []]);
});

it.each([
  ["group", { ...Pools, apiVersion: "absent.example.com/v1" }, "pools.absent.example.com"],
  ["version", { ...Pools, apiVersion: `${group}/v2` }, `pools.${group} in ${group}/v2`],
  ["kind", kindOf("Absent"), `absents.${group}`],
])("a missing %s is named, and is not taken for a missing object", async (_, kind, text) => {
  const expected = { code: "unsupported", message: expect.stringContaining(text) };
  expect(await failureOf(start({ for: kind }).running)).toMatchObject(expected);
  expect(await failureOf(admin.get(kind, { namespace: "default", name: "a" }))).toMatchObject(expected);
});

it("a missing permission is named", async () => {
  const token = kubectl("create token default").trim();
  const config = JSON.parse(kubectl("config view --raw --flatten -o json"));
  const users = config.users.map(({ name }) => ({ name, user: { token } }));
  const nobody = await loadKubeConfig({
    kubeconfig: scratchFile("kubeconfig", JSON.stringify({ ...config, users })),
  });
  expect(await failureOf(start({ kubernetes: nobody }).running)).toMatchObject({
    code: "forbidden",
    message: expect.stringContaining('"system:serviceaccount:default:default" cannot list resource "pools"'),
    hint: expect.stringContaining(`{ apiGroups: ["${group}"], resources: [pools], verbs: [list] }`),
  });
});

it("a missing status subresource is named, and is not taken for a deleted object", async () => {
  await admin.create(Plains, { metadata: { namespace: "default", name: "a" } });
  const { warnings } = start({
    for: Plains,
    reconcile: async (_, { patchStatus }) => void (await patchStatus({ a: 1 })),
  });
  await eventually(() =>
    expect(warnings[0]).toMatchObject({ message: "The kind Plain has no status subresource." }),
  );
});
