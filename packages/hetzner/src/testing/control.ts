import type { ControlledServers, FakeControl } from "@mooring/core/testing";
import { z } from "zod";
import type { FakeHetzner, RobotServerSpec, ServerSpec } from "./types.ts";

const serverFields = {
  name: z.string(),
  id: z.int().positive().exactOptional(),
  state: z
    .enum([
      "running",
      "stopped",
      "off",
      "initializing",
      "starting",
      "stopping",
      "deleting",
      "migrating",
      "rebuilding",
      "unknown",
    ])
    .exactOptional(),
  type: z.string().min(1).exactOptional(),
  location: z.string().min(1).exactOptional(),
  ipv4: z.ipv4().nullable().exactOptional(),
  ipv6: z.cidrv6().nullable().exactOptional(),
  privateIP: z.ipv4().nullable().exactOptional(),
  aliasIPs: z.array(z.ipv4()).exactOptional(),
  networks: z.array(z.strictObject({ id: z.int(), ip: z.ipv4().exactOptional() })).exactOptional(),
  labels: z.record(z.string(), z.string()).exactOptional(),
} satisfies Record<keyof ServerSpec, z.ZodType>;

const robotFields = {
  name: serverFields.name,
  id: serverFields.id,
  state: z.enum(["running", "shut off", "not supported", "no reset"]).exactOptional(),
  product: z.string().exactOptional(),
  datacenter: z.string().exactOptional(),
  ipv4: serverFields.ipv4,
  ipv6: serverFields.ipv6,
} satisfies Record<keyof RobotServerSpec, z.ZodType>;

const name = z.string().exactOptional();
const serverSpec = z.strictObject(serverFields);
const serverChanges = serverSpec
  .pick({ state: true, type: true, location: true, privateIP: true })
  .extend({ name });
const robotSpec = z.strictObject(robotFields);
const robotChanges = z.strictObject({ name, state: robotFields.state });

const idIn = (records: ReadonlyMap<number, unknown>, text: string) =>
  /^\d+$/.test(text) && records.has(Number(text)) ? Number(text) : undefined;

interface Parts {
  fake(): FakeHetzner;
  robotServers(): ReadonlyMap<number, unknown>;
  reset(): void;
}

/** Hetzner's side of the control API. */
export function controlOf({ fake, robotServers, reset }: Parts): FakeControl {
  const servers: ControlledServers<number, ServerSpec, z.output<typeof serverChanges>> = {
    specSchema: serverSpec,
    changesSchema: serverChanges,
    find: (id) => idIn(fake().state.servers, id),
    add: (spec) => fake().addServer(spec),
    update(id, { state, ...changes }) {
      fake().updateServer(id, changes);
      if (state) fake().setState(id, state);
    },
    remove: (id) => fake().removeServer(id),
  };
  const dedicated: ControlledServers<number, RobotServerSpec, z.output<typeof robotChanges>> = {
    specSchema: robotSpec,
    changesSchema: robotChanges,
    find: (id) => idIn(robotServers(), id),
    add: (spec) => fake().robot.addServer(spec),
    update: (id, changes) => fake().robot.updateServer(id, changes),
    remove: (id) => fake().robot.removeServer(id),
  };
  return {
    servers: { servers, "robot/servers": dedicated },
    state: () => ({ ...fake().state, robotServers: robotServers() }),
    reset,
  };
}
