import { createHash, randomUUID } from "node:crypto";
import type { Clock } from "../../async/clock.ts";
import type { NodeAddress } from "../../contract/instances.ts";
import type { ServerType } from "../../contract/servers.ts";
import { CloudError } from "../../errors/cloud-error.ts";
import type { InstanceDriver, Server } from "../../instances/driver.ts";
import { toLabelValue } from "../../kubernetes/labels.ts";
import { parseProviderID } from "../../provider-id/parse.ts";
import { quote } from "../../text/format.ts";
import type { BuildFailure } from "../faults.ts";
import type { AddedFakeServer, FakeServerRecord, FakeServerSpec } from "./types.ts";
import type { Send } from "./wire.ts";

export interface MemoryServer extends Server {
  readonly address: string;
  readonly build: FakeServerRecord["build"];
}

/** The servers of the in-memory cloud. */
export class Servers {
  readonly #records: FakeServerRecord[] = [];
  readonly #project = randomUUID();
  readonly #failures: BuildFailure[] = [];
  readonly #building = new Set<FakeServerRecord>();
  readonly #clock: Clock;
  readonly #types: readonly ServerType[];
  readonly #baseID: number;
  #added = 0;

  constructor(clock: Clock, types: readonly ServerType[], earlierFakes = 0) {
    this.#baseID = 1000 + earlierFakes * 1_000_000;
    this.#clock = clock;
    this.#types = types;
  }

  /** There are no timers: a build ends when someone looks after its time. */
  get records(): FakeServerRecord[] {
    for (const record of this.#building) {
      const { build } = record;
      if (build && build.endsAt > this.#clock.now()) continue;
      this.#building.delete(record);
      record.state = build?.failure ? "error" : "running";
      record.build = build?.failure && { ...build, hasFailed: true };
    }
    return this.#records;
  }

  find(id: string): FakeServerRecord | undefined {
    return this.records.find((record) => record.id === id);
  }

  add(spec: FakeServerSpec): AddedFakeServer {
    if (typeof spec?.name !== "string") throw slip("A server needs a name.", "Pass { name }.");
    const host = ++this.#added + 1;
    const {
      name,
      id = String(this.#baseID + this.#added),
      address = `10.0.${host >> 8}.${host & 255}`,
    } = spec;
    if (this.find(id)) throw slip(`The fake already has a server ${quote(id)}.`, "Pass another ID.");
    const systemUUID = spec.systemUUID ?? uuidOf(id);
    const added = { id, name, providerID: `fake://${id}`, address, systemUUID } as const;
    const createdAt = new Date(this.#clock.now()).toISOString();
    const record: FakeServerRecord = {
      ...DEFAULTS,
      ...added,
      createdAt,
      labels: {},
      nodeLabels: {},
      powerActions: [],
    };
    this.#records.push(edit(record, spec));
    return added;
  }

  startBuild(id: string, source: Partial<FakeServerRecord>, buildMs: number): void {
    const build = { endsAt: this.#clock.now() + buildMs, failure: this.#failures.shift(), hasFailed: false };
    this.#building.add(Object.assign(this.#require(id), source, { state: "transitioning", build }));
  }

  failNextBuild(failure: BuildFailure): void {
    this.#failures.push(failure);
  }

  update(id: string, changes: Partial<FakeServerSpec>): void {
    edit(this.#require(id), changes);
  }

  remove(id: string): void {
    this.#records.splice(this.#records.indexOf(this.#require(id)), 1);
  }

  holds(address: string): boolean {
    return this.#records.some((record) => record.address === address);
  }

  driver(send: Send, defaultMaxAgeMs: number): InstanceDriver<MemoryServer> {
    const show = (record: FakeServerRecord) => toServer(record, this.#types);
    return {
      schemes: ["fake"],
      defaultMaxAgeMs,
      idOf: (providerID) => parseProviderID(providerID).path,
      scopeOf: () => [this.#project],
      list: (signal) => send("GET", "/servers", signal, () => ({ servers: this.records.map(show) })),
      get: (id, signal) =>
        send("GET", `/servers/${id}`, signal, () => {
          const record = this.find(id);
          return record && show(record);
        }),
    };
  }

  #require(id: string): FakeServerRecord {
    const record = this.find(id);
    if (record) return record;
    throw slip(`The fake has no server ${quote(String(id))}.`, "Pass the `id` that addServer returned.");
  }
}

const DEFAULTS = { state: "running", instanceType: "small", zone: "zone-a", region: "region-1" } as const;

function edit(record: FakeServerRecord, changes: Partial<FakeServerSpec>): FakeServerRecord {
  const { labels, serverLabels, ...plain } = changes;
  const fields = {
    ...plain,
    nodeLabels: labels && { ...labels },
    labels: serverLabels && { ...serverLabels },
  };
  const given = Object.entries(fields).filter(([key, value]) => value !== undefined || key === "externalIP");
  return Object.assign(record, Object.fromEntries(given), { id: record.id });
}

function toServer(record: FakeServerRecord, types: readonly ServerType[]): MemoryServer {
  const { id, name, providerID, address, externalIP, systemUUID, state, createdAt, build } = record;
  const addresses: NodeAddress[] = [{ type: "InternalIP", address }];
  if (externalIP) addresses.push({ type: "ExternalIP", address: externalIP });
  const type = types.find((each) => each.name === record.instanceType);
  const size = type && { cpus: type.cpus, memoryMiB: type.memoryMiB, diskGiB: type.diskGiB };
  const instance = {
    providerID,
    id,
    name,
    state,
    cloudState: state,
    addresses,
    instanceType: toLabelValue(record.instanceType),
    zone: toLabelValue(record.zone),
    region: toLabelValue(record.region),
    labels: record.nodeLabels,
    details: { labels: record.labels, tags: [], createdAt, ...size },
  };
  return { instance, systemUUID, address, build };
}

function uuidOf(id: string): string {
  const hex = createHash("sha256").update(id).digest("hex");
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
}

const slip = (message: string, hint: string) => new CloudError(message, { code: "invalid-argument", hint });
