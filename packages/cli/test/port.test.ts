import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { connect } from "node:tls";
import { loadKubeConfig } from "@mooring/controllers";
import { createManualClock } from "@mooring/core/testing";
import { Command } from "commander";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { failureOf, scratchFile, scratchFolder, serve, warningLog } from "../../../test/support/scratch.ts";
import { createMetrics, endpoints } from "../src/commands/run/endpoints.ts";
import { addRunFlags } from "../src/commands/run/flags.ts";
import { ReviewCache } from "../src/commands/run/port/review-cache.ts";
import { serve as servePort } from "../src/commands/run/port/server.ts";
import { bearer, certify, fetchFrom, freePort, kubeconfigOf } from "./support.ts";

const eventually = (check) => vi.waitFor(check, { timeout: 50_000 });
const metrics = createMetrics(["mooring_leader"]);

/** An API server on which `token-of-NAME` is NAME's token, and which lets in `readers`. It quotes what it refuses. */
async function startApiServer() {
  const api = { readers: ["scraper"], clientCA: undefined, failing: undefined, asked: [] };
  const url = await serve(async (request, response) => {
    const { kind = "ConfigMap", spec } = request.method === "POST" ? await json(request) : {};
    api.asked.push({ kind, spec });
    if (api.failing?.test(kind))
      return response
        .writeHead(403)
        .end(JSON.stringify({ kind: "Status", code: 403, message: `no ${spec?.token}` }));
    const username = /^token-of-(.+)/.exec(spec?.token)?.[1];
    const replies = {
      ConfigMap: { data: { "client-ca-file": api.clientCA } },
      TokenReview: {
        status: username
          ? { authenticated: true, user: { username, uid: "7", extra: { a: ["b"] } } }
          : { user: {} },
      },
      SubjectAccessReview: { status: { allowed: api.readers.includes(spec?.user) } },
    };
    response.end(JSON.stringify(replies[kind]));
  });
  const specs = (wanted) => api.asked.filter(({ kind }) => kind === wanted).map(({ spec }) => spec);
  return Object.assign(api, { specs, kubeconfig: scratchFile("kubeconfig", kubeconfigOf(url)) });
}

async function startPort(args = [], state = {}) {
  const api = Object.assign(await startApiServer(), state);
  const [port, clock, ended, command] = [
    await freePort(),
    createManualClock(),
    new AbortController(),
    new Command(),
  ];
  const { logger, warnings } = warningLog();
  addRunFlags(command);
  command.parse(["--cloud-provider=hcloud", "--bind-address=127.0.0.1", `--secure-port=${port}`, ...args], {
    from: "user",
  });
  onTestFinished(() => ended.abort());
  const sleep = vi.spyOn(clock, "sleep");
  const kubernetes = await loadKubeConfig(api, {});
  await servePort(command.opts(), endpoints({ isLeading: false }, metrics), {
    kubernetes,
    env: {},
    logger,
    clock,
    signal: ended.signal,
  });
  /** Waits for the port to have loaded its certificates once more. */
  async function renewed() {
    await eventually(() => expect(sleep).toHaveBeenCalled());
    sleep.mockClear();
  }
  await renewed();
  return {
    api,
    port,
    clock,
    warnings,
    status: async (options = {}, path = "/metrics") =>
      Number.parseInt(await fetchFrom(port, path, options), 10),
    afterAMinute: () => clock.advance(60_000).then(renewed),
  };
}

