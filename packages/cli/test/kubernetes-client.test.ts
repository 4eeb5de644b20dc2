import { EventEmitter, once } from "node:events";
import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { connect, createServer as createTCPServer } from "node:net";
import { join } from "node:path";
import { inspect } from "node:util";
import { loadKubeConfig } from "@mooring/controllers";
import { CloudError } from "@mooring/core";
import { Connection } from "@mooring/core/internal";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { certificates } from "../../../test/support/certificates.ts";
import { startProxy } from "../../../test/support/proxy.ts";
import {
  failureOf,
  listen,
  scratchFile,
  scratchFolder,
  serve,
  skipWithout,
} from "../../../test/support/scratch.ts";

const GET = { label: "Kubernetes: GET", method: "GET", path: "/version" };
const V1 = "client.authentication.k8s.io/v1";
const UNAUTHORIZED = [401, {}, '{"kind":"Status","code":401}'];
const busy = (status: number, seconds: string) => [
  status,
  { "retry-after": seconds },
  "Too many requests.\n",
];
const base64 = (text: string) => Buffer.from(text).toString("base64");

beforeEach((context) => skipWithout(["openssl"], context));
afterEach(() => void vi.unstubAllEnvs());

/** An API server that gives `replies` in turn and then `{}`, and a connection to it through a kubeconfig file. */
async function setUp({
  user = {},
  cluster = {},
  files = {},
  identity = certificates().server,
  host = "127.0.0.1",
} = {}) {
  const [seen, replies, sleeps] = [[], [], []];
  const options = { ...identity, ca: certificates().ca.cert, requestCert: true, rejectUnauthorized: false };
  const server = createServer({ ...options, maxHeaderSize: 2 ** 17 }, ({ headers, socket }, response) => {
    seen.push(headers.authorization ?? socket.getPeerCertificate().subject?.CN);
    const [status, replyHeaders, body] = replies.shift() ?? [200, {}, "{}\n"];
    if (status === "hang up") socket.destroy();
    else response.writeHead(status, replyHeaders).end(body);
  });
  const port = await listen(server);
  const folder = scratchFolder({ "ca.crt": certificates().ca.cert, ...files });
  const path = (name: string) => join(folder, name);
  const clock = { time: 0, now: () => clock.time, sleep: async (ms: number) => void sleeps.push(ms) };
  async function open(more = {}) {
    const entry = {
      server: `https://${host}:${port}`,
      "certificate-authority": "ca.crt",
      ...cluster,
      ...more,
    };
    const document = {
      "current-context": "c",
      contexts: [{ name: "c", context: { cluster: "c", user: "u" } }],
      clusters: [{ name: "c", cluster: entry }],
      users: user ? [{ name: "u", user }] : null,
    };
    writeFileSync(path("config"), JSON.stringify(document));
    return new Connection(await loadKubeConfig({ kubeconfig: path("config") }, {}), clock);
  }
  const connection = await open();
  return {
    connection,
    get: () => connection.request(GET, undefined),
    open,
    seen,
    replies,
    sleeps,
    clock,
    path,
    port,
  };
}

describe("an answer with Retry-After", () => {
  it("is waited out, for a write and for a watch too", async () => {
    const { connection, replies, sleeps } = await setUp();
    replies.push(busy(429, "1"), busy(503, "2"));
    expect(await connection.request({ ...GET, method: "POST", body: {} }, undefined)).toEqual({});
    replies.push(busy(429, "3"));
    const events = [];
    for await (const event of connection.stream(GET, new AbortController().signal)) events.push(event);
    expect([events, sleeps]).toEqual([[{}], [1_000, 2_000, 3_000]]);
  });

  it.for([
    [busy(429, "1"), 11, { code: "rate-limited", status: 429, retryAfterMs: 1_000 }],
    [busy(429, "3600"), 1, { code: "rate-limited", retryAfterMs: 3_600_000 }],
    [busy(503, "soon"), 1, { code: "unavailable" }],
    [busy(404, "1"), 1, { code: "bad-response" }],
  ])("such as %j is handed on after %i requests", async ([reply, requests, expected]) => {
    const { get, replies, seen } = await setUp();
    replies.push(...Array(20).fill(reply));
    expect(await failureOf(get())).toMatchObject(expected);
    expect(seen).toHaveLength(requests);
  });
});

