import { readdir, readFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import tls, { type SecureContext, type SecureContextOptions } from "node:tls";
import type { Environment } from "../contract/provider.ts";
import { decodeText } from "../text/bytes.ts";

/** Where the distributions keep their bundle. The first that exists counts. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/pki/tls/cacert.pem",
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const SYSTEM_FOLDERS = ["/etc/ssl/certs", "/etc/pki/tls/certs"];

/**
 * The certificates in a PEM text, each on its own and freshly wrapped. OpenSSL would stop without a word at the
 * first that is indented or damaged.
 */
export function pemCertificates(text: string): string[] {
  const blocks = text.matchAll(/-----BEGIN ((?:TRUSTED |X509 )?CERTIFICATE)-----([^-]*)-----END \1-----/g);
  return [...blocks].map(([, label, body = ""]) => {
    const lines = body.replace(/\s/g, "").replace(/.{1,64}/g, "$&\n");
    return `-----BEGIN ${label}-----\n${lines}-----END ${label}-----\n`;
  });
}

/** Trusts as Go does: each certificate of `ca` as it stands, be it a root or not, and without `ca` the system's. */
export async function secureContextFor(
  { ca, ...identity }: Omit<SecureContextOptions, "ca"> & { readonly ca?: string | undefined },
  env: Environment,
): Promise<SecureContext> {
  const anchors = new Set((ca === undefined ? await systemStore(env) : [ca]).flatMap(pemCertificates));
  return tls.createSecureContext({ ...identity, ca: [...anchors], allowPartialTrustChain: true });
}

/** What Node trusts by itself is kept, since a slim image has no store at all. */
async function systemStore(env: Environment): Promise<string[]> {
  const { SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS } = { ...process.env, ...env };
  const bundles = await Promise.all((SSL_CERT_FILE ? [SSL_CERT_FILE] : SYSTEM_BUNDLES).map(textOf));
  const texts = [...nodeStore(), bundles.find(Boolean) ?? "", await textOf(NODE_EXTRA_CA_CERTS ?? "")];
  for (const folder of SSL_CERT_DIR ? SSL_CERT_DIR.split(delimiter) : SYSTEM_FOLDERS) {
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    for (const entry of entries.filter((item) => item.isFile() || item.isSymbolicLink()))
      texts.push(await textOf(join(folder, entry.name)));
  }
  return texts;
}

/** From 22.15 on, Node can also list the stores of macOS and Windows, which are not files. */
function nodeStore(): readonly string[] {
  const { getCACertificates } = tls as { getCACertificates?: (store: string) => string[] };
  if (!getCACertificates) return tls.rootCertificates;
  return ["default", ...(process.platform === "linux" ? [] : ["system"])].flatMap((store) =>
    getCACertificates(store),
  );
}

/** As in Go, a part of the store that cannot be read is passed over. */
const textOf = (path: string) => readFile(path).then(decodeText, () => "");
