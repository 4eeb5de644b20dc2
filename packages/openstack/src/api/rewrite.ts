import { CloudError, isCloudError } from "@mooring/core";
import { Batcher, isRefusal, listSome } from "@mooring/core/driver";
import { z } from "zod";
import type { Signal } from "./keystone.ts";
import { NEUTRON, type NeutronApi, neutronWrites, type WirePort } from "./neutron.ts";
import { byID } from "./resources.ts";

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

const revisionOf = ({ revision_number }: WirePort) => revision_number ?? 0;

/** The fields that edits read and write. We change no other in a listed port, since its server is worked out from those. */
const editedFields = NEUTRON.ports.schema.pick({
  revision_number: true,
  port_security_enabled: true,
  security_groups: true,
  allowed_address_pairs: true,
});
const EDITED = editedFields.keyof().options;
const portReply = z.compile(z.object({ port: editedFields }));

export type PortFields = z.output<typeof editedFields>;

function update(port: WirePort, from: PortFields = {}): void {
  for (const field of EDITED) if (field in from) Object.assign(port, { [field]: from[field] });
}

/** Gives the fields to write, or `undefined` if the port is right as it is. */
type PortChanges = (current: WirePort) => PortFields | undefined;

interface PortEdit {
  readonly port: WirePort;
  readonly changesFor: PortChanges;
  /** It only takes something off the port, which a port deleted with its server no longer needs. */
  readonly isRemoval: boolean;
}

/** What has become of an edit that was sent with others. */
type Outcome = { readonly isWritten: boolean } | { readonly error: unknown };

/** One caller's edits, which are read back together. */
export interface PortBatch {
  edit(edit: PortEdit, signal: Signal): Promise<void>;
  /** Reads the ports that were written, and repeats the edits that are missing. */
  verify(signal: Signal): Promise<void>;
}

/**
 * Edits the ports of the cached server list, and keeps that list true to what it has written.
 * On a port, `If-Match` only catches a writer who has finished: of two at once both get 200, and a change can be lost.
 * So our own writes to a port take turns, and all are read back. The edits that wait for a turn share the next write.
 */
export class PortEditor {
  readonly #api: NeutronApi;
  /** By port. */
  readonly #writes = new Batcher((edits: ReadonlySet<PortEdit>, signal) => this.#writeAll(edits, signal));
  /** By the ports that are asked for, so that a long list holds up no short one. */
  readonly #reads = new Batcher(([id]: ReadonlySet<string[]>, signal) =>
    this.#api.ports.list({ id }, signal, { earlier: this.#asWritten }),
  );
  /** By ID, the latest last. */
  readonly #written = new Map<string, WirePort>();
  readonly #asWritten = (id: string) => this.#written.get(id);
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
    if (written && revisionOf(written) > revisionOf(port)) update(port, written);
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
  async #write(edit: PortEdit, signal: Signal): Promise<boolean> {
    const { port, changesFor, isRemoval } = edit;
    const outcome = (await this.#writes.add(port.id, edit, signal)).get(edit);
    if (outcome && "error" in outcome && !(isRemoval && isPortGone(outcome.error))) throw outcome.error;
    if (isRemoval) update(port, changesFor(port));
    this.#caughtUp = undefined;
    return outcome !== undefined && "isWritten" in outcome && outcome.isWritten;
  }

  /** A refusal does not say whose edit it is for, so each is then sent by itself. */
  async #writeAll(waiting: ReadonlySet<PortEdit>, signal: Signal): Promise<Map<PortEdit, Outcome>> {
    const outcomes = new Map<PortEdit, Outcome>();
    const attempt = async (edits: readonly PortEdit[]) => {
      try {
        const written = await this.#writeTogether(() => edits.filter((edit) => waiting.has(edit)), signal);
        for (const edit of edits) outcomes.set(edit, { isWritten: written.includes(edit) });
      } catch (error) {
        if (edits.length > 1 && mayConcernOneEdit(error)) for (const edit of edits) await attempt([edit]);
        else for (const edit of edits) outcomes.set(edit, { error });
      }
    };
    await attempt([...waiting]);
    return outcomes;
  }

  /** Gives the edits that have changed the port. Each try asks which are still `wanted`. */
  async #writeTogether(wanted: () => readonly PortEdit[], signal: Signal): Promise<readonly PortEdit[]> {
    // The edits, and the write before them, may each have been made on another list's copy of the port.
    const copies = [...new Set(wanted().map(({ port }) => port))];
    for (const copy of copies) this.#catchUpPort(copy);
    const [newest] = copies.toSorted((a, b) => revisionOf(b) - revisionOf(a));
    if (!newest) return [];
    let written: readonly PortEdit[] = [];
    const write = async (current: WirePort) => {
      const { changes, needed } = merge(wanted(), current);
      const { id, revision_number: sent } = current;
      const reply =
        needed.length > 0 && (await this.#api.send(neutronWrites.port.update(id, changes, sent), signal));
      const replied = portReply.safeParse(reply).data?.port;
      // A reply does not show what a writer did at the same time. The old revision makes the next write read first.
      const wasAlone = sent === undefined || replied?.revision_number === sent + 1;
      const after = { ...current, ...changes, ...(wasAlone && replied) };
      for (const copy of copies) update(copy, after);
      this.#remember(newest);
      written = needed;
    };
    await rewrite(newest, write, () => this.#api.ports.get(newest.id, signal));
    return written;
  }

  async #findLost(edits: readonly PortEdit[], signal: Signal): Promise<PortEdit[]> {
    const ids = edits.map(({ port }) => port.id).sort();
    const ports = byID(await this.#reads.add(ids.join(), ids, signal));
    this.#caughtUp = undefined;
    return edits.filter(({ port, changesFor }) => {
      const read = ports.get(port.id);
      // Another of our writes may have ended since the list was read.
      if (read && revisionOf(read) >= revisionOf(port)) update(port, read);
      return read && changesFor(port);
    });
  }
}

/** Each edit builds on those before it. The `needed` ones change something. */
function merge(edits: readonly PortEdit[], current: WirePort) {
  const changes: PortFields = {};
  const needed: PortEdit[] = [];
  for (const edit of edits) {
    const own = edit.changesFor({ ...current, ...changes });
    if (own) needed.push(edit);
    Object.assign(changes, own);
  }
  return { changes, needed };
}

const isPortGone = (error: unknown) => isCloudError(error) && error.cloudCode === "PortNotFound";

/** A policy can forbid one field of a port and allow another. */
const mayConcernOneEdit = (error: unknown) =>
  (isRefusal(error) || isCloudError(error, "forbidden")) && !isPortGone(error);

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
