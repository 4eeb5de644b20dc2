import { createServer } from "node:http";
import { clusterIDOf, kinds } from "@mooring/controllers";
import { expect, it } from "vitest";
import { failureOf, listen, serve, serveNothing } from "../../../test/support/scratch.ts";
import { clientOf } from "../src/cluster/client.ts";

const kubeConfigFor = (server, token = () => "secret\n") => ({
  getCurrentCluster: () => ({ server }),
  applyToHTTPSOptions: async (options) =>
    Object.assign(options.headers, { Authorization: `Bearer ${token()}` }),
});
const object = (resourceVersion) => ({
  apiVersion: "v1",
  kind: "Node",
  metadata: { name: "é", uid: "u", resourceVersion },
});

it("keeps one connection, the server's path prefix and the latest token", async () => {
  const seen = [];
  const server = createServer(({ url, headers, socket }, response) => {
    seen.push([url, headers.authorization, socket.remotePort]);
    response.end(JSON.stringify(object("1")));
  });
  const kubeConfig = kubeConfigFor(
    `http://127.0.0.1:${await listen(server)}/k8s/c-1/`,
    () => `t${seen.length}\n`,
  );
  for (let i = 0; i < 3; i++) expect(await clusterIDOf(kubeConfig)).toBe("u");
  expect(seen).toEqual(
    [0, 1, 2].map((i) => ["/k8s/c-1/api/v1/namespaces/kube-system", `Bearer t${i}`, seen[0][2]]),
  );
});

it("reads watch events that are split anywhere, and turns an ERROR event into its status", async () => {
  const expired = { type: "ERROR", object: { kind: "Status", code: 410, message: "too old" } };
  const bytes = Buffer.from(
    [{ type: "ADDED", object: object("2") }, expired].map((event) => `${JSON.stringify(event)}\n`).join(""),
  );
  const url = await serve((_, response) => {
    for (const byte of bytes) response.write(Buffer.of(byte));
  });
  const events = [];
  const follow = async () => {
    const since = { resourceVersion: "1", timeoutSeconds: 60 };
    for await (const event of clientOf(kubeConfigFor(url)).watch(
      kinds.Node,
      {},
      since,
      new AbortController().signal,
    ))
      events.push(event);
  };
  expect(await failureOf(follow())).toMatchObject({ status: 410 });
  expect(events).toEqual([{ type: "ADDED", object: object("2") }]);
});

it.each([
  [404, "<html>nginx</html>", { code: "bad-response" }],
  [200, "<html>Sign in</html>", { code: "bad-response" }],
  [200, '{"metadata":{"resourceVersion":"1"}}', { code: "bad-response" }],
  [404, '{"kind":"Status","code":404}', { code: "unsupported" }],
  [
    429,
    '{"kind":"Status","code":429,"details":{"retryAfterSeconds":3}}',
    { code: "rate-limited", retryAfterMs: 3_000 },
  ],
])("takes a list answered with %i %s for %j", async (status, body, expected) => {
  const url = await serve((_, response) => response.writeHead(status).end(body));
  expect(await failureOf(clientOf(kubeConfigFor(url)).pages(kinds.Node, {}).next())).toMatchObject(expected);
});

it("explains a dead server, and repeats nothing that a credential plugin printed", async () => {
  const url = await serveNothing();
  expect(await failureOf(clusterIDOf(kubeConfigFor(url)))).toMatchObject({
    code: "unreachable",
    retryable: true,
  });
  const failure = await failureOf(clusterIDOf(kubeConfigFor(url, () => JSON.parse("secret"))));
  expect(failure.code).toBe("invalid-config");
  expect(failure.message).not.toContain("secret");
});

it.each([
  ["a missing group", { "/apis": { kind: "APIGroupList", groups: [] } }, "unsupported"],
  ["a missing kind", { "/apis/policy/v1": { kind: "APIResourceList", resources: [] } }, "unsupported"],
  [
    "a proxy's, if the kind is served",
    {
      "/apis/policy/v1": {
        kind: "APIResourceList",
        resources: [{ name: "poddisruptionbudgets", namespaced: true }],
      },
    },
    "bad-response",
  ],
  ["a proxy's, if discovery gets one too", {}, "bad-response"],
])("takes a 404 in plain text for %s", async (_, replies, code) => {
  const url = await serve(({ url: path }, response) =>
    replies[path]
      ? response.end(JSON.stringify(replies[path]))
      : response.writeHead(404).end("404 page not found"),
  );
  const reading = clientOf(kubeConfigFor(url)).get(kinds.PodDisruptionBudget, { namespace: "a", name: "b" });
  expect(await failureOf(reading)).toMatchObject({ code });
});

it("drops a Node's managed fields, and nothing that looks like them", async () => {
  const managedFields = [
    { manager: 'a"]', fieldsV1: { 'k:{"ip":"[::1]"}': {}, "f:\\": {} } },
    { manager: "b" },
  ];
  const metadata = { name: "n", resourceVersion: "1", annotations: { note: ',"managedFields":[{}]' } };
  const sent = { metadata: { ...metadata, managedFields }, spec: { podCIDRs: ["10.0.0.0/24"] } };
  const url = await serve(({ url: path }, response) => {
    const list = { metadata: { resourceVersion: "1" }, items: [sent, sent] };
    const body = path.includes("watch") ? { type: "ADDED", object: sent } : path.includes("?") ? list : sent;
    response.end(`${JSON.stringify(body)}\n`);
  });
  const client = clientOf(kubeConfigFor(url));
  const nodes = [await client.get(kinds.Node, metadata)];
  for await (const { items } of client.pages(kinds.Node, {})) nodes.push(...items);
  for await (const event of client.watch(kinds.Node, {}, {}, new AbortController().signal))
    nodes.push(event.object);
  expect(nodes).toEqual(Array(4).fill({ apiVersion: "v1", kind: "Node", metadata, spec: sent.spec }));
  expect((await client.get(kinds.Namespace, metadata)).metadata).toEqual(sent.metadata);
});
