import { createServer as createHttpServer } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { delimiter, join } from "node:path";
import { inspect } from "node:util";
import { connectOpenStack, loadOpenStackConfig } from "@mooring/openstack";
import { beforeEach, describe, expect, it, onTestFinished } from "vitest";
import { certificates } from "../../../../test/support/certificates.ts";
import { startProxy } from "../../../../test/support/proxy.ts";
import {
  failureOf,
  listen,
  mountSecret,
  scratchFile,
  scratchFolder,
  skipWithout,
  warningLog,
} from "../../../../test/support/scratch.ts";

/** Just enough of Keystone and Nova to connect and list, over TLS if there are options for it. */
async function startCloud(tls?: object) {
  function answer(request, response) {
    const catalog = [{ type: "compute", endpoints: [{ interface: "public", url: `${url}/v2.1` }] }];
    const body = { token: { project: { id: "p" }, catalog }, version: { version: "2.93" }, servers: [] };
    request.resume();
    response.writeHead(200, { "x-subject-token": "t" }).end(JSON.stringify(body));
  }
  const server = tls ? createHttpsServer(tls, answer) : createHttpServer(answer);
  const port = await listen(server);
  const url = `${tls ? "https" : "http"}://127.0.0.1:${port}`;
  return { url, port, server };
}

async function connect(url: string, tls = {}, options = {}) {
  const config = { auth: { url, username: "u", password: "p" }, tls, loadBalancer: { enabled: false } };
  const cloud = await connectOpenStack({ config, env: {}, http: { maxAttempts: 1 }, ...options });
  onTestFinished(() => cloud.close());
  return cloud;
}

const list = async (...args: Parameters<typeof connect>) => (await connect(...args)).instances.list();
const pem = (text: string) => scratchFile("file.pem", text);
const trust = () => ({ caFile: pem(certificates().ca.cert) });

beforeEach((context) => skipWithout(["openssl"], context));

describe("a private CA", () => {
  it("is trusted from a file, from a bundle saved on Windows, and inline", async () => {
    const { ca, stranger, server } = certificates();
    const { url } = await startCloud(server);
    const bundle = `\ufeff# ours\n${stranger.cert}${ca.cert}`.replaceAll("\n", "\r\n");
    for (const tls of [trust(), { caFile: pem(bundle) }, { ca: ca.cert }])
      expect(await list(url, tls)).toEqual([]);
  });

  it("may be an intermediate or the server's own certificate, and vouches for nothing above or beside it", async () => {
    const { intermediate, leaf, server } = certificates();
    const { url } = await startCloud({ ...leaf, cert: leaf.cert + intermediate.cert });
    for (const { cert } of [intermediate, leaf]) expect(await list(url, { ca: cert })).toEqual([]);
    const sibling = await startCloud(server);
    expect((await failureOf(connect(sibling.url, { ca: intermediate.cert }))).code).toBe("tls");
  });

  it("is found behind a damaged certificate, indented, or on one line", async () => {
    const { ca, stranger, server } = certificates();
    const { url } = await startCloud(server);
    const damaged = stranger.cert.replace(/\n.{64}\n/, "\n");
    for (const text of [damaged + ca.cert, ca.cert.replace(/^/gm, "    "), ca.cert.replaceAll("\n", " ")])
      expect(await list(url, { caFile: pem(text) })).toEqual([]);
  });

  it("is trusted from the system's store, unless a CA file replaces that", async () => {
    const { ca, stranger, server } = certificates();
    const { url } = await startCloud(server);
    const SSL_CERT_DIR = ["/no/such/folder", scratchFolder({ "ours.pem": ca.cert })].join(delimiter);
    for (const env of [
      { SSL_CERT_FILE: pem(ca.cert) },
      { SSL_CERT_DIR },
      { NODE_EXTRA_CA_CERTS: pem(ca.cert) },
    ])
      expect(await list(url, {}, { env })).toEqual([]);
    const replaced = connect(url, { ca: stranger.cert }, { env: { SSL_CERT_DIR } });
    expect((await failureOf(replaced)).code).toBe("tls");
  });

  it("fails in its own words for a missing file, a file that is no CA, an unknown issuer and a wrong host", async () => {
    const { server, stranger, elsewhere } = certificates();
    const { url } = await startCloud(server);
    const said = async (...args: Parameters<typeof connect>) => {
      const { code, message, hint } = await failureOf(connect(...args));
      return `${code}: ${message} ${hint}`;
    };
    expect(await said(url, { caFile: join(scratchFolder(), "ca.crt") })).toMatch(
      /^invalid-config: Cannot read the CA file .*ca.crt: there is no such file/,
    );
    expect(await said(url, { caFile: pem("hello") })).toMatch(/^invalid-config: .* holds no PEM certificate/);
    expect(await said(url)).toMatch(/^tls: .*issuer is not trusted/);
    expect(await said(url, { ca: stranger.cert })).toMatch(/^tls: .*issuer is not trusted/);
    expect(await said((await startCloud(elsewhere)).url, trust())).toMatch(/^tls: .*for another host name/);
    expect(await said((await startCloud()).url.replace("http", "https"))).toMatch(
      /^tls: .*does not speak TLS/,
    );
  });

  it("is only warned of while the settings are inspected", async () => {
    const config = {
      auth: { url: "https://k.example", token: "t" },
      tls: { caFile: join(scratchFolder(), "x") },
    };
    expect((await loadOpenStackConfig({ config })).warnings).toMatchObject([{ code: "unusable-tls-file" }]);
  });

  it("is read again when its Secret changes, and kept when the new file is broken", async () => {
    const { ca, server, stranger } = certificates();
    const secret = mountSecret({ ca: ca.cert });
    const { logger, warnings } = warningLog();
    const { instances } = await connect(
      (await startCloud(server)).url,
      { caFile: secret.path("ca") },
      { logger },
    );
    secret.replace({ ca: "broken" });
    expect(await instances.list({ maxAgeMs: 0 })).toEqual([]);
    expect(warnings).toMatchObject([{ code: "credentials-kept" }]);
    secret.replace({ ca: stranger.cert });
    expect((await failureOf(instances.list({ maxAgeMs: 0 }))).code).toBe("tls");
    secret.replace({ ca: ca.cert });
    expect(await instances.list({ maxAgeMs: 0 })).toEqual([]);
  });
});

