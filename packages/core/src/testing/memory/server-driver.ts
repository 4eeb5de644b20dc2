import type { Clock } from "../../async/clock.ts";
import type { ServerType } from "../../contract/servers.ts";
import { CloudError } from "../../errors/cloud-error.ts";
import { Catalog } from "../../servers/catalog.ts";
import type { DesiredServer, ServerDriver } from "../../servers/driver.ts";
import { checkHostname, checkKubernetesLabel } from "../../servers/rules.ts";
import { quote } from "../../text/format.ts";
import type { MemoryServer, Servers } from "./servers.ts";
import type { FakeProviderOptions } from "./types.ts";
import type { Send } from "./wire.ts";

const TYPES: readonly ServerType[] = [
  { name: "small", cpus: 2, memoryMiB: 4096, diskGiB: 40, architecture: "amd64", hourlyPrice: 0.01 },
  { name: "medium", cpus: 4, memoryMiB: 8192, diskGiB: 80, architecture: "amd64", hourlyPrice: 0.02 },
  { name: "large", cpus: 8, memoryMiB: 16_384, diskGiB: 160, architecture: "amd64", hourlyPrice: 0.04 },
];

const IMAGES = ["debian-12", "debian-13", "ubuntu-22.04", "ubuntu-24.04"];

export const typesOf = ({ serverTypes = TYPES }: FakeProviderOptions) => serverTypes;

export function serverDriver(
  servers: Servers,
  send: Send,
  options: FakeProviderOptions,
  clock: Clock,
): ServerDriver<MemoryServer, unknown, DesiredServer> {
  const { images = IMAGES, buildMs = 0, maxServers = Number.POSITIVE_INFINITY } = options;
  function catalog<T extends { name: string }>(noun: string, path: string, entries: readonly T[]) {
    const list = () => entries.map((entry) => ({ ...entry, id: entry.name }));
    return new Catalog(noun, (signal) => send("GET", path, signal, list), clock);
  }
  const types = catalog("server type", "/types", typesOf(options));
  const imageCatalog = catalog(
    "image",
    "/images",
    images.map((name) => ({ name })),
  );
  const DONE = { tasks: [] };

  function build({ name, type, image, zone, userData, sshKeys = [], networks = [], labels }: DesiredServer) {
    const all = servers.records;
    if (all.some((other) => other.name === name)) {
      throw new CloudError(`Fake cloud: the name ${quote(name)} is taken.`, {
        code: "conflict",
        hint: "Choose another.",
      });
    }
    if (all.length >= maxServers) {
      const hint = "Delete a server, or raise the fake's maxServers.";
      throw new CloudError(`Fake cloud: the project may have ${maxServers} servers.`, {
        code: "quota-exceeded",
        hint,
      });
    }
    const { id } = servers.add({ name, instanceType: type, serverLabels: labels, ...(zone && { zone }) });
    servers.startBuild(id, { image, userData, sshKeys: [...sshKeys], networks: [...networks] }, buildMs);
    return { id, ...(buildMs === 0 && DONE) };
  }

  return {
    rules: {
      markPrefix: "mooring.",
      hasUniqueNames: true,
      listLagMs: 0,
      maxUserDataBytes: 32 * 1024,
      checkName: checkHostname,
      checkLabel: checkKubernetesLabel,
    },
    types: async (signal) => (await types.list(signal)).map(({ id: _, ...type }) => type),
    factsOf({ build }) {
      if (!build) return { phase: "built" };
      if (!build.hasFailed) return { phase: "building" };
      const { code = "action-failed", message = "failNextBuild asked for it" } = build.failure ?? {};
      const hint = "Try again, or try another type or zone.";
      return { phase: "failed", fault: new CloudError(`Fake cloud: ${message}`, { code, hint }) };
    },
    deleteCommand: ({ instance }) => ["fake", "server", "delete", instance.id],
    async prepare(desired, signal) {
      const [{ name, zones }] = await Promise.all([
        types.find(desired.type, signal),
        imageCatalog.find(desired.image, signal),
      ]);
      const { zone = zones?.[0] } = desired;
      if (zone === undefined || !zones || zones.includes(zone)) return { ...desired, zone };
      throw new CloudError(`The server type ${quote(name)} is not offered in ${quote(zone)}.`, {
        code: "invalid-argument",
        hint: `Choose another type, or one of its zones: ${zones.join(", ")}.`,
      });
    },
    create: (desired, signal) => send("POST", "/servers", signal, () => build(desired)),
    relabel: ({ instance: { id } }, { set, remove }, signal) =>
      send("PUT", `/servers/${id}`, signal, () => {
        const record = servers.find(id);
        if (!record) return;
        const staying = Object.entries(record.labels).filter(([key]) => !remove.includes(key));
        record.labels = { ...Object.fromEntries(staying), ...set };
      }),
    delete: ({ instance: { id } }, signal) =>
      send("DELETE", `/servers/${id}`, signal, () => {
        if (servers.find(id)) servers.remove(id);
        return DONE;
      }),
    power: ({ instance: { id } }, action, signal) =>
      send("POST", `/servers/${id}/${action}`, signal, () => {
        const record = servers.find(id);
        if (record) record.state = action === "stop" ? "stopped" : "running";
        record?.powerActions.push(action);
        return DONE;
      }),
  };
}
