import { Refusal } from "@mooring/core/testing";
import type { z } from "zod";

export const neutronErrorBody = (type: string, message: string) => ({
  NeutronError: { type, message, detail: "" },
});

export const neutronError = (status: number, type: string, message: string) =>
  new Refusal({ status, body: neutronErrorBody(type, message) });

export const badRequest = (message: string) => neutronError(400, "HTTPBadRequest", message);
export const wrongPath = () => neutronError(404, "HTTPNotFound", "The resource could not be found.");
export const forbidden = (rule: string) =>
  neutronError(403, "PolicyNotAuthorized", `rule:${rule} is disallowed by policy`);

export function parse<Schema extends z.ZodType>(schema: Schema, fields: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(fields);
  if (!error) return data;
  const [issue] = error.issues;
  if (issue?.code === "unrecognized_keys")
    throw badRequest(`Unrecognized attribute(s) '${issue.keys.join(", ")}'`);
  if (!issue?.path[0]) throw badRequest("Resource body required");
  throw badRequest(`Invalid input for ${String(issue.path[0])}. Reason: ${issue.message}.`);
}
