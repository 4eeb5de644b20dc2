/**
 * Decides whether "no such server" can be believed.
 *
 * Credentials for the wrong project get that answer for every Node, and so does everyone during some
 * outages. A witness is a server that the API has shown for a Node's providerID, which rules out both.
 */
export class Witnesses {
  #ids = new Set<string>();

  add(id: string): void {
    this.#ids.add(id);
  }

  /** Returns a test of whether a missing server may be called gone, given what the API shows now. */
  review(isVisible: (id: string) => boolean): (missingID: string) => boolean {
    const visible = [...this.#ids].filter(isVisible);
    if (visible.length > 0) {
      this.#ids = new Set(visible);
      return () => true;
    }
    // The only server we ever saw can vouch for its own deletion. Several that vanish together cannot.
    return (missingID) => this.#ids.size === 1 && this.#ids.has(missingID);
  }
}
