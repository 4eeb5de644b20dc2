import { join } from "node:path";
import { inspect } from "node:util";
import { isCloudError } from "@mooring/core";
import { Problems, settingsOf } from "@mooring/core/driver";
import { loadOpenStackConfig } from "@mooring/openstack";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { failureOf, scratchFile, scratchFolder } from "../../../../test/support/scratch.ts";
import { CLASS_SETTINGS } from "../../src/config/cloud-conf.ts";
import { parseIni } from "../../src/config/ini.ts";
import { SETTINGS, STEERING } from "../../src/config/settings.ts";

const LOGIN =
  "[Global]\nauth-url=https://keystone.example/v3\nusername=demo\npassword=s3cret\ntenant-id=p1\n";

const load = (text: string | Buffer, env = {}) =>
  loadOpenStackConfig({ cloudConf: scratchFile("cloud.conf", text), env: { HOME: scratchFolder(), ...env } });
const configOf = async (lines: string) => (await load(LOGIN + lines)).config;
const withPassword = (written: string) => load(LOGIN.replace("s3cret", () => written));

describe("values are read as gcfg reads them", () => {
  it.for([
    ["  a b \t", "a b"],
    ["a=b==", "a=b=="],
    ['a "b  " c', "a b   c"],
    ['" a#b;c "', " a#b;c "],
    ['"a" # note', "a"],
    ["a ; note", "a"],
    [String.raw`"a\\b\"c\td\ne"`, 'a\\b"c\td\ne'],
    [String.raw`a\"b`, 'a"b'],
    ["a\\\n  b", "a  b"],
    ["pä$$wörd%s", "pä$$wörd%s"],
  ])("%j is %j", async ([written, password]) => {
    expect(await withPassword(written)).toMatchObject({ config: { auth: { password } }, warnings: [] });
  });

  it("any text survives quoting", () => {
    const quoted = (text) => `"${text.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"`;
    const text = fc.string({ unit: fc.constantFrom(...'ab \t\n"\\#;=[]é') });
    const readBack = (value) =>
      parseIni(`[s]\nk = ${quoted(value)} ; c`, "f", new Problems())[0].entries[0].value;
    fc.assert(
      fc.property(text, (value) => readBack(value) === value),
      { seed: 4, numRuns: 500 },
    );
  });

  it.for([
    ["enabled=OFF", { enabled: false }],
    ["internal-lb", { internal: true }],
    ["create-monitor = Yes ; why", { createMonitor: true }],
    ["max-shared-lb=010", { maxSharedLB: 10 }],
    ["max-shared-lb=+0x10", { maxSharedLB: 16 }],
    ["max-shared-lb=-1", { maxSharedLB: 0 }],
    ["monitor-delay=1m30s", { monitorDelayMs: 90_000 }],
    ["lb-provider=", { provider: undefined }],
    ["container-store=", { containerStore: "external" }],
    ["use-octavia=true\n[BlockStorage]\nbs-version=v3", { enabled: true }],
  ])("%j", async ([line, loadBalancer]) => {
    expect(await load(`${LOGIN}[LoadBalancer]\n${line}`)).toMatchObject({
      config: { loadBalancer },
      warnings: [],
    });
  });

  it("appends to lists, resets them at a bare key, and merges repeated sections", async () => {
    const key = "public-network-name";
    const { networking } = await configOf(
      `[Networking]\n${key}=a\n${key}\n${key}=b\n[ networking ] # again\n${key}=c d`,
    );
    expect(networking.publicNetworkNames).toEqual(["b", "c d"]);
  });

  it("keeps the names of classes as they are written", async () => {
    const headers = ["A", "a", String.raw`x\"y`, "__proto__"].map(
      (name) => `[LoadBalancerClass "${name}"]\nsubnet-id=s`,
    );
    const { classes } = (await configOf(headers.join("\n"))).loadBalancer;
    expect(Object.keys(classes)).toEqual(["A", "a", 'x"y', "__proto__"]);
  });

  it("takes a request-timeout of 0 for the default", async () => {
    expect((await configOf("[Metadata]\nrequest-timeout=0")).requestTimeoutMs).toBe(60_000);
  });

  it("lets the trustee stand in only with a trust", async () => {
    const trustee = "trustee-id=u2\ntrustee-password=other\n";
    expect((await configOf(trustee)).auth).toMatchObject({ userID: undefined, password: "s3cret" });
    expect((await configOf(`${trustee}trust-id=t`)).auth).toMatchObject({
      userID: "u2",
      password: "other",
      trustID: "t",
    });
  });

  it("ignores the OS_* variables", async () => {
    const env = { OS_PASSWORD: "other", OS_REGION_NAME: "other", OS_CLOUD: "other", OS_INSECURE: "true" };
    expect(await load(LOGIN, env)).toEqual(await load(LOGIN));
  });
});