describe("access to the port", () => {
  it("needs a token that the API server knows and allows, except for health", async () => {
    const { status, api, port } = await startPort();
    expect([
      await status(bearer("junk"), "/healthz"),
      await status({}, "/livez"),
      await status({}, "/readyz"),
    ]).toEqual([200, 200, 503]);
    expect([await status({}, "/metrics/"), await status({}, "/healthz/../metrics")]).toEqual([404, 404]);
    expect(api.asked).toEqual([{ kind: "ConfigMap" }]);
    expect([await status(), await status(bearer("junk")), await status(bearer("token-of-ann"))]).toEqual([
      403, 401, 403,
    ]);
    const page = await fetchFrom(port, "/metrics?x=1", bearer("token-of-scraper"));
    expect(page).toMatch(/^200 [\s\S]*mooring_node_deletion_halted 0/);
    expect(page).not.toContain("mooring_leader");
    const nonResourceAttributes = { verb: "get", path: "/metrics" };
    expect(api.specs("SubjectAccessReview")).toEqual([
      { user: "system:anonymous", groups: ["system:unauthenticated"], nonResourceAttributes },
      ...["ann", "scraper"].map((user) => ({
        user,
        uid: "7",
        groups: ["system:authenticated"],
        extra: { a: ["b"] },
        nonResourceAttributes,
      })),
    ]);
  });

  it.each([
    ["/healthz,/metrics", 200, 200],
    ["metr*", 200, 403],
    ["/healthz,/readyz", 403, 200],
    ["", 403, 403],
  ])(
    "with the open paths %j, answers a stranger %i for metrics and %i for health",
    async (paths, ...expected) => {
      const { status } = await startPort([`--authorization-always-allow-paths=${paths}`]);
      expect([await status(), await status({}, "/healthz")]).toEqual(expected);
      expect(await status(bearer("token-of-scraper"))).toBe(200);
    },
  );

  it.each([
    [[], 200, 1],
    [
      ["--authorization-webhook-cache-authorized-ttl=0", "--authentication-token-webhook-cache-ttl=5s"],
      403,
      2,
    ],
  ])("with %j, answers %i nine seconds after access is withdrawn", async (args, expected, reviews) => {
    const { status, api, clock } = await startPort(args);
    const scrape = () => status(bearer("token-of-scraper"));
    expect(await scrape()).toBe(200);
    api.readers = [];
    await clock.advance(9_000);
    expect([await scrape(), api.specs("TokenReview").length]).toEqual([expected, reviews]);
    await clock.advance(1_000);
    expect(await scrape()).toBe(403);
  });

  it.each([
    [/Token/, 401],
    [/Access/, 500],
  ])("stays shut while %s reviews fail, with one warning that has no token", async (failing, expected) => {
    const { status, api, clock, warnings } = await startPort();
    const scrape = () => status(bearer("token-of-scraper"));
    expect(await scrape()).toBe(200);
    api.failing = failing;
    await clock.advance(10_000);
    expect([await scrape(), await scrape(), await status(), await status({}, "/healthz")]).toEqual([
      expected,
      expected,
      403,
      200,
    ]);
    expect(warnings).toEqual([{ code: "forbidden", message: expect.not.stringContaining("token-of") }]);
    api.failing = undefined;
    expect(await scrape()).toBe(200);
  });

  it("passes few of many bad tokens on, and still serves a known scraper", async () => {
    const { status, api, clock } = await startPort();
    await status(bearer("token-of-scraper"));
    await clock.advance(30_000);
    const answers = await Promise.all(Array.from({ length: 30 }, (_, i) => status(bearer(`junk-${i}`))));
    expect(answers.sort()).toEqual([...Array(10).fill(401), ...Array(20).fill(429)]);
    expect(await status(bearer("token-of-scraper"))).toBe(200);
    expect(api.specs("TokenReview")).toHaveLength(12);
  });

  it("is checked by the clusters that the two kubeconfig flags name", async () => {
    const [first, second] = [await startApiServer(), await startApiServer()];
    const { status, api } = await startPort([
      `--authentication-kubeconfig=${first.kubeconfig}`,
      `--authorization-kubeconfig=${second.kubeconfig}`,
    ]);
    expect(await status(bearer("token-of-scraper"))).toBe(200);
    expect([api, first, second].map(({ asked }) => asked.map(({ kind }) => kind))).toEqual([
      [],
      ["ConfigMap", "TokenReview"],
      ["SubjectAccessReview"],
    ]);
  });
});

