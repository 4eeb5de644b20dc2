import { isDeepStrictEqual } from "node:util";
import { type Labels, writes } from "../../api/balancers.ts";
import type { Candidate } from "../find.ts";
import { entries, type Ledger, readLedger, withLedger } from "../ledger.ts";
import { markLabels, readMark } from "../marks.ts";
import type { Goal, HetznerStep } from "./step.ts";
import { ipEntriesOf } from "./wanted-targets.ts";

/** The Go controller removes whatever it did not make, so all that one of its balancers has is its own. */
export function ledgerOf({ balancer, ownership }: Candidate): Ledger {
  if (ownership !== "inherited" || readMark(balancer.labels)) return readLedger(balancer.labels);
  const ports = balancer.services.map(({ listen_port }) => entries.port(listen_port));
  const usesCertificates = balancer.services.some(({ protocol }) => protocol === "https");
  return new Set([
    ...ports,
    ...ipEntriesOf(balancer.targets),
    ...(usesCertificates ? [entries.setting("cert")] : []),
  ]);
}

export interface LabelWish {
  readonly name: string;
  /** The whole ledger, once the other steps are done. */
  readonly made: readonly string[];
  readonly hasOtherSteps: boolean;
}

/**
 * The writes of name and labels that go before and after all other steps.
 * The ledger gains an entry before its step and loses one after, so that a run can be cut off anywhere.
 */
export function planLabels(
  candidate: Candidate,
  { name, made, hasOtherSteps }: LabelWish,
  { request }: Goal,
): { first: HetznerStep[]; last: HetznerStep[] } {
  const { balancer, ownership } = candidate;
  const marked = { ...balancer.labels, ...markLabels(request) };
  const after = withLedger(marked, made);
  const during = hasOtherSteps ? withLedger(marked, [...ledgerOf(candidate), ...made]) : after;
  const write = (labels: Labels, summary: string): HetznerStep => ({
    change: { action: "update", resource: "load-balancer", name: balancer.name, summary },
    write: writes.update("load_balancers", balancer.id, { name, labels }),
  });
  const purpose = ownership === "ours" ? "record its parts in its labels" : "adopt it: add our labels";
  const renames = name !== balancer.name;
  const isReady = !renames && isDeepStrictEqual(during, balancer.labels);
  return {
    first: isReady ? [] : [write(during, renames ? `rename to ${name}, and ${purpose}` : purpose)],
    last: isDeepStrictEqual(during, after) ? [] : [write(after, "drop the removed parts from its labels")],
  };
}
