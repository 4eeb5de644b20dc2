import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { type Account, openAccount } from "./openstack-account.ts";

/** A balancer takes the lab up to half a minute, so CI leaves out some of the tests that need a new one. */
export const RUNS_SLOW_TESTS = process.env.LAB_TESTS === "all";

export const labScript = (name: "openstack" | "kubernetes") =>
  fileURLToPath(new URL(`../../lab/${name}.sh`, import.meta.url));

/** The variables that reach a running lab. */
export function labEnv(name: "openstack" | "kubernetes"): Record<string, string> {
  const script = 'exports=$("$0" env) && eval "$exports" && env -0';
  const pairs = execFileSync("bash", ["-c", script, labScript(name)], { encoding: "utf8" }).split("\0");
  const wanted = pairs.filter((pair) => /^(OS_|LAB_|KUBE)/.test(pair));
  return Object.fromEntries(wanted.map((pair) => [pair.split("=", 1)[0], pair.slice(pair.indexOf("=") + 1)]));
}

/** One of the lab's users, with a network, a subnet and a router of its own. */
export function openLabAccount(user: "demo" | "other" = "demo"): Promise<Account> {
  const variables = Object.entries(labEnv("openstack")).filter(([key]) => key.startsWith("OS_"));
  const login = { OS_USERNAME: user, OS_PASSWORD: `${user}-password`, OS_PROJECT_NAME: user };
  const { LAB_IMAGE_ID: imageRef, LAB_FLAVOR_ID: flavorRef } = labEnv("openstack");
  return openAccount({ ...Object.fromEntries(variables), ...login }, async (account, name) => {
    const networks = [{ uuid: account.ids.network }];
    const { server } = await account.call("compute", "POST", "/servers", {
      server: { name, imageRef, flavorRef, networks },
    });
    return server.id;
  });
}