describe("the cache of reviews", () => {
  const ttlMs = { granted: 1e9, denied: 1e9 };

  it("forgets the oldest denials, and no grant for their sake", async () => {
    let now = 0;
    const cache = new ReviewCache({ now: () => now }, ttlMs);
    await cache.get("good", async () => true);
    for (let i = 0; i <= 1_000; i++, now += 1_000) await cache.get(`bad-${i}`, async () => false);
    const ask = async () => "asked";
    expect([
      await cache.get("good", ask),
      await cache.get("bad-1", ask),
      await cache.get("bad-0", ask),
    ]).toEqual([true, false, "asked"]);
  });

  it("asks once for equal questions, and no more of an API server that hangs", async () => {
    let now = 0;
    const cache = new ReviewCache({ now: () => now }, ttlMs);
    const hang = vi.fn(() => new Promise(() => {}));
    for (let i = 0; i < 20; i++, now += 1_000) void cache.get(`bad-${i % 10}`, hang);
    expect((await failureOf(cache.get("one more", hang))).code).toBe("busy");
    expect(hang).toHaveBeenCalledTimes(10);
  });
});

describe("a client certificate", () => {
  it("names its holder if the cluster's authority signed it for clients", async () => {
    const ca = certify("/CN=cluster");
    const { status, api } = await startPort([], { clientCA: ca.cert });
    expect(await status(certify("/O=a/O=b/CN=scraper", ca))).toBe(200);
    expect(api.specs("SubjectAccessReview")).toMatchObject([
      { user: "scraper", groups: ["a", "b", "system:authenticated"] },
    ]);
    const forged = certify("/O=system:masters/CN=scraper");
    expect([
      await status(certify("/O=system:masters/CN=admin", ca)),
      await status(certify("/CN=ann", ca)),
      await status(certify("/O=system:masters", ca)),
      await status(certify("/CN=scraper", ca, ["extendedKeyUsage=serverAuth"])),
      await status(forged),
      await status({ ...forged, ...bearer("token-of-scraper") }),
    ]).toEqual([200, 403, 403, 401, 401, 200]);
  });

  it("is judged by --client-ca-file alone, which may hold an intermediate authority", async () => {
    const root = certify("/CN=root");
    const middle = certify("/CN=middle", root);
    const { status } = await startPort([`--client-ca-file=${middle.certFile}`], { clientCA: root.cert });
    expect([
      await status(certify("/CN=scraper", middle)),
      await status(certify("/CN=scraper", root)),
    ]).toEqual([200, 401]);
  });

  it("counts for nothing with --authentication-skip-lookup, and a front proxy's headers never count", async () => {
    const ca = certify("/CN=cluster");
    const proxy = [
      `--requestheader-client-ca-file=${ca.certFile}`,
      "--requestheader-username-headers=X-Remote-User",
    ];
    const { status, api } = await startPort(["--authentication-skip-lookup", ...proxy], {
      clientCA: ca.cert,
    });
    expect(await status({ ...certify("/CN=scraper", ca), headers: { "x-remote-user": "scraper" } })).toBe(
      403,
    );
    expect(api.asked).toMatchObject([{ spec: { user: "system:anonymous" } }]);
  });

  it("follows the cluster's authority, once that can be read and when it changes", async () => {
    const [first, second] = [certify("/CN=first"), certify("/CN=second")];
    const clients = [certify("/CN=scraper", first), certify("/CN=scraper", second)];
    const { status, api, afterAMinute, warnings } = await startPort([], { failing: /ConfigMap/ });
    const statuses = () => Promise.all(clients.map((client) => status(client)));
    expect([await statuses(), warnings]).toMatchObject([[403, 403], [{ code: "forbidden" }]]);
    Object.assign(api, { failing: undefined, clientCA: first.cert });
    await afterAMinute();
    expect(await statuses()).toEqual([200, 401]);
    api.clientCA = second.cert;
    await afterAMinute();
    expect(await statuses()).toEqual([401, 200]);
  });

  it("whose authority cannot be read stops the start only if the flag says so", async () => {
    const starting = startPort(["--authentication-tolerate-lookup-failure=false"], { failing: /ConfigMap/ });
    expect((await failureOf(starting)).code).toBe("forbidden");
  });
});

