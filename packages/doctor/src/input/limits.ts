import { getHeapStatistics } from "node:v8";

const MIB = 2 ** 20;
const shareOfHeap = (parts: number) => Math.floor(getHeapStatistics().heap_size_limit / parts / MIB) * MIB;

/** A file is held as one string, at up to two bytes a character, and V8 holds none longer than this. */
export const MAX_FILE_BYTES = Math.min(500 * MIB, shareOfHeap(3));
/** What is parsed in one piece can take twenty times its size. The API server stores no object over 3 MiB. */
export const MAX_CHUNK_BYTES = Math.max(3 * MIB, shareOfHeap(48));
/** After this many faults, a file is not what it was taken for. */
export const MAX_FAULTS = 1_000;

export const TOO_LARGE_HINT =
  "Check that this is the right file. Give each kind of object a file of its own, or give Node more memory, as in NODE_OPTIONS=--max-old-space-size=4096.";
