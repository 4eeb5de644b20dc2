import type { Environment } from "@mooring/core";
import type { Problems } from "@mooring/core/driver";
import { CLIENT_NAMES, type ClientValues } from "./client-settings.ts";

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
