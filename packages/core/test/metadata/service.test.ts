import http from "node:http";
import { networkInterfaces } from "node:os";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { failureOf, listen, serve, serveFiles, serveNothing } from "../../../../test/support/scratch.ts";
import {
  defaultEndpoints,
  describeEndpoint,
  parseEndpoint,
  readMetadataService,
} from "../../src/metadata/service.ts";

const readText = async (files) => String(await files.read("id"));
const ask = (endpoint: string, options = {}) =>
  readMetadataService({ endpoint, timeoutMs: 50_000, ...options }, readText);

describe("endpoints", () => {
  it.for(["http://[fe80::1%eth0]:8775", "http://[fe80::1%25eth0]:8775/"])("%s names an interface", (text) => {
    expect(describeEndpoint(parseEndpoint(text))).toBe("http://[fe80::1%eth0]:8775");
  });

  it.for(["", "127.0.0.1:8775", "ftp://127.0.0.1", "http://me:s3cret@127.0.0.1"])("%j is refused", (text) => {
    expect(() => parseEndpoint(text)).toThrow(/^The metadata endpoint is not a usable URL\.$/);
  });

  it("by default leave out interfaces that lead to pods or have no IPv6", () => {
    const [v4, v6] = [[{ family: "IPv4" }], [{ family: "IPv6" }]];
    const endpoints = defaultEndpoints({
      lo: v6,
      ens3: v6,
      eth0: v4,
      eth1: v6,
      cali12: v6,
      veth3: v6,
      eni4f: v6,
    });
    expect(endpoints.map(({ scope }) => scope)).toEqual([undefined, "ens3", "eth1"]);
  });
});

it("reaches an IPv6 address through a named interface", async ({ skip }) => {
  const [name] =
    Object.entries(networkInterfaces()).find(([, all]) => all?.some(({ address }) => address === "::1")) ??
    [];
  skip(!name, "This machine has no IPv6 loopback.");
  const port = await listen(
    http.createServer((request, response) => response.end(request.headers.host)),
    "::1",
  );
  expect(await ask(`http://[::1%${name}]:${port}`)).toBe(`[::1]:${port}`);
});

it("takes the first address that answers, and otherwise reports them all", async () => {
  const [silent, broken, { url: good }] = [
    await serve(() => {}),
    await serveNothing(),
    await serveFiles({ id: "7" }),
  ];
  const race = (...urls: string[]) =>
    readMetadataService({ timeoutMs: 50_000 }, readText, urls.map(parseEndpoint));
  expect(await race(silent, broken, good)).toBe("7");
  const { url: refusing } = await serveFiles({ id: 403 });
  expect((await failureOf(race(broken, refusing))).message).toMatch(/ECONNRESET.*\n- .*HTTP 403/);
});

it("follows no redirect", async () => {
  const target = await serveFiles({ id: "7" });
  const url = await serve((_, response) => response.writeHead(302, { location: `${target.url}/id` }).end());
  expect((await failureOf(ask(url))).message).toMatch(/HTTP 302, a redirect, which is not followed/);
  expect(target.paths).toEqual([]);
});

it("goes past a global agent, which is how a process gets a proxy", async () => {
  const addRequest = vi.spyOn(http.globalAgent, "addRequest");
  onTestFinished(() => addRequest.mockRestore());
  expect(await ask((await serveFiles({ id: "7" })).url)).toBe("7");
  expect(addRequest).not.toHaveBeenCalled();
});

it("gives up on silence after 1.5 s by default", async () => {
  expect(await failureOf(ask(await serve(() => {}), { timeoutMs: undefined }))).toMatchObject({
    code: "timeout",
    message: expect.stringContaining("did not answer within 1.5 s"),
  });
});

it("gives up on a body that never ends", async () => {
  const url = await serve((_, response) => response.write("7"));
  expect((await failureOf(ask(url, { timeoutMs: 100 }))).code).toBe("timeout");
});

it("refuses a body that is cut off or too large", async () => {
  const cut = await serve((_, response) => {
    response.writeHead(200, { "content-length": 9 }).write("7", () => response.destroy());
  });
  expect((await failureOf(ask(cut))).code).toBe("unreachable");
  const { url } = await serveFiles({ id: Buffer.alloc(4 * 2 ** 20 + 1) });
  expect((await failureOf(ask(url))).message).toMatch(/larger than 4 MiB/);
});

it("rejects with the signal's reason", async () => {
  const controller = new AbortController();
  const url = await serve(() => controller.abort("stop"));
  await expect(ask(url, { signal: controller.signal })).rejects.toBe("stop");
});