it.for([
  ["its signal aborts", (stop) => stop.abort(new Error("stopped")), "stopped"],
  ["its time is up", () => vi.advanceTimersByTime(30_000), "waited 30 s"],
])("gives up an unanswered request and its connection when %s", async ([, end, message], context) => {
  const requests = new EventEmitter();
  const server = await serve(({ socket }) => requests.emit("request", socket));
  const connection = new Connection({
    getCurrentCluster: () => ({ server }),
    async applyToHTTPSOptions() {},
  });
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  context.onTestFinished(() => void vi.useRealTimers());
  const stop = new AbortController();
  const request = connection.request(GET, stop.signal);
  const [socket] = await once(requests, "request");
  end(stop);
  await Promise.all([expect(request).rejects.toThrow(message), once(socket, "close")]);
});

it("ends a watch when its signal aborts, and reports one that breaks off", async () => {
  const sockets = [];
  const server = await serve(({ socket }, response) => {
    sockets.push(socket);
    response.write("{}\n");
  });
  const connection = new Connection({
    getCurrentCluster: () => ({ server }),
    async applyToHTTPSOptions() {},
  });
  const stop = new AbortController();
  async function follow(onEvent: () => void) {
    for await (const _ of connection.stream(GET, stop.signal)) onEvent();
  }
  expect((await failureOf(follow(() => sockets[0].destroy()))).code).toBe("unreachable");
  await expect(follow(() => stop.abort(new Error("stopped")))).rejects.toThrow("stopped");
  await vi.waitUntil(() => sockets[1].destroyed, 10_000);
});

it("repeats a read that is cut off, and never a write", async () => {
  const { connection, get, replies, seen } = await setUp();
  replies.push(["hang up"]);
  expect(await get()).toEqual({});
  replies.push(["hang up"]);
  const write = connection.request({ ...GET, method: "POST", body: {} }, undefined);
  expect([(await failureOf(write)).code, seen.length]).toEqual(["unreachable", 3]);
});

