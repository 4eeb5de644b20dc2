import { once } from "node:events";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { json, serve } from "./loopback.ts";

const never = () => {};

describe("connections", () => {
  it("are kept alive", async () => {
    const { send, seen } = await serve((_, response) => json(response, 200));
    for (let i = 0; i < 20; i++) await send();
    // undici frees a connection a tick after its answer, so a loop takes turns between two.
    expect(seen.connections).toBeLessThanOrEqual(2);
  });

  it("carry at most maxConcurrency requests at once", async () => {
    const held = [];
    const sizes = [];
    const { send, seen } = await serve((_, response) => held.push(response), { http: { maxConcurrency: 3 } });
    const all = Promise.all(Array.from({ length: 9 }, () => send()));
    for (let round = 0; round < 3; round++) {
      await expect.poll(() => held.length).toBeGreaterThanOrEqual(3);
      sizes.push(held.splice(0).map((response) => json(response, 200)).length);
    }
    await all;
    expect([sizes, seen.connections]).toEqual([[3, 3, 3], 3]);
  });

  it("are each API's own, so that one which hangs blocks no other on its host", async () => {
    const answer = (request, response) => request.url === "/other" && json(response, 200, { ok: true });
    const { failure, clientOf, seen } = await serve(answer, { http: { maxConcurrency: 2 } });
    for (let i = 0; i < 4; i++) void failure();
    await expect.poll(() => seen.requests).toHaveLength(2);
    const request = { operation: "work", path: "/other", schema: z.unknown() };
    expect(await clientOf("Other").request(request)).toEqual({ ok: true });
  });

  it("go through the proxy that the given env names", async () => {
    const proxy = await serve((request, response) => json(response, 200, { asked: request.url }));
    const { send, url, seen } = await serve(never, { env: { http_proxy: proxy.url } });
    expect(await send()).toEqual({ asked: `${url}/things` });
    expect(seen.requests).toEqual([]);
  });

  it("are not opened with a proxy setting that is no URL", async () => {
    const connecting = serve(never, { env: { HTTPS_PROXY: "socks5://user:pw@127.0.0.1:1" } });
    await expect(connecting).rejects.toMatchObject({
      message: "HTTPS_PROXY is not the URL of an HTTP proxy.",
    });
  });

  it("explain TLS to a port that does not speak it", async () => {
    const plain = await serve(never);
    const { failure, seen } = await serve(never, {
      dialect: { baseURL: plain.url.replace("http", "https") },
    });
    expect(await failure()).toMatchObject({
      code: "tls",
      hint: expect.stringContaining("does not speak TLS"),
    });
    expect(seen.sleeps).toEqual([]);
  });
});

describe("the deadline", () => {
  const http = { timeoutMs: 50, maxAttempts: 1 };

  it("ends a request that gets no answer", async () => {
    const { failure } = await serve(never, { http });
    expect(await failure()).toMatchObject({ code: "timeout", retryable: true, mayHaveApplied: false });
    expect(await failure({ method: "POST" })).toMatchObject({ code: "timeout", mayHaveApplied: true });
  });

  it("covers a body that trickles in", async () => {
    const trickle = (_, response) => {
      const timer = setInterval(() => response.write(" "), 5);
      response.on("close", () => clearInterval(timer));
    };
    expect(await (await serve(trickle, { http })).failure()).toMatchObject({ code: "timeout" });
  });
});

describe("cancelling", () => {
  it("rejects with the reason and closes the socket", async () => {
    const { failure, seen } = await serve(never);
    const controller = new AbortController();
    const outcome = failure({ signal: controller.signal });
    await expect.poll(() => seen.requests).toHaveLength(1);
    const closed = once(seen.requests[0].socket, "close");
    controller.abort("enough");
    expect(await outcome).toBe("enough");
    await closed;
    expect(seen.sleeps).toEqual([]);
  });

  it("reaches a caller's own dispatcher as an AbortSignal", async () => {
    const signals = [];
    const dispatcher = { request: ({ signal }) => new Promise(() => signals.push(signal)) };
    const { failure } = await serve(never, { dispatcher });
    const controller = new AbortController();
    const outcome = failure({ signal: controller.signal });
    await expect.poll(() => signals).toEqual([expect.any(AbortSignal)]);
    controller.abort("enough");
    expect([await outcome, signals[0].reason]).toEqual(["enough", "enough"]);
  });

  it("takes a queued request out of the queue unsent", async () => {
    const { send, failure, seen } = await serve((_, response) => json(response, 200), {
      http: { maxConcurrency: 1 },
    });
    const controller = new AbortController();
    const calls = [
      send({ path: "/1" }),
      failure({ path: "/2", signal: controller.signal }),
      send({ path: "/3" }),
    ];
    queueMicrotask(() => controller.abort());
    await Promise.all(calls);
    expect(seen.requests.map(({ url }) => url)).toEqual(["/1", "/3"]);
  });

  it("happens to every call when the provider is closed", async () => {
    const { failure, provider, seen } = await serve(never, { http: { maxConcurrency: 1 } });
    const outcomes = [failure(), failure()];
    await expect.poll(() => seen.requests).toHaveLength(1);
    await provider.close();
    expect((await Promise.all([...outcomes, failure()])).map(({ code }) => code)).toEqual(
      Array(3).fill("closed"),
    );
  });
});

describe("the size cap", () => {
  it("stops reading a reply that has no end", async () => {
    const flood = (_, response) => {
      const more = () => response.write(Buffer.alloc(4096), (error) => error || setImmediate(more));
      more();
    };
    const { failure, seen } = await serve(flood, { http: { maxReplyBytes: 10_000 } });
    expect(await failure()).toMatchObject({ code: "bad-response", retryable: false });
    expect(seen.requests).toHaveLength(1);
  });

  it("lets a reply of exactly that size through, even when a character is split between chunks", async () => {
    const bytes = Buffer.from('"€"');
    const split = (_, response) =>
      response.write(bytes.subarray(0, 2), () => response.end(bytes.subarray(2)));
    expect(await (await serve(split, { http: { maxReplyBytes: bytes.length } })).send()).toBe("€");
  });
});
