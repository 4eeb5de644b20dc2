import { once } from "node:events";
import { createServer, type Server } from "node:https";
import { invalidConfig, readTextFile } from "@mooring/core/internal";
import type { Answer } from "./endpoints.ts";
import type { RunFlags } from "./flags.ts";

/** Serves over HTTPS, as the Go controller does, so that its probes need no change. Gives a function that stops it. */
export async function serve(flags: RunFlags, answer: (path: string) => Promise<Answer>): Promise<() => void> {
  const server = await secureServer(flags);
  server.on("request", (request, response) => {
    const [path = ""] = request.url?.split("?") ?? [];
    answer(path).then(
      ({ status, body, type = "text/plain" }) =>
        response.writeHead(status, { "content-type": type }).end(body),
      () => response.writeHead(500).end(),
    );
  });
  await once(server.listen(flags.securePort, flags.bindAddress), "listening").catch(
    (error: NodeJS.ErrnoException) => {
      throw invalidConfig(
        `Cannot listen on ${flags.bindAddress}, port ${flags.securePort} (${error.code}).`,
        "Another controller manager on this host may have the port. Change --secure-port or --bind-address, or serve nothing with --secure-port=0.",
      );
    },
  );
  return () => server.close().closeAllConnections();
}

async function secureServer({ tlsCertFile, tlsPrivateKeyFile }: RunFlags): Promise<Server> {
  if (!tlsCertFile && !tlsPrivateKeyFile) {
    const { generate } = await import("selfsigned");
    const made = await generate([{ name: "commonName", value: "localhost" }], {
      keyType: "ec",
      algorithm: "sha256",
    });
    return createServer({ cert: made.cert, key: made.private });
  }
  const hint =
    "Give --tls-cert-file and --tls-private-key-file a PEM certificate and its key, or leave both out.";
  if (!tlsCertFile || !tlsPrivateKeyFile)
    throw invalidConfig("Only one of the two TLS files is named.", hint);
  const cert = await readTextFile(tlsCertFile, "the certificate");
  const key = await readTextFile(tlsPrivateKeyFile, "the private key");
  try {
    return createServer({ cert, key });
  } catch (error) {
    throw invalidConfig(`The certificate and key cannot be used (${Object(error).code}).`, hint);
  }
}
