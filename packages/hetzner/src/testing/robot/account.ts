import { randomBytes } from "node:crypto";
import { addressAt, cidrContains } from "@mooring/core/driver";
import { rangeOf } from "../addresses.ts";
import type { AddedRobotServer, RobotServerSpec } from "./types.ts";

export interface RobotServerRecord extends Required<Omit<RobotServerSpec, "id">> {
  readonly id: number;
}

const FIRST_NUMBER = 321;

/** The dedicated servers of the customer who owns the projects. */
export class RobotAccount {
  readonly user = "#ws+fake";
  readonly password = randomBytes(12).toString("hex");
  readonly servers = new Map<number, RobotServerRecord>();
  #serversAdded = 0;

  add(spec: RobotServerSpec): AddedRobotServer {
    const serial = ++this.#serversAdded;
    const {
      name,
      id = FIRST_NUMBER + serial - 1,
      state = "running",
      product = "AX41-NVMe",
      datacenter = "FSN1-DC10",
      ipv4 = addressAt(rangeOf("198.19.128.0/17"), serial),
      ipv6 = `2001:db8:3:${serial.toString(16)}::/64`,
    } = spec;
    if (this.servers.has(id)) throw new Error(`The fake already has a dedicated server with number ${id}`);
    this.servers.set(id, { id, name, state, product, datacenter, ipv4, ipv6 });
    return { id, name, providerID: `hrobot://${id}`, ipv4: ipv4 ?? undefined, ipv6: ipv6 ?? undefined };
  }

  update(id: number, { name, state }: Partial<Pick<RobotServerSpec, "name" | "state">>): void {
    const server = this.#server(id);
    this.servers.set(id, { ...server, name: name ?? server.name, state: state ?? server.state });
  }

  remove(id: number): void {
    this.servers.delete(this.#server(id).id);
  }

  owns(ip: string): boolean {
    return [...this.servers.values()].some(({ ipv4, ipv6 }) => ip === ipv4 || cidrContains(ipv6 ?? "", ip));
  }

  #server(id: number): RobotServerRecord {
    const server = this.servers.get(id);
    if (!server) throw new Error(`The fake has no dedicated server with number ${id}`);
    return server;
  }
}
