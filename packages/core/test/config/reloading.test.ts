import { writeFileSync } from "node:fs";
import { ReloadingCredentials, readTextFile } from "@mooring/core/driver";
import { expect, it, vi } from "vitest";
import { mountSecret } from "../../../../test/support/scratch.ts";

function start() {
  const secret = mountSecret({ token: "one" });
  const load = vi.fn(async () => ({ token: await readTextFile(secret.path("token"), "the token") }));
  const warn = vi.fn();
  const logger = { debug() {}, info: vi.fn(), warn() {} };
  const credentials = new ReloadingCredentials({ token: "one" }, [secret.path("token")], load, warn, logger);
  return { secret, load, warn, logger, credentials, token: async () => (await credentials.current()).token };
}

it("reads a file once for each change, however many ask", async () => {
  const { secret, load, logger, token } = start();
  expect([await token(), await token()]).toEqual(["one", "one"]);
  secret.replace({ token: "two" });
  expect(await Promise.all([token(), token()])).toEqual(["two", "two"]);
  writeFileSync(secret.path("token"), "three");
  expect(await token()).toBe("three");
  expect(load).toHaveBeenCalledTimes(3);
  expect(logger.info.mock.calls.map(([{ code }]) => code)).toEqual(Array(2).fill("credentials-reloaded"));
});

it("keeps the same object when the contents are the same", async () => {
  const { secret, credentials } = start();
  const before = await credentials.current();
  secret.replace({ token: "one" });
  expect(await credentials.current()).toBe(before);
});

it("keeps the credentials while the file is gone, and warns once", async () => {
  const { secret, warn, token } = start();
  secret.replace({});
  expect([await token(), await token()]).toEqual(["one", "one"]);
  expect(warn.mock.calls).toMatchObject([[{ code: "credentials-kept" }]]);
});

it("goes back when the new ones are refused, and forward again when the old ones are", async () => {
  const { secret, credentials, token } = start();
  expect(credentials.refused(await credentials.current())).toBe(false);
  secret.replace({ token: "two" });
  const second = await credentials.current();
  // Two requests that were under way together must not swap twice.
  expect([credentials.refused(second), credentials.refused(second), await token()]).toEqual([
    true,
    true,
    "one",
  ]);
  expect([credentials.refused(await credentials.current()), await token()]).toEqual([true, "two"]);
});
