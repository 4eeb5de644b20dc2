import { X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import { isCloudError } from "@mooring/core";
import {
  invalidConfig,
  type Problems,
  pemCertificates,
  readTextFile,
  type TlsSettings,
} from "@mooring/core/driver";
import type { OpenStackAuth, OpenStackConfig, OpenStackTls } from "./types.ts";

const KNOWN_PROVIDERS = ["amphora", "amphorav2", "octavia", "ovn", "f5"];

/** Settings that are valid, but probably not what was meant. */
export async function warnOfSuspects(
  { auth, tls, loadBalancer }: OpenStackConfig,
  problems: Problems,
): Promise<void> {
  const suspect = (message: string, hint: string) => problems.warn("suspect-setting", message, hint);
  if ([auth.userDomainID, auth.projectDomainID, auth.domainID].includes("Default"))
    suspect(
      "A domain ID is Default, which is usually that domain's name.",
      "Its ID is default, in lower case.",
    );
  if (tls.keyFile && !tls.certFile)
    suspect("A client key is set without its certificate, and is ignored.", "Set cert-file too.");
  if (tls.insecure)
    suspect("The cloud's certificates are not verified.", "Name its CA with ca-file or cacert instead.");
  if (loadBalancer.provider && !KNOWN_PROVIDERS.includes(loadBalancer.provider)) {
    const hint = `It is treated like amphora. The known ones are ${KNOWN_PROVIDERS.join(", ")}.`;
    suspect("lb-provider names a provider that Mooring does not know.", hint);
  }
  try {
    await readTls(tls);
  } catch (error) {
    if (!isCloudError(error)) throw error;
    // Connecting fails on this, but settings are also inspected far from the pod that has the files.
    problems.warn("unusable-tls-file", error.message, error.hint);
  }
}

/** Whether there is enough to sign in with. */
export function checkLogin(auth: OpenStackAuth, problems: Problems): void {
  if (auth.url === "" && !problems.mentions(/auth.url/i)) {
    problems.error(
      "No OpenStack credentials were found: Keystone's URL is not set.",
      "Pass a cloud.conf with auth-url in [Global], name an entry of clouds.yaml with OS_CLOUD, or set OS_AUTH_URL and the other OS_* variables.",
    );
    return;
  }
  const missing = (what: string, hint: string) => problems.error(`The credentials have no ${what}.`, hint);
  const hasUser = auth.userID ?? auth.username;
  if (auth.token || problems.mentions(/auth_type/i)) return;
  if (usesApplicationCredential(auth)) {
    if (!auth.applicationCredentialSecret)
      missing("secret for the application credential", "Set application-credential-secret.");
    if (!auth.applicationCredentialID && !(auth.applicationCredentialName && hasUser)) {
      missing(
        "ID for the application credential",
        "Set application-credential-id, or its name and the user that owns it.",
      );
    }
    return;
  }
  if (!hasUser) missing("user", "Set username (OS_USERNAME), or use an application credential.");
  if (!auth.password)
    missing("password", "Set password (OS_PASSWORD). In cloud.conf, put it in double quotes.");
}

/** As in Go, a password comes first where both are given. */
export function usesApplicationCredential(auth: OpenStackAuth): boolean {
  const isNamed =
    auth.applicationCredentialID ?? auth.applicationCredentialName ?? auth.applicationCredentialSecret;
  return isNamed !== undefined && !(auth.password && (auth.userID ?? auth.username));
}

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
  if (pemCertificates(pem).some(isWhole)) return;
  throw invalidConfig(
    `${subject} holds no PEM certificate.`,
    "It should contain a line -----BEGIN CERTIFICATE-----, and all that follows up to its END line.",
  );
}

function isWhole(certificate: string): boolean {
  try {
    return Boolean(new X509Certificate(certificate));
  } catch {
    return false;
  }
}
