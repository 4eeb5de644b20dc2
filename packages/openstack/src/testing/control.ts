import type { ControlledServers, FakeControl } from "@mooring/core/testing";
import { z } from "zod";
import { addServer, explained, serverWithID, updateServer } from "./arrange.ts";
import { Cloud } from "./cloud.ts";
import type { FakeOpenStack, PortSpec, ServerChanges, ServerSpec, ServerState } from "./types.ts";

const address = z.union([z.ipv4(), z.ipv6()], "expected an IP address");

const subportFields = {
  network: z.string().exactOptional(),
  addresses: z.array(address).exactOptional(),
  floatingIP: z.union([z.ipv4(), z.boolean()], "expected an IPv4 address or true").exactOptional(),
  status: z.string().exactOptional(),
  portSecurity: z.boolean().exactOptional(),
} satisfies Record<Exclude<keyof PortSpec, "subports">, z.ZodType>;

const port = z.strictObject({
  ...subportFields,
  subports: z.array(z.strictObject(subportFields)).exactOptional(),
});

const changeableFields = {
  name: z.string().exactOptional(),
  state: z
    .custom<ServerState>(
      (state) => typeof state === "string" && /^(running|stopped|[A-Z_]+)$/.test(state),
      'expected "running", "stopped" or a status of Nova such as "PAUSED"',
    )
    .exactOptional(),
  zone: z.string().exactOptional(),
  flavor: z.string().min(1).exactOptional(),
  metadata: z.record(z.string(), z.string()).exactOptional(),
  tags: z.array(z.string()).exactOptional(),
  accessIPv4: z.string().exactOptional(),
  accessIPv6: z.string().exactOptional(),
  ports: z.array(port).exactOptional(),
} satisfies Record<keyof ServerChanges | "state", z.ZodType>;

const changesSchema = z.strictObject(changeableFields);
const specSchema = changesSchema.extend({
  id: z.string().min(1).exactOptional(),
  project: z.string().exactOptional(),
});

/** OpenStack's side of the control API. A reset leads back to the cloud as it is now. */
export function controlOf(cloud: Cloud, fake: () => FakeOpenStack): FakeControl {
  const start = copyOf(cloud);
  const passwords = new Map(cloud.identities.users.map((user) => [user, user.password]));
  const servers: ControlledServers<string, ServerSpec, z.output<typeof changesSchema>> = {
    specSchema,
    changesSchema,
    find: (id) => fake().state.servers.get(id)?.id,
    add(spec) {
      if (spec.ports) rehearse("add the server", cloud, (copy) => addServer(copy, spec));
      return fake().addServer(spec);
    },
    update(id, { state, ...changes }) {
      if (changes.ports)
        rehearse("change the server", cloud, (copy) => updateServer(copy, serverWithID(copy, id), changes));
      fake().updateServer(id, changes);
      if (state) fake().setState(id, state);
    },
    remove: (id) => fake().removeServer(id),
  };
  return {
    servers: { servers },
    state: () => fake().state,
    reset() {
      const fresh = copyOf(start);
      // A test may hold on to `fake.state`, so that stays the same object.
      Object.assign(cloud, fresh, { url: cloud.url, state: Object.assign(cloud.state, fresh.state) });
      for (const [user, password] of passwords) user.password = password;
    },
  };
}

/** Ports are refused only after other things have changed, and a refused request must change nothing. */
function rehearse(what: string, cloud: Cloud, arrange: (copy: Cloud) => unknown): void {
  explained(what, () => arrange(copyOf(cloud)));
}

/**
 * A new cloud with the same clock and identities, and a copy of every table of records. IDs are random, so
 * seeding it again would give other ones. Pending work and staged failures are left behind.
 */
function copyOf(cloud: Cloud): Cloud {
  const { clock, options, identities } = cloud;
  const copy = Object.assign(new Cloud({ ...options, clock }), { clock, options, identities });
  // In one go, so that a record that two tables share stays one record.
  const tables = structuredClone(tablesOf(cloud));
  for (const [i, table] of tablesOf(copy).entries()) {
    table.clear();
    for (const [key, value] of tables[i]?.entries() ?? []) {
      if (table instanceof Map) table.set(key, value);
      else table.add(value);
    }
  }
  return copy;
}

function tablesOf(cloud: Cloud): (Map<unknown, unknown> | Set<unknown>)[] {
  const parts: unknown[] = [cloud, cloud.state, cloud.state.ports].flatMap(Object.values);
  return parts.filter((part) => part instanceof Map || part instanceof Set);
}
