import type { SecureVersion } from "node:tls";
import { didYouMean, quote } from "@mooring/core/driver";
import { type Command, InvalidArgumentError, Option } from "commander";
import { durationOrZero, integer, list, toggle } from "../../../values.ts";

/** Durations are in milliseconds. As in Go, an empty file name or version is the same as none. */
export interface PortFlags {
  readonly bindAddress: string;
  readonly securePort: number;
  readonly tlsCertFile?: string;
  readonly tlsPrivateKeyFile?: string;
  readonly certDir?: string;
  readonly tlsMinVersion?: string;
  readonly tlsCipherSuites?: string[];
  readonly clientCaFile?: string;
  readonly authenticationKubeconfig?: string;
  readonly authenticationSkipLookup?: boolean;
  readonly authenticationTolerateLookupFailure?: boolean;
  readonly authenticationTokenWebhookCacheTtl?: number;
  readonly authorizationKubeconfig?: string;
  readonly authorizationAlwaysAllowPaths?: string[];
  readonly authorizationWebhookCacheAuthorizedTtl?: number;
  readonly authorizationWebhookCacheUnauthorizedTtl?: number;
  readonly disabledMetrics?: string[];
}

export function addPortFlags(command: Command): void {
  command
    .option("--bind-address <ip>", "where health and metrics are served", "0.0.0.0")
    .option("--secure-port <port>", "their HTTPS port; 0 serves nothing", integer(0, 65_535), 10_258)
    .option("--tls-cert-file <file>", "their certificate (default: a self-signed one)")
    .option("--tls-private-key-file <file>", "its key")
    .option("--cert-dir <folder>", "where else to look, for cloud-controller-manager.crt and .key")
    .option("--tls-min-version <version>", "VersionTLS12 or VersionTLS13 (default: VersionTLS12)", tlsVersion)
    .option("--tls-cipher-suites <names>", "offer only these, by their names in Go", cipherSuites)
    .addOption(new Option("--tls-sni-cert-key <files>").hideHelp().argParser(refuseSNI))
    .option("--client-ca-file <file>", "the authorities of client certificates (default: the cluster's)")
    .option(
      "--authentication-kubeconfig <file>",
      "the cluster that checks tokens (default: the controllers')",
    )
    .addOption(toggle("--authentication-skip-lookup", "do not ask the cluster for its client authorities"))
    .addOption(toggle("--authentication-tolerate-lookup-failure", "start even if that fails (default: true)"))
    .option(
      "--authentication-token-webhook-cache-ttl <duration>",
      "how long the answer about a token is kept (default: 10s)",
      durationOrZero,
    )
    .option("--authorization-kubeconfig <file>", "the cluster that grants access (default: the controllers')")
    .option(
      "--authorization-always-allow-paths <paths>",
      "open to everyone; each may end in * (default: /healthz,/readyz,/livez)",
      paths,
    )
    .option(
      "--authorization-webhook-cache-authorized-ttl <duration>",
      "how long a grant of access is kept (default: 10s)",
      durationOrZero,
    )
    .option(
      "--authorization-webhook-cache-unauthorized-ttl <duration>",
      "how long a denial is kept (default: 10s)",
      durationOrZero,
    )
    .option("--disabled-metrics <names>", "leave these metrics out", list);
}

function tlsVersion(text: string): string {
  if (text === "" || TLS_VERSIONS.has(text)) return text;
  throw new InvalidArgumentError("Expected VersionTLS12 or VersionTLS13.");
}

function cipherSuites(text: string, earlier?: readonly string[]): string[] {
  const unknown = list(text).find((name) => !CIPHER_SUITES.has(name));
  if (unknown === undefined) return list(text, earlier);
  const advice =
    didYouMean(unknown, [...CIPHER_SUITES.keys()]) ||
    "Use Go's names, such as TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256.";
  throw new InvalidArgumentError(`There is no cipher suite ${quote(unknown)}. ${advice.trim()}`);
}

function paths(text: string, earlier?: readonly string[]): string[] {
  if (list(text).every((path) => !path.slice(0, -1).includes("*"))) return list(text, earlier);
  throw new InvalidArgumentError("A * can only end a path.");
}

function refuseSNI(): never {
  throw new InvalidArgumentError(
    "Only one certificate is served. Put every name in it, and give it with --tls-cert-file and --tls-private-key-file.",
  );
}

/** Go's names for the lowest version. Nothing older than TLS 1.2 is ever spoken. */
export const TLS_VERSIONS: ReadonlyMap<string, SecureVersion> = new Map([
  ["VersionTLS10", "TLSv1.2"],
  ["VersionTLS11", "TLSv1.2"],
  ["VersionTLS12", "TLSv1.2"],
  ["VersionTLS13", "TLSv1.3"],
]);

/** Go's names for cipher suites, and OpenSSL's. Those with RC4 or 3DES may be listed, but are never offered. */
export const CIPHER_SUITES: ReadonlyMap<string, string | undefined> = new Map([
  ["TLS_AES_128_GCM_SHA256", "TLS_AES_128_GCM_SHA256"],
  ["TLS_AES_256_GCM_SHA384", "TLS_AES_256_GCM_SHA384"],
  ["TLS_CHACHA20_POLY1305_SHA256", "TLS_CHACHA20_POLY1305_SHA256"],
  ...["ECDSA", "RSA"].flatMap((key): [string, string | undefined][] => [
    [`TLS_ECDHE_${key}_WITH_AES_128_GCM_SHA256`, `ECDHE-${key}-AES128-GCM-SHA256`],
    [`TLS_ECDHE_${key}_WITH_AES_256_GCM_SHA384`, `ECDHE-${key}-AES256-GCM-SHA384`],
    [`TLS_ECDHE_${key}_WITH_CHACHA20_POLY1305_SHA256`, `ECDHE-${key}-CHACHA20-POLY1305`],
    [`TLS_ECDHE_${key}_WITH_CHACHA20_POLY1305`, `ECDHE-${key}-CHACHA20-POLY1305`],
    [`TLS_ECDHE_${key}_WITH_AES_128_CBC_SHA256`, `ECDHE-${key}-AES128-SHA256`],
    [`TLS_ECDHE_${key}_WITH_AES_128_CBC_SHA`, `ECDHE-${key}-AES128-SHA`],
    [`TLS_ECDHE_${key}_WITH_AES_256_CBC_SHA`, `ECDHE-${key}-AES256-SHA`],
    [`TLS_ECDHE_${key}_WITH_RC4_128_SHA`, undefined],
  ]),
  ["TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA", undefined],
  ["TLS_RSA_WITH_AES_128_GCM_SHA256", "AES128-GCM-SHA256"],
  ["TLS_RSA_WITH_AES_256_GCM_SHA384", "AES256-GCM-SHA384"],
  ["TLS_RSA_WITH_AES_128_CBC_SHA256", "AES128-SHA256"],
  ["TLS_RSA_WITH_AES_128_CBC_SHA", "AES128-SHA"],
  ["TLS_RSA_WITH_AES_256_CBC_SHA", "AES256-SHA"],
  ["TLS_RSA_WITH_3DES_EDE_CBC_SHA", undefined],
  ["TLS_RSA_WITH_RC4_128_SHA", undefined],
]);
