import { PassThrough } from "node:stream";
import { expect, it } from "vitest";
import { readAtMost } from "../../src/text/bytes.ts";

it("gives the error of a stream that failed before it was read", async () => {
  const failure = new Error("bad chunk");
  const stream = new PassThrough().on("error", () => {}).destroy(failure);
  await expect(readAtMost(stream, 10)).rejects.toBe(failure);
});

it("fails for a stream that is closed before its end", async () => {
  const stream = new PassThrough();
  const reading = readAtMost(stream, 10);
  stream.destroy();
  await expect(reading).rejects.toMatchObject({ code: "ERR_STREAM_PREMATURE_CLOSE" });
});