describe("TLS on the port", () => {
  const RSA = "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384";
  const old = (ciphers) => ({ maxVersion: "TLSv1.2", ciphers });

  async function handshake(port, options) {
    const socket = connect({ host: "127.0.0.1", port, rejectUnauthorized: false, ...options });
    return once(socket, "secureConnect")
      .then(
        () => socket.getProtocol(),
        () => "refused",
      )
      .finally(() => socket.destroy());
  }

  it.each([
    ["--tls-min-version=", old(), "TLSv1.2"],
    ["--tls-min-version=VersionTLS13", old(), "refused"],
    ["--tls-min-version=VersionTLS13", {}, "TLSv1.3"],
    [
      `--tls-cipher-suites=${RSA},TLS_RSA_WITH_3DES_EDE_CBC_SHA`,
      old("ECDHE-RSA-AES256-GCM-SHA384"),
      "TLSv1.2",
    ],
    [`--tls-cipher-suites=${RSA}`, old("ECDHE-RSA-AES128-GCM-SHA256"), "refused"],
    [`--tls-cipher-suites=${RSA}`, {}, "TLSv1.3"],
    ["--tls-cipher-suites=TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305", old(), "TLSv1.2"],
    ["--tls-cipher-suites=TLS_AES_256_GCM_SHA384", old(), "refused"],
    ["--tls-cipher-suites=TLS_AES_256_GCM_SHA384", { ciphers: "TLS_AES_128_GCM_SHA256" }, "refused"],
  ])("with %s, meets a client of %j with %s", async (flag, client, expected) => {
    expect(await handshake((await startPort([flag])).port, client)).toBe(expected);
  });

  it("has the certificate of --cert-dir, follows its rotation, and keeps it through a bad one", async () => {
    const [first, second] = [certify("/CN=mooring.test"), certify("/CN=mooring.test")];
    const folder = scratchFolder();
    const write = (suffix, text) => writeFileSync(`${folder}/cloud-controller-manager.${suffix}`, text);
    write("crt", first.cert);
    write("key", first.key);
    const { status, afterAMinute, warnings } = await startPort([`--cert-dir=${folder}`]);
    const healthWith = ({ cert }) => status({ ca: cert, servername: "mooring.test" }, "/healthz");
    write("crt", second.cert);
    await afterAMinute();
    expect([await healthWith(first), warnings]).toMatchObject([
      200,
      [{ message: expect.stringContaining("is not that of") }],
    ]);
    write("key", second.key);
    await afterAMinute();
    expect(await healthWith(second)).toBe(200);
  });

  it("reads PEM as people paste and save it", async () => {
    const own = certify("/CN=mooring.test");
    const pasted = (pem) =>
      scratchFile("pem", Buffer.from(`\ufeff# ours\n${pem}`.replaceAll("\n", " \r\n\r\n  "), "utf16le"));
    const { status } = await startPort([
      `--tls-cert-file=${pasted(own.cert)}`,
      `--tls-private-key-file=${pasted(own.key)}`,
      `--client-ca-file=${pasted(certify("/CN=other").cert + own.cert)}`,
    ]);
    expect(await status({ ...certify("/CN=scraper", own), ca: own.cert, servername: "mooring.test" })).toBe(
      200,
    );
  });

  it.each([
    [({ keyFile }) => [`--client-ca-file=${keyFile}`], /has no certificate/],
    [
      ({ cert }) => [`--client-ca-file=${scratchFile("ca", cert + cert.slice(0, 99))}`],
      /Certificate 2 of .* is damaged/,
    ],
    [({ certFile }) => [`--tls-cert-file=${certFile}`], /Only one of/],
    [
      ({ certFile }) => [`--tls-cert-file=${certFile}`, `--tls-private-key-file=${certFile}`],
      /has no private key/,
    ],
    [
      ({ cert }) => [`--cert-dir=${scratchFolder({ "cloud-controller-manager.crt": cert })}`],
      /key.*no such file/,
    ],
    [() => ["--tls-cipher-suites=TLS_RSA_WITH_RC4_128_SHA"], /never offered/],
  ])("refuses what it cannot use (%#)", async (argsOf, message) => {
    const error = await failureOf(startPort(argsOf(certify("/CN=a"))));
    expect([error.code, error.message]).toEqual(["invalid-config", expect.stringMatching(message)]);
  });
});
