import { constants, type FileHandle, open } from "node:fs/promises";
import { CloudError } from "@mooring/core";
import { MAX_METADATA_BYTES } from "@mooring/core/driver";

/** A real drive takes a few dozen reads. Whatever an image's numbers say, the work ends here. */
const MAX_READS = 4_096;
const MAX_BYTES_IN_ALL = 8 * MAX_METADATA_BYTES;

/** A file or a folder in an image. */
export interface Entry {
  readonly name: string;
  readonly isFolder: boolean;
  read(): Promise<Buffer>;
  list(): Promise<Entry[]>;
}

export interface Volume {
  label(): Promise<string>;
  list(): Promise<Entry[]>;
}

export function driveError(path: string, problem: string, hint: string, cause?: unknown): CloudError {
  return new CloudError(`Config drive: ${path} ${problem}.`, { code: "invalid-config", hint, cause });
}

/** Has the system's error as its cause, which an error about the contents does not. */
export function accessError(path: string, error: unknown): CloudError {
  const code = String(Object(error).code);
  if (code === "ENOENT")
    return driveError(path, "does not exist", "Check the path, and that a pod has it mounted.", error);
  const hint = "Let this user read it. On most hosts a device belongs to the group disk or cdrom.";
  return driveError(path, `cannot be read (${code})`, hint, error);
}

/** Without this flag, opening a pipe or an empty CD drive could wait for ever. */
export const openForReading = (path: string) => open(path, constants.O_RDONLY | constants.O_NONBLOCK);

/** An image file or a block device, read a piece at a time. */
export class Image {
  readonly #path: string;
  readonly #file: Pick<FileHandle, "read">;
  readonly #signal: AbortSignal | undefined;
  #reads = 0;
  #bytes = 0;

  constructor(path: string, file: Pick<FileHandle, "read">, signal?: AbortSignal) {
    this.#path = path;
    this.#file = file;
    this.#signal = signal;
  }

  /** Exactly these bytes. */
  async read(offset: number, length: number): Promise<Buffer> {
    const bytes = await this.readUpTo(offset, length);
    if (bytes.length < length) throw this.damaged("it ends before its contents do");
    return bytes;
  }

  /** Fewer bytes, where the image ends first. */
  async readUpTo(offset: number, length: number): Promise<Buffer> {
    this.#signal?.throwIfAborted();
    this.requireSize(length);
    this.#reads += 1;
    this.#bytes += length;
    if (this.#reads > MAX_READS || this.#bytes > MAX_BYTES_IN_ALL)
      throw this.damaged("it takes far more reading than a config drive does");
    const buffer = Buffer.alloc(length);
    try {
      return buffer.subarray(0, (await this.#file.read(buffer, 0, length, offset)).bytesRead);
    } catch (error) {
      throw accessError(this.#path, error);
    }
  }

  requireSize(length: number): void {
    if (length > MAX_METADATA_BYTES)
      throw this.damaged(`it has a file or folder of more than ${MAX_METADATA_BYTES / 2 ** 20} MiB`);
  }

  damaged(reason: string): CloudError {
    const hint = "If it is a copy, copy it again. Otherwise use the metadata service.";
    return driveError(this.#path, `is damaged: ${reason}`, hint);
  }
}
