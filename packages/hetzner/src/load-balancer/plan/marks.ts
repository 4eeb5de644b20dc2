import { isDeepStrictEqual } from "node:util";
import { type Labels, writes } from "../../api/balancers.ts";
import {
  entries,
  entriesOfKind,
  type Ledger,
  markLabels,
  type Path,
  RESTORED_LABEL,
  readMark,
  type StickySetting,
  withHolds,
  withLedger,
} from "../marks.ts";
import { type Candidate, isPredecessor } from "../ownership.ts";
import { balancerChange, type CreateInput, type EnsureInput, type HetznerStep, isHeld } from "./step.ts";

/**
 * The writes of name and labels that go before and after all other steps, given the whole ledger that those leave
 * as `made`. The ledger gains an entry before its step and loses one after, so that a run can be cut off anywhere.
 */
export function planLabels(
  { balancer, ledger }: Candidate,
  { name, labels, made }: { name: string; labels: Labels; made: readonly string[] },
  otherSteps: readonly HetznerStep[],
): { first: HetznerStep[]; last: HetznerStep[] } {
  const after = withLedger(labels, made);
  const during = otherSteps.length > 0 ? withLedger(labels, [...ledger, ...made]) : after;
  const write = (written: Labels, summary: string, isMark = true): HetznerStep => ({
    change: balancerChange(balancer, summary, isMark ? "mark" : undefined),
    write: writes.update("load_balancers", balancer.id, { name, labels: written }),
  });
  const adopts = !isDeepStrictEqual(readMark(labels), readMark(balancer.labels));
  const upkeep = otherSteps.length > 0 ? "record its parts in its labels" : "bring its labels up to date";
  const purpose = adopts ? "adopt it: add our labels" : upkeep;
  const renames = name !== balancer.name;
  const isReady = !renames && isDeepStrictEqual(during, balancer.labels);
  // An undo writes to the ledger as well, so what is left to drop is planned by the next survey.
  const dropsLater = isDeepStrictEqual(during, after) || otherSteps.some(({ undo }) => undo);
  return {
    first: isReady ? [] : [write(during, renames ? `rename to ${name}, and ${purpose}` : purpose, !renames)],
    last: dropsLater ? [] : [write(after, "drop the removed parts from its labels")],
  };
}

/** The balancer's labels with our mark. What a takeover holds goes in the same write, or a crash would lose it. */
export function markedLabels({ balancer, ownership, request, holds }: EnsureInput): Labels {
  const { [RESTORED_LABEL]: earlier, ...others } = balancer.labels;
  const kept = ownership === "ours" ? earlier : undefined;
  const restoredFrom = isPredecessor(balancer, request) ? request.restoredFrom : kept;
  const restored = restoredFrom && { [RESTORED_LABEL]: restoredFrom };
  return withHolds({ ...others, ...markLabels(request), ...restored }, holds?.entries ?? []);
}

/** The ledger's entries for the settings that this Service asks for. */
export function settingEntries(input: CreateInput, ledger: Ledger): string[] {
  const { desired } = input;
  const asked: [StickySetting, string, unknown][] = [
    ["name", "name", desired.name],
    ["type", "type", desired.type],
    ["private", "disable-public-network", desired.publicInterface === false],
    ["cert", "certificates", desired.managedCertificate],
  ];
  // A held setting is not ours yet, so removing its annotation must not reset it.
  const settings = asked.flatMap(([name, setting, value]) => {
    const entry = entries.setting(name);
    return (isHeld(input, setting) ? ledger.has(entry) : value) ? [entry] : [];
  });
  const pointers = Object.entries(desired.reverseDNS).flatMap(([family, name]) => {
    if (isHeld(input, `${family}-rdns`)) return entriesOfKind(ledger, "pointer");
    return name ? [entries.pointer(name)] : [];
  });
  return [...settings, ...pointers];
}

/**
 * The ledger's record of the paths, which `update` goes by once no target is left. Public is the default, so it is
 * recorded only against the Service's word. A record that merely repeats that word is worth no write of its own.
 */
export function pathEntries(paths: readonly Path[], asked: Path, ledger: Ledger, isWriting: boolean) {
  if (paths.join() !== asked) return paths.map(entries.path);
  const entry = entries.path(asked);
  return asked === "private" && (isWriting || ledger.has(entry)) ? [entry] : [];
}
