import { expect, it } from "vitest";
import { proxyFailure, readProxies } from "../../src/http/proxy.ts";

const hostFor = (url: string, env) => readProxies(env)(new URL(url))?.host;

it("gives each scheme its own proxy, and prefers the variable in capitals", () => {
  expect(hostFor("https://a", { HTTP_PROXY: "p:1" })).toBeUndefined();
  expect(hostFor("http://a", { HTTP_PROXY: "p:1", HTTPS_PROXY: "p:2" })).toBe("p:1");
  expect(hostFor("https://a", { HTTPS_PROXY: " p:2\r", https_proxy: "p:3" })).toBe("p:2");
});

it.for([
  ["*", "https://a.example", true],
  ["example", "https://a.example", true],
  ["x, .EXAMPLE", "https://a.example", true],
  ["*.example", "https://a.example", true],
  ["ample", "https://a.example", false],
  [".a.example", "https://a.example", false],
  ["a.example:443", "https://a.example", true],
  ["a.example:5000", "https://a.example", false],
  ["192.0.2.0/24", "https://192.0.2.7:5000", true],
  ["192.0.2.0/24", "https://a.example", false],
  ["2.7", "https://192.0.2.7", false],
  ["2001:db8::1", "https://[2001:db8::1]", true],
  ["[2001:db8::1]:5000", "https://[2001:db8::1]:5000", true],
  ["2001:db8::/32", "https://[2001:db8::1]", true],
])("NO_PROXY=%s exempts %s: %s", ([NO_PROXY, url, isExempt]) => {
  expect(hostFor(url, { HTTPS_PROXY: "p:1", NO_PROXY })).toBe(isExempt ? undefined : "p:1");
});

it.for(["socks5://p:1", "http://me:100%@p", "http://me:1#x@p", "http://"])(
  "refuses %s without repeating it",
  (HTTPS_PROXY) => {
    expect(() => readProxies({ HTTPS_PROXY })).toThrow(/^HTTPS_PROXY is not the URL of an HTTP proxy\.$/);
  },
);

it("blames the proxy only for what happens before it has connected", () => {
  const explain = (error) => proxyFailure(new URL("http://me:pw@p:1"), "https://a", error)?.message;
  expect(explain({ code: "ECONNREFUSED", syscall: "connect" })).toBe(
    "The proxy http://p:1, on the way to https://a, cannot be reached (ECONNREFUSED).",
  );
  expect(explain({ code: "ECONNRESET", syscall: "read" })).toBeUndefined();
});
