import { STATUS_CODES } from "node:http";
import { z } from "zod";
import { CloudError, type CloudErrorCode } from "../../errors/cloud-error.ts";
import { truncate } from "../../text/format.ts";

const statusSchema = z.object({
  kind: z.literal("Status"),
  code: z.number(),
  message: z.string().default(""),
  details: z.object({ retryAfterSeconds: z.number().optional() }).nullish(),
});

const BY_STATUS: Readonly<Record<number, readonly [CloudErrorCode, string]>> = {
  401: ["unauthorized", "Renew the credentials in the kubeconfig, or check the pod's service account."],
  403: ["forbidden", "Grant the permissions that deploy/rbac.yaml lists."],
  404: ["not-found", "Check that the object and its namespace exist."],
  409: ["conflict", "Someone else changed the object first. Read it again."],
  410: ["conflict", "The version is too old to resume from. List again."],
  429: ["rate-limited", "The API server is shedding load. Try again later."],
};
const ANONYMOUS = [
  "forbidden",
  "No credentials were sent. Check that the kubeconfig's context names a user that is in the file, and the spelling of that user's fields.",
] as const;
const REJECTED = ["rejected", "Check the cluster's admission webhooks and policies."] as const;
const UNAVAILABLE = ["unavailable", "Check the health of the API server and of etcd."] as const;

/** Whether a refusal says that the caller had no name, which no role should mend. */
export const isAnonymous = ({ message }: { readonly message: string }) =>
  message.includes('User "system:anonymous"');

/** Only the API server's own `Status` counts as its answer: a proxy's 404 must not pass for a deleted object. */
export function refusal(label: string, httpStatus: number, body: unknown, retryAfterMs?: number): CloudError {
  // Under load, and while it starts or stops, the API server itself answers in plain text.
  const isBusy = httpStatus === 429 || httpStatus >= 500;
  const plain = { code: httpStatus, message: STATUS_CODES[httpStatus] ?? "Failed", details: undefined };
  const data = statusSchema.safeParse(body).data ?? (isBusy ? plain : undefined);
  if (!data) return unreadable(label, `it has status ${httpStatus} and is not the API server's`);
  const known = data.code === 403 && isAnonymous(data) ? ANONYMOUS : BY_STATUS[data.code];
  const [code, hint] = known ?? (data.code < 500 ? REJECTED : UNAVAILABLE);
  const seconds = data.details?.retryAfterSeconds;
  return new CloudError(`${label}: ${truncate(data.message, 500)} (${data.code}).`, {
    code,
    hint,
    status: data.code,
    retryAfterMs: retryAfterMs ?? (seconds && seconds * 1_000),
  });
}

export function unreadable(label: string, reason: string): CloudError {
  return new CloudError(`${label}: cannot read the reply: ${reason}.`, {
    code: "bad-response",
    hint: "Check that the kubeconfig's server is the API server, and that no proxy answers in its place.",
  });
}

export function noAnswer(label: string, origin: string, error: unknown): CloudError {
  const reason = String(Object(error).code ?? Object(error).message);
  const isTLS = /CERT|_SSL|_TLS|SELF_SIGNED|UNABLE_TO_/.test(reason);
  return new CloudError(`${label}: no answer from ${origin} (${reason}).`, {
    code: isTLS ? "tls" : "unreachable",
    hint: isTLS
      ? "Check the kubeconfig's certificate-authority, and that its server is a name on the certificate."
      : "Check that the API server is up, and that the kubeconfig's server can be reached from here.",
  });
}

/** Gives the token without the space around it, if a header can hold it. */
export function checkedToken(text: string, source: string): string {
  const token = text.trim();
  if (/^[ -~]+$/.test(token)) return token;
  throw new CloudError(
    `The token in ${source} has a line break or another character that a header cannot hold.`,
    {
      code: "invalid-config",
      hint: "Give the token alone, on one line.",
    },
  );
}

export function unusableKeyPair(): CloudError {
  return new CloudError("The kubeconfig's client certificate and key cannot be used.", {
    code: "invalid-config",
    hint: "Give both as PEM, the key without a passphrase, and check that it is the key of that certificate.",
  });
}

/** An authenticator's failure can quote a token, so only a missing file is passed on in full. */
export function unusableKubeConfig(error: unknown): CloudError {
  const { code, path } = Object(error);
  const reason = typeof code === "string" && typeof path === "string" ? ` (${code}: ${path})` : "";
  return new CloudError(`The kubeconfig's current context gives no usable credentials${reason}.`, {
    code: "invalid-config",
    hint: "Check that kubectl works with it. A server with http:// also needs insecure-skip-tls-verify: true.",
  });
}

/** The parser's own error would quote the text. */
export function parseJSON(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
