import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { createServer, type Server, type ServerOptions } from "node:https";
import { createAccessReviews, type KubeConfigLike, loadKubeConfig } from "@mooring/controllers";
import { type Clock, type Environment, isCloudError, type Logger } from "@mooring/core";
import { invalidConfig, readTextFile } from "@mooring/core/driver";
import { MAX_HEADER_BYTES, systemClock } from "@mooring/core/internal";
import type { Answer, Endpoints } from "../endpoints.ts";
import { accessCheck } from "./access.ts";
import type { PortFlags } from "./flags.ts";
import { clientAuthorities, keyPairSource, protocolOptions } from "./tls.ts";

const RELOAD_MS = 60_000;
const REPEAT_WARNING_MS = 600_000;
const UNFORESEEN = { code: "internal-error", hint: "This is a bug in Mooring." };

interface PortSettings {
  readonly kubernetes: KubeConfigLike;
  readonly env: Environment;
  readonly logger: Logger;
  readonly clock?: Clock;
  /** Closes the port. */
  readonly signal: AbortSignal;
}

/** Serves over HTTPS, as the Go controller does, so that its probes and scrapers need no change. */
export async function serve(flags: PortFlags, endpoints: Endpoints, settings: PortSettings): Promise<void> {
  const { kubernetes, env, logger, clock = systemClock, signal } = settings;
  const reviewsBy = async (kubeconfig: string | undefined) =>
    createAccessReviews(kubeconfig ? await loadKubeConfig({ kubeconfig }, env) : kubernetes);
  const authentication = await reviewsBy(flags.authenticationKubeconfig);
  const authorization = await reviewsBy(flags.authorizationKubeconfig);
  const warn = sparingWarner(logger, clock, signal);

  async function readAuthorities(): Promise<string[]> {
    const { clientCaFile: file, authenticationSkipLookup } = flags;
    if (file) return clientAuthorities(await readTextFile(file, "the client CA file"), file);
    const bundle = authenticationSkipLookup ? undefined : await authentication.clientCA(signal);
    return bundle ? clientAuthorities(bundle, "the cluster's client CA bundle") : [];
  }

  const readKeyPair = await keyPairSource(flags);
  // Unless told to, neither health nor the controllers wait for the cluster's authorities.
  const mustHaveAuthorities = flags.clientCaFile || flags.authenticationTolerateLookupFailure === false;
  // An empty `ca` trusts nobody, whereas a missing one would trust every public authority.
  let context = {
    ...protocolOptions(flags),
    ...(await readKeyPair()),
    ca: mustHaveAuthorities ? await readAuthorities() : [],
  };

  const refusalOf = accessCheck(flags, {
    authentication,
    authorization,
    hasClientCA: () => context.ca.length > 0,
    onFailure: (error) => warn("A request to the port was turned away unchecked.", error),
    clock,
    signal,
  });

  async function answer(request: IncomingMessage): Promise<Answer> {
    const [path = ""] = request.url?.split("?") ?? [];
    const endpoint = endpoints.get(path);
    if (!endpoint) return { status: 404, body: `There are ${[...endpoints.keys()].join(", ")}.\n` };
    return (await refusalOf(request, path)) ?? endpoint();
  }

  const server = secureServer({ ...context, requestCert: true, rejectUnauthorized: false });
  server.on("request", (request, response) => {
    answer(request).then(
      // An open connection would outlive the expiry of its certificate, or the removal of its authority.
      ({ status, body, headers }) =>
        response
          .writeHead(status, { "content-type": "text/plain", connection: "close", ...headers })
          .end(body),
      () => response.writeHead(500).end(),
    );
  });

  function renew(changes: Partial<typeof context>): void {
    server.setSecureContext({ ...context, ...changes });
    context = { ...context, ...changes };
  }

  /** Certificates are rotated under a running process. What cannot be read stays as it was. */
  async function keepRenewing(): Promise<never> {
    while (true) {
      await readAuthorities()
        .then((ca) => renew({ ca }))
        .catch((error: unknown) => {
          // The controllers report an outage of the API server.
          if (!isCloudError(error, "unreachable"))
            warn("Cannot load the authorities of client certificates.", error);
        });
      await clock.sleep(RELOAD_MS, signal);
      await readKeyPair()
        .then(renew)
        .catch((error: unknown) => warn("The port keeps its earlier certificate.", error));
    }
  }

  await listen(server, flags);
  // Only the signal ends the renewals.
  void keepRenewing().catch(() => server.close().closeAllConnections());
}

function secureServer(options: ServerOptions): Server {
  try {
    return createServer({ ...options, maxHeaderSize: MAX_HEADER_BYTES });
  } catch (error) {
    throw invalidConfig(
      `The certificate and key cannot be used (${Object(error).code}).`,
      "Have a new certificate issued, with an ECDSA key or an RSA key of at least 2048 bits.",
    );
  }
}

async function listen(server: Server, { securePort, bindAddress }: PortFlags): Promise<void> {
  await once(server.listen(securePort, bindAddress), "listening").catch((error: NodeJS.ErrnoException) => {
    throw invalidConfig(
      `Cannot listen on ${bindAddress}, port ${securePort} (${error.code}).`,
      "Another controller manager on this host may have the port. Change --secure-port or --bind-address, or serve nothing with --secure-port=0.",
    );
  });
}

/** Anyone who reaches the port can cause a failure, and must not be able to fill the log with it. */
function sparingWarner(logger: Logger, clock: Clock, signal: AbortSignal) {
  const warnedAt = new Map<string, number>();
  return (effect: string, error: unknown): void => {
    const { code, hint, message } = isCloudError(error) ? error : { ...UNFORESEEN, message: String(error) };
    const key = `${effect} ${code}`;
    if (signal.aborted || clock.now() - (warnedAt.get(key) ?? -Infinity) < REPEAT_WARNING_MS) return;
    warnedAt.set(key, clock.now());
    logger.warn({ code, hint }, `${effect} ${message}`);
  };
}
