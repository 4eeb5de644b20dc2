import type { FakeRequest } from "@mooring/core/testing";
import type { Cloud } from "../cloud.ts";
import { unauthorized } from "./errors.ts";
import type { Token } from "./identities.ts";

export function liveToken(cloud: Cloud, value: unknown): Token | undefined {
  const token = cloud.identities.tokens.get(String(value));
  return token && token.expiresAt > cloud.clock.now() ? token : undefined;
}

export function authenticate(cloud: Cloud, { headers }: FakeRequest): Token {
  const token = liveToken(cloud, headers["x-auth-token"]);
  if (!token) throw unauthorized(cloud);
  return token;
}
