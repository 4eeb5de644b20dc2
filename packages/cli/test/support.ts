import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { get } from "node:https";
import { createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { scratchFolder } from "../../../test/support/scratch.ts";

export const kubeconfigOf = (server, name = "c") =>
  `current-context: ${name}\nclusters: [{ name: ${name}, cluster: { server: "${server}", insecure-skip-tls-verify: true } }]\ncontexts: [{ name: ${name}, context: { cluster: ${name}, user: u } }]\nusers: [{ name: u, user: { token: kube-secret } }]\n`;

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** The status and the body. The port's certificate is checked only if `options` has a `ca`. */
export async function fetchFrom(port, path, options = {}) {
  const request = get({
    host: "127.0.0.1",
    port,
    path,
    agent: false,
    rejectUnauthorized: "ca" in options,
    ...options,
  });
  const [reply] = await once(request, "response");
  return `${reply.statusCode} ${await text(reply)}`;
}

export const bearer = (token) => ({ headers: { authorization: `Bearer ${token}` } });

/** A certificate and its key, as text and as files. It can sign others, and without an `issuer` signs itself. */
export function certify(subject, issuer = undefined, extensions = []) {
  const folder = scratchFolder();
  const [certFile, keyFile] = [join(folder, "tls.crt"), join(folder, "tls.key")];
  const args = [
    ..."req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(" "),
    ...["-subj", subject, "-out", certFile, "-keyout", keyFile],
    ...(issuer ? ["-CA", issuer.certFile, "-CAkey", issuer.keyFile] : []),
    ...extensions.flatMap((extension) => ["-addext", extension]),
  ];
  execFileSync("openssl", args, { stdio: "pipe" });
  return { certFile, keyFile, cert: readFileSync(certFile, "utf8"), key: readFileSync(keyFile, "utf8") };
}
