import { CloudError, isCloudError } from "@mooring/core";
import { type Connection, type Leftovers, unlessNotFound } from "@mooring/core/driver";
import { z } from "zod";
import type { OpenStackApi } from "../api/cloud-api.ts";
import type { Signal } from "../api/keystone.ts";
import type { WireServer } from "../api/nova.ts";
import { MARK_PREFIX } from "./spec.ts";

const service = "block-storage";

/** Cinder filters by whole values only, so one label is the same on every volume. */
const ROLE = { key: `${MARK_PREFIX}role`, value: "boot-volume" };
const SERVER_ID = `${MARK_PREFIX}server-id`;

/** When Nova gives up waiting for a volume, only this fault still ties the two together. */
const ABANDONED = /Volume ([0-9a-f-]{36}) did not finish being created/;
/** A server has it: one that is still going, is soft-deleted, or was given it by hand. */
const HELD = ["in-use", "reserved", "attaching"];
const DELETABLE = ["available", "error", "error_restoring", "error_extending", "error_managing"];

const volumeSchema = z.object({
  id: z.string(),
  status: z.string(),
  metadata: z.record(z.string(), z.string()).nullish(),
});

type Volume = z.output<typeof volumeSchema>;

/**
 * Nova deletes a boot volume with its server, but only logs a failure to. So the volume gets the server's mark just
 * before, and whatever has the mark and no server is deleted afterwards.
 */
export class BootVolumes {
  readonly #api: OpenStackApi;
  readonly #warn: Connection["warn"];
  /** Those that were marked, and that the latest list may still have had. */
  readonly #watched = new Set<string>();

  constructor(api: OpenStackApi, warn: Connection["warn"]) {
    this.#api = api;
    this.#warn = warn;
  }

  async mark(server: WireServer, signal: Signal): Promise<void> {
    const mark = Object.entries(server.metadata ?? {}).filter(([key]) => key.startsWith(MARK_PREFIX));
    if (mark.length === 0) return;
    const attached = server["os-extended-volumes:volumes_attached"] ?? [];
    const ids = new Set([
      ...attached.flatMap(({ id, delete_on_termination }) => (delete_on_termination ? id : [])),
      ...(ABANDONED.exec(server.fault?.message ?? "")?.slice(1) ?? []),
    ]);
    const body = {
      metadata: { ...Object.fromEntries(mark), [ROLE.key]: ROLE.value, [SERVER_ID]: server.id },
    };
    for (const id of ids) {
      this.#watched.add(id);
      const call = { service, path: "/volumes/{id}/metadata", params: { id }, body, signal };
      await unlessNotFound(this.#api.request({ ...call, method: "POST", repeatable: true }));
    }
  }

  async leftovers(signal: Signal): Promise<Leftovers> {
    const watched = [...this.#watched];
    const query = { metadata: JSON.stringify({ [ROLE.key]: ROLE.value }) };
    let listed: Volume[];
    try {
      listed = await this.#api.list({
        service,
        path: "/volumes/detail",
        query,
        schema: volumeSchema,
        signal,
      });
    } catch (error) {
      return this.#withoutCinder(error);
    }
    const left = listed.filter(
      ({ status, metadata }) => metadata?.[ROLE.key] === ROLE.value && !HELD.includes(status),
    );
    for (const id of watched) if (!left.some((volume) => volume.id === id)) this.#watched.delete(id);
    const found = left.map((volume) => ({
      resource: "volume",
      id: volume.id,
      labels: volume.metadata ?? {},
      serverID: volume.metadata?.[SERVER_ID],
      delete: (stop: Signal) => this.#delete(volume, stop),
    }));
    return { found };
  }

  /** An outage of Cinder must not stop servers that have no volume. */
  #withoutCinder(error: unknown): Leftovers {
    if (!isCloudError(error) || error.code === "closed" || this.#watched.size > 0) throw error;
    const message = `Boot volumes that have outlived their servers cannot be looked for. ${error.message}`;
    this.#warn({
      code: "cloud-part-down",
      message,
      hint: "Servers are made and deleted all the same. A later delete for the same owner removes any such volume.",
    });
    // Credentials that Cinder refuses cannot have marked a volume either.
    if (error.code === "forbidden") return { found: [] };
    const hint =
      "The servers are gone. Call delete again when Cinder answers, to remove any volume that is left.";
    return { found: [], outage: new CloudError(message, { code: "unavailable", hint, cause: error }) };
  }

  async #delete({ id }: Volume, signal: Signal) {
    const call = { service, path: "/volumes/{id}", params: { id } };
    const schema = z.object({ volume: volumeSchema });
    const statusNow = async (stop: Signal) =>
      (await unlessNotFound(this.#api.request({ ...call, schema, signal: stop })))?.volume.status;
    const status = await statusNow(signal);
    if (status === undefined) return undefined;
    if (DELETABLE.includes(status))
      await unlessNotFound(this.#api.request({ ...call, method: "DELETE", signal }));
    else if (status !== "deleting") throw cannotDelete(id, status);
    return {
      subject: `Cinder to delete the volume ${id}`,
      isDone: async (stop: Signal) => (await statusNow(stop)) !== "deleting",
    };
  }
}

function cannotDelete(id: string, status: string): CloudError {
  const message = `The boot volume ${id} has outlived its server, and cannot be deleted while it is ${status}.`;
  return status === "error_deleting"
    ? new CloudError(message, { code: "action-failed", hint: "Ask the cloud's operator to delete it." })
    : new CloudError(message, { code: "busy", hint: "It is deleted once Cinder has finished with it." });
}
