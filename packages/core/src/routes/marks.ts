import { hash } from "node:crypto";
import type { StoredMarks } from "./driver.ts";

/**
 * A mark is the digest of its owner, a dash, and the digests of some of that owner's routes.
 * Marks outlast every release, so this format never changes.
 */
const MARK = /^[0-9a-f]{8}-(?:[0-9a-f]{8})+$/;
const DIGEST_LENGTH = 8;
/** Above this many, the marks that other clusters have left behind are cleared away. */
const CROWDED = 8;

export interface RouteMark {
  readonly owner: string;
  readonly digests: readonly string[];
}

/** What one cluster wants the marks to say. */
export interface DesiredMarks extends RouteMark {
  /** Earlier owners whose marks these replace. */
  readonly predecessors: ReadonlySet<string>;
  /** Routes that serve this cluster's Nodes, whatever another's mark says. */
  readonly serving: ReadonlySet<string>;
  /** Every route of the table. */
  readonly existing: ReadonlySet<string>;
}

export function digestOf(...words: string[]): string {
  return hash("sha256", words.join(" ")).slice(0, DIGEST_LENGTH);
}

export function parseMarks(texts: readonly string[]): RouteMark[] {
  return texts
    .filter((text) => MARK.test(text))
    .map((text) => ({
      owner: text.slice(0, DIGEST_LENGTH),
      digests: text.slice(DIGEST_LENGTH + 1).match(/.{8}/g) ?? [],
    }));
}

/** The marks to store in place of `stored`, or `undefined` if those are right. */
export function editMarks(stored: StoredMarks, desired: DesiredMarks): string[] | undefined {
  const { owner, predecessors, serving, existing } = desired;
  const marks = parseMarks(stored.values);
  const isOurs = (mark: RouteMark) => mark.owner === owner || predecessors.has(mark.owner);
  const ours = pack(marks.filter(isOurs), desired, Math.floor((stored.maxLength - 1) / DIGEST_LENGTH) - 1);
  const others = marks
    .filter((mark) => !isOurs(mark))
    .map((mark) => ({ ...mark, digests: mark.digests.filter((digest) => !serving.has(digest)) }));

  // A mark that names no route may be for one that is about to be made, so it stays while there is room.
  const maxCount = stored.maxCount ?? Number.POSITIVE_INFINITY;
  const isCrowded = others.length > CROWDED || others.length + ours.length > maxCount;
  const kept = [
    ...stored.values.filter((text) => !MARK.test(text)),
    ...format(others.filter(({ digests }) => !isCrowded || digests.some((digest) => existing.has(digest)))),
  ];
  const values = new Set([...kept, ...format(ours).slice(0, Math.max(0, maxCount - kept.length))]);
  const isSame = values.size === stored.values.length && stored.values.every((text) => values.has(text));
  return isSame ? undefined : [...values];
}

/** A digest stays in the mark that has it, so that one changed route changes one mark. */
function pack(observed: readonly RouteMark[], { owner, digests }: RouteMark, perMark: number): RouteMark[] {
  const unplaced = new Set(digests);
  const lists = observed.map((mark) => mark.digests.filter((digest) => unplaced.delete(digest)));
  for (const digest of unplaced) {
    const open = lists.find(({ length }) => length < perMark);
    if (open) open.push(digest);
    else lists.push([digest]);
  }
  return lists.map((list) => ({ owner, digests: list }));
}

function format(marks: readonly RouteMark[]): string[] {
  return marks.flatMap(({ owner, digests }) => (digests.length > 0 ? `${owner}-${digests.join("")}` : []));
}
