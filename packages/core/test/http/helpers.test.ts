import { Pacer, readAllPages, urlPath } from "@mooring/core/driver";
import { endpointURL } from "@mooring/core/internal";
import { createFakeClock } from "@mooring/core/testing";
import { describe, expect, it } from "vitest";
import { withUrgency } from "../../src/async/urgency.ts";
import { buildURL } from "../../src/http/url.ts";

describe("URLs", () => {
  it("keep a value inside its segment or parameter", () => {
    const url = buildURL("http://127.0.0.1/v2//", urlPath`/servers/${"../a?b#c"}`, {
      name: ["x&y", "z"],
      no: undefined,
    });
    expect(url.href).toBe("http://127.0.0.1/v2/servers/..%2Fa%3Fb%23c?name=x%26y&name=z");
  });

  it.each(["", ".", ".."])("refuse the ID %j", (id) => {
    expect(() => urlPath`/servers/${id}`).toThrow("cannot be the ID");
  });

  it.each(["example.com", "ftp://example.com", "https://me:pw@example.com", "https://example.com?a=b"])(
    "refuse the endpoint %s",
    (text) => expect(endpointURL.safeParse(text).success).toBe(false),
  );
});

describe("readAllPages", () => {
  it("counts an item once when pages shift", async () => {
    const pages = [{ items: [{ id: 1 }, { id: 2 }], next: 1 }, { items: [{ id: 2 }, { id: 3 }] }];
    expect(await readAllPages("things", async (i = 0) => pages[i])).toEqual([
      { id: 1 },
      { id: 2 },
      { id: 3 },
    ]);
  });

  it("throws on pages that go round in a circle", async () => {
    await expect(readAllPages("things", async () => ({ items: [], next: "same" }))).rejects.toThrow(
      "never end",
    );
  });
});

describe("Pacer", () => {
  async function timeForTen(remaining, lane = "main") {
    const clock = createFakeClock({ realTime: false });
    const pacer = new Pacer(clock);
    const start = clock.now();
    pacer.observe("main", { limit: 3600, remaining, windowMs: 3_600_000 });
    await Promise.all(Array.from({ length: 10 }, () => pacer.turn(lane, undefined)));
    return clock.now() - start;
  }

  it("does not wait while the budget is ample", async () => expect(await timeForTen(3000)).toBe(0));
  it("takes half of the refill inside the reserve", async () => expect(await timeForTen(100)).toBe(20_000));
  it("slows a burst from where it reaches the reserve", async () =>
    expect(await timeForTen(726)).toBe(8_000));
  it("leaves another lane alone", async () => expect(await timeForTen(0, "actions")).toBe(0));

  it("lets urgent work spend the reserve, down to a twentieth", async () => {
    const clock = createFakeClock({ realTime: false });
    const [pacer, start] = [new Pacer(clock), clock.now()];
    pacer.observe("main", { limit: 3600, remaining: 187, windowMs: 3_600_000 });
    await withUrgency({ urgent: true }, (signal) =>
      Promise.all(Array.from({ length: 10 }, () => pacer.turn("main", signal))),
    );
    expect(clock.now() - start).toBe(6_000);
  });

  it("keeps no request behind those that wait for another budget", async () => {
    const pacer = new Pacer({ now: () => 0, sleep: () => new Promise(() => {}) });
    pacer.observe("actions", { limit: 1000, remaining: 0, windowMs: 3_600_000 });
    pacer.observe("main", { limit: 3600, remaining: 3000, windowMs: 3_600_000 });
    const turns = ["actions", "main"].map((lane) => pacer.turn(lane, undefined).then(() => lane));
    expect(await Promise.race(turns)).toBe("main");
  });
});