it("verify: false accepts any certificate, with a warning", async () => {
  const { url } = await startCloud(certificates().elsewhere);
  const file = scratchFile(
    "clouds.yaml",
    `clouds: {a: {verify: false, auth: {auth_url: "${url}", token: t}}}`,
  );
  const { logger, warnings } = warningLog();
  expect(
    await list(
      url,
      {},
      { config: undefined, env: { OS_CLIENT_CONFIG_FILE: file, HOME: scratchFolder() }, logger },
    ),
  ).toEqual([]);
  expect(warnings).toContainEqual({
    code: "suspect-setting",
    message: "The cloud's certificates are not verified.",
  });
});

describe("a client certificate", () => {
  const startStrictCloud = () =>
    startCloud({ ...certificates().server, ca: certificates().ca.cert, requestCert: true });

  it("is presented, from two files or from one", async () => {
    const { cert, key } = certificates().client;
    const { url } = await startStrictCloud();
    expect(await list(url, { ...trust(), certFile: pem(cert), keyFile: pem(key) })).toEqual([]);
    expect(await list(url, { ...trust(), certFile: pem(key + cert) })).toEqual([]);
  });

  it("is named as what may be missing", async () => {
    expect((await failureOf(connect((await startStrictCloud()).url, trust()))).hint).toMatch(
      /client certificate/,
    );
  });

  it("is refused with another's key", async () => {
    const { client, stranger } = certificates();
    const error = await failureOf(
      connect((await startStrictCloud()).url, { certFile: pem(client.cert), keyFile: pem(stranger.key) }),
    );
    expect(error.message).toMatch(/holds no usable key for the client certificate/);
  });

  it("is refused with an empty key file", async () => {
    const { client } = certificates();
    const error = await failureOf(
      connect((await startStrictCloud()).url, { certFile: pem(client.cert), keyFile: pem("") }),
    );
    expect(error.message).toMatch(/holds no usable key for the client certificate/);
  });
});

describe("a proxy", () => {
  it("carries TLS in a tunnel, through which certificates are still checked", async () => {
    const { url, port } = await startCloud(certificates().server);
    const { address, seen } = await startProxy(port, "me:p@ss");
    const env = { HTTPS_PROXY: `http://me:p%40ss@${address}` };
    expect(await list(url, trust(), { env })).toEqual([]);
    expect(new Set(seen)).toEqual(new Set([`CONNECT 127.0.0.1:${port}`]));
    expect((await failureOf(connect(url, {}, { env }))).hint).toMatch(/issuer is not trusted/);

    const wrong = await startCloud(certificates().elsewhere);
    const viaProxy = { env: { HTTPS_PROXY: (await startProxy(wrong.port)).address } };
    expect((await failureOf(connect(wrong.url, trust(), viaProxy))).hint).toMatch(/another host name/);
  });

  it("carries plain HTTP, unless NO_PROXY exempts the address", async () => {
    const { url, port } = await startCloud();
    const { address, seen } = await startProxy(port);
    await list(url, {}, { env: { http_proxy: address, NO_PROXY: "svc, 127.0.0.0/8" } });
    expect(seen).toEqual([]);
    await list(url, {}, { env: { http_proxy: address } });
    expect(seen[0]).toBe(`POST ${url}/v3/auth/tokens`);
  });

  it.for(["HTTPS_PROXY", "HTTP_PROXY"])(
    "in %s is named when it refuses, and its password is not",
    async (variable) => {
      const { url, port } = await startCloud(variable === "HTTPS_PROXY" ? certificates().server : undefined);
      const { address } = await startProxy(port, "me:right");
      const error = await failureOf(
        connect(url, trust(), { env: { [variable]: `http://me:s3cret@${address}` } }),
      );
      expect(error.message).toBe(`The proxy http://${address}, on the way to ${url}, answered HTTP 407.`);
      expect(inspect(error)).not.toContain("s3cret");
    },
  );
});
