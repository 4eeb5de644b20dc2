import { createHash, randomUUID } from "node:crypto";
import type { NodeAddress } from "../../contract/instances.ts";
import { CloudError } from "../../errors/cloud-error.ts";
import type { InstanceDriver, Server } from "../../instances/driver.ts";
import { toLabelValue } from "../../kubernetes/labels.ts";
import { parseProviderID } from "../../provider-id/parse.ts";
import { quote } from "../../text/format.ts";
import type { AddedFakeServer, FakeServerSpec } from "./types.ts";
import type { Send } from "./wire.ts";

type ServerRecord = FakeServerSpec & AddedFakeServer;

export interface MemoryServer extends Server {
  readonly address: string;
}

/** The servers of the in-memory cloud. */
export class Servers {
  readonly #records = new Map<string, ServerRecord>();
  readonly #project = randomUUID();
  #added = 0;

  add(spec: FakeServerSpec): AddedFakeServer {
    if (typeof spec?.name !== "string") throw slip("A server needs a name.", "Pass { name }.");
    const host = ++this.#added + 1;
    const { name, id = String(1000 + this.#added), address = `10.0.${host >> 8}.${host & 255}` } = spec;
    if (this.#records.has(id)) throw slip(`The fake already has a server ${quote(id)}.`, "Pass another ID.");
    const systemUUID = spec.systemUUID ?? uuidOf(id);
    const added = { id, name, providerID: `fake://${id}`, address, systemUUID } as const;
    this.#records.set(id, { ...spec, ...added });
    return added;
  }

  update(id: string, changes: Partial<FakeServerSpec>): void {
    this.#records.set(id, { ...this.#require(id), ...changes, id });
  }

  remove(id: string): void {
    this.#records.delete(this.#require(id).id);
  }

  holds(address: string): boolean {
    return [...this.#records.values()].some((record) => record.address === address);
  }

  driver(send: Send, defaultMaxAgeMs: number): InstanceDriver<MemoryServer> {
    const records = this.#records;
    return {
      schemes: ["fake"],
      defaultMaxAgeMs,
      idOf: (providerID) => parseProviderID(providerID).path,
      scopeOf: () => [this.#project],
      list: (signal) => send("GET", "/servers", signal, () => ({ servers: [...records.values()].map(show) })),
      get: (id, signal) =>
        send("GET", `/servers/${id}`, signal, () => {
          const record = records.get(id);
          return record && show(record);
        }),
    };
  }

  #require(id: string): ServerRecord {
    const record = this.#records.get(id);
    if (record) return record;
    throw slip(`The fake has no server ${quote(String(id))}.`, "Pass the `id` that addServer returned.");
  }
}

function show(record: ServerRecord): MemoryServer {
  const { id, name, providerID, address, externalIP, systemUUID, state = "running" } = record;
  const addresses: NodeAddress[] = [{ type: "InternalIP", address }];
  if (externalIP) addresses.push({ type: "ExternalIP", address: externalIP });
  const placement = {
    instanceType: toLabelValue(record.instanceType ?? "small"),
    zone: toLabelValue(record.zone ?? "zone-a"),
    region: toLabelValue(record.region ?? "region-1"),
  };
  const labels = { ...record.labels };
  const instance = { providerID, id, name, state, cloudState: state, addresses, ...placement, labels };
  return { instance, systemUUID, address };
}

function uuidOf(id: string): string {
  const hex = createHash("sha256").update(id).digest("hex");
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
}

const slip = (message: string, hint: string) => new CloudError(message, { code: "invalid-argument", hint });