describe("every key of the Go controller", () => {
  const PLACEMENT = {
    "subnet-id": "subnetID",
    "network-id": "networkID",
    "member-subnet-id": "memberSubnetID",
    "floating-network-id": "floatingNetworkID",
    "floating-subnet-id": "floatingSubnetID",
    "floating-subnet": "floatingSubnet",
    "floating-subnet-tags": "floatingSubnetTags",
  };
  const placement = (prefix) =>
    Object.entries(PLACEMENT)
      .map(([key, name]) => `${key} ${prefix}.${name}`)
      .join("\n");
  /** A key, where its value ends up, and if it is not plain text, a value and what that becomes. */
  const KEYS = {
    Global: `auth-url auth.url http://k:5000/ "http://k:5000"
      user-id auth.userID
      username auth.username
      password auth.password
      token auth.token
      tenant-id auth.projectID
      tenant-name auth.projectName
      user-domain-id auth.userDomainID
      user-domain-name auth.userDomainName
      tenant-domain-id auth.projectDomainID
      tenant-domain-name auth.projectDomainName
      domain-id auth.domainID
      domain-name auth.domainName
      application-credential-id auth.applicationCredentialID
      application-credential-name auth.applicationCredentialName
      application-credential-secret auth.applicationCredentialSecret
      trust-id auth.trustID
      region region
      os-endpoint-type interface internalURL "internal"
      ca-file tls.caFile
      cafilecontents tls.ca
      cert-file tls.certFile
      key-file tls.keyFile
      tls-insecure tls.insecure true true`,
    LoadBalancer: `${placement("loadBalancer")}
      enabled loadBalancer.enabled false false
      lb-provider loadBalancer.provider
      lb-method loadBalancer.method SOURCE_IP "SOURCE_IP"
      internal-lb loadBalancer.internal true true
      create-monitor loadBalancer.createMonitor true true
      monitor-delay loadBalancer.monitorDelayMs 7s 7000
      monitor-timeout loadBalancer.monitorTimeoutMs 6s 6000
      monitor-max-retries loadBalancer.monitorMaxRetries 4 4
      monitor-max-retries-down loadBalancer.monitorMaxRetriesDown 5 5
      manage-security-groups loadBalancer.manageSecurityGroups true true
      node-selector loadBalancer.nodeSelector
      flavor-id loadBalancer.flavorID
      availability-zone loadBalancer.availabilityZone
      default-tls-container-ref loadBalancer.defaultTLSContainerRef
      container-store loadBalancer.containerStore
      cascade-delete loadBalancer.cascadeDelete false false
      max-shared-lb loadBalancer.maxSharedLB 9 9
      enable-ingress-hostname loadBalancer.enableIngressHostname true true
      ingress-hostname-suffix loadBalancer.ingressHostnameSuffix
      provider-requires-serial-api-calls loadBalancer.serialAPICalls true true`,
    'LoadBalancerClass "c"': placement("loadBalancer.classes.c"),
    Networking: `ipv6-support-disabled networking.ipv6Disabled true true
      public-network-name networking.publicNetworkNames a ["a"]
      internal-network-name networking.internalNetworkNames b ["b"]
      address-sort-order networking.addressSortOrder 10.0.0.0/8,fd00::/8 ["10.0.0.0/8","fd00::/8"]`,
    Route: "router-id routes.routerID",
    Metadata: `search-order metadata.searchOrder metadataService ["metadataService"]
      request-timeout requestTimeoutMs 5s 5000`,
  };
  const rows = Object.entries(KEYS).flatMap(([section, lines]) =>
    lines.split("\n").map((line) => [section, ...line.trim().split(" ")]),
  );

  it.for(rows)("[%s] %s sets %s", async ([section, key, path, text = "x", json = '"x"']) => {
    expect(await configOf(`[${section}]\n${key}=${text}`)).toHaveProperty(path, JSON.parse(json));
  });

  it("is one of those or steers the reading, 70 in all and the undocumented cafilecontents", () => {
    const known = [SETTINGS, STEERING, CLASS_SETTINGS]
      .flatMap((table) => settingsOf(table))
      .map(([{ key }]) => key);
    const steering = settingsOf(STEERING).map(([{ key }]) => key);
    const covered = [...rows.map(([section, key]) => `${section.split(" ")[0]}.${key}`), ...steering];
    expect(covered).toHaveLength(70 + 1);
    expect(known.sort()).toEqual([...covered, "OS_CCM_REGIONAL"].sort());
  });

  it("has Go's default", async () => {
    expect(await configOf("")).toMatchObject({
      interface: "public",
      requestTimeoutMs: 60_000,
      metadata: { searchOrder: ["configDrive", "metadataService"] },
      loadBalancer: {
        enabled: true,
        provider: "amphora",
        internal: false,
        createMonitor: false,
        monitorDelayMs: 5_000,
        monitorTimeoutMs: 3_000,
        monitorMaxRetries: 1,
        monitorMaxRetriesDown: 3,
        manageSecurityGroups: false,
        containerStore: "barbican",
        cascadeDelete: true,
        maxSharedLB: 2,
        ingressHostnameSuffix: "nip.io",
      },
    });
  });
});

