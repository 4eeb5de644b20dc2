import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, onTestFinished } from "vitest";
import { shortcutTo } from "../../../../test/support/shortcut.ts";
import { hasSpecs, readSpec } from "../../../../test/support/specs.ts";
import { ENDPOINTS } from "../../src/testing/api.ts";

const document = hasSpecs ? readSpec("hetzner/cloud.spec.json") : undefined;

/** What Hetzner has changed since our copy of the document (July 2026), and the reply that stands in. */
const LATER_CHANGES = new Map([
  ["DELETE /load_balancers/{id} 201", ["/load_balancers/{id}/actions/change_type", "post", "201"]],
]);

const ajv = new Ajv2020({
  strict: false,
  validateSchema: false,
  code: { optimize: false },
  formats: {
    "date-time": /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/,
    ...Object.fromEntries(["int32", "int64", "double", "decimal"].map((name) => [name, true])),
  },
});
const PROSE = new Set(["description", "title", "example"]);

function memoised(make) {
  const made = new Map();
  return (key) => made.get(key) ?? made.set(key, make(key)).get(key);
}

// Compiling is slow, and the document repeats most schemas with only their prose changed.
const compile = memoised((text) =>
  ajv.compile({ ...JSON.parse(text), ...(text.includes("$ref") && { components: document.components }) }),
);
const withoutProse = (key, value) => (PROSE.has(key) && typeof value === "string" ? undefined : value);
const validatorOf = memoised((schema) => compile(JSON.stringify(schema, withoutProse)));

function problemsWith(value: unknown, schema: object, subject: string): string[] {
  const validate = validatorOf(schema);
  return validate(value) ? [] : [ajv.errorsText(validate.errors, { dataVar: subject })];
}

/** The document allows any further field, so a misspelt one has to be looked for. */
function unknownFields(value: unknown, schema): string[] {
  const parts = partsOf(schema);
  if (typeof value !== "object" || value === null || parts.some((part) => part.additionalProperties))
    return [];
  return Object.entries(value).flatMap(([key, child]) => {
    const allOf = parts.flatMap((part) => (Array.isArray(value) ? part.items : part.properties?.[key]) ?? []);
    return allOf.length > 0 ? unknownFields(child, { allOf }) : [`unknown field ${key}`];
  });
}

function partsOf(schema) {
  if (schema.$ref) return partsOf(document.components.schemas[schema.$ref.split("/").at(-1)]);
  return [
    schema,
    ...[schema.allOf, schema.oneOf, schema.anyOf].flatMap((list) => list?.flatMap(partsOf) ?? []),
  ];
}

const schemaOf = (holder) => holder?.content?.["application/json"]?.schema;
const templateOf = (url: URL) =>
  url.pathname.replace("/v1", "").replace(/\/\d+/, "/{id}").replace(/\/\d+/, "/{action_id}");
const operationOf = (method: string, url: URL) => document.paths[templateOf(url)]?.[method.toLowerCase()];

export function requestProblems(method: string, url: URL, body: unknown): string[] {
  const operation = operationOf(method, url);
  if (!operation) return ["no such operation"];
  const inQuery = [...url.searchParams].flatMap(([name, text]) => {
    const schema = operation.parameters?.find((each) => each.in === "query" && each.name === name)?.schema;
    if (!schema) return [`unknown parameter ${name}`];
    const { items: single = schema } = schema;
    return problemsWith(
      ["integer", "boolean"].includes(single.type) ? parse(text)?.value : text,
      single,
      name,
    );
  });
  const schema = schemaOf(operation.requestBody);
  if (!schema) return body === undefined ? inQuery : [...inQuery, "takes no body"];
  return [...inQuery, ...problemsWith(body, schema, "request"), ...unknownFields(body, schema)];
}

export function replyProblems(method: string, url: URL, status: number, body: unknown): string[] {
  const [path, verb, code] = LATER_CHANGES.get(`${method} ${templateOf(url)} ${status}`) ?? [];
  const { responses = {} } = (path ? document.paths[path][verb] : operationOf(method, url)) ?? {};
  const response = responses[code ?? status] ?? responses[`${String(status)[0]}xx`];
  if (!response) return [`undocumented status ${status}`];
  const schema = schemaOf(response);
  if (schema) return problemsWith(body, schema, "reply");
  return body === undefined ? [] : ["has a body"];
}

function parse(text: string | undefined) {
  try {
    return { value: text ? JSON.parse(text) : undefined };
  } catch {
    return undefined;
  }
}

/**
 * Fails the test if a request to the Cloud API, or the fake's reply, goes against the document.
 * A `lenient` request plays another client, so only its reply is checked.
 */
export function checkedDispatcher(fake) {
  const dispatcher = shortcutTo(fake);
  const problems: string[] = [];
  onTestFinished(() => expect(problems).toEqual([]));
  return {
    async request({ lenient = false, ...request }) {
      const { method } = request;
      const url = new URL(request.path, request.origin);
      const isChecked = hasSpecs && url.pathname.startsWith("/v1/");
      const note = (found: string[]) =>
        problems.push(...found.map((text) => `${method} ${url.pathname}: ${text}`));
      if (isChecked && !lenient) note(requestProblems(method, url, parse(request.body)?.value));
      const { statusCode, headers, body } = await dispatcher.request(request);
      const text = Array.isArray(body) ? body.join("") : await body.text();
      // A staged fault has no correlation ID, or is cut short.
      const reply = headers["x-correlation-id"] && parse(text);
      if (isChecked && reply) note(replyProblems(method, url, statusCode, reply.value));
      return { statusCode, headers, body: [Buffer.from(text)] };
    },
  };
}

/** The fields of a successful reply that the document does not have. */
export function strayFields(method: string, url: URL, status: number, body: unknown): string[] {
  const schema = schemaOf(operationOf(method, url)?.responses[status]);
  return schema ? unknownFields(body, schema) : [];
}

export const operationName = (method: string, url: URL) => `${method} ${templateOf(url)}`;

/** Every operation of the document by its name, with the names of its filters and of its body's fields. */
export function documentedOperations() {
  const entries = Object.entries(document.paths).flatMap(([path, operations]) =>
    Object.entries(operations).map(([method, { parameters = [], requestBody }]) => {
      const filters = parameters.filter((each) => each.in === "query").map(({ name }) => name);
      const fields = partsOf(schemaOf(requestBody) ?? {}).flatMap((part) =>
        Object.keys(part.properties ?? {}),
      );
      return [`${method.toUpperCase()} ${path}`, { filters, fields }] as const;
    }),
  );
  return new Map(entries);
}

/** The fake's operations, under the document's names for them. */
export const servedOperations = () =>
  Object.keys(ENDPOINTS).map((name) => name.replace("/v1", "").replace(/:(\w+)/g, "{$1}"));
