import { CloudError, isCloudError } from "@mooring/core";
import { unlessNotFound } from "@mooring/core/driver";
import {
  type Call,
  Connection,
  describeIssues,
  type KubeConfigLike,
  unreadable,
} from "@mooring/core/internal";
import { z } from "zod";

/** Someone whom Kubernetes knows. */
export interface UserInfo {
  readonly username: string;
  readonly uid?: string | undefined;
  readonly groups: readonly string[];
  readonly extra?: Readonly<Record<string, readonly string[]>> | undefined;
}

/** Asks the API server who may use a port that a controller serves. Each call is one request, and a failure throws. */
export interface AccessReviews {
  /** Whose bearer token this is, or `undefined` if it is not valid. No error holds the token. */
  userOf(token: string, signal?: AbortSignal): Promise<UserInfo | undefined>;
  /** Whether the user may use a non-resource URL, such as `get` on `/metrics`. */
  allows(user: UserInfo, verb: string, path: string, signal?: AbortSignal): Promise<boolean>;
  /** The authorities of the cluster's client certificates as PEM, if it has any. */
  clientCA(signal?: AbortSignal): Promise<string | undefined>;
}

const userInfo = z.object({
  username: z.string().min(1),
  uid: z.string().optional(),
  groups: z.array(z.string()).default([]),
  extra: z.record(z.string(), z.array(z.string())).optional(),
});
const tokenReview = z.object({
  status: z.union([
    z.object({ authenticated: z.literal(true), user: userInfo }),
    z.object({ authenticated: z.literal(false).optional() }),
  ]),
});
const accessReview = z.object({ status: z.object({ allowed: z.boolean() }) });
const configMap = z.object({ data: z.object({ "client-ca-file": z.string().optional() }).optional() });

/** The reviews have connections of their own, so the controllers never wait behind them. */
export function createAccessReviews(kubeConfig: KubeConfigLike): AccessReviews {
  const connection = new Connection(kubeConfig);

  async function send<T>(call: Call, schema: z.ZodType<T>, signal: AbortSignal | undefined): Promise<T> {
    const { data, error } = schema.safeParse(await connection.request(call, signal));
    if (error) throw unreadable(call.label, describeIssues(error));
    return data;
  }

  return {
    async userOf(token, signal) {
      const call = review("authentication.k8s.io/v1", "TokenReview", { token });
      const { status } = await send(call, tokenReview, signal).catch((error: unknown) => {
        if (!isCloudError(error) || error.status === undefined) throw error;
        // The words of a refusal may quote the request.
        const { code, hint, status } = error;
        throw new CloudError(`${call.label}: refused (${status}).`, { code, hint, status });
      });
      return status.authenticated ? status.user : undefined;
    },
    async allows({ username, ...user }, verb, path, signal) {
      const spec = { ...user, user: username, nonResourceAttributes: { verb, path } };
      const call = review("authorization.k8s.io/v1", "SubjectAccessReview", spec);
      return (await send(call, accessReview, signal)).status.allowed;
    },
    async clientCA(signal) {
      const name = "extension-apiserver-authentication";
      const path = `/api/v1/namespaces/kube-system/configmaps/${name}`;
      const call = { label: `Kubernetes: GET configmaps kube-system/${name}`, method: "GET", path };
      return (await unlessNotFound(send(call, configMap, signal)))?.data?.["client-ca-file"] || undefined;
    },
  };
}

function review(apiVersion: string, kind: string, spec: object): Call {
  const resource = `${kind.toLowerCase()}s`;
  return {
    label: `Kubernetes: POST ${resource}`,
    method: "POST",
    path: `/apis/${apiVersion}/${resource}`,
    body: { apiVersion, kind, spec },
  };
}