describe("a credential plugin", () => {
  const SCRIPT = `#!/bin/sh\ncd "$(dirname "$0")"\necho "$KUBERNETES_EXEC_INFO" >> runs\ncat answer\necho "$SAID" >&2\nexit "$1"\n`;

  async function withPlugin(status: object, exec = {}, more = {}) {
    const user = {
      exec: { apiVersion: V1, command: "./plugin", args: ["0"], env: null, ...exec },
      ...more.user,
    };
    const world = await setUp({ ...more, user, files: { plugin: SCRIPT, runs: "" } });
    chmodSync(world.path("plugin"), 0o755);
    const answer = (next: object) =>
      writeFileSync(
        world.path("answer"),
        JSON.stringify({ apiVersion: V1, kind: "ExecCredential", status: next }),
      );
    answer(status);
    const runs = () =>
      readFileSync(world.path("runs"), "utf8")
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line));
    return { ...world, answer, runs };
  }

  it("runs once for all requests, and once more after a 401", async () => {
    const { get, answer, runs, replies, seen } = await withPlugin(
      { token: "a" },
      { interactiveMode: "Never" },
    );
    await Promise.all([get(), get(), get()]);
    expect(runs()).toEqual([{ apiVersion: V1, kind: "ExecCredential", spec: { interactive: false } }]);
    answer({ token: "b" });
    replies.push(UNAUTHORIZED);
    expect((await failureOf(get())).code).toBe("unauthorized");
    await Promise.all([get(), get()]);
    expect([runs().length, seen.join("").replaceAll("Bearer ", "")]).toEqual([2, "aaaabb"]);
  });

  it("runs again when its certificate expires, and the new one is presented at once", async () => {
    const statusOf = ({ cert, key }) => ({
      clientCertificateData: cert,
      clientKeyData: key,
      expirationTimestamp: "1970-01-01T00:01:00Z",
    });
    const { get, answer, clock, seen } = await withPlugin(statusOf(certificates().client));
    await get();
    answer(statusOf(certificates().elsewhere));
    await get();
    clock.time = 60_000;
    await get();
    expect(seen).toEqual(["client", "client", "elsewhere"]);
  });

  it("is told of the cluster if it asks", async () => {
    const cluster = {
      extensions: [{ name: "client.authentication.k8s.io/exec", extension: { audience: "a" } }],
    };
    const { get, runs, port } = await withPlugin({ token: "a" }, { provideClusterInfo: true }, { cluster });
    await get();
    expect(runs()[0].spec.cluster).toEqual({
      server: `https://127.0.0.1:${port}`,
      "certificate-authority-data": base64(certificates().ca.cert),
      config: { audience: "a" },
    });
  });

  it("does not run for a user that has a token", async () => {
    const { get, runs, seen } = await withPlugin({ token: "a" }, {}, { user: { token: "own" } });
    await get();
    expect([runs(), seen]).toEqual([[], ["Bearer own"]]);
  });

  it.for([{ token: "a\nb" }, { clientCertificateData: "x", clientKeyData: "y" }])(
    "runs again after the unusable answer %j",
    async (status) => {
      const { get, answer, seen } = await withPlugin(status);
      await failureOf(get());
      answer({ token: "b" });
      await get();
      expect(seen).toEqual(["Bearer b"]);
    },
  );

  it("goes on when its caller has run out of time, and serves the next try", async () => {
    const runs = scratchFile("runs", "");
    const script = `echo run >> "$0"; until [ -e "$0.go" ]; do sleep 0.02; done; echo '{"status":{"token":"a"}}'`;
    const { connection, get, seen } = await withPlugin({}, { command: "sh", args: ["-c", script, runs] });
    const attempt = new AbortController();
    const request = connection.request(GET, attempt.signal);
    await vi.waitUntil(() => readFileSync(runs, "utf8"), 10_000);
    attempt.abort(new CloudError("Too slow.", { code: "timeout", hint: "Try again." }));
    await expect(request).rejects.toThrow("Too slow.");
    writeFileSync(`${runs}.go`, "");
    await get();
    expect([readFileSync(runs, "utf8"), seen]).toEqual(["run\n", ["Bearer a"]]);
  });

  it("is ended when nobody waits for it", async () => {
    const pidFile = scratchFile("pid", "");
    const { connection } = await withPlugin(
      {},
      { command: "sh", args: ["-c", 'echo $$ > "$0"; exec sleep 50', pidFile] },
    );
    const stop = new AbortController();
    const request = connection.request(GET, stop.signal);
    const pid = await vi.waitUntil(() => Number(readFileSync(pidFile, "utf8")), 10_000);
    stop.abort(new Error("stopped"));
    await expect(request).rejects.toThrow("stopped");
    await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow("ESRCH"), 10_000);
  });

  it.for([
    [
      { token: "s3cret" },
      { args: ["3"], env: [{ name: "SAID", value: "s3cret" }] },
      /failed with exit code 3/,
    ],
    [{ token: ["s3cret"] }, {}, /did not print a valid ExecCredential/],
    [{ token: "s3cret\nmore" }, {}, /line break/],
    [{ clientKeyData: "s3cret" }, {}, /only one of a certificate and its key/],
    [{ clientKeyData: "s3cret", clientCertificateData: "x" }, {}, /certificate and key cannot be used/],
    [{}, {}, /neither a token nor a certificate/],
    [{ token: "s3cret" }, { apiVersion: `${V1}beta1` }, /another version/],
    [
      {},
      { command: "mooring-no-such-plugin", args: ["s3cret"], installHint: "Get\u001b it.\n" },
      /not installed\. Get it\.$/,
    ],
    [{}, { command: "./answer" }, /cannot be started \(EACCES\)/],
    [{}, { interactiveMode: "s3cret" }, /exec section cannot be used: interactiveMode/],
  ])("that gives %j under %j is explained without its secrets", async ([status, exec, expected]) => {
    const error = await failureOf((await withPlugin(status, exec)).get());
    expect(`${error.message} ${error.hint}`).toMatch(expected);
    expect([error.code, inspect(error)]).toEqual(["invalid-config", expect.not.stringContaining("s3cret")]);
  });
});

it("follows a token file of any size, and keeps its last token until that is refused", async () => {
  const { get, path, seen, replies } = await setUp({
    user: { tokenFile: "token" },
    files: { token: "\ufeffa\r\n" },
  });
  const big = "b".repeat(40_000);
  await get();
  writeFileSync(path("token"), `${big}\n`);
  await get();
  rmSync(path("token"));
  replies.push(UNAUTHORIZED);
  await failureOf(get());
  expect(seen).toEqual(["a", big, big].map((token) => `Bearer ${token}`));
  expect((await failureOf(get())).message).toMatch(/Cannot read the token file .*no such file/);
});

