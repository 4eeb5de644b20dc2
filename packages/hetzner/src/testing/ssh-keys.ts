import { createHash } from "node:crypto";
import { z } from "zod";
import type { Project } from "./cloud.ts";
import { invalidInput, notUnique, refuseIfNameTaken } from "./errors.ts";
import { type Kind, newRecord, nothing, store, where } from "./kit.ts";
import type { FakeSSHKey } from "./records.ts";
import { namedBody, parseBody, renaming } from "./requests.ts";

const createBody = namedBody.extend({ public_key: z.string() });

export const sshKeys: Kind<FakeSSHKey> = {
  type: "ssh_key",
  records: (project) => project.sshKeys,
  filters: ["fingerprint"],
  create(body, project) {
    const input = parseBody(createBody, body);
    refuseIfNameTaken(project.sshKeys, input.name);
    return { record: storeKey(project, input) };
  },
  update: renaming,
  remove: () => nothing,
};

function storeKey(project: Project, input: z.input<typeof createBody>): FakeSSHKey {
  const { public_key } = input;
  const fingerprint = fingerprintOf(public_key);
  if (where(project.sshKeys, (key) => key.fingerprint === fingerprint).length > 0) {
    throw notUnique("public_key", "SSH key with the same fingerprint already exists");
  }
  return store(project.sshKeys, { ...newRecord(project, input), public_key, fingerprint });
}

/** A part of a key in SSH's wire format: its length, then its bytes. */
function field(bytes: Buffer): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(bytes.length);
  return Buffer.concat([length, bytes]);
}

function fingerprintOf(publicKey: string): string {
  const [algorithm = "", encoded = ""] = publicKey.trim().split(/\s+/);
  const [key, start] = [Buffer.from(encoded, "base64"), field(Buffer.from(algorithm))];
  if (key.length <= start.length || !key.subarray(0, start.length).equals(start)) {
    throw invalidInput("public_key", "is not a public key in OpenSSH's format");
  }
  return createHash("md5")
    .update(key)
    .digest("hex")
    .replace(/..(?!$)/g, "$&:");
}

/** Adds a well-formed key that opens nothing. */
export function addSSHKey(project: Project, name: string): FakeSSHKey {
  const bytes = createHash("sha256").update(String(project.cloud.nextID())).digest();
  const key = Buffer.concat([field(Buffer.from("ssh-ed25519")), field(bytes)]);
  return storeKey(project, { name, public_key: `ssh-ed25519 ${key.toString("base64")}` });
}
