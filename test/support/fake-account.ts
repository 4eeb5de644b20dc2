import type { FakeOpenStack } from "@mooring/openstack/testing";
import { type Account, openAccount } from "./openstack-account.ts";

/** One of the fake's users, with a network, a subnet and a router of its own. */
export function openFakeAccount(fake: FakeOpenStack, user: "demo" | "other" = "demo"): Promise<Account> {
  return openAccount(
    user === "demo" ? fake.env : fake.otherEnv,
    async ({ ids }, name) => fake.addServer({ name, project: user, ports: [{ network: ids.network }] }).id,
  );
}
