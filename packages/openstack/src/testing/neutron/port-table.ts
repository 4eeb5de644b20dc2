import type { FakePort } from "./records.ts";

/** Ports by ID, which also knows who holds an address, so that allocating one scans nothing. */
export class PortTable extends Map<string, FakePort> {
  readonly #holders = new Map<string, string>();
  /** For each subnet, how far into its pools addresses have been handed out. */
  readonly cursors = new Map<string, number>();

  override set(id: string, port: FakePort): this {
    for (const ip of port.fixed_ips) this.#holders.set(`${ip.subnet_id} ${ip.ip_address}`, id);
    return super.set(id, port);
  }

  isTaken(subnetID: string, address: string): boolean {
    const holder = this.get(this.#holders.get(`${subnetID} ${address}`) ?? "");
    return holder?.fixed_ips.some((ip) => ip.ip_address === address) === true;
  }
}
