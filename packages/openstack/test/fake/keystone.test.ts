import { expect, test } from "vitest";
import { passwordLogin } from "../../../../test/support/parity/probe.ts";
import { setUp } from "./setup.ts";

test("a token ends with its lifetime", async () => {
  const { fake, nova } = await setUp({ tokenLifetimeMs: 60_000 });
  fake.advance(59_999);
  expect((await nova("GET /servers")).status).toBe(200);
  fake.advance(1);
  expect((await nova("GET /servers")).status).toBe(401);
});

test("revoking ends the tokens but not the password", async () => {
  const { fake, nova, logIn } = await setUp();
  fake.revokeTokens();
  expect([(await nova("GET /servers")).status, (await logIn()).status]).toEqual([401, 201]);
});

test("a new password ends the old one and the user's tokens", async () => {
  const { fake, nova, logIn } = await setUp();
  fake.setPassword("new", "other");
  expect((await nova("GET /servers")).status).toBe(200);
  fake.setPassword("new");
  const replies = [
    await nova("GET /servers"),
    await logIn(),
    await logIn(passwordLogin(fake.env, { user: { password: "new" } })),
  ];
  expect(replies.map(({ status }) => status)).toEqual([401, 401, 201]);
});

test("an application credential brings its own project and refuses a scope", async () => {
  const { fake, logIn } = await setUp();
  const { id, name, secret } = fake.applicationCredential;
  const using = (application_credential, scope?) =>
    logIn({ auth: { identity: { methods: ["application_credential"], application_credential }, scope } });
  expect((await using({ id, secret })).body.token.project.id).toBe(fake.ids.project);
  expect((await using({ name, secret, user: { id: fake.ids.user } })).status).toBe(201);
  expect((await using({ id, secret: "wrong" })).status).toBe(401);
  expect((await using({ id, secret }, { project: { id: fake.ids.project } })).status).toBe(401);
});

test("only the trustee may use the trust", async () => {
  const { fake, logIn } = await setUp();
  const scope = { "OS-TRUST:trust": { id: fake.trustID } };
  expect((await logIn(passwordLogin(fake.otherEnv, { scope }))).body.token.project.id).toBe(fake.ids.project);
  expect((await logIn(passwordLogin(fake.env, { scope }))).status).toBe(403);
});

test.for([
  [undefined, ["/compute/v2.1", "/network"]],
  [true, ["/compute/v2.1", "/network/v2.0"]],
  [false, ["/compute", "/network"]],
  ["project", ["/compute/v2.1/PROJECT", "/network/v2.0"]],
])("the catalog follows catalogVersions: %s", async ([catalogVersions, paths]) => {
  const { fake, logIn, octavia } = await setUp({
    catalogVersions,
    services: ["compute", "network"],
    region: "far",
  });
  const endpoints = (await logIn()).body.token.catalog.slice(1).map((service) => service.endpoints[0]);
  expect(endpoints.map(({ url }) => url.replace(fake.url, "").replace(fake.ids.project, "PROJECT"))).toEqual(
    paths,
  );
  expect(endpoints[0].region_id).toBe("far");
  expect((await octavia("GET /loadbalancers")).status).toBe(404);
});

test("a staged fault comes in the words of the service that it hits", async () => {
  const { fake, nova, neutron, octavia } = await setUp();
  fake.failNext({ status: 503, times: 3 });
  expect((await nova("GET /servers")).body).toHaveProperty("serviceUnavailable.code", 503);
  expect((await neutron("GET /ports")).body).toHaveProperty("NeutronError.type", "HTTPServiceUnavailable");
  expect((await octavia("GET /pools")).body).toHaveProperty("faultcode", "Server");
  fake.failNext({ status: 401 });
  expect((await nova("GET /servers")).body).toHaveProperty("error.title", "Unauthorized");
});

test("an endpoint that the fake lacks says so, in its service's own error body", async () => {
  const { nova, neutron, octavia } = await setUp();
  const message = expect.stringMatching(/does not implement GET \S*\/unknown/);
  expect(await Promise.all([nova, neutron, octavia].map((ask) => ask("GET /unknown")))).toMatchObject([
    { status: 501, body: { computeFault: { message } } },
    { status: 501, body: { NeutronError: { type: "HTTPNotImplemented", message } } },
    { status: 501, body: { faultstring: message } },
  ]);
});
