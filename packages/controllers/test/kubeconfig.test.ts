import { delimiter, join } from "node:path";
import { inspect } from "node:util";
import { loadKubeConfig } from "@mooring/controllers";
import { Connection } from "@mooring/core/internal";
import { describe, expect, it } from "vitest";
import { failureOf, scratchFolder, serve } from "../../../test/support/scratch.ts";

const GET = { label: "Kubernetes: GET", method: "GET", path: "/version" };
const base64 = (text: string) => Buffer.from(text).toString("base64");
const jwt = (exp: number) => `s3cret.${Buffer.from(JSON.stringify({ exp })).toString("base64url")}.s3cret`;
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

  it("does not show when the result is logged", async () => {
    const kubernetes = await load(documentOf({ token: "s3cret" }));
    expect(inspect(kubernetes, { depth: 9, showHidden: true })).not.toContain("s3cret");
  });
});

it("decodes data that is wrapped over lines, and reads kubectl's words for false", async () => {
  const cluster = { "certificate-authority-data": "Y2Eg\r\n dGV4dA==\n", "insecure-skip-tls-verify": "no" };
  expect(await optionsOf(load(documentOf({ "client-key-data": base64("key") }, cluster)))).toMatchObject({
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
        { name: "u", user: { "client-key": "pem" } },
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

describe("in a pod", () => {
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
  [documentOf({ "client-key": "missing.pem" }), /ENOENT: .*missing\.pem/],
  [documentOf({ "client-key-data": "-----BEGIN s3cret-----" }), /client-key-data: expected .* base64/],
  [documentOf({ "as-groups": ["a"] }), /need a user's name in as/],
  [documentOf({ as: "a\nb" }), /as: expected one line/],
  [documentOf(oidc({ "id-token": jwt(1), "refresh-token": "s3cret" })), /has expired\. Run any kubectl/],
  [documentOf(oidc({ "refresh-token": "s3cret" })), /id-token .* is missing/],
  [documentOf({ "auth-provider": { name: "gcp", config: { "access-token": "s3cret" } } }), /"gcp".*exec/],
  [documentOf({}, { "certificate-authority": "a", "insecure-skip-tls-verify": true }), /has both/],
  [documentOf({}, { server: null }), /names no API server/],
])("explains mistake %# without a secret", async ([document, expected]) => {
  const error = await failureOf(
    load(document).then((config) => new Connection(config).request(GET, undefined)),
  );
  expect(`${error.message} ${error.hint}`).toMatch(expected);
  expect([error.code, inspect(error)]).toEqual(["invalid-config", expect.not.stringContaining("s3cret")]);
});
