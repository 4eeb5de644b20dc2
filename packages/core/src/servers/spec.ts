import { z } from "zod";
import type { ServerSpec } from "../contract/servers.ts";
import { CloudError } from "../errors/cloud-error.ts";
import { validate } from "../errors/validate.ts";
import { type Owner, readOwner } from "../kubernetes/owner.ts";
import { quote } from "../text/format.ts";
import { didYouMean } from "../text/similar.ts";
import type { ServerDriver, ServerRules } from "./driver.ts";

/** A spec that has the right shape, and that the cloud can hold. */
export interface CheckedSpec extends Omit<ServerSpec, "owner"> {
  readonly owner: Owner;
  readonly labels: Readonly<Record<string, string>>;
  readonly extras: unknown;
}

const name = z.string().min(1);

const specSchema = z.object({
  owner: z.unknown(),
  name,
  type: name,
  image: name,
  zone: name.optional(),
  userData: z.string().optional(),
  labels: z.record(z.string(), z.string()).default({}),
  sshKeys: z.array(name).optional(),
  networks: z.array(name).optional(),
});

const BAD_SPEC = {
  subject: "server spec",
  code: "invalid-argument",
  hint: "Correct the named field. A spec needs owner, name, type and image, and an ID is given as text.",
} as const;

export const invalidArgument = (message: string, hint: string) =>
  new CloudError(message, { code: "invalid-argument", hint });

const identitySchema = specSchema.pick({ owner: true, name: true });

/** The two fields of a spec that name its server. */
export function readIdentity(input: unknown): Pick<CheckedSpec, "owner" | "name"> {
  const { owner, name } = validate(identitySchema, input, BAD_SPEC);
  return { owner: readOwner(owner), name };
}

/** Checks all that needs no request. */
export function readSpec(input: unknown, driver: Pick<ServerDriver, "rules" | "extras">): CheckedSpec {
  const common = validate(specSchema, input, BAD_SPEC);
  const own = Object.entries(input as object).filter(
    ([field, value]) => value !== undefined && !Object.hasOwn(specSchema.shape, field),
  );
  for (const [field] of own) checkField(field, driver.extras?.fields ?? []);
  const extras = driver.extras ? validate(driver.extras.schema, Object.fromEntries(own), BAD_SPEC) : {};
  const spec = { ...common, owner: readOwner(common.owner), userData: common.userData || undefined, extras };
  checkRules(spec, driver.rules);
  return spec;
}

/** To ignore another cloud's `firewalls` would make a server that is open to everyone. */
function checkField(field: string, extras: readonly string[]): void {
  if (extras.includes(field)) return;
  const known = [...Object.keys(specSchema.shape), ...extras];
  throw invalidArgument(
    `A server spec has no field ${quote(field)} on this cloud.`,
    `${didYouMean(field, known)}Its fields are ${known.join(", ")}.`,
  );
}

function checkRules({ name, labels, userData = "" }: CheckedSpec, rules: ServerRules): void {
  const nameRule = rules.checkName(name);
  if (nameRule) throw invalidArgument(`A server cannot be named ${quote(name)} on this cloud.`, nameRule);
  for (const [key, value] of Object.entries(labels)) {
    const rule = key.startsWith(rules.markPrefix)
      ? `Choose a key that does not start with "${rules.markPrefix}". Those hold Mooring's mark.`
      : rules.checkLabel(key, value);
    if (rule) throw invalidArgument(`Server ${quote(name)} cannot have the label ${quote(key)}.`, rule);
  }
  const bytes = Buffer.byteLength(userData);
  if (bytes > rules.maxUserDataBytes) {
    throw invalidArgument(
      `The user data of server ${quote(name)} has ${bytes} bytes, and this cloud takes ${rules.maxUserDataBytes}.`,
      "Shorten it. Large files can go into the image, or be fetched at boot with cloud-init's #include.",
    );
  }
}
