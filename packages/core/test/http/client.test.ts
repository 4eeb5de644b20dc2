import { text } from "node:stream/consumers";
import { inspect } from "node:util";
import { readOptions } from "@mooring/core/driver";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { json, serve, TOKEN } from "./loopback.ts";

const failingOnce = (fail) => (request, response, n) =>
  n === 1 ? fail(request, response) : json(response, 200, "ok");
const withStatus = (status, headers) => (_, response) => json(response, status, { fault: "no" }, headers);
const drop = (request) => request.socket.destroy();

it.each(["", "\ufeff"])("reads a reply as UTF-8, after the byte-order mark %j", async (mark) => {
  const { send } = await serve((_, response) => response.end(`${mark}"Zürich 東京"`));
  expect(await send()).toBe("Zürich 東京");
});

it("gives the very same result for the same text, to a request with a memo", async () => {
  const replies = [{ id: 1 }, { id: 1 }, { id: "two" }, { id: "two" }, { id: 3 }];
  const { send, failure } = await serve((_, response, n) => json(response, 200, replies[n - 1]));
  const request = { memo: {}, schema: z.object({ id: z.number() }) };
  expect(await send(request)).toBe(await send(request));
  for (const _ of ["first", "again"]) expect(await failure(request)).toMatchObject({ code: "bad-response" });
  expect(await send(request)).toEqual({ id: 3 });
});

describe("retries", () => {
  it("back off, and stop at maxAttempts", async () => {
    const { failure, seen } = await serve(withStatus(503));
    expect(await failure()).toMatchObject({ code: "unavailable", status: 503, retryable: true });
    expect(seen.requests).toHaveLength(4);
    expect(seen.sleeps.map((ms, i) => ms >= 250 * 2 ** i && ms <= 500 * 2 ** i)).toEqual([true, true, true]);
  });

  it.each(["7", "Tue, 01 Jan 2030 00:00:07 GMT"])("wait for Retry-After: %s", async (value) => {
    const { send, seen } = await serve(failingOnce(withStatus(429, { "retry-after": value })));
    expect(await send()).toBe("ok");
    expect(Math.floor(seen.sleeps[0] / 1000)).toBe(7);
  });

  it("hand a long Retry-After to the caller", async () => {
    const { failure, seen } = await serve(withStatus(429, { "retry-after": "3600" }));
    expect(await failure()).toMatchObject({ code: "rate-limited", retryAfterMs: 3_600_000 });
    expect(seen.sleeps).toEqual([]);
  });

  it.each(["soon", "-5", "1e9"])("ignore Retry-After: %s", async (value) => {
    const { failure } = await serve(withStatus(429, { "retry-after": value }));
    expect(await failure()).not.toHaveProperty("retryAfterMs");
  });

  it.each([
    ["a 500", withStatus(500)],
    ["a 504", withStatus(504)],
    ["a dropped connection", drop],
    ["half a reply", (_, response) => response.end('{"id":')],
  ])("never repeat a create after %s", async (_, fail) => {
    const { failure, seen } = await serve(failingOnce(fail));
    expect(await failure({ method: "POST", body: {} })).toMatchObject({ mayHaveApplied: true });
    expect(seen.requests).toHaveLength(1);
  });

  it.each([
    ["a create that was rate-limited", { method: "POST" }, withStatus(429)],
    ["a POST that is declared repeatable", { method: "POST", repeatable: true }, drop],
    ["a PATCH that is declared repeatable", { method: "PATCH", repeatable: true }, drop],
    ["a PUT", { method: "PUT" }, drop],
    ["a read", {}, drop],
  ])("repeat %s", async (_, request, fail) => {
    expect(await (await serve(failingOnce(fail))).send(request)).toBe("ok");
  });

  it("never repeat a PATCH that may have taken effect", async () => {
    const { failure, seen } = await serve(failingOnce(drop));
    expect(await failure({ method: "PATCH", body: [] })).toMatchObject({ mayHaveApplied: true });
    expect(seen.requests).toHaveLength(1);
  });

  it("repeat a create that never got a connection", async () => {
    const { failure, seen, stop } = await serve(drop);
    stop();
    expect(await failure({ method: "POST" })).toMatchObject({ code: "unreachable", mayHaveApplied: false });
    expect(seen.sleeps).toHaveLength(3);
  });

  it("remember that an earlier attempt may have taken effect", async () => {
    const { failure } = await serve((request, response, n) =>
      n === 1 ? drop(request) : json(response, 429),
    );
    expect(await failure({ method: "PUT" })).toMatchObject({ code: "rate-limited", mayHaveApplied: true });
  });

  it("sign in again once after a 401", async () => {
    const tokens = ["expired", "revoked", "never tried"];
    const credentials = async () => ({
      headers: { "x-token": tokens[0] },
      secrets: [],
      discard: () => !!tokens.shift(),
    });
    const { failure, seen } = await serve(withStatus(401), { dialect: { credentials } });
    expect(await failure({ method: "POST" })).toMatchObject({ code: "unauthorized" });
    expect(seen.requests.map(({ headers }) => headers["x-token"])).toEqual(["expired", "revoked"]);
  });
});

