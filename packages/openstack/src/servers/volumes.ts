import { type Clock, CloudError, isCloudError } from "@mooring/core";
import { type Connection, type Leftovers, quote, unlessNotFound } from "@mooring/core/driver";
import { z } from "zod";
import type { OpenStackApi } from "../api/cloud-api.ts";
import type { Signal } from "../api/keystone.ts";
import type { NovaApi, WireServer } from "../api/nova.ts";
import { MARK_PREFIX } from "./spec.ts";

const service = "block-storage";

/** Cinder filters by whole values only, so one label is the same on every volume. */
const ROLE = { key: `${MARK_PREFIX}role`, value: "boot-volume" };
const SERVER_ID = `${MARK_PREFIX}server-id`;

/** When Nova gives up waiting for a volume, only this fault still ties the two together. */
const ABANDONED = /Volume ([0-9a-f-]{36}) did not finish being created/;
/** For so long a new server's deletion waits for Nova to name its volume. Nova's default is to give up after three minutes. */
const VOLUME_SHOWS_MS = 480_000;
const ATTACHED = ["in-use", "reserved", "attaching"];
const DELETABLE = ["available", "error", "error_restoring", "error_extending", "error_managing"];

const volumeSchema = z.object({
  id: z.string(),
  status: z.string(),
  metadata: z.record(z.string(), z.string()).nullish(),
});

const ATTACHMENTS = { service, microversion: "3.27" };
const attachmentSchema = z.object({ id: z.string(), volume_id: z.string(), instance: z.string().nullish() });

type Volume = z.output<typeof volumeSchema>;

/**
 * Nova deletes a boot volume with its server, but only logs a failure to. So the volume gets the server's mark just
 * before, and whatever has the mark and no server is deleted afterwards.
 */
export class BootVolumes {
  readonly #api: OpenStackApi;
  readonly #nova: NovaApi;
  readonly #clock: Clock;
  readonly #warn: Connection["warn"];
  /** Those that were marked, and that the latest list may still have had. */
  readonly #watched = new Set<string>();

  constructor(api: OpenStackApi, nova: NovaApi, { clock, warn }: Connection) {
    this.#api = api;
    this.#nova = nova;
    this.#clock = clock;
    this.#warn = warn;
  }

  /** Throws `busy` while Cinder may be making a volume that nothing ties to the server yet. */
  async mark(server: WireServer, signal: Signal): Promise<void> {
    const mark = Object.entries(server.metadata ?? {}).filter(([key]) => key.startsWith(MARK_PREFIX));
    if (mark.length === 0) return;
    const attached = server["os-extended-volumes:volumes_attached"] ?? [];
    const isYoung = this.#clock.now() - Date.parse(server.created ?? "") < VOLUME_SHOWS_MS;
    if (server.status === "BUILD" && attached.length === 0 && isYoung) {
      throw new CloudError(
        `Nova is still making the boot volume of server ${quote(server.name ?? server.id)}.`,
        {
          code: "busy",
          hint: "The server is deleted once it has its volume, which could otherwise be left behind.",
        },
      );
    }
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
      await unlessNotFound(this.#api.request({ ...call, method: "POST", repeatable: true })).catch(
        (error) => {
          // Nova's own deletion is all that such credentials can have.
          if (!isCloudError(error, "forbidden")) throw error;
          this.#watched.delete(id);
        },
      );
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
    const left = listed.filter(({ metadata }) => metadata?.[ROLE.key] === ROLE.value);
    const isLoose = ({ status }: Volume) => !ATTACHED.includes(status);
    for (const id of watched)
      if (!left.some((volume) => volume.id === id && isLoose(volume))) this.#watched.delete(id);
    const found = left.map((volume) => ({
      resource: "volume",
      id: volume.id,
      labels: volume.metadata ?? {},
      serverID: volume.metadata?.[SERVER_ID],
      isHeld: async (stop: Signal) => !isLoose(volume) && !(await this.#staleAttachments(volume, stop)),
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

  /**
   * The attachments that Nova failed to end when it deleted the server. `undefined` if a server has the volume: its own,
   * which is soft-deleted, or one that was given it by hand.
   */
  async #staleAttachments({ id, metadata }: Volume, signal: Signal): Promise<string[] | undefined> {
    const serverID = metadata?.[SERVER_ID];
    if (!serverID || (await this.#nova.getServer(serverID, signal))) return undefined;
    const call = { ...ATTACHMENTS, path: "/attachments", query: { volume_id: id }, signal };
    const listed = await this.#api.list({ ...call, schema: attachmentSchema });
    const own = listed.filter(({ volume_id }) => volume_id === id);
    const isStale = own.length > 0 && own.every(({ instance }) => instance === serverID);
    return isStale ? own.map((attachment) => attachment.id) : undefined;
  }

  async #delete(volume: Volume, signal: Signal) {
    const { id } = volume;
    const stale = ATTACHED.includes(volume.status) ? await this.#staleAttachments(volume, signal) : [];
    for (const attachment of stale ?? []) {
      const detach = { ...ATTACHMENTS, path: "/attachments/{attachment}", params: { attachment }, signal };
      await unlessNotFound(this.#api.request({ ...detach, method: "DELETE" }));
    }
    const call = { service, path: "/volumes/{id}", params: { id } };
    const schema = z.object({ volume: volumeSchema });
    const statusNow = async (stop: Signal) =>
      (await unlessNotFound(this.#api.request({ ...call, schema, signal: stop })))?.volume.status;
    const status = await statusNow(signal);
    if (status === undefined) return undefined;
    if (DELETABLE.includes(status))
      await unlessNotFound(this.#api.request({ ...call, method: "DELETE", signal })).catch((error) => {
        throw isCloudError(error, "rejected") ? refused(id, error) : error;
      });
    else if (status !== "deleting") throw cannotDelete(id, status);
    return {
      subject: `Cinder to delete the volume ${id}`,
      isDone: async (stop: Signal) => (await statusNow(stop)) !== "deleting",
    };
  }
}

function refused(id: string, cause: CloudError): CloudError {
  return new CloudError(`The boot volume ${id} has outlived its server. ${cause.message}`, {
    ...cause,
    cause,
    hint: `Most often it has snapshots. Delete those that "openstack volume snapshot list --volume ${id}" shows, and call again.`,
  });
}

function cannotDelete(id: string, status: string): CloudError {
  const message = `The boot volume ${id} has outlived its server, and cannot be deleted while it is ${status}.`;
  return status === "error_deleting"
    ? new CloudError(message, { code: "action-failed", hint: "Ask the cloud's operator to delete it." })
    : new CloudError(message, { code: "busy", hint: "It is deleted once Cinder has finished with it." });
}