describe("the same settings, saved otherwise, mean the same", () => {
  const CLEAN = `${LOGIN}region=Zürich\n[LoadBalancer]\nmonitor-delay=7s\n`;
  it.for(
    Object.entries({
      "with CRLF and a byte-order mark": `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`,
      "as UTF-16": Buffer.from(`\ufeff${CLEAN}`, "utf16le"),
      "as big-endian UTF-16": Buffer.from(`\ufeff${CLEAN}`, "utf16le").swap16(),
      "with a comment in Latin-1": Buffer.concat([Buffer.from("# für uns\n", "latin1"), Buffer.from(CLEAN)]),
      "with U+FFFD in a comment": `# f\ufffdr uns\n${CLEAN}`,
      "with names in capitals": CLEAN.replace(/^[^=\n]+/gm, (name) => name.toUpperCase()),
      "with stray blanks": CLEAN.replaceAll("=", "\t = ").replaceAll("\n", " \t\n\n  "),
      "with underscores and project-": CLEAN.replace("auth-url", "auth_url").replace(
        "tenant-id",
        "project-id",
      ),
      "with bare seconds": CLEAN.replace("7s", "7"),
    }),
  )("%s", async ([, text]) => {
    expect(await load(text)).toEqual(await load(CLEAN));
  });

  it("but a legacy encoding is not guessed at", async () => {
    expect((await failureOf(load(Buffer.from(CLEAN, "latin1")))).message).toMatch(
      /:6: region is not UTF-8 text/,
    );
  });
});

