import { CloudError } from "@mooring/core";
import { quote } from "@mooring/core/driver";
import { Refusal } from "@mooring/core/testing";
import { type Cloud, type Scope, where } from "../cloud.ts";
import { unwrap } from "../fields.ts";

export function existing<Item>(item: Item | undefined, what: string, name: string, hint: string): Item {
  if (item) return item;
  throw new CloudError(`The fake has no ${what} ${quote(name)}.`, { code: "not-found", hint });
}

export function scopeNamed(cloud: Cloud, name = "demo"): Scope {
  const user = cloud.identities.users.find(({ project }) => project.name === name || project.id === name);
  return { cloud, projectID: existing(user, "project", name, 'Use "demo" or "other".').project.id };
}

export function networkNamed({ state }: Cloud, name: string) {
  const network = state.networks.get(name) ?? where(state.networks, (other) => other.name === name)[0];
  return existing(network, "network", name, "Add it with addNetwork.");
}

export const serverWithID = ({ servers }: Cloud, id: string) =>
  existing(servers.get(id), "server", id, "Pass the id that addServer gave.");

/** Turns what Neutron would have answered into an error for the test's author. */
export function explained<Result>(what: string, arrange: () => Result): Result {
  try {
    return arrange();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const reason = unwrap(unwrap(error.reply.body, "NeutronError"), "message");
    throw new CloudError(`The fake cannot ${what}: ${reason}`, {
      code: "rejected",
      hint: "Use free addresses inside the network's subnets. addNetwork makes a network with others.",
    });
  }
}
