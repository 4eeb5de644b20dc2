import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Account, openAccount, signIn } from "./openstack-account.ts";

/** A balancer takes the lab up to a minute, so CI leaves out some of the tests that need a new one. */
export const RUNS_SLOW_TESTS = process.env.LAB_TESTS === "all";

/** Which OpenStack the tests use. Zed has no OVN, Barbican, trunks or packets. */
export const LAB = process.env.LAB === "zed" ? "zed" : "ovn";

const nameOf = (lab: "openstack" | "kubernetes") => (lab === "openstack" ? `openstack-${LAB}` : lab);

export const labScript = (lab: "openstack" | "kubernetes") =>
  fileURLToPath(new URL(`../../lab/${nameOf(lab)}.sh`, import.meta.url));

/** A file of the OpenStack lab's state. */
export const labFile = (...path: string[]) =>
  join(process.env.LAB_DIR ?? join(tmpdir(), `${nameOf("openstack")}-lab`), ...path);

/** The variables that reach a running lab. */
export function labEnv(lab: "openstack" | "kubernetes"): Record<string, string> {
  const script = 'exports=$("$0" env) && eval "$exports" && env -0';
  const pairs = execFileSync("bash", ["-c", script, labScript(lab)], { encoding: "utf8" }).split("\0");
  const wanted = pairs.filter((pair) => /^(OS_|LAB_|KUBE)/.test(pair));
  return Object.fromEntries(wanted.map((pair) => [pair.split("=", 1)[0], pair.slice(pair.indexOf("=") + 1)]));
}

function loginOf(name: string) {
  const variables = Object.entries(labEnv("openstack")).filter(([key]) => key.startsWith("OS_"));
  const login = { OS_USERNAME: name, OS_PASSWORD: `${name}-password`, OS_PROJECT_NAME: name };
  return { ...Object.fromEntries(variables), ...login };
}

export const signInAsAdmin = () => signIn(loginOf("admin"));

async function addProject(name: string) {
  const { call } = await signInAsAdmin();
  const { project } = await call("identity", "POST", "/projects", { project: { name } });
  const { user } = await call("identity", "POST", "/users", { user: { name, password: `${name}-password` } });
  const { roles } = await call("identity", "GET", "/roles");
  for (const { id } of roles.filter((role) => ["member", "load-balancer_member"].includes(role.name)))
    await call("identity", "PUT", `/projects/${project.id}/users/${user.id}/roles/${id}`);
}

/** A new project with an ordinary user and a routed network, so that no test sees another's resources. */
export async function openLabAccount(): Promise<Account> {
  const project = `test-${randomUUID().slice(0, 8)}`;
  await addProject(project);
  const { LAB_IMAGE_ID: imageRef, LAB_FLAVOR_ID: flavorRef } = labEnv("openstack");
  return openAccount(loginOf(project), async (account, name, fields) => {
    const networks = [{ uuid: account.ids.network }];
    const { server } = await account.call("compute", "POST", "/servers", {
      server: { name, imageRef, flavorRef, networks, ...fields },
    });
    return server.id;
  });
}
