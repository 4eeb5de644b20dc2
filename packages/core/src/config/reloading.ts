import { statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import type { Notice } from "../contract/plan.ts";
import type { Logger } from "../contract/provider.ts";
import { isCloudError } from "../errors/cloud-error.ts";

/**
 * Credentials that are read again when their files change.
 * Those that worked are kept until the new ones have: a file can be unreadable, or hold a wrong password.
 */
export class ReloadingCredentials<T> {
  readonly #files: readonly string[];
  readonly #load: () => Promise<T>;
  readonly #warn: (notice: Notice) => void;
  readonly #logger: Logger | undefined;
  #active: T;
  #spare: T | undefined;
  #latestRead: T;
  /** Unset at first, so that a change between the first reading and the first request is not missed. */
  #stamp: string | undefined;
  #checking: Promise<void> | undefined;

  constructor(
    initial: T,
    files: readonly string[],
    load: () => Promise<T>,
    warn: (notice: Notice) => void,
    logger?: Logger,
  ) {
    this.#active = initial;
    this.#latestRead = initial;
    this.#files = files;
    this.#load = load;
    this.#warn = warn;
    this.#logger = logger;
  }

  /** The same object for as long as the credentials are the same. */
  async current(): Promise<T> {
    if (this.#files.length > 0) {
      this.#checking ??= this.#check().finally(() => {
        this.#checking = undefined;
      });
      await this.#checking;
    }
    return this.#active;
  }

  /** The cloud has refused these. Returns whether there are others to try. */
  refused(credentials: T): boolean {
    if (credentials !== this.#active) return true;
    if (this.#spare === undefined) return false;
    if (credentials === this.#latestRead) this.#keepWorking("The new credentials do not work.");
    [this.#active, this.#spare] = [this.#spare, this.#active];
    return true;
  }

  async #check(): Promise<void> {
    const stamp = this.#files.map(stampOf).join();
    if (stamp === this.#stamp) return;
    this.#stamp = stamp;
    try {
      const read = await this.#load();
      if (isDeepStrictEqual(read, this.#latestRead)) return;
      [this.#active, this.#spare, this.#latestRead] = [read, this.#active, read];
      this.#logger?.info(
        { code: "credentials-reloaded", files: this.#files },
        "Reloaded the credentials, as their files have changed.",
      );
    } catch (error) {
      if (!isCloudError(error)) throw error;
      this.#keepWorking(error.message);
    }
  }

  #keepWorking(reason: string): void {
    this.#warn({
      code: "credentials-kept",
      message: `${reason} The earlier credentials stay in use.`,
      hint: `Correct ${this.#files.join(" or ")}. It is read again when it changes.`,
    });
  }
}

/**
 * `stat` follows the symlink that Kubernetes swaps, so the inode shows a new Secret.
 * It comes before every request, and handing it to a thread would cost many times more than the call itself.
 */
function stampOf(path: string): string {
  try {
    const { ino, size, mtimeNs, ctimeNs } = statSync(path, { bigint: true });
    return `${ino} ${size} ${mtimeNs} ${ctimeNs}`;
  } catch {
    return "missing";
  }
}