describe("the server's certificate", () => {
  it("is trusted through an intermediate or itself, even in a context without a user", async () => {
    const { intermediate, leaf, stranger } = certificates();
    const identity = { ...leaf, cert: leaf.cert + intermediate.cert };
    const { get, path } = await setUp({ identity, user: null });
    for (const { cert } of [intermediate, leaf]) {
      writeFileSync(path("ca.crt"), cert);
      expect(await get()).toEqual({});
    }
    writeFileSync(path("ca.crt"), stranger.cert);
    expect((await failureOf(get())).code).toBe("tls");
    writeFileSync(path("ca.crt"), "hello");
    expect((await failureOf(get())).message).toMatch(/holds no PEM certificate/);
  });

  it("is checked against the system's store if there is no CA", async () => {
    const { get, open, path } = await setUp({ cluster: { "certificate-authority": undefined } });
    expect((await failureOf(get())).code).toBe("tls");
    vi.stubEnv("SSL_CERT_FILE", path("ca.crt"));
    expect(await (await open()).request(GET, undefined)).toEqual({});
  });

  it("must be for tls-server-name", async () => {
    const { get, open } = await setUp({ identity: certificates().elsewhere });
    const as = async (name: string) => (await open({ "tls-server-name": name })).request(GET, undefined);
    expect(await as("elsewhere.example")).toEqual({});
    for (const request of [get, () => as("192.0.2.1")])
      expect((await failureOf(request())).message).toMatch(/ALTNAME/);
  });
});

describe("a proxy", () => {
  const remote = () => setUp({ identity: certificates().elsewhere, host: "elsewhere.example" });

  it("comes from HTTPS_PROXY, keeps its tunnel, and gives way to proxy-url", async () => {
    const { open, port } = await remote();
    const [general, own] = [await startProxy(port), await startProxy(port, "me:right")];
    vi.stubEnv("HTTPS_PROXY", general.address).stubEnv("NO_PROXY", "other.example");
    const connection = await open();
    for (let i = 0; i < 5; i++) await connection.request(GET, undefined);
    expect(general.seen).toEqual([`CONNECT elsewhere.example:${port}`]);

    const as = async (login: string) =>
      (await open({ "proxy-url": `http://${login}@${own.address}` })).request(GET, undefined);
    expect(await as("me:right")).toEqual({});
    const error = await failureOf(as("me:s3cret"));
    expect([error.message, inspect(error)]).toEqual([
      expect.stringContaining("HTTP 407"),
      expect.not.stringContaining("s3cret"),
    ]);
  });

  it("is not used for loopback, or for what NO_PROXY lists", async () => {
    const { open, port } = await setUp({ cluster: { "tls-server-name": "127.0.0.1" } });
    const { address, seen } = await startProxy(port);
    // This address reaches the same server, and does not count as loopback.
    const mapped = { server: `https://[::ffff:7f00:1]:${port}` };
    vi.stubEnv("HTTPS_PROXY", address).stubEnv("NO_PROXY", "other.example");
    await (await open()).request(GET, undefined);
    expect(seen).toEqual([]);
    await (await open(mapped)).request(GET, undefined);
    vi.stubEnv("NO_PROXY", "::ffff:7f00:1");
    // A machine without IPv6 cannot connect, which also shows that the proxy was left out.
    await (await open(mapped)).request(GET, undefined).catch(() => {});
    expect(seen).toHaveLength(1);
  });

  it.for(["a name", "an address"])("may speak SOCKS5, on the way to %s", async (kind) => {
    const { open, port } = await (kind === "a name" ? remote() : setUp());
    let askedPort = 0;
    const socks = createTCPServer((socket) => {
      socket.on("error", () => {});
      socket.once("data", () => {
        socket.write(Buffer.of(5, 0));
        socket.once("data", (request) => {
          askedPort = request.readUInt16BE(request.length - 2);
          socket.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
          socket.pipe(connect(port, "127.0.0.1").on("error", () => {})).pipe(socket);
        });
      });
    });
    const connection = await open({ "proxy-url": `socks5://127.0.0.1:${await listen(socks)}` });
    expect([await connection.request(GET, undefined), askedPort]).toEqual([{}, port]);
  });
});
