import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { signIn } from "../openstack-account.ts";

const withNegatives = (...modules: string[]) => modules.flatMap((name) => [name, `${name}_negative`]);

/** The modules below `tempest.api` that judge the fake. The groups can run side by side, in different projects. */
export const SELECTION = [
  [...withNegatives("network.test_networks", "network.test_security_groups"), "network.test_tags"],
  [
    "network.test_ports",
    "network.test_allowed_address_pair",
    "network.test_extra_dhcp_options",
    ...withNegatives("network.test_routers", "network.test_floating_ips"),
  ],
  [
    ...withNegatives("compute.flavors.test_flavors", "compute.keypairs.test_keypairs"),
    "compute.keypairs.test_keypairs_v22",
    ...withNegatives("compute.servers.test_server_metadata", "compute.servers.test_server_addresses"),
    "compute.servers.test_server_tags",
    "compute.servers.test_server_group",
    "compute.servers.test_availability_zone",
    "compute.servers.test_list_server_filters",
    "compute.servers.test_list_servers_negative",
    "compute.servers.test_create_server",
    "compute.servers.test_delete_server",
  ],
  [...withNegatives("compute.servers.test_servers"), "compute.servers.test_server_actions"],
];

/** The names of the tests that the lab passes, one on each line. */
export const LAB_PASSES = fileURLToPath(new URL("lab-passes.txt", import.meta.url));

export const labPasses = () => readFileSync(LAB_PASSES, "utf8").trim().split("\n");

type Env = Readonly<Record<string, string>>;

export interface Target {
  /** The `OS_` variables of two members, in a project each. The first project has one network. */
  readonly members: readonly [Env, Env];
  readonly imageID: string;
  readonly flavorID: string;
  /** How long tempest waits for a server to change. */
  readonly patienceSeconds?: number;
}

export interface Outcome {
  readonly name: string;
  readonly outcome: "passed" | "failed" | "skipped";
  readonly detail: string;
}

async function configure(folder: string, target: Target): Promise<void> {
  const { members, imageID, flavorID, patienceSeconds = 300 } = target;
  const [{ OS_AUTH_URL: authURL, OS_REGION_NAME: region }] = members;
  const { call, projectID } = await signIn(members[0]);
  const { networks } = await call("network", "GET", "/networks");
  const accounts = members.map((env) => ({
    username: env.OS_USERNAME,
    password: env.OS_PASSWORD,
    project_name: env.OS_PROJECT_NAME,
  }));
  const sections = {
    DEFAULT: { log_dir: folder, log_file: "tempest.log", debug: true },
    oslo_concurrency: { lock_path: folder },
    auth: { use_dynamic_credentials: false, test_accounts_file: join(folder, "accounts.yaml") },
    identity: { auth_version: "v3", uri_v3: authURL, region },
    service_available: { neutron: true, cinder: false, swift: false, horizon: false },
    validation: { run_validation: false },
    // The selection reads neither of these, but their defaults name other hosts.
    image: { http_image: authURL },
    dashboard: { dashboard_url: authURL },
    network: { public_network_id: networks.find((network) => network["router:external"]).id },
    compute: {
      image_ref: imageID,
      image_ref_alt: imageID,
      flavor_ref: flavorID,
      flavor_ref_alt: flavorID,
      fixed_network_name: networks.find((network) => network.project_id === projectID).name,
      build_timeout: patienceSeconds,
      max_microversion: "2.93",
    },
    // Snapshots are images, which the selection leaves out.
    "compute-feature-enabled": { snapshot: false },
  };
  const lines = Object.entries(sections).flatMap(([section, settings]) => [
    `[${section}]`,
    ...Object.entries(settings).map(([key, value]) => `${key} = ${value}`),
  ]);
  writeFileSync(join(folder, "accounts.yaml"), JSON.stringify(accounts));
  writeFileSync(join(folder, "tempest.conf"), lines.join("\n"));
}

/** Runs the modules one after another. Tempest's settings and its log of every request go into the folder. */
export async function* runTempest(target: Target, modules: readonly string[], folder: string) {
  await configure(folder, target);
  const child = spawn("/usr/bin/python3", [fileURLToPath(new URL("run.py", import.meta.url)), ...modules], {
    cwd: folder,
    env: { TEMPEST_CONFIG_DIR: folder, PYTHONWARNINGS: "ignore" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  try {
    for await (const line of createInterface(child.stdout)) yield JSON.parse(line) as Outcome;
    const [code] = await closed;
    if (code !== 0) throw new Error(`Tempest ended with ${code}. Is Debian's package tempest installed?`);
  } finally {
    child.kill();
  }
}
