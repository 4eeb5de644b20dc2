import type { Patience } from "../async/poll.ts";
import { Shortcut } from "../async/shortcut.ts";
import { type TaskState, Tasks, type Waiting } from "../async/tasks.ts";

type Signal = AbortSignal | undefined;
type ID = string | number;

/**
 * Each waiting call has its own rhythm. So that many do not add up, each further one puts the polls `eachMs` apart, up
 * to `mostMs`. In a crowd the gap also grows to a `share` of the time waited, up to `longestMs`, so that slow work
 * costs few more polls than quick work.
 */
const GAPS = { eachMs: 100, mostMs: 1_000, share: 1 / 10, longestMs: 10_000 };
const CROWD = 10;

function pollMaxAgeMs({ crowd, waitedMs }: Waiting): number {
  const gapMs = Math.min(GAPS.mostMs, GAPS.eachMs * (crowd - 1));
  return crowd < CROWD ? gapMs : Math.max(gapMs, Math.min(GAPS.longestMs, waitedMs * GAPS.share));
}

/** How a cloud is asked about many pieces of work at once. Each is an item, such as an action or a balancer. */
export interface PollSource<Item> {
  /** It may give other items too, and may leave some out. */
  list(ids: readonly string[], signal: Signal): Promise<readonly Item[]>;
  isRunning(item: Item): boolean;
  /** Whether so many waits are better off with a list, when the last one had `listed` items. */
  isWorthListing(waits: number, listed: number): boolean;
}

/** One call's wait for one item. */
export interface Wait<Item> {
  /** Gives the item once, when a list shows that it has ended. On `undefined`, read it by its ID. */
  check(signal: Signal): Promise<Item | "running" | undefined>;
  /** Says that a read by ID has shown its end. */
  end(): void;
}

/** Lets one list serve all calls that wait for the cloud. Whatever that cannot tell, each call finds out by itself. */
export class SharedPoll<Item extends { readonly id: ID }> {
  readonly #source: PollSource<Item>;
  readonly #tasks: Tasks;
  #listed: ReadonlyMap<string, Item> = new Map();

  constructor(source: PollSource<Item>, patience: Patience) {
    const shortcut = new Shortcut(patience.clock);
    const stateOf = (item: Item | undefined): TaskState =>
      item && source.isRunning(item) ? "running" : "done";
    const poll = async (ids: readonly string[], signal: Signal) => {
      const items = await shortcut.take(() => source.list(ids, signal), signal);
      this.#listed = new Map(items?.map((item) => [String(item.id), item]));
      return new Map(ids.map((id) => [id, stateOf(this.#listed.get(id))]));
    };
    this.#source = source;
    this.#tasks = new Tasks({ poll }, pollMaxAgeMs, patience);
  }

  /** `onEnd` runs when anyone's list no longer shows the item as running. */
  follow(id: ID, onEnd: () => void): Wait<Item> {
    let ended: Item | undefined;
    const work = this.#tasks.watch({ tasks: [String(id)] }, () => {
      ended = this.#listed.get(String(id));
      onEnd();
    });
    return {
      check: async (signal) => {
        const isShared = !work.hasEnded && this.#source.isWorthListing(this.#tasks.size, this.#listed.size);
        if (isShared && !(await work.check(signal))) return "running";
        const item = ended;
        ended = undefined;
        return item;
      },
      end: work.end,
    };
  }
}
