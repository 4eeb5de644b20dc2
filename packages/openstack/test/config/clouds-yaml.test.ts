import { join } from "node:path";
import { inspect } from "node:util";
import { loadOpenStackConfig } from "@mooring/openstack";
import { describe, expect, it } from "vitest";
import { failureOf, scratchFile, scratchFolder } from "../../../../test/support/scratch.ts";

const URL = "https://keystone.example/v3";
const ENTRY = `clouds:
  prod:
    auth:
      auth_url: ${URL}
      username: demo
      password: s3cret
      project_id: p1
`;
const TWO = `${ENTRY}  test:\n    auth: {auth_url: "https://test.example", token: t}\n`;
const VARIABLES = { OS_AUTH_URL: URL, OS_USERNAME: "demo", OS_PASSWORD: "s3cret", OS_PROJECT_ID: "p1" };

/** The files are put in ~/.config/openstack. */
function load(files: string | Record<string, string>, env = {}, sources = {}) {
  const named = Object.entries(typeof files === "string" ? { "clouds.yaml": files } : files);
  const HOME = scratchFolder(
    Object.fromEntries(named.map(([name, text]) => [`.config/openstack/${name}`, text])),
  );
  return loadOpenStackConfig({ env: { HOME, ...env }, ...sources });
}
const configOf = async (...args: Parameters<typeof load>) => (await load(...args)).config;
const conf = (lines: string) => ({ cloudConf: scratchFile("cloud.conf", `[Global]\n${lines}`) });

it("an entry, the variables, a cloud.conf and a typed config give the same settings", async () => {
  const expected = await load(ENTRY);
  expect(expected).toMatchObject({ config: { auth: { url: URL, password: "s3cret" } }, warnings: [] });
  expect(await load({}, VARIABLES)).toEqual(expected);
  expect(await load({}, {}, conf(`auth-url=${URL}\nusername=demo\npassword=s3cret\ntenant-id=p1`))).toEqual(
    expected,
  );
  expect(await load(TWO, { OS_PASSWORD: "other" }, { config: expected.config })).toEqual(expected);
});

