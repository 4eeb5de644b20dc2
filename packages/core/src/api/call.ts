import { z } from "zod";
import { CloudError } from "../errors/cloud-error.ts";
import { type Schema, validate } from "../errors/validate.ts";
import { mask } from "../http/reply-failure.ts";
import { fillPath } from "../http/url.ts";
import { quote } from "../text/format.ts";
import { didYouMean } from "../text/similar.ts";

/** These say where a request goes, who sends it, or where it ends. */
const RESERVED_HEADER =
  /^(host|(proxy-)?authorization|x-auth-token|connection|content-length|expect|keep-alive|transfer-encoding|upgrade)$/i;
/** Fields of a body that a cloud may quote when it refuses them. */
const SECRET_FIELD = /user_?data|pass|secret|token|payload|private_key/i;
const SHORTEST_SECRET = 6;

const scalar = z.union([z.string(), z.number(), z.boolean()]);

const headers = z
  .record(z.string(), z.string().regex(/^[\t\x20-\x7e]*$/, "expected one line of ASCII"))
  .superRefine((given, context) => {
    for (const name of Object.keys(given)) {
      if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) context.addIssue(`${quote(name)} is not a header's name`);
      if (RESERVED_HEADER.test(name)) context.addIssue(`${quote(name)} is the provider's to set`);
    }
  });

// ArkType's schemas are functions.
const isSchema = (value: unknown) => typeof Object(value)["~standard"]?.validate === "function";

const target = {
  path: z.string(),
  params: z.record(z.string(), z.union([z.string(), z.number()])).default({}),
  query: z.record(z.string(), z.union([scalar, z.array(scalar)]).optional()).default({}),
  headers: headers.default({}),
  schema: z.custom<Schema<unknown>>(isSchema, "expected a Standard Schema").default(z.unknown()),
  signal: z.instanceof(AbortSignal).optional(),
};

const requestCall = z.object({
  ...target,
  method: z.enum(["GET", "POST", "PUT", "PATCH", "DELETE"]).default("GET"),
  body: z.unknown().optional(),
  repeatable: z.boolean().optional(),
});

const listCall = z.object({ ...target, key: z.string().optional() });

const invalidCall = (message: string, hint: string) =>
  new CloudError(message, { code: "invalid-argument", hint });

const HOW_TO_CALL = {
  subject: "API call",
  code: "invalid-argument",
  hint: 'Pass an object such as { path: "/servers/{id}", params: { id } }.',
} as const;

/** Checks the part of a call that only one cloud has. */
export const readExtra = <Extra>(schema: Schema<Extra>, call: unknown) => validate(schema, call, HOW_TO_CALL);

/** A misspelt `body` or `query` would send another request than the one that was meant. */
function refuseStrayFields(call: object, known: readonly string[]): void {
  const [stray] =
    Object.entries(call).find(([key, value]) => value !== undefined && !known.includes(key)) ?? [];
  if (stray === undefined) return;
  throw invalidCall(
    `This API call has no field ${quote(stray)}.`,
    `${didYouMean(stray, known)}It takes ${known.join(", ")}.`,
  );
}

export function readRequestCall(call: object, extraFields: readonly string[]) {
  const { params, ...checked } = validate(requestCall, call, HOW_TO_CALL);
  refuseStrayFields(call, [...Object.keys(requestCall.shape), ...extraFields]);
  if (checked.method === "GET" && checked.body !== undefined)
    throw invalidCall("A GET request cannot have a body.", 'Add method: "POST", or use query.');
  const secrets = secretsIn(checked.body);
  const redact = (text: string) => mask(text, secrets);
  return { ...checked, template: checked.path, path: fillPath(checked.path, params), redact };
}

export function readListCall(call: object, extraFields: readonly string[]) {
  const { params, ...checked } = validate(listCall, call, HOW_TO_CALL);
  refuseStrayFields(call, [...Object.keys(listCall.shape), ...extraFields]);
  return { ...checked, template: checked.path, path: fillPath(checked.path, params) };
}

function secretsIn(body: unknown): string[] {
  const secrets: string[] = [];
  try {
    JSON.stringify(body, (key, value: unknown) => {
      if (typeof value === "string" && value.length >= SHORTEST_SECRET && SECRET_FIELD.test(key))
        secrets.push(value);
      return value;
    });
  } catch {
    throw invalidCall("The body cannot be written as JSON.", "Pass plain data, with no BigInt and no cycle.");
  }
  return secrets;
}
