import { createHash, generateKeyPairSync, randomUUID } from "node:crypto";
import type { Endpoints } from "@mooring/core/testing";
import { z } from "zod";
import { NO_CONTENT, ok, type Scope, store, where } from "../cloud.ts";
import type { FakeKeyPair } from "./records.ts";
import { lacking, nameField, parseBody, refuseEarlyFields } from "./requests.ts";
import { type NovaCall, novaError, userOf } from "./servers.ts";

const keyPairsOf = ({ cloud, projectID }: Scope) =>
  where(cloud.state.keyPairs, ({ project_id }) => project_id === projectID);

export const findKeyPair = (scope: Scope, name: string) =>
  keyPairsOf(scope).find((pair) => pair.name === name);

function existingKeyPair(call: NovaCall, name: string): FakeKeyPair {
  const pair = findKeyPair(call, name);
  if (pair) return pair;
  throw novaError(404, `Keypair ${name} not found for user ${userOf(call.cloud, call.projectID)}`);
}

export function addKeyPair(scope: Scope, name: string, public_key: string): FakeKeyPair {
  if (findKeyPair(scope, name)) throw novaError(409, `Key pair '${name}' already exists.`);
  const { cloud, projectID: project_id } = scope;
  const created = cloud.timestamp();
  return store(cloud.state.keyPairs, { id: randomUUID(), project_id, name, public_key, created });
}

/** In SSH's encoding of a key, each part follows its length. The first part is the key's type. */
function withLength(part: Buffer): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(part.length);
  return Buffer.concat([length, part]);
}

function isPublicKey(text: string): boolean {
  const [, type, data] = /^((?:ssh|ecdsa|sk)-\S+)\s+(\S+)/.exec(text) ?? [];
  if (!type || !data) return false;
  const [bytes, head] = [Buffer.from(data, "base64"), withLength(Buffer.from(type))];
  return bytes.length > head.length && head.equals(bytes.subarray(0, head.length));
}

function generateKey() {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const { e = "", n = "" } = privateKey.export({ format: "jwk" });
  // The zero keeps the modulus from being read as negative.
  const modulus = Buffer.concat([Buffer.of(0), Buffer.from(n, "base64url")]);
  const parts = [Buffer.from("ssh-rsa"), Buffer.from(e, "base64url"), modulus];
  return {
    public_key: `ssh-rsa ${Buffer.concat(parts.map(withLength)).toString("base64")} Generated-by-Nova`,
    private_key: privateKey.export({ format: "pem", type: "pkcs1" }),
  };
}

const show = ({ minor }: NovaCall, { name, public_key }: FakeKeyPair) => ({
  name,
  public_key,
  fingerprint: createHash("md5")
    .update(public_key.split(" ")[1] ?? "", "base64")
    .digest("hex")
    .replace(/..(?!$)/g, "$&:"),
  ...(minor >= 2 && { type: "ssh" }),
});

const keyPairFields = z.strictObject({
  name: nameField.regex(/^[\w -]+$/),
  public_key: z.string().optional(),
  type: z.enum(["ssh", "x509"]).optional(),
});
const olderBody = z.strictObject({ keypair: keyPairFields });
/** From 2.92, Nova makes no keys, and a name can be a mail address. */
const newerBody = z.strictObject({
  keypair: keyPairFields.extend({ name: nameField.regex(/^[\w @.-]+$/), public_key: z.string() }),
});

export const keyPairEndpoints: Endpoints<NovaCall> = {
  "GET /os-keypairs": (call) =>
    ok({ keypairs: keyPairsOf(call).map((pair) => ({ keypair: show(call, pair) })) }),
  "POST /os-keypairs"(call) {
    refuseEarlyFields(call, "keypair", { type: 2 });
    const { name, public_key, type } = parseBody(call.minor >= 92 ? newerBody : olderBody, call.body).keypair;
    if (type === "x509") throw lacking("key pairs of the type x509");
    if (public_key !== undefined && !isPublicKey(public_key))
      throw novaError(400, "Keypair data is invalid: failed to generate fingerprint");
    const key = public_key === undefined ? generateKey() : { public_key };
    const pair = addKeyPair(call, name, key.public_key);
    const keypair = { ...show(call, pair), ...key, user_id: userOf(call.cloud, call.projectID) };
    return { status: call.minor >= 2 ? 201 : 200, body: { keypair } };
  },
  "GET /os-keypairs/:name"(call, name) {
    const pair = existingKeyPair(call, name);
    return ok({
      keypair: {
        ...show(call, pair),
        id: keyPairsOf(call).indexOf(pair) + 1,
        user_id: userOf(call.cloud, call.projectID),
        created_at: `${pair.created}.000000`,
        updated_at: null,
        deleted_at: null,
        deleted: false,
      },
    });
  },
  "DELETE /os-keypairs/:name"(call, name) {
    call.cloud.state.keyPairs.delete(existingKeyPair(call, name).id);
    return call.minor >= 2 ? NO_CONTENT : { status: 202 };
  },
};
