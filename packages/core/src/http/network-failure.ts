import { CloudError } from "../errors/cloud-error.ts";

/** These happen before the first byte of a request is sent. */
const NEVER_CONNECTED = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"]);

const NO_ANSWER_HINT = "Check the URL, and that this machine can resolve the host's name and connect to it.";

/** Under TLS 1.3 a server that misses a client certificate may just hang up, after the handshake. */
export const HUNG_UP = new Set(["UND_ERR_SOCKET", "ECONNRESET", "EPIPE"]);
const HUNG_UP_HINT =
  "The server hung up. If it always does, check the URL, and whether it wants a client certificate.";

const TLS_HINTS: readonly [RegExp, string][] = [
  [/ALTNAME/, "The certificate is for another host name. Use the name that it was issued for in the URL."],
  [/EXPIRED|NOT_YET_VALID/, "The certificate is out of date. Renew it, or correct this machine's clock."],
  [
    /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY)/,
    "The certificate's issuer is not trusted. Name the CA's certificate in the cloud's settings, or add it to the system's store.",
  ],
  [
    /WRONG_VERSION|PACKET_LENGTH/,
    "The server does not speak TLS on this port. Check the URL's scheme and port.",
  ],
  [/^ERR_(OSSL|SSL_)|^CERT_/, "Check the CA, and the client certificate and key if the cloud asks for them."],
];

/** Explains why a request got no answer. */
export function networkFailure(
  { label, method, url }: { label: string; method: string; url: URL },
  error: unknown,
): CloudError {
  const cause = summarise(error);
  const tlsHint = TLS_HINTS.find(([pattern]) => pattern.test(cause.code))?.[1];
  if (tlsHint) {
    const message = `${label}: TLS to ${url.origin} failed (${cause.code}).`;
    return new CloudError(message, { code: "tls", hint: tlsHint, cause });
  }
  return new CloudError(`${label}: no answer from ${url.origin} (${cause.code || cause.message}).`, {
    code: "unreachable",
    hint: url.protocol === "https:" && HUNG_UP.has(cause.code) ? HUNG_UP_HINT : NO_ANSWER_HINT,
    mayHaveApplied: method !== "GET" && !NEVER_CONNECTED.has(cause.code),
    cause,
  });
}

// undici's own errors can carry raw bytes from the wire, and those may echo a token.
function summarise(error: unknown): Error & { code: string } {
  if (!(error instanceof Error)) return Object.assign(new Error(String(error)), { code: "" });
  const code = "code" in error && typeof error.code === "string" ? error.code : "";
  return Object.assign(new Error(error.message), { name: error.name, stack: error.stack, code });
}
