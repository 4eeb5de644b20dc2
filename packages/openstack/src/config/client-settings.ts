import type { Environment } from "@mooring/core";
import type { SettingSource, Written } from "@mooring/core/driver";
import { boolean } from "./settings.ts";

/** The names that the `openstack` command has for our settings, in clouds.yaml and (in capitals, after `OS_`) in variables. */
export const CLIENT_NAMES: Readonly<Record<string, readonly string[]>> = {
  "auth.url": ["auth_url"],
  "auth.userID": ["user_id"],
  "auth.username": ["username", "user_name"],
  "auth.password": ["password"],
  "auth.userDomainID": ["user_domain_id"],
  "auth.userDomainName": ["user_domain_name"],
  "auth.projectID": ["project_id", "tenant_id"],
  "auth.projectName": ["project_name", "tenant_name"],
  "auth.projectDomainID": ["project_domain_id"],
  "auth.projectDomainName": ["project_domain_name"],
  "auth.domainID": ["domain_id", "default_domain", "default_domain_id"],
  "auth.domainName": ["domain_name", "default_domain_name"],
  "auth.token": ["token"],
  "auth.applicationCredentialID": ["application_credential_id"],
  "auth.applicationCredentialName": ["application_credential_name"],
  "auth.applicationCredentialSecret": ["application_credential_secret"],
  "auth.trustID": ["trust_id"],
  region: ["region_name"],
  interface: ["endpoint_type", "interface"],
  "tls.caFile": ["cacert"],
  "tls.certFile": ["cert"],
  "tls.keyFile": ["key"],
  "tls.insecure": ["insecure"],
  requestTimeoutMs: ["api_timeout"],
};

/** Looks up one of those names. */
export type ClientValues = (name: string) => Written | undefined;

/** The settings that each `auth_type` has no use for. They are dropped, so that a leftover cannot take over. */
const UNUSED_BY_TYPE = new Map([
  ["password", /^auth\.(token|applicationCredential)/],
  ["token", /^auth\.(password|applicationCredential)/],
  ["applicationcredential", /^auth\.(password|token)/],
]);

export const authTypeOf = (values: ClientValues) =>
  values("auth_type")?.text.toLowerCase().replace(/^v3/, "");

export const isKnownAuthType = (type: string) => UNUSED_BY_TYPE.has(type);

export function clientSource(values: ClientValues): SettingSource {
  const unused = UNUSED_BY_TYPE.get(authTypeOf(values) ?? "");
  return (_, segments) => {
    const path = segments.join(".");
    if (unused?.test(path)) return [];
    const written = CLIENT_NAMES[path]?.flatMap((name) => values(name) ?? [])[0];
    if (written)
      return [
        path.endsWith("Ms") && Number(written.text) ? { ...written, text: `${written.text}s` } : written,
      ];
    const verify = path === "tls.insecure" ? values("verify") : undefined;
    const verifies = verify && boolean.parse(verify.text);
    return verify ? [{ ...verify, text: verifies === undefined ? verify.text : String(!verifies) }] : [];
  };
}

export function variablesOf(env: Environment): ClientValues {
  return (name) => {
    const where = `OS_${name.toUpperCase()}`;
    const raw = String(env[where] ?? "");
    // A password may end in a space, but a line ending comes from the file that the variable was set in.
    const text = name === "password" ? raw.replace(/[\r\n]+$/, "") : raw.trim();
    return text === "" ? undefined : { text, where };
  };
}
