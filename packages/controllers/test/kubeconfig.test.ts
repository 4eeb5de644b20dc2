import { symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { inspect } from "node:util";
import { clusterIDOf, loadKubeConfig } from "@mooring/controllers";
import { Connection } from "@mooring/core/internal";
import { describe, expect, it } from "vitest";
import { failureOf, scratchFile, scratchFolder, serve, serveNothing } from "../../../test/support/scratch.ts";

const GET = { label: "Kubernetes: GET", method: "GET", path: "/version" };
const base64 = (text: string) => Buffer.from(text).toString("base64");
const jwt = (exp: number) => `s3cret.${Buffer.from(JSON.stringify({ exp })).toString("base64url")}.s3cret`;
const CERTIFICATE = { "client-certificate-data": base64("certificate") };
const ECHO = { command: "echo", args: ['{"status":{"token":"a"}}'] };
const oidc = (config: object) => ({ "auth-provider": { name: "oidc", config } });

const documentOf = (user = {}, cluster = {}) => ({
  "current-context": "c",
  contexts: [{ name: "c", context: { cluster: "c", user: "u" } }],
  clusters: [{ name: "c", cluster: { server: "https://127.0.0.1:1", ...cluster } }],
  users: [{ name: "u", user }],
});

function load(document: object, files = {}) {
  const folder = scratchFolder({ ...files, config: JSON.stringify(document) });
  return loadKubeConfig({ kubeconfig: join(folder, "config") }, {});
}

async function optionsOf(loading: ReturnType<typeof load>) {
  const options = {};
  await (await loading).applyToHTTPSOptions(options);
  return options;
}

/** The headers that say who is calling, as a server gets them. */
async function sentAs(user: object, cluster = { "insecure-skip-tls-verify": true }) {
  let sent = [];
  const server = await serve(({ headersDistinct }, response) => {
    sent = Object.entries(headersDistinct).filter(([name]) => /^(authorization|impersonate)/.test(name));
    response.end("{}");
  });
  const kubernetes = await load(documentOf(user, { server, ...cluster }), { token: "in-file\n" });
  await new Connection(kubernetes).request(GET, undefined);
  return Object.fromEntries(sent);
}

describe("the user", () => {
  it.for([
    [{ token: "a", username: "", exec: null }, "Bearer a"],
    [{ token: "a", tokenFile: "token" }, "Bearer in-file"],
    [{ token: "a", "client-key": "lost.pem" }, "Bearer a"],
    [{ exec: { ...ECHO, provideClusterInfo: "yes", interactiveMode: "" } }, "Bearer a"],
    [{ "token-file": "token" }, "Bearer in-file"],
    [{ username: "me", password: "pä:ss" }, `Basic ${base64("me:pä:ss")}`],
    [oidc({ "id-token": jwt(2 ** 40) }), `Bearer ${jwt(2 ** 40)}`],
    [{ token: "a", "auth-provider": { name: "openstack" } }, "Bearer a"],
  ])("%j is sent as %s", async ([user, authorization]) => {
    expect(await sentAs(user)).toEqual({ authorization: [authorization] });
  });

  it("is impersonated with one header for each group and extra", async () => {
    const extra = { "example.com/scope": ["a", "b"], none: [] };
    expect(
      await sentAs({ as: "jö", "as-uid": "7", "as-groups": ["x,y", "z"], "as-user-extra": extra }),
    ).toEqual({
      "impersonate-user": [Buffer.from("jö").toString("latin1")],
      "impersonate-uid": ["7"],
      "impersonate-group": ["x,y", "z"],
      "impersonate-extra-example.com%2fscope": ["a", "b"],
    });
  });

  it.for([{ token: "a" }, { tokenFile: "token" }, { username: "me" }, { exec: { command: "false" } }])(
    "%j stays off plain HTTP, as behind kubectl proxy",
    async (user) => {
      expect(await sentAs({ ...user, as: "jo" }, {})).toEqual({ "impersonate-user": ["jo"] });
    },
  );

  it("is pointed to, and no role, if the API server has seen none", async () => {
    const message = 'namespaces "kube-system" is forbidden: User "system:anonymous" cannot get resource';
    const server = await serve((_, response) =>
      response.writeHead(403).end(JSON.stringify({ kind: "Status", code: 403, message })),
    );
    const { code, hint } = await failureOf(
      clusterIDOf(await load({ ...documentOf({}, { server }), users: [] })),
    );
    expect([code, hint]).toEqual(["forbidden", expect.stringMatching(/^No credentials were sent/)]);
  });

  it("does not show when the result is logged", async () => {
    const kubernetes = await load(documentOf({ token: "s3cret" }));
    expect(inspect(kubernetes, { depth: 9, showHidden: true })).not.toContain("s3cret");
  });
});

it("decodes data that is wrapped over lines, and reads kubectl's words for false", async () => {
  const cluster = { "certificate-authority-data": "Y2Eg\r\n dGV4dA==\n", "insecure-skip-tls-verify": "no" };
  expect(
    await optionsOf(load(documentOf({ ...CERTIFICATE, "client-key-data": base64("key") }, cluster))),
  ).toMatchObject({
    ca: Buffer.from("ca text"),
    key: Buffer.from("key"),
    rejectUnauthorized: undefined,
  });
});

it("takes each entry whole from the first file that has it, with paths that start there", async () => {
  const { clusters, contexts } = documentOf({}, { "certificate-authority": "pem" });
  const documents = [
    {
      users: [
        { name: "u", user: { ...CERTIFICATE, "client-key": "pem" } },
        { name: "broken", user: 1 },
      ],
      "current-context": "",
    },
    { ...documentOf({ token: "later" }), clusters, contexts },
    { ...documentOf(), "current-context": "other" },
  ];
  const paths = documents.map((document, i) =>
    join(scratchFolder({ config: JSON.stringify(document), pem: `of ${i}` }), "config"),
  );
  const { key, ca, headers } = await optionsOf(loadKubeConfig({}, { KUBECONFIG: paths.join(delimiter) }));
  expect([String(key), String(ca), headers]).toEqual(["of 0", "of 1", {}]);
});

it("reads a file of 500 clusters, and one entry without a name", async () => {
  const document = documentOf({ token: "a" });
  const user = { "client-key-data": "a".repeat(6_000) };
  document.users.push({ user }, ...Array.from({ length: 500 }, (_, i) => ({ name: `u${i}`, user })));
  expect((await optionsOf(load(document))).headers).toEqual({ authorization: "Bearer a" });
});

it("forgets tls-server-name with the server that master replaces", async () => {
  const kubeconfig = scratchFile(
    "config",
    JSON.stringify(documentOf({}, { "tls-server-name": "old.example" })),
  );
  const nameWith = async (master) => (await optionsOf(loadKubeConfig({ kubeconfig, master }, {}))).servername;
  expect([await nameWith(undefined), await nameWith("new.example")]).toEqual(["old.example", undefined]);
});

describe("KUBECONFIG", () => {
  const json = JSON.stringify(documentOf({ token: "s3cret" }));
  const yaml = "apiVersion: v1\nusers:\n- user:\n    token: s3cret\n";

  it.for([json, yaml, base64(json), base64(yaml)])(
    "is not repeated if it holds the contents: %#",
    async (text) => {
      for (const loading of [
        () => loadKubeConfig({}, { KUBECONFIG: text }),
        () => loadKubeConfig({ kubeconfig: text }, {}),
      ])
        expect((await failureOf(loading())).message).toBe(
          "The kubeconfig's contents are given in place of its path.",
        );
    },
  );

  it("may list paths that look like the fields of one", async () => {
    const KUBECONFIG = [join(scratchFolder(), "clusters"), scratchFile("users", json)].join(delimiter);
    expect((await loadKubeConfig({}, { KUBECONFIG })).getCurrentCluster().server).toBe("https://127.0.0.1:1");
  });

  it("does not go on to the next cluster if a file cannot be read", async () => {
    const loop = join(scratchFolder(), "loop");
    symlinkSync(loop, loop);
    const KUBECONFIG = [loop, scratchFile("config", json)].join(delimiter);
    expect((await failureOf(loadKubeConfig({}, { KUBECONFIG }))).message).toMatch(/loop: .*ELOOP/);
  });
});

describe("in a pod", () => {
  it("a context is looked for in the home folder", async () => {
    const HOME = scratchFolder({ ".kube/config": JSON.stringify(documentOf()) });
    const kubernetes = await loadKubeConfig({ context: "c" }, { KUBERNETES_SERVICE_HOST: "10.96.0.1", HOME });
    expect(kubernetes.getCurrentCluster().server).toBe("https://127.0.0.1:1");
  });

  it.for([
    ["10.96.0.1", "443", "https://10.96.0.1:443"],
    ["fd00::1", "8080", "https://[fd00::1]:8080"],
  ])("%s and port %s give %s", async ([host, port, server]) => {
    const kubernetes = await loadKubeConfig(
      {},
      { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port },
    );
    expect(kubernetes.getCurrentCluster().server).toBe(server);
  });

  it("a context is not passed over", async () => {
    const loading = loadKubeConfig({ context: "prod" }, { KUBERNETES_SERVICE_HOST: "10.96.0.1" });
    await expect(loading).rejects.toThrow('no kubeconfig in which to find the context "prod"');
  });
});

it.for([
  [{ ...documentOf(), "current-context": "d" }, /no context "d" in .*It has: c\./],
  [{ ...documentOf(), clusters: null }, /names the cluster "c", which is not in/],
  [{ ...documentOf(), users: [{ name: "u" }, { name: "u" }] }, /user "u" in .* is defined twice/],
  [{ kind: "Secret", data: { value: "s3cret" } }, /is not a kubeconfig: kind/],
  [documentOf({ token: 7 }), /token: expected text, with quotes/],
  [documentOf({ token: "s3cret", username: "me" }), /both token and username/],
  [documentOf({ "client-key": "-----BEGIN s3cret" }), /client-key: expected a path/],
  [documentOf({ "client-key": `${base64("-----BEGIN")}s3cret` }), /client-key: expected a path/],
  [documentOf({ "client-key": `MHcCAQEEI${"s3cret".repeat(20)}==` }), /client-key: expected a path/],
  [documentOf({ ...CERTIFICATE, "client-key": "missing.pem" }), /client key .*ENOENT: .*missing\.pem/],
  [documentOf({}, { "certificate-authority": "." }), /CA .*EISDIR/],
  [documentOf({ tokenFile: "eyJ.s3cret.x" }), /no such file.* a token itself goes into token/],
  [documentOf({ tokenFile: "s3cret".repeat(200) }), /a token itself goes into token/],
  [documentOf({ tokenFile: "token", username: "me" }), /both tokenFile and username/],
  [documentOf({ token: "REDACTED" }), /token: kubectl config view .* --raw/],
  [documentOf({}, { "certificate-authority-data": "DATA+OMITTED" }), /data: kubectl config view .* --raw/],
  [
    documentOf({ exec: { command: "login", args: ["--version", 1.1] } }),
    /exec\.args\.1: expected text, with quotes/,
  ],
  [
    documentOf({ exec: { command: "login", env: [{ name: "A", value: 7 }] } }),
    /value: expected text, with quotes/,
  ],
  [
    documentOf({ exec: { command: "mooring-login --key s3cret" } }),
    /mooring-login… cannot be started.* in args/,
  ],
  [documentOf({ exec: { command: "KEY=s3cret mooring-login" } }), /KEY… cannot be started.* in env/],
  [documentOf({ "client-key-data": "-----BEGIN s3cret-----" }), /client-key-data: expected .* base64/],
  [documentOf({ "as-groups": ["a"] }), /need a user's name in as/],
  [documentOf({ as: "a\nb" }), /as: expected one line/],
  [documentOf(oidc({ "id-token": jwt(1), "refresh-token": "s3cret" })), /has expired\. Run any kubectl/],
  [documentOf(oidc({ "refresh-token": "s3cret" })), /id-token .* is missing/],
  [documentOf({ "auth-provider": { name: "gcp", config: { "access-token": "s3cret" } } }), /"gcp".*exec/],
  [documentOf({}, { "certificate-authority": "a", "insecure-skip-tls-verify": true }), /has both/],
  [documentOf({}, { server: null }), /names no API server/],
])("explains mistake %# without a secret", async ([document, expected]) => {
  // If a mistake goes unnoticed, the request reaches only this server.
  const server = (await serveNothing()).replace("http:", "https:");
  const local = JSON.parse(JSON.stringify(document).replace("https://127.0.0.1:1", server));
  const error = await failureOf(load(local).then((config) => new Connection(config).request(GET, undefined)));
  expect(`${error.message} ${error.hint}`).toMatch(expected);
  expect([error.code, inspect(error)]).toEqual(["invalid-config", expect.not.stringContaining("s3cret")]);
});
