import { basename, dirname, resolve } from "node:path";
import { invalidConfig, parseYaml, quote, readTextFile } from "@mooring/core/driver";
import { describeIssues } from "@mooring/core/internal";
import { z } from "zod";

const HINT = "Correct it, and check that kubectl works with it.";
/** Each cluster takes up to 6 kB with its certificates, and some people keep hundreds in one file. */
const MAX_BYTES = 16 * 2 ** 20;

/** kubectl writes a field that is not set as `null` or `""`. */
const optional = <T extends z.ZodType>(schema: T) =>
  z.preprocess((value) => (value === null || value === "" ? undefined : value), schema.optional()).optional();

/** A number is refused, because YAML may have changed it: `007` is 7. */
const text = z.string("expected text, with quotes around what looks like a number");
const name = z.union([z.string(), z.number()], "expected a name").transform(String);
/** kubectl reads YAML 1.1, which has more words for these. */
const flag = z.union(
  [z.boolean(), z.stringbool({ truthy: ["yes", "y", "on"], falsy: ["no", "n", "off"] })],
  "expected true or false",
);
const secret = text.refine(
  (value) => value !== "REDACTED" && value !== "DATA+OMITTED",
  "kubectl config view has left it out, so run that again with --raw",
);
const data = secret
  .refine((pem) => !pem.includes("-----BEGIN"), "expected the file's contents in base64, and not as PEM")
  .transform((base64) => base64.replace(/\s/g, ""))
  .refine((base64) => /^[\w+/-]+={0,2}$/.test(base64), "expected the file's contents in base64")
  .transform((base64) => Buffer.from(base64, "base64"));
const headerValue = text.regex(/^\P{Cc}*$/u, "expected one line of text");

/** An error about a missing file would repeat a key that stands in place of its path, be it PEM or DER in base64. */
const pathFrom = (folder: string) =>
  text
    .refine(
      (path) => !/\n|-----BEGIN|^LS0tLS1|^M[A-Za-z\d+/]{60,}=*$/.test(path),
      "expected a path, and not the file's contents",
    )
    .transform((path) => resolve(folder, path));

/** Entries are checked only once they are chosen, so that a broken one does not stop the others. */
const entries = z
  .array(z.looseObject({ name: optional(name).transform((given) => given ?? "") }))
  .nullish()
  .transform((list) => list ?? []);

const fileSchema = z.object({
  kind: optional(z.literal("Config")),
  "current-context": optional(name),
  contexts: entries,
  clusters: entries,
  users: entries,
});

const contextSchema = z.object({ cluster: name, user: optional(name) });

const notBoth = (first: string, second: string) =>
  z.refine<Record<string, unknown>>(
    (entry) => !(entry[first] && entry[second]),
    `it has both ${first} and ${second}, and may have only one`,
  );

const clusterSchema = (folder: string) =>
  z
    .object({
      server: optional(text.trim()),
      "certificate-authority": optional(pathFrom(folder)),
      "certificate-authority-data": optional(data),
      "insecure-skip-tls-verify": optional(flag),
      "tls-server-name": optional(text),
      "proxy-url": optional(text),
      extensions: optional(z.array(z.object({ name: text.optional(), extension: z.unknown().optional() }))),
    })
    .check(
      notBoth("certificate-authority", "certificate-authority-data"),
      notBoth("certificate-authority", "insecure-skip-tls-verify"),
      notBoth("certificate-authority-data", "insecure-skip-tls-verify"),
    );

function userSchema(folder: string) {
  const path = optional(pathFrom(folder));
  // A command with a folder in it starts from the file, and a bare name from the PATH.
  const command = text.transform((file) => (basename(file) === file ? file : resolve(folder, file)));
  const word = z.preprocess((value) => (typeof value === "boolean" ? String(value) : value), text);
  const exec = optional(
    z.looseObject({
      command,
      args: optional(z.array(word)),
      env: optional(z.array(z.object({ name: text, value: optional(word) }))),
      provideClusterInfo: optional(flag),
      interactiveMode: optional(text),
    }),
  );
  const providerConfig = z.object({ "id-token": optional(secret), tokenFile: path, exec });
  return z
    .object({
      "client-certificate": path,
      "client-certificate-data": optional(data),
      "client-key": path,
      "client-key-data": optional(data),
      token: optional(secret),
      tokenFile: path,
      // The JavaScript client's spelling.
      "token-file": path,
      username: optional(text),
      password: optional(secret),
      as: optional(headerValue),
      "as-uid": optional(headerValue),
      "as-groups": optional(z.array(headerValue)),
      "as-user-extra": optional(z.record(z.string(), z.array(headerValue))),
      exec,
      "auth-provider": optional(z.object({ name: optional(text), config: optional(providerConfig) })),
    })
    .check(
      notBoth("client-certificate", "client-certificate-data"),
      notBoth("client-key", "client-key-data"),
      notBoth("token", "username"),
      notBoth("tokenFile", "username"),
    )
    .refine(
      (user) =>
        user.as ||
        !(user["as-uid"] || user["as-groups"]?.length || Object.keys(user["as-user-extra"] ?? {}).length),
      "as-uid, as-groups and as-user-extra need a user's name in as",
    );
}

type KubeConfigFile = z.output<typeof fileSchema> & { readonly path: string };
/** Paths are absolute, and `*-data` is decoded. */
export type ClusterEntry = z.output<ReturnType<typeof clusterSchema>>;
export type UserEntry = z.output<ReturnType<typeof userSchema>>;

export async function readKubeConfigFile(path: string): Promise<KubeConfigFile> {
  const document = parseYaml(await readTextFile(path, "the kubeconfig", MAX_BYTES), path);
  const { data: file, error } = fileSchema.safeParse(document ?? {});
  if (error) throw invalidConfig(`${path} is not a kubeconfig: ${describeIssues(error)}.`, HINT);
  return { ...file, path };
}

/** The first file that has the name gives the whole entry, and relative paths start from that file. */
const finder =
  <T>(kind: "context" | "cluster" | "user", schemaIn: (folder: string) => z.ZodType<T>) =>
  (files: readonly KubeConfigFile[], wanted: string): T | undefined => {
    for (const { path, [`${kind}s` as const]: list } of files) {
      const [entry, twin] = list.filter((candidate) => candidate.name === wanted);
      if (!entry) continue;
      const subject = `The ${kind} ${quote(wanted)} in ${path}`;
      if (twin) throw invalidConfig(`${subject} is defined twice.`, "Remove or rename one of them.");
      const { data: found, error } = schemaIn(dirname(path)).safeParse(entry[kind] ?? {});
      if (error) throw invalidConfig(`${subject} cannot be used: ${describeIssues(error)}.`, HINT);
      return found;
    }
    return undefined;
  };

export const findContext = finder("context", () => contextSchema);
export const findCluster = finder("cluster", clusterSchema);
export const findUser = finder("user", userSchema);
