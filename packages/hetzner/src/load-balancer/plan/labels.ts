import { isDeepStrictEqual } from "node:util";
import { type Labels, type WireBalancer, writes } from "../../api/balancers.ts";
import { type Candidate, isPredecessor } from "../find.ts";
import { entries, type Ledger, readLedger, withHolds, withLedger } from "../ledger.ts";
import { GO_LABEL, markLabels, RESTORED_LABEL, readMark } from "../marks.ts";
import type { Goal, HetznerStep } from "./step.ts";
import { ipEntriesOf } from "./wanted-targets.ts";

const isFromGo = ({ labels }: WireBalancer) => GO_LABEL in labels && !readMark(labels);

/** The Go controller removes whatever it did not make, so all that one of its balancers has is its own. */
export function ledgerOf({ balancer }: Candidate): Ledger {
  const recorded = readLedger(balancer.labels);
  if (!isFromGo(balancer)) return recorded;
  const usesCertificates = balancer.services.some(({ protocol }) => protocol === "https");
  return new Set([
    ...recorded,
    ...balancer.services.map(({ listen_port }) => entries.port(listen_port)),
    ...ipEntriesOf(balancer.targets),
    ...balancer.private_net.map(({ network }) => entries.network(network)),
    ...(usesCertificates ? [entries.setting("cert")] : []),
  ]);
}

/** The balancer's labels with our mark. What a takeover holds goes in the same write, or a crash would lose it. */
export function markedLabels({ balancer, ownership }: Candidate, { request, holds }: Goal): Labels {
  const { [RESTORED_LABEL]: earlier, ...others } = balancer.labels;
  const kept = ownership === "ours" ? earlier : undefined;
  const restoredFrom = isPredecessor(balancer, request) ? request.restoredFrom : kept;
  const labels = {
    ...others,
    ...markLabels(request),
    ...(restoredFrom && { [RESTORED_LABEL]: restoredFrom }),
  };
  return withHolds(labels, holds?.entries ?? []);
}

export interface LabelWish {
  readonly name: string;
  /** All labels but the ledger. */
  readonly labels: Labels;
  readonly ledger: Ledger;
  /** The whole ledger, once the other steps are done. */
  readonly made: readonly string[];
  readonly otherSteps: readonly HetznerStep[];
}

/**
 * The writes of name and labels that go before and after all other steps.
 * The ledger gains an entry before its step and loses one after, so that a run can be cut off anywhere.
 */
export function planLabels(
  balancer: WireBalancer,
  { name, labels: marked, ledger, made, otherSteps }: LabelWish,
): { first: HetznerStep[]; last: HetznerStep[] } {
  const after = withLedger(marked, made);
  const during = otherSteps.length > 0 ? withLedger(marked, [...ledger, ...made]) : after;
  const write = (labels: Labels, summary: string): HetznerStep => ({
    change: { action: "update", resource: "load-balancer", name: balancer.name, summary },
    write: writes.update("load_balancers", balancer.id, { name, labels }),
  });
  const adopts = !isDeepStrictEqual(readMark(marked), readMark(balancer.labels));
  const tidies = otherSteps.length === 0 && !adopts;
  const recording = tidies ? "bring its labels up to date" : "record its parts in its labels";
  const purpose = adopts ? "adopt it: add our labels" : recording;
  const renames = name !== balancer.name;
  const isReady = !renames && isDeepStrictEqual(during, balancer.labels);
  // An undo writes to the ledger as well, so what is left to drop is planned on the next look.
  const dropsLater = isDeepStrictEqual(during, after) || otherSteps.some(({ undo }) => undo);
  return {
    first: isReady ? [] : [write(during, renames ? `rename to ${name}, and ${purpose}` : purpose)],
    last: dropsLater ? [] : [write(after, "drop the removed parts from its labels")],
  };
}
