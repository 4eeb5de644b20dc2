import { constants, createPrivateKey, X509Certificate } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { SecureContextOptions } from "node:tls";
import { invalidConfig, readTextFile } from "@mooring/core/driver";
import { CIPHER_SUITES, type PortFlags, TLS_VERSIONS } from "./flags.ts";

export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

const PAIR_HINT =
  "Give --tls-cert-file and --tls-private-key-file a PEM certificate and its key without a passphrase, or leave both out.";

/** What `openssl x509 -addtrust clientAuth` appends to a certificate. */
const TRUSTED_FOR_CLIENTS = Buffer.from("300c300a06082b06010505070302", "hex");

export function protocolOptions({
  tlsMinVersion = "",
  tlsCipherSuites = [],
}: PortFlags): SecureContextOptions {
  const ciphers = tlsCipherSuites.flatMap((name) => CIPHER_SUITES.get(name) ?? []).join(":");
  if (tlsCipherSuites.length > 0 && !ciphers) {
    throw invalidConfig(
      "--tls-cipher-suites has only suites with RC4 or 3DES, which are never offered.",
      "Add one such as TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256.",
    );
  }
  return {
    minVersion: TLS_VERSIONS.get(tlsMinVersion) ?? "TLSv1.2",
    ...(ciphers && { ciphers }),
    // A client's certificate is verified in a full handshake only, so each connection gets exactly one.
    secureOptions: constants.SSL_OP_NO_RENEGOTIATION | constants.SSL_OP_NO_TICKET,
  };
}

/** Gives a function that reads the port's certificate and key afresh. Without files, they are made once. */
export async function keyPairSource(flags: PortFlags): Promise<() => Promise<KeyPair>> {
  const { tlsCertFile, tlsPrivateKeyFile, certDir, tlsCipherSuites } = flags;
  if (tlsCertFile && tlsPrivateKeyFile) return () => readKeyPair(tlsCertFile, tlsPrivateKeyFile);
  if (tlsCertFile || tlsPrivateKeyFile)
    throw invalidConfig("Only one of the two TLS files is named.", PAIR_HINT);
  const stem = certDir && join(certDir, "cloud-controller-manager");
  if (stem && (existsSync(`${stem}.crt`) || existsSync(`${stem}.key`)))
    return () => readKeyPair(`${stem}.crt`, `${stem}.key`);

  // Once bundled, a CommonJS module has only a default export.
  const { default: selfsigned } = await import("selfsigned");
  const made = await selfsigned.generate([{ name: "commonName", value: "localhost" }], {
    // Go makes an RSA key, so a manifest's suites may need one. The other kind is quicker to make.
    keyType: tlsCipherSuites?.some((name) => name.includes("_RSA_")) ? "rsa" : "ec",
    algorithm: "sha256",
  });
  return async () => ({ cert: made.cert, key: made.private });
}

async function readKeyPair(certFile: string, keyFile: string): Promise<KeyPair> {
  const chain = certificatesIn(await readTextFile(certFile, "the certificate"), certFile);
  const key = privateKeyIn(await readTextFile(keyFile, "the private key"), keyFile);
  if (!chain[0]?.checkPrivateKey(key))
    throw invalidConfig(
      `The key in ${keyFile} is not that of the first certificate in ${certFile}.`,
      PAIR_HINT,
    );
  return { cert: chain.join(""), key: String(key.export({ type: "pkcs8", format: "pem" })) };
}

function privateKeyIn(text: string, file: string) {
  try {
    return createPrivateKey(unindented(text));
  } catch {
    throw invalidConfig(`${file} has no private key that can be read.`, PAIR_HINT);
  }
}

/** As in Go, each certificate of the bundle is trusted as it stands. OpenSSL would otherwise ask for its root. */
export function clientAuthorities(bundle: string, source: string): string[] {
  return certificatesIn(bundle, source).map(({ raw }) => {
    const body = Buffer.concat([raw, TRUSTED_FOR_CLIENTS])
      .toString("base64")
      .replace(/.{1,64}/g, "$&\n");
    return `-----BEGIN TRUSTED CERTIFICATE-----\n${body}-----END TRUSTED CERTIFICATE-----\n`;
  });
}

/** OpenSSL stops at a damaged certificate without a word, so each is parsed here. */
function certificatesIn(text: string, source: string): X509Certificate[] {
  const hint = "Give it whole PEM certificates, each from its BEGIN CERTIFICATE line to its END line.";
  const blocks = unindented(text).split("-----BEGIN CERTIFICATE-----").slice(1);
  if (blocks.length === 0) throw invalidConfig(`${source} has no certificate.`, hint);
  return blocks.map((block, index) => {
    try {
      return new X509Certificate(`-----BEGIN CERTIFICATE-----${block}`);
    } catch {
      throw invalidConfig(`Certificate ${index + 1} of ${source} is damaged.`, hint);
    }
  });
}

/** PEM that was copied out of YAML or a web page has stray spaces and empty lines. */
const unindented = (text: string) => text.trim().replace(/\s*\n\s*/g, "\n");
