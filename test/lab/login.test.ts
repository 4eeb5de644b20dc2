import { readFileSync } from "node:fs";
import { inspect } from "node:util";
import { parseYaml } from "@mooring/core/driver";
import { connectOpenStack, loadOpenStackConfig } from "@mooring/openstack";
import { expect, it, onTestFinished } from "vitest";
import { labEnv, labFile } from "../support/lab.ts";
import { failureOf, mountSecret, scratchFile, warningLog } from "../support/scratch.ts";

const env = labEnv("openstack");
const { OS_AUTH_URL: url, OS_REGION_NAME: region } = env;
const ENTRIES = Object.keys(parseYaml(readFileSync(labFile("clouds.yaml"), "utf8"), "clouds.yaml").clouds);

/** Reads the router of the project `demo`, which to any other project does not exist. */
async function connectAsDemo(sources) {
  const cloud = await connectOpenStack({ env: {}, ...sources });
  onTestFinished(() => cloud.close());
  expect(await cloud.routes?.list()).toBeInstanceOf(Array);
  return cloud;
}
const withAuth = (auth) =>
  connectAsDemo({ config: { auth: { url, ...auth }, region, routes: { routerID: env.LAB_ROUTER_ID } } });
const cloudConfWith = (lines: string) =>
  `[Route]\nrouter-id=${env.LAB_ROUTER_ID}\n[Global]\nregion=${region}\n${lines}`;

/** A bare client of Keystone. */
async function keystoneAs(name: string) {
  const domain = { id: "default" };
  const identity = {
    methods: ["password"],
    password: { user: { name, domain, password: `${name}-password` } },
  };
  const headers = { "content-type": "application/json" };
  async function send(method: string, path: string, body?: unknown, more = {}) {
    const reply = await fetch(url + path, {
      method,
      headers: { ...headers, ...more },
      body: JSON.stringify(body),
    });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${method} ${path}: ${text}`);
    return { ...(text && JSON.parse(text)), value: reply.headers.get("x-subject-token") };
  }
  const { token, value } = await send("POST", "/auth/tokens", {
    auth: { identity, scope: { project: { name, domain } } },
  });
  headers["x-auth-token"] = value;
  return { send, token: value, userID: token.user.id, roles: token.roles };
}

it("the lab's cloud.conf signs in, with no warning", async () => {
  const { logger, warnings } = warningLog();
  expect((await connectAsDemo({ cloudConf: labFile("cloud.conf"), logger })).loadBalancer).toBeDefined();
  expect(warnings).toEqual([]);
});

it.for(ENTRIES)("the entry %s of its clouds.yaml signs in, with no warning", async (OS_CLOUD) => {
  const { logger, warnings } = warningLog();
  const cloud = await connectOpenStack({
    env: { OS_CLIENT_CONFIG_FILE: labFile("clouds.yaml"), OS_CLOUD },
    logger,
  });
  onTestFinished(() => cloud.close());
  expect(await cloud.instances.list()).toBeInstanceOf(Array);
  expect(warnings).toEqual([]);
});

it("its variables sign in, also to the internal endpoints and without /v3", async () => {
  const cloudConf = scratchFile("cloud.conf", cloudConfWith(""));
  expect((await loadOpenStackConfig({ env })).warnings).toEqual([]);
  await connectAsDemo({ cloudConf, env });
  await connectAsDemo({
    cloudConf,
    env: { ...env, OS_INTERFACE: "internalURL", OS_AUTH_URL: url.replace("/v3", "/") },
  });
});

it("a token signs in, as it is or given a scope, until it is revoked", async () => {
  const { token, send } = await keystoneAs("demo");
  await withAuth({ token, projectName: "demo" });
  const { routes } = await withAuth({ token });
  await send("DELETE", "/auth/tokens", undefined, { "x-subject-token": token });
  const error = await failureOf(routes.list());
  expect(error.code).toBe("unauthorized");
  expect(inspect(error)).not.toContain(token);
});

it("a trustee acts in the trustor's project", async () => {
  const [demo, other] = [await keystoneAs("demo"), await keystoneAs("other")];
  const { trust } = await demo.send("POST", "/OS-TRUST/trusts", {
    trust: {
      trustor_user_id: demo.userID,
      trustee_user_id: other.userID,
      project_id: env.LAB_PROJECT_ID,
      impersonation: false,
      roles: [{ name: "member" }],
    },
  });
  onTestFinished(async () => void (await demo.send("DELETE", `/OS-TRUST/trusts/${trust.id}`)));
  const lines = `auth-url=${url}\ntrust-id=${trust.id}\ntrustee-id=${other.userID}\ntrustee-password=other-password`;
  await connectAsDemo({ cloudConf: scratchFile("cloud.conf", cloudConfWith(lines)) });
  expect(
    (await failureOf(withAuth({ userID: other.userID, password: "other-password", projectName: "other" })))
      .code,
  ).toBe("not-found");
});

it("an application credential is rotated through its Secret, with no restart", async () => {
  const { send, userID } = await keystoneAs("demo");
  const path = `/users/${userID}/application_credentials`;
  const create = async () =>
    (await send("POST", path, { application_credential: { name: crypto.randomUUID() } }))
      .application_credential;
  const [first, second] = [await create(), await create()];
  onTestFinished(async () => void (await send("DELETE", `${path}/${second.id}`)));
  const file = ({ secret }, naming: string) => ({
    conf: cloudConfWith(`auth-url=${url}\n${naming}\napplication-credential-secret=${secret}`),
  });
  const secret = mountSecret(file(first, `application-credential-id=${first.id}`));
  const { routes } = await connectAsDemo({ cloudConf: secret.path("conf") });
  await send("DELETE", `${path}/${first.id}`);
  expect((await failureOf(routes.list())).code).toBe("unauthorized");
  secret.replace(file(second, `username=demo\napplication-credential-name=${second.name}`));
  expect(await routes.list()).toBeInstanceOf(Array);
});

it.for([
  [{ password: "s3cret" }, /Check the user, the password/],
  [{ domainID: "Default" }, /Its ID is default, in lower case/],
  [{ projectName: undefined }, /Name one with tenant-id/],
])("a refusal says what to check (%#)", async ([change, hint]) => {
  const error = await failureOf(
    withAuth({ username: "demo", password: "demo-password", projectName: "demo", ...change }),
  );
  expect(error.hint).toMatch(hint);
  expect(inspect(error)).not.toMatch(/s3cret|demo-password/);
});