describe("errors", () => {
  it.each([
    [400, "rejected", "bad-response"],
    [403, "forbidden", "forbidden"],
    [404, "not-found", "bad-response"],
    [409, "conflict", "bad-response"],
    [412, "conflict", "bad-response"],
    [502, "unavailable", "unavailable"],
  ])("make %i %s from the cloud, and %s from anyone else", async (status, own, other) => {
    const { failure } = await serve((request, response) =>
      json(response, status, request.url === "/own" ? { fault: "why" } : "<html>", {
        "x-request-id": "req-1",
      }),
    );
    const message = `Test: work: HTTP ${status} Fault: why (request req-1)`;
    expect(await failure({ path: "/own" })).toMatchObject({ code: own, cloudCode: "Fault", message });
    expect(await failure()).toMatchObject({ code: other, hint: expect.stringMatching(/\w/) });
  });

  it("include a redirect, which would take the token elsewhere", async () => {
    const { failure, seen } = await serve(withStatus(307, { location: "/elsewhere" }));
    expect(await failure()).toMatchObject({ code: "bad-response", status: 307 });
    expect(seen.requests).toHaveLength(1);
  });

  it("name the field that a reply lacks", async () => {
    const { failure } = await serve((_, response) => json(response, 200, { servers: [{}] }));
    const schema = z.object({ servers: z.array(z.object({ id: z.string() })) });
    expect((await failure({ schema })).message).toContain("servers.0.id");
  });
});

describe("the token stays out of errors, logs and util.inspect when it is echoed in", () => {
  it.each([
    ["the cloud's message", (_, response) => json(response, 400, { fault: `bad token ${TOKEN}` })],
    ["the request ID", (_, response) => json(response, 500, {}, { "x-request-id": TOKEN })],
    ["an error page", (_, response) => response.writeHead(502).end(`<p>${TOKEN}</p>`)],
    ["broken JSON", (_, response) => response.end(`{"token": ${TOKEN}`)],
    ["a field of the wrong type", (_, response) => json(response, 200, { id: TOKEN })],
    ["bytes that are not HTTP", (request) => request.socket.end(`${TOKEN}\r\n\r\n`)],
  ])("%s", async (_, echo) => {
    const { failure, seen, provider, client } = await serve(echo);
    const error = await failure({ schema: z.object({ id: z.number() }) });
    expect(error.name).toBe("CloudError");
    expect(inspect([error, seen.logs, provider, client], { depth: null, showHidden: true })).not.toContain(
      TOKEN,
    );
  });
});

it("sends a PATCH with its body, under the caller's own content type", async () => {
  const { send } = await serve(async (request, response) =>
    json(response, 200, [request.method, request.headersDistinct["content-type"], await text(request)]),
  );
  const headers = { "Content-Type": "application/merge-patch+json" };
  expect(await send({ method: "PATCH", headers, body: { name: null } })).toEqual([
    "PATCH",
    ["application/merge-patch+json"],
    '{"name":null}',
  ]);
});

describe("a Standard Schema that is not zod's", () => {
  const standard = (validate) => ({ "~standard": { version: 1, vendor: "test", validate } });

  it("gives the result, also asynchronously", async () => {
    const { send } = await serve((_, response) => json(response, 200, { id: 20 }));
    expect(await send({ schema: standard(async ({ id }) => ({ value: id + 1 })) })).toBe(21);
  });

  it("has its issues named by path, without the token that it quotes", async () => {
    const { failure } = await serve((_, response) => json(response, 200, TOKEN));
    const issuesOf = (value) => [
      { message: `got ${value}`, path: [{ key: "servers" }, 0] },
      { message: "bad" },
    ];
    expect(
      await failure({ schema: standard((value) => ({ value, issues: issuesOf(value) })) }),
    ).toMatchObject({
      code: "bad-response",
      message: expect.stringContaining("servers.0: got [redacted]; bad."),
    });
  });

  it("must answer at once where it checks options", () => {
    const accept = (value) => ({ value });
    expect(readOptions(standard(accept), 7)).toBe(7);
    expect(() =>
      readOptions(
        standard(async (value) => accept(value)),
        7,
      ),
    ).toThrow(/asynchronous/);
  });
});
