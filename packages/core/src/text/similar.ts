import { distance } from "fastest-levenshtein";

const MIN_SUBSTRING = 3;

/** The candidates that look most like `wanted`, best first: a few edits away, or one inside the other. */
export function nearMatches(wanted: string, candidates: Iterable<string>, most = 3): string[] {
  const target = wanted.toLowerCase();
  const allowedEdits = Math.max(1, Math.min(3, Math.floor(target.length / 4)));
  const near: { candidate: string; edits: number }[] = [];
  for (const candidate of candidates) {
    const other = candidate.toLowerCase();
    const nested =
      Math.min(other.length, target.length) >= MIN_SUBSTRING &&
      (other.includes(target) || target.includes(other));
    if (!nested && Math.abs(other.length - target.length) > allowedEdits) continue;
    const edits = distance(target, other);
    if (nested || edits <= allowedEdits) near.push({ candidate, edits });
  }
  near.sort((a, b) => a.edits - b.edits || compareText(a.candidate, b.candidate));
  return near.slice(0, most).map(({ candidate }) => candidate);
}

/** `Did you mean "x"? `, or nothing if no candidate is close. */
export function didYouMean(wanted: string, candidates: Iterable<string>): string {
  const [nearest] = nearMatches(wanted, candidates, 1);
  return nearest === undefined ? "" : `Did you mean "${nearest}"? `;
}

/** Orders by code unit, so that the result is the same in every locale. */
export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
