import type { FakeReply } from "@mooring/core/testing";
import type { Call, Cloud } from "./cloud.ts";

/** One of the APIs behind Keystone. Each is served under `/<catalog type>`. */
export interface Service {
  /** Its name in the catalog. */
  readonly name: string;
  /** The path segments under which its endpoints lie. The first is the one it advertises. */
  readonly versions: readonly [string, ...string[]];
  /** Answers the paths that need no token. `path` still has its version. */
  discover(cloud: Cloud, path: string): FakeReply | undefined;
  answer(call: Call): FakeReply;
  errorBody(status: number, message: string): unknown;
}

export const ok = (body: unknown): FakeReply => ({ status: 200, body });
export const NO_CONTENT: FakeReply = { status: 204 };

/** What the web server in front says about a path that no API claims. */
export const WRONG_PATH: FakeReply = {
  status: 404,
  headers: { "content-type": "text/html; charset=UTF-8" },
  body: "<html><head><title>404 Not Found</title></head><body>The resource could not be found.</body></html>",
};
