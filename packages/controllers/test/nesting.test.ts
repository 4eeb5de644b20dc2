import { json } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";
import { createController } from "@mooring/controllers";
import fc from "fast-check";
import { expect, it, onTestFinished, vi } from "vitest";
import { serve, warningLog } from "../../../test/support/scratch.ts";
import { copyOf, frozen, isSameJSON } from "../src/cluster/nesting.ts";
import { Pools } from "./pools.ts";

/** Go's JSON parser, and so the API server, stops at 10,000. */
const DEPTH = 9_900;
const DEEP = `${'{"a":['.repeat(DEPTH / 2)}1${"]}".repeat(DEPTH / 2)}`;

function depthOf(value) {
  let depth = 0;
  for (let inner = value; typeof inner === "object"; inner = inner.a[0]) depth += 2;
  return depth;
}

/** Runs a controller on an API server with the Pools `deep` and `plain`. `later` is deep too, and comes by the watch. */
async function start(reconcile) {
  let version = 1;
  const poolOf = (name: string) =>
    JSON.stringify({
      ...{ apiVersion: Pools.apiVersion, kind: "Pool", spec: { template: "TEMPLATE" } },
      metadata: { name, namespace: "default", uid: name, resourceVersion: String(++version) },
    }).replace('"TEMPLATE"', name === "plain" ? '{"a":[1]}' : DEEP);
  const patches = {};
  const conflicts = new Set(["deep"]);
  const server = await serve(async (request, response) => {
    const { method, url } = request;
    const name = /pools\/(\w+)/.exec(url)?.[1];
    if (url.includes("watch=")) return response.write(`{"type":"ADDED","object":${poolOf("later")}}\n`);
    if (method === "POST") return response.end('{"metadata":{"resourceVersion":"1"}}');
    if (!name)
      return response.end(
        `{"metadata":{"resourceVersion":"1"},"items":[${poolOf("deep")},${poolOf("plain")}]}`,
      );
    if (method === "PATCH" && conflicts.delete(name))
      return response.writeHead(409).end('{"kind":"Status","code":409}');
    if (method === "PATCH") patches[name] = await json(request);
    response.end(poolOf(name));
  });
  const { warnings, logger } = warningLog();
  const kubernetes = { getCurrentCluster: () => ({ server }), async applyToHTTPSOptions() {} };
  const life = new AbortController();
  const running = createController({ name: "pools", kubernetes, for: Pools, logger, reconcile }).run(
    life.signal,
  );
  onTestFinished(() => life.abort() ?? running);
  return { patches, warnings };
}

const eventually = (check) => vi.waitFor(check, { timeout: 20_000 });

it("an object of any depth is listed, watched, read and patched like the rest", async () => {
  const seen = {};
  const { patches, warnings } = await start(async (pool, { list, read, readAll, patch }) => {
    const all = [pool, await read(Pools, "deep"), list(Pools)[0], ...(await readAll(Pools))];
    await patch({ spec: { template: null } });
    seen[pool.metadata.name] = all.map(({ spec }) => depthOf(spec.template));
  });
  await eventually(() => expect([warnings, Object.keys(seen).length]).toEqual([[], 3]));
  const rest = [DEPTH, DEPTH, DEPTH, 2];
  expect(seen).toEqual({ deep: [DEPTH, ...rest], plain: [2, ...rest], later: [DEPTH, ...rest] });
  expect(patches.deep.spec).toEqual({ template: null });
});

it.each([
  ["a patch", ({ spec }, { patchStatus }) => patchStatus(spec)],
  ["a new object", ({ spec }, { create }) => create(Pools, { metadata: { name: "copy" }, spec })],
])("%s that nests too deep fails its own reconcile alone, and says why", async (_, write) => {
  const done = new Set();
  const { warnings } = await start(async (pool, context) => {
    await write(pool, context);
    done.add(pool.metadata.name);
  });
  const refusal = { code: "invalid-argument", message: expect.stringMatching(/nested more than 100 deep/) };
  await eventually(() => expect([warnings, [...done]]).toEqual([[refusal, refusal], ["plain"]]));
});

it("copies and compares JSON as the recursive functions would", () => {
  const parsed = fc.oneof(
    fc.json(),
    fc.constantFrom("[]", "{}", "[1]", '{"0":1}', '{"__proto__":{"a":1}}', '{"a":{}}'),
  );
  const isThawed = (value) =>
    Object(value) !== value || (!Object.isFrozen(value) && Object.values(value).every(isThawed));
  fc.assert(
    fc.property(parsed, parsed, (first, second) => {
      const [a, b] = [frozen(JSON.parse(first)), JSON.parse(second)];
      const copy = copyOf(a);
      expect([JSON.stringify(copy), isThawed(copy), isSameJSON(copy, a)]).toEqual([first, true, true]);
      expect(isSameJSON(a, b)).toBe(isDeepStrictEqual(a, b));
    }),
    { seed: 1, numRuns: 300 },
  );
});
