/** One request that a fake received. Headers are left out, since they carry tokens. */
export interface LoggedRequest {
  readonly method: string;
  readonly path: string;
  /** The query string, without its `?`. */
  readonly query: string;
  readonly body: unknown;
  /** Absent when no answer was sent. */
  readonly status: number | undefined;
}

const sizeOf = (entry: LoggedRequest) => Buffer.byteLength(JSON.stringify(entry));

/** The latest requests, as many as fit in `maxBytes` of JSON. */
export class RequestLog {
  readonly entries: LoggedRequest[] = [];
  /** How many have had to make room. */
  dropped = 0;
  readonly #maxBytes: number;
  #measured = { entries: 0, bytes: 0 };

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  add(entry: LoggedRequest): void {
    const { entries } = this;
    entries.push(entry);
    if (this.#maxBytes === Number.POSITIVE_INFINITY) return;
    // A test may have emptied the array since it was measured.
    const isUntouched = this.#measured.entries === entries.length - 1;
    let bytes = isUntouched
      ? this.#measured.bytes + sizeOf(entry)
      : entries.reduce((sum, each) => sum + sizeOf(each), 0);
    while (bytes > this.#maxBytes && entries[0]) {
      bytes -= sizeOf(entries[0]);
      entries.shift();
      this.dropped += 1;
    }
    this.#measured = { entries: entries.length, bytes };
  }

  clear(): void {
    this.entries.length = 0;
    this.dropped = 0;
  }
}