describe("an entry", () => {
  it("is chosen by the option, by OS_CLOUD, or by being the only one", async () => {
    expect((await configOf(TWO, { OS_CLOUD: "test" })).auth.token).toBe("t");
    expect((await configOf(TWO, { OS_CLOUD: "test" }, { cloud: "prod" })).auth.url).toBe(URL);
    expect((await failureOf(load(TWO))).message).toMatch(/several clouds, and none is chosen/);
    expect((await failureOf(load(TWO, { OS_CLOUD: "Prod" }))).hint).toMatch(/Did you mean "prod"/);
    expect((await failureOf(load(TWO, { OS_CLOUD: "constructor" }))).message).toMatch(
      /has no cloud "constructor"/,
    );
    expect((await failureOf(load({}, { OS_CLOUD: "prod" }))).message).toMatch(/there is no clouds.yaml in/);
  });

  it("is found in .yml, in .json, under XDG_CONFIG_HOME and through OS_CLIENT_CONFIG_FILE", async () => {
    const expected = await load(ENTRY);
    const json = JSON.stringify(
      { clouds: { a: { auth: { auth_url: URL, username: "demo", password: "s3cret", project_id: "p1" } } } },
      null,
      "\t",
    );
    expect(await load({ "clouds.yml": ENTRY })).toEqual(expected);
    expect(await load({ "clouds.json": json })).toEqual(expected);
    expect(await load(TWO, { XDG_CONFIG_HOME: scratchFolder({ "openstack/clouds.yaml": ENTRY }) })).toEqual(
      expected,
    );
    expect(await load(TWO, { OS_CLIENT_CONFIG_FILE: scratchFile("mine", ENTRY) })).toEqual(expected);
  });

  it("never comes from another file than the one that is named", async () => {
    const error = await failureOf(load(ENTRY, { OS_CLIENT_CONFIG_FILE: join(scratchFolder(), "gone") }));
    expect(error.message).toMatch(/^Cannot read the clouds file .*gone: there is no such file\.$/);
  });

  it("has secure.yaml over it and its profile under it", async () => {
    const files = {
      "clouds.yaml": "clouds: {a: {profile: acme, region_name: r2, auth: {username: me, password: old}}}",
      "secure.yaml": "clouds: {a: {auth: {password: new, username: ''}}}",
      "clouds-public.yaml": `public-clouds:\n  acme:\n    interface: internal\n    region_name: r1\n    auth: {auth_url: "https://{region_name}.example", username: nobody}`,
    };
    expect(await configOf(files)).toMatchObject({
      auth: { url: "https://r2.example", username: "me", password: "new" },
      interface: "internal",
      region: "r2",
    });
    expect((await configOf(files, { OS_REGION_NAME: "r3" })).auth.url).toBe("https://r3.example");
    expect((await failureOf(load(files["clouds.yaml"]))).message).toMatch(
      /the profile "acme", which no clouds-public.yaml defines/,
    );
  });

  it("takes the first of its regions, or the chosen one, with that region's values", async () => {
    const text = `${ENTRY}    regions:\n    - r1\n    - {name: r2, values: {interface: internal, auth: {project_id: p2}}}`;
    expect(await configOf(text)).toMatchObject({
      region: "r1",
      interface: "public",
      auth: { projectID: "p1" },
    });
    expect(await configOf(text, { OS_REGION_NAME: "r2" })).toMatchObject({
      region: "r2",
      interface: "internal",
      auth: { projectID: "p2" },
    });
  });

  it.for(["0123", "no", "1e3", "0x1F", "a#b", "12:30", "pä$$"])(
    "keeps the spelling of the password %s",
    async (password) => {
      expect((await configOf(ENTRY.replace("s3cret", () => password))).auth.password).toBe(password);
    },
  );

  it.for([
    ["verify: False", { tls: { insecure: true } }],
    ["insecure: yes", { tls: { insecure: true } }],
    ["insecure: false\n    verify: false", { tls: { insecure: true } }],
    ["verify: true", { tls: { insecure: false } }],
    ["endpoint_type: internalURL\n    interface: public", { interface: "internal" }],
    ["api_timeout: 2.5", { requestTimeoutMs: 2_500 }],
    ["Region-Name: r", { region: "r" }],
    ["cacert: ~/ca.pem", { tls: { caFile: expect.stringMatching(/mooring-\w+\/ca.pem$/) } }],
    ["token: t", { auth: { token: undefined, password: "s3cret" } }],
    ["token: t\n    auth_type: v3token", { auth: { token: "t", password: undefined } }],
    [
      "auth_type: v3applicationcredential\n    application_credential_id: i\n    application_credential_secret: s",
      { auth: { password: undefined } },
    ],
    [
      "user_domain_name: LDAP\n    project_name: p",
      { auth: { userDomainName: "LDAP", domainID: "default" } },
    ],
    ["domain_name: D\n    default_domain: x", { auth: { domainName: "D", domainID: undefined } }],
  ])("may have %j", async ([lines, expected]) => {
    expect(await configOf(`${ENTRY}    ${lines}`)).toMatchObject(expected);
  });

  it("may use anchors, and be saved on Windows", async () => {
    const text = `\ufeff---\n${ENTRY.replace("auth:", "auth: &login")}  copy:\n    auth:\n      <<: *login\n`;
    expect(await load(text.replaceAll("\n", "  \r\n"), { OS_CLOUD: "copy" })).toEqual(await load(ENTRY));
  });

  it.for(["s3cret\u00a0", "“s3cret”", '"\\e[32ms3cret"'])(
    "gets a warning for the pasted password %j",
    async (password) => {
      const { warnings } = await load(ENTRY.replace("s3cret", password));
      expect(warnings).toMatchObject([
        { message: expect.stringMatching(/password of cloud "prod" has curly quotes or an invisible/) },
      ]);
    },
  );

  it("gets a warning for a key that is nearly ours, and none for those of other tools", async () => {
    const others = [
      "identity_api_version: 3",
      "compute_api_version: 2",
      "cache: {}",
      "networks: []",
      "system_scope: all",
    ];
    const { warnings } = await load(
      ENTRY + [...others, "region: r", "cacrt: x"].map((line) => `    ${line}\n`).join(""),
    );
    expect(warnings.map(({ hint }) => /"(.*)"/.exec(hint)?.[1])).toEqual(["region_name", "cacert"]);
  });

  it.for([
    [ENTRY.replace("s3cret", "@s3cret"), /clouds.yaml:6: this is not valid YAML/],
    [ENTRY.replace("s3cret", "!s3cret"), /clouds.yaml:6: this is not valid YAML/],
    [ENTRY.replace("s3cret", "*s3cret"), /has an alias/],
    [ENTRY.replace("s3cret", "[s3cret]"), /password of cloud "prod" is not a single value/],
    [ENTRY.replace("      password", "\tpassword"), /clouds.yaml:6: this is not valid YAML/],
    [
      `${ENTRY}    auth_type: v3oidcpassword`,
      /auth_type of cloud "prod" names a way of signing in that is not supported/,
    ],
    [`${ENTRY}    verify: s3cret`, /verify of cloud "prod" takes true or false/],
    [`${ENTRY}---\n${ENTRY}`, /a second YAML document/],
    [`a: ${"[".repeat(200)}`, /nested more than 100 deep/],
    ["clouds: {a: {region_name: r}}", /Keystone's URL is not set/],
    [ENTRY.replace("password: ", "password:\u00a0"), /clouds.yaml:6: .*no-break space/],
    [`\`\`\`yaml\n${ENTRY}\`\`\``, /clouds.yaml:1: .*Markdown fence/],
    ["prod: s3cret", /has no entries under "clouds:"/],
  ])("is refused without showing its text (%#)", async ([text, message]) => {
    const error = await failureOf(load(text));
    expect(error).toMatchObject({ code: "invalid-config", message: expect.stringMatching(message) });
    expect(inspect(error)).not.toContain("s3cret");
  });
});

describe("variables", () => {
  it("lose a line ending, but a password keeps its spaces", async () => {
    const env = {
      ...VARIABLES,
      OS_USERNAME: " demo\r",
      OS_PASSWORD: " a b \r\n",
      OS_PROJECT_ID: "",
      OS_TENANT_NAME: "old",
    };
    expect((await configOf({}, env)).auth).toMatchObject({
      username: "demo",
      password: " a b ",
      projectID: undefined,
      projectName: "old",
    });
  });

  it("that can sign in are not mixed with an entry that nobody named", async () => {
    expect((await configOf(`${ENTRY}    region_name: r`, VARIABLES)).region).toBeUndefined();
  });

  it("override the entry of OS_CLOUD, except for its project and domains", async () => {
    const { config, warnings } = await load(ENTRY, {
      OS_CLOUD: "prod",
      OS_PASSWORD: "hunter2",
      OS_PROJECT_ID: "p2",
    });
    expect(config.auth).toMatchObject({ password: "hunter2", projectID: "p1" });
    expect(warnings.map(({ message }) => message)).toEqual([
      expect.stringMatching(/^OS_PASSWORD overrides/),
      expect.stringMatching(/^OS_PROJECT_ID is ignored/),
    ]);
    expect(inspect(warnings)).not.toMatch(/hunter2|s3cret/);
  });

  it("give only a missing password to an entry that the program names", async () => {
    const env = { OS_PASSWORD: "typed", OS_USERNAME: "other" };
    const { auth } = await configOf(ENTRY.replace("s3cret", ""), env, { cloud: "prod" });
    expect(auth).toMatchObject({ username: "demo", password: "typed" });
  });

  it("ask for regional providerIDs only with exactly true", async () => {
    expect((await configOf(ENTRY, { OS_CCM_REGIONAL: "true" })).regionalProviderID).toBe(true);
    expect(await load(ENTRY, { OS_CCM_REGIONAL: "True" })).toMatchObject({
      config: { regionalProviderID: false },
      warnings: [{ code: "suspect-setting" }],
    });
  });
});

describe("beside a cloud.conf, an entry", () => {
  it("fills in the blanks under use-clouds", async () => {
    const sources = conf(
      `use-clouds=true\nclouds-file=${scratchFile("c", `${ENTRY}    region_name: r`)}\nusername=own\nregion=`,
    );
    expect(await configOf({}, { OS_PASSWORD: "unread" }, sources)).toMatchObject({
      auth: { username: "own", password: "s3cret" },
      region: "r",
    });
  });

  it("is not taken unasked, even if that file is empty", async () => {
    const { message } = await failureOf(load(ENTRY, {}, { cloudConf: scratchFile("cloud.conf", "\n") }));
    expect(message).toMatch(/Keystone's URL is not set.*\n.*cloud.conf is empty/);
  });

  it("replaces the credentials once it is named, with a warning", async () => {
    expect(await load(TWO, {}, conf("cloud=prod\nusername=own\nregion=own"))).toMatchObject({
      config: { auth: { username: "demo" }, region: "own" },
      warnings: [{ message: expect.stringMatching(/cloud.conf:3: username is ignored/) }],
    });
  });

  it("that cannot be read is reported with the other problems, and its consequences are not", async () => {
    const { message } = await failureOf(load(ENTRY, {}, conf("cloud=nope\n[LoadBalancer]\nenabled=maybe")));
    expect(message).toMatch(/^The settings have 2 problems:\n.*has no cloud "nope".*\n.*enabled takes/);
  });
});

describe("a typed config", () => {
  const auth = { url: URL, token: "t" };

  it("is checked by the same rules, all at once", async () => {
    const config = {
      auth,
      regoin: "r",
      tls: "yes",
      loadBalancer: { maxSharedLB: 1.5, classes: { a: { subnet: "s" } } },
    };
    const { message } = await failureOf(loadOpenStackConfig({ config }));
    for (const problem of [
      "no setting config.regoin",
      "config.tls is not an object",
      "maxSharedLB takes",
      "classes.a.subnet",
    ])
      expect(message).toContain(problem);
  });

  it.for([
    [{ username: "u" }, /no password/],
    [{ password: "p" }, /no user/],
    [{ applicationCredentialID: "i" }, /no secret/],
    [
      { applicationCredentialName: "n", applicationCredentialSecret: "s" },
      /no ID for the application credential/,
    ],
  ])("cannot sign in with %j", async ([login, message]) => {
    expect(
      (await failureOf(loadOpenStackConfig({ config: { auth: { url: URL, ...login } } }))).message,
    ).toMatch(message);
  });

  it("or a path is not silently passed over for the variables", async () => {
    expect((await failureOf(loadOpenStackConfig("cloud.conf"))).message).toBe(
      "The options are not an object.",
    );
    expect((await failureOf(loadOpenStackConfig({ cloudconf: "x", env: VARIABLES }))).hint).toBe(
      'Write "cloudConf".',
    );
  });
});
