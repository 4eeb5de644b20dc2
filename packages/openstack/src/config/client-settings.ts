import { join } from "node:path";
import type { Environment } from "@mooring/core";
import type { Problems, SettingSource, Written } from "@mooring/core/driver";
import { boolean, SETTINGS } from "./settings.ts";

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
  "auth.domainID": ["domain_id"],
  "auth.domainName": ["domain_name"],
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
  "tls.insecure": ["insecure", "verify"],
  requestTimeoutMs: ["api_timeout"],
};

/** Those, and the names that steer the reading. */
export const ALL_CLIENT_NAMES = [
  ...Object.values(CLIENT_NAMES).flat(),
  "auth_type",
  "default_domain",
  "regions",
  "profile",
  "cloud",
];

/** Looks up one of those names. */
export type ClientValues = (name: string) => Written | undefined;

export const firstOf =
  (layers: readonly ClientValues[]): ClientValues =>
  (name) =>
    layers.flatMap((layer) => layer(name) ?? [])[0];

/** The settings that each `auth_type` has no use for. They are dropped, so that a leftover cannot take over. */
const UNUSED_BY_TYPE = new Map([
  ["password", /^auth\.(token|applicationCredential)/],
  ["token", /^auth\.(password|applicationCredential)/],
  ["applicationcredential", /^auth\.(password|token)/],
]);

function unusedSettings(values: ClientValues, problems: Problems): RegExp | undefined {
  const type = values("auth_type");
  // Here a password comes before a token, unlike in cloud.conf.
  if (!type) return values("username") && values("password") ? UNUSED_BY_TYPE.get("password") : undefined;
  const unused = UNUSED_BY_TYPE.get(type.text.toLowerCase().replace(/^v3/, ""));
  if (!unused) {
    problems.error(
      `${type.where} names a way of signing in that is not supported.`,
      "Use password, token or v3applicationcredential. A federated user can create an application credential.",
    );
  }
  return unused;
}

export function clientSource(values: ClientValues, home: string, problems: Problems): SettingSource {
  const unused = unusedSettings(values, problems);
  return (_, segments) => {
    const path = segments.join(".");
    if (path === "tls.insecure") return insecurityOf(values);
    const written = unused?.test(path)
      ? undefined
      : CLIENT_NAMES[path]?.flatMap((name) => values(name) ?? [])[0];
    if (!written) return [];
    const { text } = written;
    if (path.endsWith("Ms") && Number(text)) return [{ ...written, text: `${text}s` }];
    return [
      path.endsWith("File") && text.startsWith("~/")
        ? { ...written, text: join(home, text.slice(1)) }
        : written,
    ];
  };
}

/** Either of `insecure: true` and `verify: false` switches verification off. */
function insecurityOf(values: ClientValues): Written[] {
  const [insecure, verify] = [values("insecure"), values("verify")];
  if (insecure && boolean.parse(insecure.text) !== false) return [insecure];
  const verifies = verify && boolean.parse(verify.text);
  return verify ? [{ ...verify, text: verifies === undefined ? verify.text : String(!verifies) }] : [];
}

/** Where only the user or only the project has a domain, the `openstack` command puts the other in the default one. */
export function defaultDomainOf(values: ClientValues): SettingSource {
  const has = (prefix: string) => Boolean(values(`${prefix}domain_id`) ?? values(`${prefix}domain_name`));
  const lacksOne = has("user_") ? values("project_name") && !has("project_") : has("project_");
  const implied = lacksOne && !has("") ? { text: "default", where: "The default domain" } : undefined;
  const domain = has("") ? undefined : (values("default_domain") ?? implied);
  return ({ key }) => (domain && key === SETTINGS.auth.domainID.key ? [domain] : []);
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

/** The `openstack` command lets a variable override everything in an entry but its project and its domains. */
const entryComesFirst = (name: string) => /project|tenant|domain/.test(name);

/** An entry that the program names is taken as it is, and can get only a missing password from the variables. */
export function withPassword(entry: ClientValues, variables: ClientValues): ClientValues {
  return (name) => entry(name) ?? (name === "password" ? variables(name) : undefined);
}

/** Mixes the variables into the entry that `OS_CLOUD` names. */
export function withVariables(
  entry: ClientValues,
  variables: ClientValues,
  problems: Problems,
): ClientValues {
  for (const name of Object.values(CLIENT_NAMES).flat()) {
    const [ofEntry, variable] = [entry(name), variables(name)];
    if (!ofEntry || !variable || ofEntry.text === variable.text) continue;
    problems.warn(
      "suspect-setting",
      `${variable.where} ${entryComesFirst(name) ? "is ignored in favour of" : "overrides"} ${ofEntry.where}.`,
      "Unset it, if it is left over from another cloud.",
    );
  }
  return (name) =>
    entryComesFirst(name) ? (entry(name) ?? variables(name)) : (variables(name) ?? entry(name));
}
