import { join } from "node:path";
import { inspect } from "node:util";
import { settingsOf } from "@mooring/core/driver";
import { connectHetzner, loadHetznerConfig } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import {
  failureOf,
  mountSecret,
  scratchFile,
  scratchFolder,
  warningLog,
} from "../../../../test/support/scratch.ts";
import { VARIABLES } from "../../src/config/variables.ts";

const TOKEN = "s3cret".padEnd(64, "x");
const load = (env = {}) => loadHetznerConfig({ env: { HCLOUD_TOKEN: TOKEN, ...env } });

describe("every variable of the Go controller", () => {
  const LB = "HCLOUD_LOAD_BALANCERS";
  /** A variable, where it ends up, its default, a value, and what that becomes unless it stays text. */
  const ROWS = [
    ["HCLOUD_TOKEN", "token", TOKEN, "y".repeat(64)],
    ["HCLOUD_ENDPOINT", "endpoint", "https://api.hetzner.cloud/v1", "http://a/v1//", "http://a/v1"],
    ["HCLOUD_DEBUG", "debug", false, "T", true],
    ["HCLOUD_NETWORK", "network", undefined, "Netz für k8s"],
    ["HCLOUD_NETWORK_DISABLE_ATTACHED_CHECK", "disableAttachedCheck", false, "1", true],
    ["HCLOUD_NETWORK_ROUTES_ENABLED", "routesEnabled", true, "false", false],
    ["HCLOUD_INSTANCES_ADDRESS_FAMILY", "instances.addressFamily", "ipv4", "dualstack"],
    ["HCLOUD_INSTANCES_ZONE_LABEL_ENABLED", "instances.zoneLabelEnabled", true, "0", false],
    ["HCLOUD_SERVER_CACHE_MODE", "instances.cacheMode", "all", "off"],
    ["HCLOUD_SERVER_CACHE_MAX_AGE", "instances.cacheMaxAgeMs", 10_000, "1m30s", 90_000],
    ["HCLOUD_METRICS_ENABLED", "metrics.enabled", true, "False", false],
    ["HCLOUD_METRICS_ADDRESS", "metrics.address", ":8233", "[::1]:80"],
    [`${LB}_ENABLED`, "loadBalancers.enabled", true, "f", false],
    [`${LB}_LOCATION`, "loadBalancers.location", undefined, "fsn1"],
    [`${LB}_NETWORK_ZONE`, "loadBalancers.networkZone", undefined, "eu-central"],
    [`${LB}_TYPE`, "loadBalancers.type", undefined, "lb21"],
    [`${LB}_ALGORITHM_TYPE`, "loadBalancers.algorithmType", undefined, "Round_Robin", "round_robin"],
    [`${LB}_USE_PRIVATE_IP`, "loadBalancers.usePrivateIP", false, "true", true],
    [`${LB}_DISABLE_PRIVATE_INGRESS`, "loadBalancers.disablePrivateIngress", false, "true", true],
    [`${LB}_DISABLE_IPV6`, "loadBalancers.disableIPv6", false, "TRUE", true],
    [`${LB}_DISABLE_PUBLIC_NETWORK`, "loadBalancers.disablePublicNetwork", undefined, "false", false],
    [`${LB}_USES_PROXYPROTOCOL`, "loadBalancers.usesProxyProtocol", undefined, "false", false],
    [`${LB}_PRIVATE_SUBNET_IP_RANGE`, "loadBalancers.privateSubnetIPRange", undefined, "10.1.0.0/24"],
    [`${LB}_HEALTH_CHECK_INTERVAL`, "loadBalancers.healthCheckIntervalMs", undefined, "15s", 15_000],
    [`${LB}_HEALTH_CHECK_TIMEOUT`, "loadBalancers.healthCheckTimeoutMs", undefined, "10", 10_000],
    [`${LB}_HEALTH_CHECK_RETRIES`, "loadBalancers.healthCheckRetries", undefined, "3", 3],
    ["ROBOT_ENABLED", "robot.enabled", false, "true", true],
    ["ROBOT_USER", "robot.user", undefined, "#ws+abc"],
    ["ROBOT_PASSWORD", "robot.password", undefined, "pä ss:#"],
    ["ROBOT_CACHE_TIMEOUT", "robot.cacheTimeoutMs", 300_000, "1.5h", 5_400_000],
    ["ROBOT_RATE_LIMIT_WAIT_TIME", "robot.rateLimitWaitMs", 0, "500ms", 500],
    ["ROBOT_FORWARD_INTERNAL_IPS", "robot.forwardInternalIPs", true, "false", false],
  ];

  it.for(ROWS)(
    "%s sets %s, also with stray blanks and a CR",
    async ([key, path, fallback, text, value = text]) => {
      const base = path === "routesEnabled" ? { HCLOUD_NETWORK: "n" } : {};
      expect((await load(base)).config).toHaveProperty(path, fallback);
      const { config, warnings } = await load({ ...base, [key]: ` ${text} \r` });
      expect(config).toHaveProperty(path, value);
      expect(await loadHetznerConfig({ config })).toEqual({ config, warnings: [] });
      expect(warnings).toEqual([]);
    },
  );

  it("is one of those 32, and we add two", () => {
    expect(ROWS).toHaveLength(32);
    const ours = ["ROBOT_ENDPOINT", "ROBOT_PROVIDER_ID_FORMAT"];
    expect(
      settingsOf(VARIABLES)
        .map(([{ key }]) => key)
        .sort(),
    ).toEqual([...ROWS.map(([key]) => key), ...ours].sort());
  });

  it("takes zero for not set where Go does", async () => {
    const zeros = {
      [`${LB}_HEALTH_CHECK_INTERVAL`]: "0s",
      [`${LB}_HEALTH_CHECK_RETRIES`]: "0",
      ROBOT_CACHE_TIMEOUT: "0",
    };
    expect(await load(zeros)).toEqual(await load());
  });
});

