import { familyOf, parseCIDR } from "@mooring/core/driver";
import { z } from "zod";
import { ApiError, invalidInput } from "./errors.ts";
import { labelsField } from "./labels.ts";

export const idField = z.int().positive();
export const ipField = z.string().refine((text) => familyOf(text) !== undefined, "must be an IP address");

export const nameField = z
  .string()
  .max(128)
  .regex(/^\S(.*\S)?$/, "must not be empty, or begin or end with a space");

export const updateBody = z.object({ name: nameField.optional(), labels: labelsField.optional() });

export const cidrField = z.cidrv4().refine((text) => parseCIDR(text)?.cidr === text, "has host bits set");

/** The document asks for a string, but hcloud-go sends an ID as a number and the API takes it. */
export const idOrNameField = z.union([z.string(), idField]).transform(String);

export function parseBody<Schema extends z.ZodType>(schema: Schema, body: unknown): z.output<Schema> {
  if (typeof body !== "object" || body === null || Array.isArray(body)) {
    throw new ApiError("json_error", "invalid JSON input: expected an object");
  }
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw invalidInput(issue?.path.join(".") ?? "", issue?.message ?? "is invalid");
}
