import { type Probe, passwordLogin } from "./probe.ts";

export async function probeKeystone({
  keystone,
  nova,
  neutron,
  octavia,
  env,
  token,
  tokenOf,
  client,
  urlOf,
  fact,
  unlessZed,
}: Probe) {
  const logIn = (label, expected, body) => keystone(label, expected, "POST /auth/tokens", body);
  const login = await logIn("login", 201, passwordLogin(env));
  const { issued_at, expires_at } = login.token;
  // Keystone reads its clock once for each of the two, so they can be a second short of the hour.
  fact("lifetime in minutes", Math.round((Date.parse(expires_at) - Date.parse(issued_at)) / 60_000), 60);
  fact("six fractional digits", /\.\d{6}Z$/.test(expires_at), true);
  await logIn("wrong password", 401, passwordLogin(env, { user: { password: "wrong" } }));
  await logIn("user without a domain", 400, passwordLogin(env, { user: { domain: undefined } }));
  await logIn("domain name as its id", 401, passwordLogin(env, { user: { domain: { id: "Default" } } }));
  await logIn(
    "project without a role",
    401,
    passwordLogin(env, { scope: { project: { name: "admin", domain: { id: "default" } } } }),
  );
  await logIn("unknown trust", 401, passwordLogin(env, { scope: { "OS-TRUST:trust": { id: "none" } } }));
  await logIn("unscoped login", 201, passwordLogin(env, { scope: undefined }));
  const withToken = (id) => passwordLogin(env, { identity: { methods: ["token"], token: { id } } });
  await logIn("token login", 201, withToken(token));
  await logIn("login with a bad token", 404, withToken("none"));
  const withCredential = (fields) => ({
    auth: {
      identity: {
        methods: ["application_credential"],
        application_credential: { ...fields, secret: "none" },
      },
    },
  });
  await logIn("unknown credential", 404, withCredential({ id: "none" }));
  await logIn("credential name without a user", 400, withCredential({ name: "none" }));

  const unscoped = { "x-auth-token": await tokenOf(passwordLogin(env, { scope: undefined })) };
  await nova("Nova, unscoped", unlessZed(403, 200), "GET /servers", undefined, unscoped);
  await neutron("Neutron, unscoped", 200, "GET /routers", undefined, unscoped);
  await octavia("Octavia, unscoped", 403, "GET /loadbalancers", undefined, unscoped);

  const doomed = await tokenOf(passwordLogin(env));
  const about = { "x-auth-token": doomed, "x-subject-token": doomed };
  await keystone("token lookup", 200, "GET /auth/tokens", undefined, about);
  await keystone("revocation", 204, "DELETE /auth/tokens", undefined, about);
  const services = [
    ["Keystone", keystone, "/auth/tokens"],
    ["Nova", nova, "/servers"],
    ["Neutron", neutron, "/routers"],
    ["Octavia", octavia, "/loadbalancers"],
  ];
  for (const [name, service, path] of services) {
    await service(`${name}, revoked`, "401 requires authentication", `GET ${path}`, undefined, about);
    const refused = await service.ask(`GET ${path}`, undefined, about);
    fact(`${name} names Keystone`, /^Keystone uri=/.test(refused.headers.get("www-authenticate")), true);
    fact(
      `${name} request ID`,
      (await service.ask(`GET ${path}`)).headers.has("x-openstack-request-id"),
      true,
    );
  }

  const root = (url) => client(url.replace(/\/v[\d.]+$/, ""), {});
  await root(env.OS_AUTH_URL)("Keystone versions", 300, "GET /");
  await keystone("Keystone version", 200, "GET /");
  await root(env.OS_AUTH_URL)("login without /v3", 404, "POST /auth/tokens", passwordLogin(env));
  await root(urlOf("compute"))("Nova versions", 200, "GET /");
  await nova("Nova version", '200 "min_version":"2.1"', "GET /");
  await root(urlOf("network"))("Neutron versions", 200, "GET /");
  await client(urlOf("network"))("Neutron without /v2.0", 404, "GET /ports", undefined, { accept: "*/*" });
  await root(urlOf("load-balancer"))("Octavia versions", unlessZed("200 v2.30", "200 v2.26"), "GET /");
}
