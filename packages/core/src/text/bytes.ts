import { Readable } from "node:stream";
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
  const stream = source instanceof Readable ? source : Readable.from(source);
  try {
    return await getRawBody(stream, { limit });
  } catch (error) {
    if (Object(error).type !== "entity.too.large") throw error;
    return void stream.on("error", () => {}).destroy();
  }
}
