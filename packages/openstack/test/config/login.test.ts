import { createServer } from "node:http";
import { inspect } from "node:util";
import { connectOpenStack } from "@mooring/openstack";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import {
  failureOf,
  listen,
  mountSecret,
  scratchFile,
  scratchFolder,
  serveNothing,
  warningLog,
} from "../../../../test/support/scratch.ts";

const MINUTE = 60_000;
const SIGN_IN = { method: "POST", path: /auth\/tokens/ };

async function start(options = {}) {
  const fake = await startFakeOpenStack({ realTime: false, ...options });
  onTestFinished(() => fake.close());
  const server = fake.addServer({ name: "a", zone: "az-b" });
  const { logger, warnings } = warningLog();
  async function connect(sources = { env: fake.env }) {
    const cloud = await connectOpenStack({ env: {}, clock: fake.clock, logger, ...sources });
    onTestFinished(() => cloud.close());
    return {
      cloud,
      names: async () => (await cloud.instances.list({ maxAgeMs: 0 })).map(({ name }) => name),
    };
  }
  const signIns = () =>
    fake.requests.filter(({ method, path }) => method === "POST" && path.endsWith("/auth/tokens"));
  const conf = ({ OS_AUTH_URL, OS_USERNAME, OS_PASSWORD, OS_PROJECT_NAME }) =>
    `[Global]\nauth-url=${OS_AUTH_URL}\nusername=${OS_USERNAME}\npassword=${OS_PASSWORD}\ntenant-name=${OS_PROJECT_NAME}\n`;
  return { fake, server, connect, signIns, warnings, conf };
}

it("takes a token of 32 KB from Keystone, and sends it on", async () => {
  const { fake, connect } = await start();
  const token = "M".repeat(32_768);
  const sent = [];
  const front = createServer({ maxHeaderSize: 2 ** 16 }, async (request, response) => {
    const catalog = [
      { type: "compute", endpoints: [{ interface: "public", region: "RegionOne", url: `${url}/v2.1` }] },
    ];
    const body = { token: { project: { id: "p" }, catalog }, version: { version: "2.93" }, servers: [] };
    sent.push(request.headers["x-auth-token"]);
    response.writeHead(200, { "x-subject-token": token }).end(JSON.stringify(body));
  });
  const url = `http://127.0.0.1:${await listen(front)}`;
  expect(await (await connect({ env: { ...fake.env, OS_AUTH_URL: url } })).names()).toEqual([]);
  expect(sent.at(-1)).toBe(token);
  // The fake reads such a header too, and does not answer 431.
  const direct = await fetch(`${fake.env.OS_AUTH_URL}/auth/tokens`, { headers: { "x-auth-token": token } });
  expect(direct.status).not.toBe(431);
});

describe("signs in", () => {
  it.for(["", "/", "/v3/", "/v2.0", "/v3/auth/tokens"])(
    "at Keystone's URL followed by %j",
    async (suffix) => {
      const { fake, connect } = await start();
      const OS_AUTH_URL = fake.env.OS_AUTH_URL.replace(/\/v3$/, suffix);
      expect(await (await connect({ env: { ...fake.env, OS_AUTH_URL } })).names()).toEqual(["a"]);
    },
  );

  it.for([true, false, "project"])(
    "and uses a catalog whose URLs have versions: %s",
    async (catalogVersions) => {
      const { connect } = await start({ catalogVersions });
      const { cloud, names } = await connect();
      expect(await names()).toEqual(["a"]);
      expect(
        await cloud.loadBalancer?.get({ metadata: { name: "web", namespace: "default", uid: "u1" } }),
      ).toBeUndefined();
      expect(cloud.loadBalancer).toBeDefined();
    },
  );

  it("with an application credential, sending no scope even where a project is set", async () => {
    const { fake, connect } = await start();
    const { id, name, secret } = fake.applicationCredential;
    const auth = { url: fake.env.OS_AUTH_URL, projectName: "demo", applicationCredentialSecret: secret };
    for (const named of [
      { applicationCredentialID: id },
      { applicationCredentialName: name, username: "demo" },
    ])
      expect(await (await connect({ config: { auth: { ...auth, ...named } } })).names()).toEqual(["a"]);
  });

  it("through a trust", async () => {
    const { fake, connect } = await start();
    expect(await (await connect({ env: { ...fake.otherEnv, OS_TRUST_ID: fake.trustID } })).names()).toEqual([
      "a",
    ]);
  });

  it("only once with a wrong password, and points at what cut it short", async () => {
    const { fake, connect, signIns, conf } = await start();
    const cloudConf = scratchFile("cloud.conf", conf({ ...fake.env, OS_PASSWORD: "s3cret#1" }));
    const error = await failureOf(connect({ cloudConf }));
    expect(error).toMatchObject({
      code: "unauthorized",
      status: 401,
      hint: expect.stringMatching(/:4: password is cut short/),
    });
    expect(inspect(error)).not.toContain("s3cret");
    expect(signIns()).toHaveLength(1);
  });

  it("to a project, or not at all", async () => {
    const { fake, connect } = await start();
    expect((await failureOf(connect({ env: { ...fake.env, OS_PROJECT_NAME: "" } }))).message).toMatch(
      /to no project/,
    );
  });

  it("and keeps its secrets out of the provider's inspection", async () => {
    const { fake, connect } = await start();
    expect(inspect((await connect()).cloud, { depth: null, showHidden: true })).not.toContain(
      fake.env.OS_PASSWORD,
    );
  });
});

