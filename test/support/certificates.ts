import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

let made: Record<string, { cert: string; key: string }> | undefined;

/** A CA with two server certificates and a client's, a chain through an intermediate, and a CA that has signed none of them. */
export function certificates() {
  if (made) return made;
  const cwd = mkdtempSync(join(tmpdir(), "mooring-"));
  function issue(name: string, ...options: string[]) {
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name}`;
    execFileSync(
      "openssl",
      [...request.split(" "), "-out", `${name}.crt`, "-keyout", `${name}.key`, ...options],
      { cwd, stdio: "pipe" },
    );
    const [cert, key] = ["crt", "key"].map((type) => readFileSync(join(cwd, `${name}.${type}`), "utf8"));
    return { cert, key };
  }
  const signedFor = (host: string, issuer = "ca") => [
    "-CA",
    `${issuer}.crt`,
    "-CAkey",
    `${issuer}.key`,
    "-addext",
    `subjectAltName=${host}`,
  ];
  made = {
    ca: issue("ca"),
    stranger: issue("stranger"),
    server: issue("server", ...signedFor("IP:127.0.0.1")),
    elsewhere: issue("elsewhere", ...signedFor("DNS:elsewhere.example")),
    client: issue("client", ...signedFor("DNS:client.example")),
    intermediate: issue("intermediate", ...signedFor("DNS:intermediate.example")),
    leaf: issue("leaf", ...signedFor("IP:127.0.0.1", "intermediate"), "-addext", "basicConstraints=CA:FALSE"),
  };
  rmSync(cwd, { recursive: true });
  return made;
}
