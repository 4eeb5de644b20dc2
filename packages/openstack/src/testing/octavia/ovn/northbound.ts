import type { FakeMember, FakeOctaviaRecord } from "../records.ts";

/**
 * Where OVN's own database differs from Octavia's. It holds only the differences, so that a record that a test puts
 * into the state counts as known to both.
 */
export class Northbound {
  /** What the provider has yet to create, has failed to create, or has deleted. */
  readonly missing = new WeakSet<FakeOctaviaRecord>();
  /** The subnet that OVN has for a member. It is part of the member's identity there. */
  readonly subnets = new WeakMap<FakeMember, string>();

  has(item: FakeOctaviaRecord): boolean {
    return !this.missing.has(item);
  }
}
