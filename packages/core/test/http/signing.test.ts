import { createHmac } from "node:crypto";
import { text } from "node:stream/consumers";
import { inspect } from "node:util";
import { describe, expect, it } from "vitest";
import { json, serve } from "./loopback.ts";

const KEY = "signing-key";

const hmac = (...parts: unknown[]) => createHmac("sha256", KEY).update(JSON.stringify(parts)).digest("hex");
const signingWith = (sign, more = {}) => ({ credentials: async () => ({ secrets: [KEY], sign }), ...more });

describe("a signed request", () => {
  it("verifies on the server, and is signed anew for each attempt", async () => {
    let nonces = 0;
    async function sign({ method, url, headers, body }) {
      const nonce = String(++nonces);
      const signature = hmac(
        method,
        url.host,
        url.pathname + url.search,
        headers["content-type"],
        body,
        nonce,
      );
      return { headers: { "X-Nonce": nonce, Authorization: `HMAC ${signature}` } };
    }
    const verified = [];
    const { send } = await serve(
      async (request, response, n) => {
        const { method, url, headers } = request;
        const parts = [
          method,
          headers.host,
          url,
          headers["content-type"],
          await text(request),
          headers["x-nonce"],
        ];
        verified.push([headers["x-nonce"], headers.authorization === `HMAC ${hmac(...parts)}`]);
        json(response, n < 3 ? 503 : 200, "ok");
      },
      { dialect: signingWith(sign) },
    );
    const request = { method: "PUT", query: { name: "a b&ü" }, body: { name: "ü" } };
    expect(await send({ ...request, headers: { "Content-Type": "application/vnd.test+json" } })).toBe("ok");
    expect(verified).toEqual([
      ["1", true],
      ["2", true],
      ["3", true],
    ]);
  });

  it("may carry its signature in the query, once on each attempt", async () => {
    const sign = ({ url }) => ({ query: { signature: `${url.search}+/` } });
    const { failure, seen } = await serve((_, response) => json(response, 503), {
      dialect: signingWith(sign),
      http: { maxAttempts: 2 },
    });
    await failure({ query: { a: 1 } });
    expect(seen.requests.map(({ url }) => url)).toEqual(
      Array(2).fill("/things?a=1&signature=%3Fa%3D1%2B%2F"),
    );
  });

  it("is signed only after pacing, and when its turn in the queue has come", async () => {
    const events = [];
    function sign({ url }) {
      events.push(`sign ${url.pathname}`);
      return {};
    }
    const beforeSend = async (url) => void events.push(`pace ${url.pathname}`);
    const { send } = await serve(
      (request, response) => {
        events.push(`answer ${request.url}`);
        json(response, 200);
      },
      { dialect: signingWith(sign, { beforeSend }), http: { maxConcurrency: 1 } },
    );
    await Promise.all([send({ path: "/a" }), send({ path: "/b" })]);
    expect(events).toEqual(["pace /a", "pace /b", "sign /a", "answer /a", "sign /b", "answer /b"]);
  });

  it("is not sent if signing fails, and the failure is not blamed on the network", async () => {
    const broken = new Error("The key is not a PEM file.");
    const { failure, seen } = await serve(() => {}, { dialect: signingWith(() => Promise.reject(broken)) });
    expect(await failure()).toBe(broken);
    expect(seen.requests).toEqual([]);
  });

  it("can be cancelled while it is being signed", async () => {
    const stop = new AbortController();
    const sign = () => new Promise(() => stop.abort("enough"));
    const { failure } = await serve(() => {}, { dialect: signingWith(sign) });
    expect(await failure({ signal: stop.signal })).toBe("enough");
  });

  it.each([
    ["a header", { headers: { authorization: `HMAC id=7, signature="${hmac()}"`, "x-version": "2" } }],
    ["the query", { query: { signature: hmac(), version: 2 } }],
  ])("keeps a signature in %s out of errors and logs", async (_, signature) => {
    const echo = (_, response) => json(response, 403, { fault: `version 2 refuses ${hmac()}` });
    const { failure, seen } = await serve(echo, { dialect: signingWith(() => signature) });
    const error = await failure();
    expect(error.message).toContain("version 2 refuses [redacted]");
    expect(inspect([error, seen.logs], { depth: null })).not.toContain(hmac());
  });
});
