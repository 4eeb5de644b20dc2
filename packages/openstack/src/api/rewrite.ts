import { isCloudError } from "@mooring/core";
import { KeyedLock } from "@mooring/core/driver";
import { z } from "zod";
import type { Signal } from "./keystone.ts";
import { NEUTRON, type NeutronApi, neutronWrites, type WirePort } from "./neutron.ts";

const MAX_TRIES = 6;

/**
 * Changes a list that Neutron replaces whole. `write` must send `If-Match`. When someone else has written
 * in between, the resource is read and the change worked out again, so that their change is not lost.
 */
export async function rewrite<T>(
  observed: T,
  write: (current: T) => Promise<void>,
  reread: () => Promise<T | undefined>,
): Promise<void> {
  let current: T | undefined = observed;
  for (let tries = 1; current !== undefined; tries++) {
    try {
      return await write(current);
    } catch (error) {
      if (!isCloudError(error) || error.status !== 412 || tries >= MAX_TRIES) throw error;
    }
    current = await reread();
  }
}

const portReply = z.object({ port: NEUTRON.ports.schema });

/** Gives the fields to write, or `undefined` if the port is right as it is. */
type PortChanges = (current: WirePort) => Partial<WirePort> | undefined;

/** Edits the ports of the cached server list, and keeps that list true to what it has written. */
export class PortEditor {
  readonly #api: NeutronApi;
  readonly #lock = new KeyedLock();

  constructor(api: NeutronApi) {
    this.#api = api;
  }

  edit(port: WirePort, changesFor: PortChanges, signal: Signal): Promise<void> {
    const write = async (current: WirePort) => {
      const changes = changesFor(current);
      const reply =
        changes &&
        (await this.#api.send(neutronWrites.port.update(port.id, changes, current.revision_number), signal));
      Object.assign(port, current, changes, portReply.safeParse(reply).data?.port);
    };
    return this.#lock.run(
      port.id,
      () => rewrite(port, write, () => this.#api.ports.get(port.id, signal)),
      signal,
    );
  }

  /** An `edit` that only takes something off the port, which a port deleted with its server no longer needs. */
  async takeOff(port: WirePort, changesFor: PortChanges, signal: Signal): Promise<void> {
    try {
      await this.edit(port, changesFor, signal);
    } catch (error) {
      if (!isCloudError(error) || error.cloudCode !== "PortNotFound") throw error;
    }
    Object.assign(port, changesFor(port));
  }
}