describe("a token", () => {
  it("is renewed five minutes before it expires, once for all callers", async () => {
    const { fake, connect, signIns } = await start();
    const { names } = await connect();
    fake.advance(54 * MINUTE);
    await names();
    expect(signIns()).toHaveLength(1);
    fake.advance(2 * MINUTE);
    await Promise.all([names(), names(), names()]);
    expect(signIns()).toHaveLength(2);
    expect(fake.requests.filter(({ status }) => status === 401)).toEqual([]);
  });

  it("is replaced once when it is revoked", async () => {
    const { fake, connect, signIns } = await start();
    const { names } = await connect();
    fake.revokeTokens();
    expect(await Promise.all([names(), names()])).toEqual([["a"], ["a"]]);
    expect(signIns()).toHaveLength(2);
  });

  it("is not replaced again and again for a service that refuses them all", async () => {
    const { fake, connect, signIns } = await start();
    const { names } = await connect();
    fake.failNext({ path: /servers/, status: 401, times: 50 });
    expect((await failureOf(names())).code).toBe("unauthorized");
    expect(signIns()).toHaveLength(2);
  });

  it("stays in use while Keystone is down, until it expires", async () => {
    const { fake, connect } = await start();
    const { names } = await connect();
    fake.failNext({ ...SIGN_IN, status: 503, times: 50 });
    fake.advance(56 * MINUTE);
    expect(await names()).toEqual(["a"]);
    fake.advance(5 * MINUTE);
    expect((await failureOf(names())).code).toBe("unavailable");
    fake.clearFaults();
    expect(await names()).toEqual(["a"]);
  });
});

describe("when the credential file is replaced while we run", () => {
  async function startMounted() {
    const started = await start();
    const secret = mountSecret({ "cloud.conf": started.conf(started.fake.env) });
    const { names } = await started.connect({ cloudConf: secret.path("cloud.conf") });
    const replace = (env) => secret.replace({ "cloud.conf": started.conf({ ...started.fake.env, ...env }) });
    return { ...started, names, replace };
  }

  it("the new one is used, with no restart", async () => {
    const { fake, names, replace, warnings } = await startMounted();
    fake.setPassword("rotated");
    replace({ OS_PASSWORD: "rotated" });
    expect(await names()).toEqual(["a"]);
    expect(warnings).toEqual([]);
  });

  it("the new one is used later, if it came before Keystone knew of it", async () => {
    const { fake, names, replace } = await startMounted();
    replace({ OS_PASSWORD: "rotated" });
    expect(await names()).toEqual(["a"]);
    fake.setPassword("rotated");
    expect(await names()).toEqual(["a"]);
  });

  it.for([
    ["does not parse", async () => ({ OS_PASSWORD: '"s3cret' })],
    ["has a wrong password", async () => ({ OS_PASSWORD: "s3cret" })],
    ["is for another project", async (fake) => fake.otherEnv],
    ["names a Keystone that does not answer", async () => ({ OS_AUTH_URL: await serveNothing() })],
  ])("the old one stays in use if the new one %s", async ([, change]) => {
    const { fake, names, replace, warnings } = await startMounted();
    replace(await change(fake));
    expect(await names()).toEqual(["a"]);
    fake.advance(120 * MINUTE);
    expect(await names()).toEqual(["a"]);
    expect(warnings).toMatchObject([{ code: "credentials-kept" }]);
    expect(inspect(warnings)).not.toContain("s3cret");
  });
});

it("zones.current agrees with zones.of, and looks in the order of the settings", async () => {
  const { fake, server, connect, conf } = await start();
  const configDrive = scratchFolder({
    "openstack/latest/meta_data.json": '{"uuid":"u","availability_zone":"old"}',
  });
  const metadata = { configDrive, endpoint: await fake.metadataURL(server.id), timeoutMs: 50_000 };
  const cloudConf = scratchFile(
    "cloud.conf",
    `${conf(fake.env)}[Metadata]\nsearch-order=metadataService, configDrive`,
  );
  const { zones } = (await connect({ cloudConf, metadata })).cloud;
  expect(await zones.current()).toEqual({ zone: "az-b", region: "RegionOne" });
  expect(await zones.of({ metadata: { name: "a" } })).toEqual(await zones.current());
  expect((await (await connect({ env: fake.env, metadata })).cloud.zones.current()).zone).toBe("old");
});