describe("warns, with file and line,", () => {
  it("that # cut a password short, and reads it as Go does", async () => {
    const { config, warnings } = await withPassword("abc$d#1");
    expect(config.auth.password).toBe("abc$d");
    expect(warnings).toMatchObject([
      {
        code: "suspect-setting",
        message: expect.stringMatching(/cloud.conf:4: password is cut short at a #/),
      },
    ]);
    expect(inspect(warnings)).not.toContain("abc$d");
  });

  it.for([
    ["[Router]\nrouter-id=r", /:6: there is no section \[Router\].*Did you mean "Route"/],
    ["router-id=r", /:6: \[Global\] has no key router-id.*Move it to \[Route\]/],
    ["regoin=r\n", /:6: \[Global\] has no key regoin/],
    ['[Global "x"]', /:6: \[Global\] takes no name/],
    ["[LoadBalancerClass]", /:6: \[LoadBalancerClass\] has no name/],
    ["username=other", /:6: username is set a second time/],
    ["region='r'", /:6: region is in single or curly quotes/],
    ["region=r\u00a0", /:6: region has a no-break space/],
    ["tls-insecure=True", /:6: tls-insecure is not exactly true, so certificates are still verified/],
    ["[Networking]\npublic-network-name=a,b", /:7: public-network-name has a comma/],
    [
      "[Networking]\naddress-sort-order=10.0.0.0/8, nope",
      /:7: address-sort-order has a value that is not a range/,
    ],
    ["[LoadBalancer]\nlb-method=RANDOM", /:7: lb-method has a value that is not one of/],
  ])("of %j", async ([lines, expected]) => {
    const { warnings, config } = await load(LOGIN + lines);
    expect(warnings.map(({ message, hint }) => `${message} ${hint}`)).toEqual([
      expect.stringMatching(expected),
    ]);
    expect([config.routes.routerID, config.tls.insecure]).toEqual([undefined, false]);
  });

  it.for(["hunter2", "mypassword2024", "aGVsbG8=="])(
    "of the stray line %s, without showing it",
    async (line) => {
      const { warnings } = await load(LOGIN + line);
      expect(warnings).toHaveLength(1);
      expect(inspect(warnings)).not.toContain(line.slice(0, 7).toLowerCase());
    },
  );
});

describe("refuses", () => {
  it.for([
    ['region="s3cret', /:6: the value opens a double quote/],
    [String.raw`region=s3cret\\x`, /:6: the value has a stray backslash/],
    [String.raw`region="s3cret\x"`, /:6: the value has a stray backslash/],
    ["password: s3cret", /:6: this is not a setting/],
    ["export OS_PASSWORD=s3cret", /:6: this is not a setting/],
    ['[LoadBalancerClass ""]', /:6: this is not a section header/],
    ["[Route] router-id=s3cret", /:6: this is not a section header/],
    ["region", /:6: region has no value/],
    ["auth-url=https://me:s3cret@keystone.example", /:6: auth-url takes an http/],
    ['key-file="-----BEGIN KEY-----\\ns3cret"', /:6: key-file takes the path of a file/],
    ["[LoadBalancer]\nlb-version=v1", /:7: lb-version takes one of v2/],
    ["[Metadata]\nsearch-order=s3cret", /:7: search-order takes one of/],
  ])("%j, without repeating it", async ([lines, message]) => {
    const error = await failureOf(load(LOGIN + lines));
    expect(error).toMatchObject({ code: "invalid-config", message: expect.stringMatching(message) });
    expect(inspect(error)).not.toContain("s3cret");
  });

  it("with every problem at once, and the warnings that may explain them", async () => {
    const text =
      "stray=1\n[Global]\nauth-url=keystone\nusername=u\npasword=s3cret\n[LoadBalancer]\nenabled=maybe";
    expect((await failureOf(load(text))).message.split("\n")).toEqual([
      "The settings have 5 problems:",
      expect.stringMatching(/:1: this setting stands before any section/),
      expect.stringMatching(/:3: auth-url takes/),
      expect.stringMatching(/:7: enabled takes true or false/),
      "- The credentials have no password.",
      expect.stringMatching(/:5: \[Global\] has no key pasword/),
    ]);
  });

  it("a file that is missing, a folder, too large, or given in place of its path", async () => {
    const messageOf = async (cloudConf) =>
      (await failureOf(loadOpenStackConfig({ cloudConf, env: {} }))).message;
    expect(await messageOf(join(scratchFolder(), "x"))).toMatch(/there is no such file/);
    expect(await messageOf(scratchFolder())).toMatch(/it is a folder/);
    expect(await messageOf(scratchFile("x", "#".repeat(2 ** 20 + 1)))).toMatch(/limit of 1 MiB/);
    expect(await messageOf(LOGIN)).toBe(
      "Cannot read the cloud.conf: its contents are given in place of its path.",
    );
  });

  it("any jumble with a CloudError and nothing else", async () => {
    const words = [
      "[Global]",
      "[",
      "]",
      '"',
      "\\",
      "=",
      "\n",
      "\n",
      " ",
      "#",
      "region",
      "constructor",
      "LoadBalancerClass",
    ];
    const jumble = fc
      .array(fc.constantFrom(...words), { size: "medium" })
      .map((parts) => LOGIN + parts.join(""));
    const property = fc.asyncProperty(jumble, (text) => load(text).then(() => true, isCloudError));
    await fc.assert(property, { seed: 70, numRuns: 150 });
  });
});
