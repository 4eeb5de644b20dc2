/** Prefixes that were renamed, and still name the same servers. */
const RENAMED_PREFIXES = [["hcloud://bm-", "hrobot://"]] as const;

function split(providerID: string): { scheme: string; scope: string; server: string } {
  const text = providerID.trim();
  const [older, newer] = RENAMED_PREFIXES.find(([prefix]) => text.startsWith(prefix)) ?? ["", ""];
  const current = newer + text.slice(older.length);
  const schemeEnd = current.indexOf("://");
  const path = (schemeEnd < 0 ? current : current.slice(schemeEnd + 3)).split("/").filter(Boolean);
  return {
    scheme: current.slice(0, Math.max(schemeEnd, 0)).toLowerCase(),
    server: (path.pop() ?? "").toLowerCase().replace(/^0+(?=\d+$)/, ""),
    scope: path.join("/"),
  };
}

/** The part of a providerID that every spelling of it shares. */
export function serverPartOf(providerID: string): string {
  return split(providerID).server;
}

/** Whether two providerIDs can name one server. A scheme or a region that only one of them has is no obstacle. */
export function isSameServer(a: string, b: string): boolean {
  const [first, second] = [split(a), split(b)];
  const agree = (part: "scheme" | "scope") => !first[part] || !second[part] || first[part] === second[part];
  return first.server !== "" && first.server === second.server && agree("scheme") && agree("scope");
}
