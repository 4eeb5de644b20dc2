import type { FakePort } from "./records.ts";

/**
 * Neutron compares `If-Match` with what it read when the request began, and does not lock a port to change its
 * security groups. Of two such updates that overlap, both get 200 and the later one stands.
 */
export class PortRaces {
  /** For each race to come, the groups that the rival adds, if the fake is to play it. */
  readonly #staged: (readonly string[] | undefined)[] = [];
  /** The revision at which an update began that the next one overlaps. */
  readonly #overlapped = new WeakMap<object, number>();

  stage(rivalGroups?: readonly string[]): void {
    this.#staged.push(rivalGroups);
  }

  /** Whether a request that began at this revision would still have seen it. */
  stillShows(record: object, revision: number): boolean {
    return this.#overlapped.get(record) === revision;
  }

  /** To be called before a port's groups are set. Gives the groups with which a rival then overwrites them. */
  enter(port: FakePort): string[] | undefined {
    if (this.#overlapped.delete(port) || this.#staged.length === 0) return undefined;
    const rivalGroups = this.#staged.shift();
    if (rivalGroups) return [...new Set([...port.security_groups, ...rivalGroups])];
    this.#overlapped.set(port, port.revision_number);
    return undefined;
  }
}
