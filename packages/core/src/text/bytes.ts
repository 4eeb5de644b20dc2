import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import getRawBody from "raw-body";

/** The WHATWG "decode": UTF-8, unless a byte-order mark says UTF-16. What is not text becomes U+FFFD. */
export const decodeText = (bytes: Uint8Array): string => legacyHookDecode(bytes);

/** All the bytes of a stream, or `undefined` if there are more than `limit`. */
export async function readAtMost(
  source: AsyncIterable<Uint8Array>,
  limit: number,
): Promise<Buffer | undefined> {
  // What `Readable.from` wraps stays in memory until a full collection.
  const stream = source instanceof Readable && source.readable ? source : Readable.from(source);
  try {
    // By itself, raw-body would wait for ever for a stream that is closed before its end.
    const [bytes] = await Promise.all([getRawBody(stream, { limit }), finished(stream, { writable: false })]);
    return bytes;
  } catch (error) {
    if (Object(error).type !== "entity.too.large") throw error;
    return void stream.destroy();
  }
}
