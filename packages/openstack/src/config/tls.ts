import { X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import { invalidConfig, readTextFile, type TlsSettings } from "@mooring/core/driver";
import type { OpenStackTls } from "./types.ts";

/** Reads the files, and checks them now: at the first handshake, OpenSSL would not say which one is at fault. */
export async function readTls({
  caFile,
  ca: inlineCA,
  certFile,
  keyFile,
  insecure,
}: OpenStackTls): Promise<TlsSettings> {
  const ca = caFile ? await readTextFile(caFile, "the CA file") : inlineCA;
  if (ca !== undefined) requireCertificate(ca, caFile ? `The CA file ${caFile}` : "The inline CA");
  if (!certFile) return { ca, rejectUnauthorized: !insecure };

  const cert = await readTextFile(certFile, "the client certificate");
  const key = keyFile ? await readTextFile(keyFile, "the client key") : cert;
  requireCertificate(cert, `The client certificate ${certFile}`);
  try {
    // An empty string would pass for no key at all.
    createSecureContext({ cert, key: Buffer.from(key) });
  } catch {
    const hint = "Name the certificate's own key with key-file, as PEM without a passphrase.";
    throw invalidConfig(
      `${keyFile ?? certFile} holds no usable key for the client certificate ${certFile}.`,
      hint,
    );
  }
  return { ca, cert, key, rejectUnauthorized: !insecure };
}

function requireCertificate(pem: string, subject: string): void {
  try {
    new X509Certificate(pem);
  } catch {
    throw invalidConfig(
      `${subject} holds no PEM certificate.`,
      "It should contain a line -----BEGIN CERTIFICATE-----.",
    );
  }
}