it("reports all problems together, and shows no value", async () => {
  const error = await failureOf(
    load({
      HCLOUD_TOKEN: "",
      HCLOUD_DEBUG: "s3cret",
      HCLOUD_NETWORK: "n",
      HCLOUD_LOAD_BALANCERS_LOCATION: "fsn1",
      HCLOUD_LOAD_BALANCERS_NETWORK_ZONE: "eu-central",
      ROBOT_ENABLED: "true",
      ROBOT_PASSWORD: "s3cret",
    }),
  );
  expect(error.message).toMatch(
    /^The settings have 5 problems:\n.*DEBUG takes.*\n.*No Hetzner API token.*\n.*both set.*\n.*Only one of.*\n.*combined with routes/,
  );
  expect(inspect(error)).not.toContain("s3cret");
});

it.for([
  [{ HCLOUD_TOKEN: `"${TOKEN}"` }, /66 characters.*without quotes/],
  [{ HCLOUD_LOAD_BALANCER_LOCATION: "fsn1" }, /Did you mean "HCLOUD_LOAD_BALANCERS_LOCATION"/],
  [
    { HCLOUD_SERVER_CACHE_TTL: "1s", ROBOT_SERVICE_HOST: "x", HCLOUD_CONTEXT: "x" },
    /CACHE_TTL does not exist/,
  ],
  [{ HCLOUD_TOKEN_FILE: "/x" }, /HCLOUD_TOKEN_FILE is ignored/],
])("warns of a slip (%#)", async ([env, expected]) => {
  expect((await load(env)).warnings.map(({ message, hint }) => `${message} ${hint}`)).toEqual([
    expect.stringMatching(expected),
  ]);
});

describe("the _FILE forms", () => {
  const fromFile = (HCLOUD_TOKEN_FILE: string) => load({ HCLOUD_TOKEN: undefined, HCLOUD_TOKEN_FILE });

  it("are read as people save them", async () => {
    const { config } = await load({
      HCLOUD_TOKEN: "",
      HCLOUD_TOKEN_FILE: scratchFile("token", Buffer.from(`\ufeff${TOKEN}\r\n`, "utf16le")),
      ROBOT_USER_FILE: scratchFile("user", "\ufeffme\n"),
      ROBOT_PASSWORD_FILE: scratchFile("password", " pä ss \r\n"),
    });
    expect(config).toMatchObject({ token: TOKEN, robot: { user: "me", password: "pä ss" } });
  });

  it("give one error each, which shows no secret", async () => {
    const messageOf = async (path: string) => (await failureOf(fromFile(path))).message;
    expect(await messageOf(join(scratchFolder(), "x"))).toMatch(
      /^Cannot read HCLOUD_TOKEN_FILE .* no such file\.$/,
    );
    expect(await messageOf(scratchFile("x", "\n"))).toMatch(/^HCLOUD_TOKEN_FILE names the empty file/);
    expect(await messageOf(scratchFile("x", `token: ${TOKEN}`))).toMatch(
      /^The file .* takes an API token, without spaces\.$/,
    );
    expect(await messageOf(TOKEN)).toBe("HCLOUD_TOKEN_FILE does not name a file.");
  });

  it("are read again when the Secret is replaced, and a broken or refused token changes nothing", async () => {
    const fake = await startFakeHetzner();
    onTestFinished(() => fake.close());
    fake.addServer({ name: "a" });
    const secret = mountSecret({ token: fake.env.HCLOUD_TOKEN });
    const { logger, warnings } = warningLog();
    const env = { HCLOUD_ENDPOINT: fake.env.HCLOUD_ENDPOINT, HCLOUD_TOKEN_FILE: secret.path("token") };
    const cloud = await connectHetzner({ env, logger, clock: fake.clock });
    onTestFinished(() => cloud.close());
    const countAfter = async (token: string) => {
      secret.replace({ token });
      return (await cloud.instances.list({ maxAgeMs: 0 })).length;
    };
    expect([await countAfter(""), await countAfter(TOKEN)]).toEqual([1, 1]);
    expect(warnings.map(({ code }) => code)).toEqual(["credentials-kept", "credentials-kept"]);
    // The other project has no servers, which shows whose token is in use.
    expect(await countAfter(fake.otherToken)).toBe(0);
  });
});
