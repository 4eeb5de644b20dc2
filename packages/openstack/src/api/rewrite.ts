import { CloudError, isCloudError } from "@mooring/core";
import { KeyedLock, listSome } from "@mooring/core/driver";
import { z } from "zod";
import type { Signal } from "./keystone.ts";
import { NEUTRON, type NeutronApi, neutronWrites, type WirePort } from "./neutron.ts";

const MAX_TRIES = 6;
/** Twice the Nodes that Kubernetes supports. Forgetting a port costs at most one needless request. */
const MAX_REMEMBERED_PORTS = 10_000;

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

const revisionOf = ({ revision_number }: WirePort) => revision_number ?? 0;

/** Gives the fields to write, or `undefined` if the port is right as it is. */
type PortChanges = (current: WirePort) => Partial<WirePort> | undefined;

interface PortEdit {
  readonly port: WirePort;
  readonly changesFor: PortChanges;
  /** It only takes something off the port, which a port deleted with its server no longer needs. */
  readonly isRemoval: boolean;
}

/** Edits that are sent one by one, and then read back together. */
export interface PortBatch {
  edit(edit: PortEdit, signal: Signal): Promise<void>;
  /** Reads the ports that were written, and repeats the edits that are missing. */
  verify(signal: Signal): Promise<void>;
}

/**
 * Edits the ports of the cached server list, and keeps that list true to what it has written.
 * On a port, `If-Match` only catches a writer who has finished: of two at once both get 200, and a change can be lost.
 * So our own writes to a port take turns, and all are read back.
 */
export class PortEditor {
  readonly #api: NeutronApi;
  readonly #lock = new KeyedLock();
  /** By ID, the latest last. */
  readonly #written = new Map<string, WirePort>();
  /** The list that shows every write so far. Each Service brings the same one. */
  #caughtUp: object | undefined;

  constructor(api: NeutronApi) {
    this.#api = api;
  }

  /** A list that was read just before one of our writes replaces the one that we edited, and lacks that write. */
  catchUp(servers: readonly { readonly ports: readonly WirePort[] }[]): void {
    if (this.#caughtUp === servers) return;
    for (const { ports } of servers) for (const port of ports) this.#catchUpPort(port);
    this.#caughtUp = servers;
  }

  #catchUpPort(port: WirePort): void {
    const written = this.#written.get(port.id);
    if (written && revisionOf(written) > revisionOf(port)) Object.assign(port, written);
  }

  #remember(port: WirePort): void {
    this.#catchUpPort(port);
    this.#caughtUp = undefined;
    this.#written.delete(port.id);
    this.#written.set(port.id, port);
    const [oldest = ""] = this.#written.keys();
    if (this.#written.size > MAX_REMEMBERED_PORTS) this.#written.delete(oldest);
  }

  batch(): PortBatch {
    const unverified = new Map<string, PortEdit>();
    const edit = async (next: PortEdit, signal: Signal) => {
      unverified.delete(next.port.id);
      if (await this.#write(next, signal)) unverified.set(next.port.id, next);
    };
    const verify = async (signal: Signal) => {
      for (let tries = 1; unverified.size > 0; tries++) {
        const lost = await this.#findLost([...unverified.values()], signal);
        unverified.clear();
        if (lost.length > 0 && tries >= MAX_TRIES) throw keepsBeingUndone(lost);
        for (const again of lost) await edit(again, signal);
      }
    };
    return { edit, verify };
  }

  /** Says whether anything was written. */
  async #write({ port, changesFor, isRemoval }: PortEdit, signal: Signal): Promise<boolean> {
    let hasWritten = false;
    const write = async (current: WirePort) => {
      const changes = changesFor(current);
      const { revision_number: sent } = current;
      const reply =
        changes && (await this.#api.send(neutronWrites.port.update(port.id, changes, sent), signal));
      const written = portReply.safeParse(reply).data?.port;
      // A reply does not show what a writer did at the same time. The old revision makes the next write read first.
      const wasAlone = sent === undefined || written?.revision_number === sent + 1;
      Object.assign(port, current, changes, wasAlone && written);
      this.#remember(port);
      hasWritten = changes !== undefined;
    };
    const inTurn = () => {
      // The write before may have been made on another list's copy of the port.
      this.#catchUpPort(port);
      return rewrite(port, write, () => this.#api.ports.get(port.id, signal));
    };
    try {
      await this.#lock.run(port.id, inTurn, signal);
    } catch (error) {
      if (!isRemoval || !isCloudError(error) || error.cloudCode !== "PortNotFound") throw error;
    }
    if (isRemoval) Object.assign(port, changesFor(port));
    this.#caughtUp = undefined;
    return hasWritten;
  }

  async #findLost(edits: readonly PortEdit[], signal: Signal): Promise<PortEdit[]> {
    const ports = await this.#api.ports.list({ id: edits.map(({ port }) => port.id) }, signal);
    const byID = new Map(ports.map((port) => [port.id, port]));
    this.#caughtUp = undefined;
    return edits.filter(({ port, changesFor }) => {
      const read = byID.get(port.id);
      // Another of our writes may have ended since the list was read.
      if (read && revisionOf(read) >= revisionOf(port)) Object.assign(port, read);
      return read && changesFor(port);
    });
  }
}

function keepsBeingUndone(edits: readonly PortEdit[]): CloudError {
  return new CloudError(
    `Another writer keeps undoing our change to the port ${listSome(edits.map(({ port }) => port.id))}.`,
    {
      code: "conflict",
      hint: "Look for another program that manages the port, such as a second cloud controller or Terraform.",
      retryable: true,
    },
  );
}
