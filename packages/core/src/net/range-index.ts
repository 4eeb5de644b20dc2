import type { IPFamily, IPRange } from "./ip.ts";

interface Entry<T> {
  readonly item: T;
  /** The highest address of this entry and all before it. */
  readonly reach: bigint;
}

/** Finds the items whose range overlaps another, without comparing every pair of a large cluster. */
export class RangeIndex<T extends { readonly range: IPRange }> {
  readonly #entries: Record<IPFamily, Entry<T>[]> = { IPv4: [], IPv6: [] };

  constructor(items: readonly T[]) {
    for (const item of items.toSorted((a, b) => Number(a.range.first - b.range.first))) {
      const entries = this.#entries[item.range.family];
      const before = entries.at(-1)?.reach ?? 0n;
      entries.push({ item, reach: before > item.range.last ? before : item.range.last });
    }
  }

  overlapping(range: IPRange): T[] {
    const entries = this.#entries[range.family];
    const found: T[] = [];
    for (let i = countStartingBy(entries, range.last) - 1; i >= 0; i--) {
      const entry = entries[i];
      if (!entry || entry.reach < range.first) break;
      if (entry.item.range.last >= range.first) found.push(entry.item);
    }
    return found.reverse();
  }
}

function countStartingBy(entries: readonly Entry<{ range: IPRange }>[], address: bigint): number {
  let [low, high] = [0, entries.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((entries[middle]?.item.range.first ?? 0n) <= address) low = middle + 1;
    else high = middle;
  }
  return low;
}
